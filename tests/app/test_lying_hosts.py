"""A host or an operator that lies is not believed, and leaves her the proof."""

import shutil
from unittest.mock import patch

import pytest

import league
from league.entrant.remote import wire
from ledger.checkpoint import parse_checkpoint, sign_checkpoint
from ledger.keys import Signer
from ledger.timelock.chain import QUICKNET
from tests import forger
from tests.app.kit import (
    DAY,
    IN,
    STATEMENTS,
    changing,
    freeze_files,
    press_seal,
)
from tests.league.site.doubtful import autumn
from tests.services.drand import chain_json
from tests.world import after, before, deadline, season_file


def _signed_by_a_stranger(answer):
    origin, size, root, _ = parse_checkpoint(answer.checkpoint)
    return {"checkpoint": sign_checkpoint(origin, size, root, [Signer(bytes(32))]).note.encode()}


def _with_a_false_proof(answer):
    return {"records": tuple(each.model_copy(update={"proof": each.proof[1:]}) for each in answer.records)}


@pytest.mark.parametrize(
    ("lie", "words"),
    [
        (_signed_by_a_stranger, "its checkpoint is not signed by the operator's key"),
        (_with_a_false_proof, "its proof does not lead from record"),
        (lambda _: {"consistency": (bytes(32),)}, "its checkpoint does not extend"),
        (lambda _: {"records": ()}, "its receipt is not for what was sent"),
    ],
)
def test_a_false_answer_is_no_receipt(club, lie, words):
    club = club()
    tab = club.join("ada")
    freeze_files(tab, club)
    tab.page.route(STATEMENTS, changing(lie))
    press_seal(tab)
    tab.sees(f"answer cannot be believed: {words}")
    assert IN not in tab.text()
    assert "Save the receipt" not in tab.text()
    assert league.accept(club.folder, [tab.save("Save the parcel")]).ok
    tab.page.unroute_all(behavior="wait")


def test_a_receipt_for_another_statement_is_no_receipt(club):
    club = club()
    tab = club.join("ada")
    freeze_files(tab, club)

    def with_an_old_record(route):
        question = wire.Question(since=club.size, at=None, key=None, record=club.size - 1)
        route.fulfill(response=route.fetch(url=f"{club.url}/{wire.STATE}", post_data=question.encode()))

    tab.page.route(STATEMENTS, with_an_old_record)
    press_seal(tab)
    tab.sees("its receipt is not for what was sent")
    tab.page.unroute_all(behavior="wait")


def test_a_receipt_that_the_published_log_does_not_show_is_only_a_promise(club):
    club = club()
    tab = club.join("ada")
    freeze_files(tab, club)
    press_seal(tab)
    tab.sees("but the published log does not show it")
    assert IN not in tab.text()
    assert league.verify(club.url, receipt=[tab.save("Save the receipt")]).ok


def test_a_rewritten_log_is_noticed_and_what_she_saves_proves_it(club):
    club = club(parcels=True)
    club.enter("ada")
    shutil.copytree(club.folder, backup := club.root / "backup")
    tab = club.sign_in(club.key("ada"))
    club.seal(tab, 1, {"AAA": "50"})
    promised = (club.public / "checkpoint").read_bytes()
    club.restore(backup)
    tab.visit(club.link)
    tab.sees("and the host shows only")
    club.enter("bob")
    tab.press("Check again")
    tab.sees("The operator has rewritten the log")
    tab.sees("the log no longer has it")
    assert "sealed and in" not in tab.text()
    assert not league.verify(club.public, since=[tab.save("Save the checkpoint")]).ok
    assert not league.verify(club.public, receipt=[tab.save("Save the receipt")]).ok
    club.hand_in(tab, "Save the parcel")
    tab.sees("These weights are sealed and in")
    assert not league.verify(club.public, receipt=[tab.save("Save receipt")]).ok
    (club.public / "checkpoint").write_text("gone")
    tab.visit(club.link)
    assert tab.save("Save the checkpoint").read_bytes() == promised


def force_unsigned(club, genuine, **options):
    with patch("ledger.records.is_signed", return_value=True):
        return forger.force(club, genuine.model_copy(update={"signature": bytes(64)}), **options)


def test_a_decision_that_the_operator_forged_in_her_name_is_named(club):
    club = club(parcels=True)
    club.enter("ada")
    index = force_unsigned(club, forger.signed(club, forger.committed(club, "ada", 1), "ada"))
    club.sign_in(club.key("ada")).sees(f"you never signed: record {index} has a false signature")


