"""Key files go both ways between the browser and the command line."""

import shutil

import pytest

import league
from league.config.keys import is_locked, next_key_path, read_keys
from league.entrant.keygen import card
from league.protocol.state import Slot
from league.store.access import read_league
from tests.app.kit import IN, enter, make_keys, save_keys
from tests.world import season_file


def test_a_browsers_keys_commit_reveal_and_rotate_on_the_command_line(club):
    club = club()
    tab = club.join("ada")
    club.seal(tab, 1, {"AAA": "50"})
    assert not league.commit_decision(club.folder, {"AAA": 0.5}, key=tab.key).changed
    assert league.commit_decision(club.folder, {"BBB": -0.125}, key=tab.key).revision == 2
    tab.press("Check again")
    tab.sees("BBB \N{MINUS SIGN}12.5%")
    assert next_key_path(tab.key) == tab.next_key
    league.key_rotate(club.folder, key=tab.key)
    tab.press("Check again")
    tab.sees("replaced this key of ada")
    tab.choose("Open a key file", tab.key)
    club.seal(tab, 1, {"AAA": "1"}, "Replace my decision")


def test_the_next_key_is_never_kept_in_the_browser_and_signing_out_leaves_no_secret(club):
    club = club()
    tab = club.tab()
    tab.fill("Your name", "ada")
    tab.press("Make my keys")
    tab.sees("Save your two keys")
    for later in ("Save my key", "I have both files"):
        assert tab.page.get_by_role("button", name=later).is_disabled()
    save_keys(tab)
    enter(tab)
    tab.fill("AAA", "12")
    stored = tab.page.evaluate("({...localStorage})")
    assert stored[f"forward-league/{club.id}/key"] == tab.key.read_text()
    assert read_keys(tab.key).next_seed is None
    other = tab.context.new_page()
    other.goto(club.link)
    other.get_by_text("Signed in as").wait_for()
    tab.press("Keys and signing out")
    assert tab.save("Save my key again").read_text() == stored[f"forward-league/{club.id}/key"]
    tab.press("Sign out")
    tab.press("Yes, forget me")
    other.get_by_text("Pick a name").wait_for()
    left = {name.split("/", 2)[2] for name in tab.page.evaluate("Object.keys(localStorage)")}
    assert left == {"checkpoint", "receipts"}


def test_a_locked_key_needs_its_passphrase_is_not_kept_and_stays_locked_when_replaced(club):
    club = club()
    with league.passphrase("añejo"):
        league.keygen(key := club.root / "ada.key", name="ada", passphrase=True)
        club.enter("ada")
        tab = club.tab()
        tab.choose("Open a key file", next_key_path(key))
        tab.fill("Passphrase", "wrong")
        tab.press("Unlock")
        tab.sees("The passphrase is wrong")
        tab.fill("Passphrase", "añejo")
        tab.press("Unlock")
        tab.press("Replace my key")
        save_keys(tab)
        tab.sees(IN)
        assert is_locked(tab.key)
        assert is_locked(tab.next_key)
        assert league.commit_decision(club.folder, {"AAA": 1}, key=tab.key).changed
    tab.visit(club.link)
    tab.sees("Pick a name")


@pytest.mark.parametrize("parcels", [False, True])
def test_after_a_theft_the_next_key_voids_the_thiefs_decision_and_opens_her_own(club, parcels):
    club = club(parcels=parcels)
    club.enter("ada")
    own = club.commit("ada", 1, {"AAA": 0.5}).index
    club.commit("ada", 1, {"CCC": -1})
    club.move_to(club.now)
    tab = club.tab()
    tab.choose("Open a key file", next_key_path(club.key("ada")))
    choice = tab.page.get_by_label("Could someone else")
    choice.select_option(label=choice.get_by_text(f"(record {own})").inner_text())
    tab.press("Replace my key")
    club.save_new_keys(tab)
    assert (tab.key.name, tab.next_key.name) == ("ada-2.key", "ada-2.next.key")
    tab.sees(IN)
    assert (tab.value("AAA"), tab.value("CCC")) == ("50", "")
    with read_league(club.folder) as log:
        assert [each.commitment.record for each in log.state.need(Slot, "spring", "ada", 1).sealed] == [own]
    with pytest.raises(league.Refused, match="retired"):
        club.commit("ada", 1, {"BBB": 1})
    assert league.key_rotate(club.folder, key=tab.key).changed


