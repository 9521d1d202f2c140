"""A rehearsal's clock says whatever its operator likes, so it plays a dishonest one here."""

import shutil
from datetime import date, timedelta

import pytest

import league
from league.protocol.events import AnchorRecorded
from league.store.access import writing_to
from league.store.clock import clock
from ledger.anchors.cosignature import cosign
from ledger.checkpoint import parse_checkpoint
from tests.services.authority import timestamp_authority
from tests.services.settings import anchor_at, trust, use_services
from tests.services.witness import witness_double
from tests.world import World, after, before, deadline, season_file, start

SECOND, HOUR = timedelta(seconds=1), timedelta(hours=1)


class Watched(World):
    """A league with one witness, which the verifier trusts."""

    def __init__(self, root, witness, **options):
        super().__init__(root, **options)
        self.witness, self.policy = witness, trust(root / "policy", [witness])
        use_services(self.folder, [witness])

    def anchor(self, when):
        return anchor_at(self.folder, when, self.witness)

    def timing(self, **options):
        report = self.verify(**{"policy": self.policy} | options)
        assert report.ok, report.failure
        assert report.checks["timing"] == report.details["timing"]["level"]
        return report.details["timing"]

    def levels(self):
        return [each["level"] for each in self.timing()["rounds"] if each["started"]]

    def entries(self):
        return {each["entry"]: each["level"] for each in self.timing()["entries"]}

    def plant(self, size, method, evidence):
        with writing_to(self.folder, None) as (writer, now):
            writer.record(AnchorRecorded(size=size, method=method, evidence=evidence), now)

    @property
    def checkpoint(self):
        return parse_checkpoint((self.public / "checkpoint").read_bytes())


@pytest.fixture
def witness():
    with witness_double() as double:
        yield double


@pytest.fixture
def world(tmp_path, witness):
    world = Watched(tmp_path, witness)
    world.enter("ada", "bob")
    world.commit("ada", 1)
    return world


@pytest.fixture(scope="module")
def authority():
    with timestamp_authority() as running:
        yield running


def schedule(rounds=4, first=date(2024, 1, 5)):
    return {"schedule": season_file(rounds)["schedule"] | {"start": first}}


def test_an_honest_season_is_witnessed_and_says_its_lag(world):
    world.anchor(deadline(1))
    world.commit("bob", 2)
    world.anchor(deadline(2) + HOUR)
    world.release(1)
    timing = world.timing(require="witnessed")
    assert [each["started"] for each in timing["rounds"]] == [True, True, False, False]
    assert [each["lag_seconds"] for each in timing["rounds"][:2]] == [3_601, 7_201]
    assert (timing["level"], timing["lag_seconds"]) == ("witnessed", 7_201)
    assert world.entries() == {"ada": "witnessed", "bob": "witnessed"}


BACKDATED = {
    "decision": ({"bob"}, lambda world: world.commit("bob", 1)),
    "replacement": ({"ada"}, lambda world: world.commit("ada", 1, {"CCC": 1})),
    "entry": ({"eve"}, lambda world: world.enter("eve")),
    "withdrawal": ({"ada"}, lambda world: league.withdraw(world.folder, key=world.key("ada"))),
    "theft": (
        {"ada"},
        lambda world: league.key_rotate(world.folder, key=world.key("ada"), compromised_after=3),
    ),
    **{
        name: ({"ada", "bob"}, lambda world, act=act: league.rule(world.folder, reason="Because.", **act))
        for name, act in {
            "added asset": {"add_asset": "DDD"},
            "renamed asset": {"rename_asset": ("AAA", "DDD")},
            "retired asset": {"retire_asset": "AAA"},
            "shorter season": {"amend_rounds": schedule(3)},
        }.items()
    },
}


@pytest.mark.parametrize("what", BACKDATED)
def test_a_backdated_record_costs_the_round_and_its_own_entries_their_level(world, what):
    tainted, backdate = BACKDATED[what]
    world.anchor(deadline(1))
    index = backdate(world).index
    world.anchor(start(1) + HOUR)
    report = world.verify(policy=world.policy, require="timestamped")
    assert (report.ok, report.checks["rules"], report.checks["timing"]) == (False, "pass", "operator")
    assert f"record {index} had to exist by 2024-01-05T16:00:00Z" in report.failure.reason
    assert {name for name, level in world.entries().items() if level == "operator"} == tainted