def _change_a_record(club):
    """The last record is dated a second later, which no rule and no link of the chain can show."""
    tile = max((club.public / "tile/entries").glob("*.p/*"))
    head, _, tail = tile.read_bytes().rpartition(int(club.now).to_bytes(4))
    tile.write_bytes(head + int(club.now + 1).to_bytes(4) + tail)


def _change_the_rules(club):
    for blob in (club.public / "blobs").glob("*/*"):
        blob.write_bytes(blob.read_bytes().replace(b"AAA", b"ZZZ"))


def _sign_as_a_stranger(club):
    origin, size, root, _ = parse_checkpoint((club.public / "checkpoint").read_bytes())
    (club.public / "checkpoint").write_bytes(
        sign_checkpoint(origin, size, root, [Signer(bytes(32))]).note.encode()
    )


def _take_over(club):
    thief = Signer(bytes(32))
    event = forger.events.KeyRotated(
        entrant=None, next_key=bytes(32), seal_key=bytes(32), compromised_after=None
    )
    forger.force(club, forger.signed(club, event, thief), signers=[thief])


def _take_over_with_the_next_keys_name(club):
    """Only a digest of the next key is public, but it is known once its owner has used it anywhere."""
    heir = Signer(forger.read_keys(club.folder / "private/operator.next.key").next_seed)
    event = forger.events.KeyRotated(
        entrant=None, next_key=bytes(32), seal_key=bytes(32), compromised_after=None
    )
    force_unsigned(club, forger.signed(club, event, heir), signers=[heir])


def _move_a_closed_round(club):
    rounds = (forger.round_of(before(1), deadline(1), after(1)),)
    ruling = forger.ruling(act="amend-rounds", first=1, rounds=rounds)
    forger.force(club, forger.signed(club, ruling), at=before(2))


@pytest.mark.parametrize(
    ("forge", "words"),
    [
        (_change_a_record, "its records do not lead to its checkpoint"),
        (_change_the_rules, "does not have the hash that names it"),
        (_sign_as_a_stranger, "its checkpoint is not signed by the operator's key"),
        (_take_over, "Only the next key that record 0 committed to"),
        (_take_over_with_the_next_keys_name, "has a false signature"),
        (_move_a_closed_round, "Only rounds whose deadline is ahead can be amended"),
    ],
)
def test_a_forged_league_is_refused_before_anything_is_asked_of_her(club, forge, words):
    club = club(parcels=True)
    forge(club)
    tab = club.tab()
    tab.sees(words)
    assert "This league cannot be believed" in tab.text()
    assert "Pick a name" not in tab.text()


def test_the_links_id_pins_the_league(club):
    club = club()
    tab = club.tab(link=f"{club.url}/app.html#id={'ab' * 32}")
    tab.sees(f"its id is {club.id}, and you asked for the league abab")
    tab.visit(club.link[:-1])
    tab.sees("cut short or damaged")
    tab.visit(f"{club.url}/app.html")
    tab.sees("Your link named no id")
    assert tab.page.url == club.link


def test_a_rewrite_that_keeps_only_a_part_of_her_parcel_does_not_leave_it_in(club):
    club = club(parcels=True)
    shutil.copytree(club.folder, backup := club.root / "backup")
    tab = club.join("ada")
    entry = tab.save("Save the parcel")
    club.seal(tab, 1, {"AAA": "50"})
    club.restore(backup)
    league.invite(club.folder, league.key_show(key=club.key("bob")).details["card"])
    league.accept(club.folder, [entry])
    tab.press("Check again")
    tab.sees("the log no longer has it")
    assert "sealed and in" not in tab.text()


def test_a_file_that_is_too_large_is_refused(club):
    club = club(parcels=True)
    (club.public / "checkpoint").write_bytes(b"x" * 2**22)
    club.tab().sees("checkpoint is larger than the format allows")


def test_a_timelock_is_trusted_only_on_drands_own_chain(club):
    club = club(season=season_file(2, rules=2, reveal={"seal": "drand"}))
    tab = club.join("ada")
    tab.sees("A timelock hides a sealed decision from everyone")
    own = chain_json(QUICKNET._replace(genesis=QUICKNET.genesis + 30 * DAY))
    league.open_season(club.folder, autumn(rules=2, reveal={"seal": "drand", "chain": own}))
    league.commit_strategy(club.folder, club.notes, key=tab.key, season="autumn")
    tab.visit(f"{club.link}&season=autumn")
    tab.sees("chain could read it at once")