def test_a_replacement_whose_parcel_was_lost_is_finished_from_the_files_that_she_saved(club):
    club = club(parcels=True)
    club.enter("ada")
    lost = club.tab()
    lost.choose("Open a key file", next_key_path(club.key("ada")))
    lost.press("Replace my key")
    save_keys(lost)
    tab = club.sign_in(lost.key)
    tab.sees("The league has not taken this new key")
    tab.press("Keys and signing out")
    tab.choose("Open a key file", lost.next_key)
    tab.press("Replace my key")
    club.save_new_keys(tab)
    tab.sees(IN)
    assert league.commit_decision(club.folder, {"AAA": 1}, key=lost.key).changed


def test_a_file_that_cannot_sign_for_an_entrant_is_refused_and_not_kept(club):
    club = club(season=season_file(2, rules=2, private=True))
    club.enter("ada")
    club.release(1)
    league.key_view(club.folder, out=(viewing := club.root / "view.key"), through=1)
    (damaged := club.root / "damaged.key").write_text(club.key("ada").read_text().replace('= "p', '= "q'))
    tab = club.tab()
    for file, words in (
        (club.folder / "private/operator.key", "This is the operator's key"),
        (viewing, "This is a viewing key"),
        (club.notes, "This is not a key file"),
        (damaged, "This key file is damaged"),
    ):
        tab.choose("Open a key file", file)
        tab.sees(words)
    assert tab.page.evaluate("Object.keys(localStorage).filter((name) => name.endsWith('/key'))") == []


def test_another_key_or_a_replaced_one_does_not_push_out_the_one_that_works(club):
    club = club()
    club.enter("ada", "bob")
    old, old_next = (
        shutil.copy(club.root / name, club.root / f"old-{name}") for name in ("ada.key", "ada.next.key")
    )
    league.key_rotate(club.folder, key=club.key("ada"))
    tab = club.sign_in(club.key("ada"))
    tab.press("Keys and signing out")
    for file, words in ((club.key("bob"), "Sign out first"), (old, "replaced this key of ada")):
        tab.choose("Open a key file", file)
        tab.sees(words)
    tab.choose("Open a key file", old_next)
    tab.press("Replace my key")
    tab.sees("This is not the next key that record")
    tab.visit(club.link)
    club.seal(tab, 1, {"AAA": "1"})


def test_an_invitation_with_anothers_next_key_is_named(club):
    club = club(invited=True)
    tab = club.tab()
    make_keys(tab, "ada")
    tab.sees("Ask to be invited")
    league.invite(club.folder, card(read_keys(tab.key).model_copy(update={"next_key": bytes(32)})))
    tab.press("Check for my invitation")
    tab.sees("Somebody else could take this name over")


def test_a_key_is_not_taken_for_a_strategy(club):
    tab = club().tab()
    make_keys(tab, "ada")
    tab.fill("Your strategy", f"My key:\n{tab.key.read_text()}")
    tab.press("Enter as")
    tab.sees("This holds a key, and a reveal would publish it")


def test_a_name_is_checked_before_keys_are_made(club):
    club = club()
    tab = club.tab()
    tab.sees("It is public and permanent")
    club.enter("ada")
    for name, words in (("José García", "That name will not do"), ("ADA", "The name ada is taken")):
        tab.fill("Your name", name)
        tab.press("Make my keys")
        tab.sees(words)


def test_in_an_invited_league_she_gets_a_card_and_then_enters(club):
    club = club(invited=True)
    tab = club.tab()
    make_keys(tab, "ada")
    shown = tab.page.inner_text(".card")
    assert shown == card(read_keys(tab.key))
    league.invite(club.folder, shown)
    tab.press("Check for my invitation")
    enter(tab)
    tab.sees(IN)