@pytest.mark.parametrize("rehearsal", [True, False])
def test_a_revision_that_was_witnessed_and_then_dropped_leaves_its_round_unconfirmed(
    tmp_path, witness, monkeypatch, rehearsal
):
    for module in ("store.writer", "operator.init"):
        monkeypatch.setattr(f"league.{module}.clock", lambda _, at, last: clock(True, at, last))
    monkeypatch.setattr("league.store.writer.check_clock", lambda *_: None)
    world = Watched(tmp_path, witness, rehearsal=rehearsal)
    world.enter("ada")
    world.commit("ada", 1)
    world.anchor(deadline(1) - HOUR)
    twin = shutil.copytree(world.folder, world.root / "twin")
    world.commit("ada", 1, {"CCC": 1})
    world.anchor(deadline(1))
    for folder in (world.folder, twin):
        league.reveal_data(folder, world.prices, at=after(1))
    world.anchor(after(1))
    with pytest.raises(league.Refused):
        anchor_at(twin, after(1), world.witness)
    honest, cheat = (league.verify(folder, policy=world.policy) for folder in (world.folder, twin))
    assert [each.details["timing"]["rounds"][0]["confirmed"] for each in (honest, cheat)] == [True, False]
    assert ["left out" in each.says["timing"] for each in (honest, cheat)] == [False, True]
    levels = [each.details["timing"]["rounds"][0]["level"] for each in (honest, cheat)]
    assert levels == ["witnessed", "witnessed" if rehearsal else "timestamped"]


def test_a_late_record_still_bears_on_later_rounds_until_it_is_anchored(world):
    world.anchor(deadline(1))
    world.commit("bob", 1)
    world.release(2)
    world.anchor(start(2) + HOUR)
    assert world.levels() == ["operator", "operator", "witnessed"]


def test_records_that_bear_on_no_started_round_cost_nothing(world):
    world.anchor(deadline(1))
    world.commit("bob", 3, at=before(1))
    league.rule(world.folder, disqualify="bob", reason="Because.")
    world.release(1)
    assert world.levels() == ["witnessed", "witnessed"]


@pytest.mark.parametrize(("when", "level"), [(deadline(1), "witnessed"), (start(1) + HOUR, "operator")])
def test_a_start_must_be_put_off_before_the_old_one_passes(world, when, level):
    league.rule(world.folder, amend_rounds=schedule(first=date(2024, 1, 12)), reason="A holiday.")
    world.anchor(when)
    world.release(2)
    assert world.levels() == [level, "witnessed"]


def test_rounds_cut_off_with_hindsight_are_answered_for_by_the_last_one_left(world):
    world.commit("bob", 3)
    world.anchor(deadline(1))
    league.rule(world.folder, amend_rounds=schedule(2), reason="Enough.")
    world.anchor(start(3) + HOUR)
    assert world.levels() == ["witnessed", "operator"]


@pytest.mark.parametrize(("when", "level"), [(start(1) - SECOND, "witnessed"), (start(1), "operator")])
def test_a_cosignature_must_precede_the_start(world, when, level):
    world.anchor(when)
    assert world.timing()["level"] == level


@pytest.mark.parametrize(("early", "level"), [(3, "timestamped"), (2, "operator"), (-3_600, "operator")])
def test_a_timestamp_must_precede_the_start_by_its_accuracy(world, early, level):
    with timestamp_authority(accuracy={"seconds": 2}) as authority:
        use_services(world.folder, authorities=[authority])
        anchor_at(world.folder, start(1) - early * SECOND, authority)
        assert world.timing(policy=trust(world.policy, authorities=[authority]))["level"] == level


def test_an_authority_stamps_a_season(world, authority, cli):
    use_services(world.folder, authorities=[authority])
    for number in range(1, 5):
        world.commit("bob", number)
        anchor_at(world.folder, deadline(number), authority)
    world.release(4)
    world.reveal("ada")
    world.reveal("bob")
    league.publish(world.folder)
    trust(world.policy, authorities=[authority])
    assert world.levels() == ["timestamped"] * 4
    asked = ("verify", world.public, "--policy", world.policy, "--require")
    assert [cli(*asked, level).status for level in ("timestamped", "witnessed")] == [0, 1]


def test_an_authority_that_only_the_log_vouches_for_counts_for_nothing(world, authority):
    use_services(world.folder, authorities=[authority])
    anchor_at(world.folder, deadline(1), authority)
    timing = world.timing(policy="public")
    assert (timing["level"], "no trusted root" in timing["ignored"][0]["reason"]) == ("operator", True)


