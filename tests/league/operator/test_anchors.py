import shutil

import pytest
from filelock import FileLock

import league
from league.operator.anchors import check_witnesses
from league.store.access import read_league
from league.store.folder import LOCK
from ledger.checkpoint import parse_checkpoint
from tests.services.authority import timestamp_authority
from tests.services.loopback import serving
from tests.services.settings import trust, use_services
from tests.services.witness import witness_double
from tests.world import before


@pytest.fixture
def witness(world):
    with witness_double() as double:
        use_services(world.folder, [double])
        yield double


def checkpoint_in(folder):
    return parse_checkpoint((folder / "public/checkpoint").read_bytes())


def test_nothing_is_contacted_or_recorded_by_default(world, cli):
    size, ran = world.size, cli("anchor", world.folder, "--json")
    assert (ran.status, ran.json["changed"], world.size) == (0, False, size)


def test_anchors_are_not_anchored(world, witness):
    assert league.anchor(world.folder).details == {"size": 2, "cosignatures": 1, "timestamps": 0}
    assert not league.anchor(world.folder).changed
    assert len(witness.requests) == 1
    world.enter("ada")
    assert league.anchor(world.folder).details["size"] == world.size - 1


def test_an_outage_is_a_warning_and_only_that_endpoint_is_asked_again(world, witness):
    with timestamp_authority() as authority:
        use_services(world.folder, [witness], [authority])
        authority.status = 503
        assert "503" in league.anchor(world.folder).warnings[0]
        again = league.anchor(world.folder)
        assert (again.changed, len(again.warnings)) == (False, 1)
        authority.status = None
        assert league.anchor(world.folder).details == {"size": 3, "cosignatures": 0, "timestamps": 1}


def test_a_witness_that_comes_back_completes_a_quorum_on_one_checkpoint(world, witness):
    with witness_double("witness.example/second") as second:
        use_services(world.folder, [witness, second])
        policy, second.status = trust(world.root / "policy", [witness, second]), 500
        league.anchor(world.folder)
        assert world.verify(policy=policy).checks["timing"] == "operator"
        second.status = None
        league.anchor(world.folder)
        assert world.verify(policy=policy).checks["timing"] == "witnessed"


@pytest.mark.parametrize("status", [400, 403, 404, 500])
def test_it_is_unavailable_if_nothing_answers(world, witness, status, cli):
    witness.status = status
    ran = cli("anchor", world.folder)
    assert (ran.status, str(status) in ran.err, world.size) == (3, True, 2)


def test_the_checkpoint_is_public_and_no_lock_is_held_while_a_witness_is_asked(world, witness):
    seen = []

    def spy(path, body):
        with FileLock(world.folder / LOCK, timeout=0):
            seen.append(body.endswith((world.public / "checkpoint").read_bytes()))
        return witness.answer(path, body)

    with serving(spy) as witness.url:
        use_services(world.folder, [witness])
        league.anchor(world.folder)
    assert seen == [True]


def test_a_checkpoint_that_cannot_be_pushed_does_not_leave(world, witness):
    with (world.folder / "private/settings.toml").open("a") as settings:
        settings.write('[publish]\npush = "exit 1"\n')
    with pytest.raises(league.Unavailable):
        league.anchor(world.folder)
    assert witness.requests == []


@pytest.mark.parametrize(
    ("grown", "alarm"), [(0, "has only"), (1, "another history"), (4, "another history")]
)
def test_a_witness_that_is_ahead_or_forked_is_loud(world, witness, grown, alarm):
    world.enter("ada")
    twin = shutil.copytree(world.folder, world.root / "twin")
    world.commit("ada", 1)
    league.anchor(world.folder)
    for step in range(grown):
        league.commit_decision(twin, {"BBB": step / 10}, key=world.key("ada"), at=before(1))
    stale = checkpoint_in(twin)
    with pytest.raises(league.Refused, match=alarm):
        league.anchor(twin)
    assert checkpoint_in(twin) == stale
    with read_league(twin) as log, pytest.raises(league.Refused, match=alarm):
        check_witnesses(twin, stale, log.hashes)


def test_a_restore_is_warned_of_a_silent_witness(world, witness):
    league.anchor(world.folder)
    assert check_witnesses(world.folder, checkpoint_in(world.folder)) == ()
    witness.status = 503
    assert "503" in check_witnesses(world.folder, checkpoint_in(world.folder))[0]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('timestamps = ["authority.example"]', "not a web address"),
        ('witnesses = ["KEY"]', "expected a table"),
        ('witnesses = [{ key = "KEY" }]', "url is missing"),
        ('witnesses = "KEY"', "expected a list such as"),
        ('witnesses = [{ key = "KEY", url = "URL" }, { key = "KEY", url = "URL" }]', "twice"),
        ("timestamp = []", 'Did you mean "timestamps"'),
    ],
)
def test_bad_settings_name_their_line(world, witness, line, reason):
    line = line.replace("URL", witness.url).replace("KEY", str(witness.key))
    (world.folder / "private/settings.toml").write_text(f"[anchor]\n{line}\n")
    with pytest.raises(league.BadInput, match=f"line 2.*{reason}"):
        league.anchor(world.folder)
