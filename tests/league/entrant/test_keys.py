import os
import shutil
import subprocess

import pytest

import league
from league.config.keys import read_keys
from league.protocol.events import EntrantInvited
from league.protocol.limits import MAX_REVISIONS
from ledger.checkpoint import parse_checkpoint
from tests.forger import committed, submit
from tests.outside import program
from tests.world import World, after, before, deadline, season_file


def signatures(world):
    return len(parse_checkpoint((world.public / "checkpoint").read_bytes()).note.signatures)


def test_a_league_that_rotates_several_times_verifies_from_its_first_id(world):
    world.enter("ada")
    world.commit("ada", 1)
    league.key_rotate(world.folder)
    assert signatures(world) == 2
    league.key_finish(world.folder)
    assert signatures(world) == 1
    good = world.size - 1
    stolen = world.release(1).index
    league.key_rotate(world.folder, compromised_after=good)
    assert signatures(world) == 1
    (world.folder / "private/operator.key").unlink()
    league.key_rotate(world.folder)
    for _ in range(2):
        league.key_rotate(world.folder, key=world.key("ada"))
    assert world.reveal("ada").rounds == (1,)
    league.publish(world.folder)
    report = world.verify()
    assert (report.ok, report.flagged) == (True, [stolen])
    assert [era["compromised_after"] for era in league.key_show(world.public).details["keys"]] == [
        None,
        good,
        None,
        None,
    ]


def test_pending_decisions_open_after_the_working_key_is_lost(world, tmp_path):
    world.enter("ada")
    world.commit("ada", 1)
    world.commit("ada", 2)
    key, offline = world.key("ada"), (tmp_path / "ada.next.key").rename(tmp_path / "usb")
    key.unlink()
    assert league.reveal_decision(world.folder, key=offline, at=after(1)).rounds == (1,)
    with pytest.raises(league.BadInput, match="stays offline"):
        league.commit_decision(world.folder, {"AAA": 1}, key=offline)
    league.key_rotate(world.folder, key=key, next_key=offline)
    world.commit("ada", 3)
    assert world.reveal("ada", at=after(3)).rounds == (2, 3)


def test_the_working_key_alone_cannot_rotate(world, tmp_path):
    world.enter("ada")
    (tmp_path / "ada.next.key").unlink()
    league.keygen(tmp_path / "thief.key", name="ada")
    size, held = world.size, world.key("ada").read_bytes()
    for next_key in (None, world.key("ada"), tmp_path / "thief.next.key"):
        with pytest.raises(league.Refused):
            league.key_rotate(world.folder, key=world.key("ada"), next_key=next_key)
    assert (world.size, world.key("ada").read_bytes()) == (size, held)


def test_a_theft_voids_what_is_still_open_and_nothing_that_has_closed(world, tmp_path):
    world.enter("ada")
    world.commit("ada", 1, {"AAA": 1})
    good = world.commit("ada", 2, {"AAA": 1}, at=before(1)).index
    thief = shutil.copy(world.key("ada"), tmp_path / "stolen.key")
    forged = [league.commit_decision(world.folder, {"BBB": 1}, key=thief, round=n).index for n in (1, 2, 3)]
    forged.append(league.withdraw(world.folder, key=thief, at=deadline(1)).index)
    league.key_rotate(world.folder, key=world.key("ada"), compromised_after=good)
    with pytest.raises(league.Refused, match="was retired"):
        league.commit_decision(world.folder, {"CCC": 1}, key=thief, round=4)
    world.release(3)
    assert world.reveal("ada").rounds == (1, 2)
    (a, b), (one, two, four) = (
        (world.prices[x] for x in ("AAA", "BBB")),
        (deadline(n).date() for n in (1, 2, 4)),
    )
    gain = world.board().row("ada").figures["total_return"]
    assert gain == pytest.approx(b[two] / b[one] * a[four] / a[two] - 1, abs=2e-9)
    assert world.verify().flagged == forged


def test_a_thief_cannot_use_up_a_rounds_revisions(world):
    good = world.enter("ada").index
    with league.batch(world.folder) as writer:
        for number in range(MAX_REVISIONS):
            league.commit_decision(writer, {"AAA": number / 1000}, key=world.key("ada"))
    with pytest.raises(league.Refused, match="all of its 100 revisions"):
        submit(world, committed(world, "ada", 1, revision=MAX_REVISIONS + 1), "ada")
    league.key_rotate(world.folder, key=world.key("ada"), compromised_after=good)
    assert world.commit("ada", 1).revision == MAX_REVISIONS + 1
    assert world.verify().ok


def test_a_thiefs_withdrawal_is_void_where_the_rounds_are_yet_to_be_cut(tmp_path):
    season = season_file(kind="held-out", entries={"close": deadline(1)})
    world = World(tmp_path, season={key: value for key, value in season.items() if key != "schedule"})
    league.commit_data(world.folder, world.prices)
    good = world.enter("ada", code=True).index
    league.withdraw(world.folder, key=world.key("ada"))
    league.key_rotate(world.folder, key=world.key("ada"), compromised_after=good)
    assert league.withdraw(world.folder, key=world.key("ada")).changed


def test_a_withdrawal_whose_round_has_closed_survives_a_claim_of_theft(world):
    good = world.enter("ada").index
    league.withdraw(world.folder, key=world.key("ada"))
    league.key_rotate(world.folder, key=world.key("ada"), compromised_after=good, at=deadline(1))
    with pytest.raises(league.Refused, match="withdrew"):
        world.commit("ada", 2)