def test_valid_evidence_about_something_else_counts_for_nothing(world, authority):
    world.witness.time = authority.time = int(deadline(1).timestamp())
    old = world.checkpoint
    world.commit("bob", 1)
    size, line = (
        world.size,
        cosign(old.note.text, world.witness.key.name, world.witness.signer, authority.time),
    )
    world.plant(size, "timestamp", authority.stamp(old.note.text.encode()))
    world.plant(size, "cosignature", str(line).encode())
    world.plant(size, "cosignature", b"\xff")
    timing = world.timing(policy=trust(world.policy, [world.witness], [authority]))
    assert (timing["level"], timing["anchors"], len(timing["ignored"])) == ("operator", 0, 3)
    assert "about something else" in timing["ignored"][0]["reason"]


def test_one_witness_counts_once_and_a_stranger_not_at_all(world):
    with witness_double("witness.example/second") as second, witness_double("stranger") as stranger:
        seen, time = world.checkpoint, int(deadline(1).timestamp())
        trust(world.policy, [world.witness, second], quorum=2)
        for who, when in ((world.witness, time), (world.witness, time + 1), (stranger, time), (second, time)):
            assert world.timing()["level"] == "operator"
            line = cosign(seen.note.text, who.key.name, who.signer, when)
            world.plant(seen.size, "cosignature", str(line).encode())
        assert world.timing()["level"] == "witnessed"


def test_a_held_out_season_earns_no_level_and_says_why(world):
    world.anchor(deadline(1))
    past = {"name": "past", "kind": "held-out", "entries": {"close": start(2)}}
    league.open_season(world.folder, season_file(**past))
    league.commit_data(world.folder, world.prices)
    world.enter("ada", season="past")
    world.anchor(deadline(2))
    world.release(1, season="spring")
    report = world.verify(policy=world.policy)
    assert (report.checks["timing"], "held-out" in report.says["timing"]) == ("operator", True)
    assert report.details["timing"]["entries"][-1]["entered_by"] == "2024-01-12T14:00:01Z"
    assert world.timing(season="spring")["level"] == "witnessed"


def test_code_is_dated_by_its_commitment(world):
    (code := world.root / "strategy.py").write_text("def decide(view):\n    return {}\n")
    league.commit_strategy(world.folder, code, key=world.key("eve"), code=True)
    world.anchor(deadline(1))
    assert world.entries()["eve"] == "witnessed"
    assert "--rerun" in world.verify(policy=world.policy).says["timing"]


def test_a_league_with_no_rounds_meets_no_requirement(tmp_path, witness):
    world = Watched(tmp_path, witness, season=False)
    world.anchor(deadline(1))
    assert "no round" in world.verify(policy=world.policy, require="witnessed").failure.reason


def test_a_policy_that_lists_other_logs_refuses_this_one(world):
    other = "sum.golang.org+033de0ae+Ac4zctda0e5eza+HJyk9SxEdh+s3Ux18htTTAD8OuAn8"
    world.policy.write_text(f"log {other}\nquorum none\n", newline="\n")
    assert world.verify(policy=world.policy).checks["timing"] == "fail"


def test_require_needs_a_policy_and_one_step_makes_it(world, cli):
    refused = cli("verify", world.public, "--require", "timestamped")
    assert (refused.status, "league policy FILE" in refused.err) == (2, True)
    path = world.root / "my.policy"
    assert "Mozilla" in cli("policy", path).out
    assert not league.write_policy(path).changed
    assert world.timing(policy=path) == world.timing(policy="public")
    assert world.verify(require="operator").ok


def test_a_misspelt_level_is_not_taken_as_met(world):
    with pytest.raises(league.BadInput, match=r"no level of timing.*witnessed"):
        world.verify(policy=world.policy, require="witnesed")


@pytest.mark.parametrize(
    ("lag", "remark"), [(HOUR, "waited at most 3,601 seconds"), (-HOUR, "ran at least 3,599 seconds ahead")]
)
def test_the_answer_says_what_its_level_means_and_how_the_clocks_differ(world, lag, remark):
    world.anchor(before(1) + lag)
    says = world.verify(policy=world.policy).says["timing"]
    assert "which follow one history only, saw it before its start" in says
    assert remark in says


def test_the_answer_names_an_anchor_that_was_ignored(world):
    world.plant(1, "timestamp", b"junk")
    assert (
        f"Ignored 1 anchor, first record {world.size - 1}:"
        in world.verify(policy=world.policy).says["timing"]
    )