def test_a_refused_rotation_loses_nothing_and_a_repeat_finishes_it(world):
    world.enter("ada")
    with pytest.raises(league.Refused, match="last good index"):
        league.key_rotate(world.folder, key=world.key("ada"), compromised_after=99)
    world.commit("ada", 1)
    league.key_rotate(world.folder, key=world.key("ada"))
    assert len(league.key_show(world.folder, key=world.key("ada")).details["keys"]) == 2
    assert world.reveal("ada", at=after(1)).rounds == (1,)


def test_one_key_file_serves_two_leagues_through_a_rotation(world, tmp_path):
    (tmp_path / "other").mkdir()
    other, key = World(tmp_path / "other"), world.key("ada")
    for each in (world, other):
        league.commit_strategy(each.folder, world.notes, key=key)
    league.key_rotate(world.folder, key=key)
    league.commit_decision(other.folder, {"AAA": 1}, key=key)
    league.key_rotate(other.folder, key=key)
    assert (
        len({league.key_show(each.folder, key=key).details["keys"][-1]["key"] for each in (world, other)})
        == 1
    )


def test_a_passphrase_locks_both_files_and_stays_through_a_rotation(world, tmp_path, monkeypatch):
    key = tmp_path / "ada.key"
    with league.passphrase("correct horse"):
        league.keygen(key, name="ada", passphrase=True)
        world.enter("ada")
        league.key_rotate(world.folder, key=key)
    for path in (key, tmp_path / "ada.next.key"):
        with pytest.raises(league.BadInput, match="needs a passphrase"):
            read_keys(path)
        with league.passphrase("battery staple"), pytest.raises(league.BadInput, match="passphrase is wrong"):
            read_keys(path)
    monkeypatch.setenv("LEAGUE_PASSPHRASE", "correct horse")
    assert world.commit("ada", 1).changed


def test_an_invited_league_takes_a_card_and_then_its_key(tmp_path):
    world = World(tmp_path, invited=True)
    with pytest.raises(league.Refused, match="only invited"):
        world.enter("ada")
    (tmp_path / "card").write_text(league.key_show(key=world.key("ada")).message)
    assert [league.invite(world.folder, tmp_path / "card").changed for _ in range(2)] == [True, False]
    assert world.enter("ada").changed
    assert league.key_rotate(world.folder, key=world.key("ada")).changed
    with pytest.raises(league.BadInput, match="not an entrant's card"):
        league.invite(world.folder, world.key("ada"))


@pytest.mark.skipif(os.name == "nt", reason="Windows has no file modes")
def test_secrets_are_private_unpublished_and_ignored_by_git(tmp_path):
    git = [program("git"), "-C", tmp_path]
    subprocess.run([*git, "init", "-q"], check=True)
    world = World(tmp_path)
    world.enter("ada")
    assert {path.stat().st_mode & 0o777 for path in tmp_path.rglob("*.key")} == {0o600}
    seen = subprocess.run(
        [*git, "ls-files", "--others", "--exclude-standard"], capture_output=True, text=True
    ).stdout
    assert {name for name in seen.split() if "/public/" not in name} == {"notes.md", "league/.gitignore"}
    with pytest.raises(league.BadInput, match="published folder"):
        league.keygen(world.public / "bo.key", name="bo")
    with pytest.raises(league.BadInput, match="is a key"):
        league.commit_strategy(world.folder, world.key("ada"), key=world.key("ada"), entry="oops")
    assert read_keys(world.key("ada")).seed.hex() not in repr(read_keys(world.key("ada")))


def test_a_key_file_is_never_overwritten(world):
    held = world.key("ada").read_bytes()
    assert not league.keygen(world.key("ada"), name="ada").changed
    with pytest.raises(league.Refused, match="never overwritten"):
        league.keygen(world.key("ada"), name="bo")
    with pytest.raises(league.BadInput, match="not a key file"):
        league.keygen(world.notes, name="bo")
    assert (world.key("ada").read_bytes(), world.notes.read_text()) == (held, "A strategy.\n")


def test_an_invitation_with_someone_elses_next_key_is_not_taken_up(world):
    key = read_keys(world.key("ada")).signer.public
    submit(world, EntrantInvited(name="ada", key=key, next_key=bytes(32)))
    with pytest.raises(league.Refused, match="not yours"):
        world.enter("ada")


def test_a_working_key_that_is_made_again_from_a_locked_next_key_is_locked(tmp_path):
    key = tmp_path / "ada.key"
    with league.passphrase("correct horse"):
        league.keygen(key, name="ada", passphrase=True)
        key.unlink()
        league.keygen(key, name="ada")
    with pytest.raises(league.BadInput, match="needs a passphrase"):
        read_keys(key)


def test_a_key_that_may_not_be_read_is_not_called_damaged(world, monkeypatch):
    key = world.key("ada")
    monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(league.BadInput, match="no permission"):
        read_keys(key)


def test_a_rotation_whose_receipt_cannot_be_kept_is_not_reported_as_failed(world):
    world.enter("ada")
    outcome = league.key_rotate(world.folder, key=world.key("ada"), receipt=world.notes / "receipt")
    assert (outcome.index, outcome.receipt_file) == (world.size - 1, None)
    assert outcome.receipt
    assert "its receipt is not saved" in outcome.warnings[-1]
