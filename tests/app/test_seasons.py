"""Whole seasons, with entrants in Chromium, in Firefox and at the command line."""

import pytest

import league
from league.protocol.decisions import unpack
from league.protocol.state import Slot
from league.store.access import open_writer
from tests.app.kit import IN, INBOX, enter, make_keys
from tests.hosts import add_settings
from tests.league.site.doubtful import autumn
from tests.services.drand import chain_json, drand_relay
from tests.world import after, before, season_file

TYPED = {"ada": {"AAA": "50", "BBB": "-12.5"}, "fay": {"CCC": "33,3"}}
UNITS = {
    "ada": (5 * 10**11, -125 * 10**9, 0),
    "fay": (0, 0, 333 * 10**9),
    "cli": (5 * 10**11, -25 * 10**10, 0),
}


def decided(club, name, number):
    with open_writer(club.folder) as writer, writer.reading():
        return unpack(writer.opened("spring").state.need(Slot, "spring", name, number).decision.weights)


@pytest.mark.parametrize(
    ("parcels", "rules", "seal"),
    [
        (False, 1, "self"),
        (False, 2, "drand"),
        (False, 2, "private"),
        (True, 2, "self"),
        (True, 1, "operator"),
        (True, 1, "drand"),
    ],
)
def test_a_season_is_played_to_its_final_board_and_verifies(club, parcels, rules, seal):
    with drand_relay(time=2**40) as drand:
        terms = {"private": True} if seal == "private" else {"reveal": {"seal": seal}}
        if seal == "drand":
            terms["reveal"]["chain"] = chain_json(drand.chain)
        club = club(parcels=parcels, season=season_file(2, rules=rules, **terms))
        add_settings(club, f'[drand]\nrelay = "{drand.url}"')
        tabs = {"ada": club.join("ada"), "fay": club.join("fay", firefox=True)}
        club.enter("cli")
        for number in (1, 2):
            club.move_to(before(number))
            club.commit("cli", number)
            for name, tab in tabs.items():
                tab.visit(club.link)
                if number == 2:
                    tab.press("Repeat round 1")
                club.seal(tab, number, TYPED[name] if number == 1 else {})
        club.move_to(after(2))
        club.release(2)
        if seal == "self":
            club.reveal("cli")
            for tab in tabs.values():
                tab.visit(club.link)
                tab.sees("Reveals of rounds 1, 2")
                if parcels:
                    club.hand_in(tab, "Save the parcel")
                tab.sees(IN)
        else:
            assert league.tick(club.folder).ok
        league.publish(club.folder)

    assert {(name, decided(club, name, n)) for name in UNITS for n in (1, 2)} == set(UNITS.items())
    board = league.board(club.folder)
    assert board.final
    assert {row.verdict for row in board.rows} <= {"ineligible", "inconclusive"}
    verified = league.verify(club.url, league_id=club.id)
    assert verified.ok
    assert verified.to_json()["site"]["app"] == "same"
    for name, tab in tabs.items():
        tab.press("Check again")
        tab.sees("From the final board through round 2")
        row = board.row(name)
        gain = f"{row.figures['total_return']:+.1%}".replace("-", "\N{MINUS SIGN}").replace("+0.0", "0.0")
        assert f"Position {row.position} of 3 Return {gain} Verdict {row.verdict_words}" in tab.text()
        assert ("only the operator\N{RIGHT SINGLE QUOTATION MARK}s claim" in tab.text()) == (
            seal == "private"
        )
        receipt = tab.save("Receipt for round 1")
        assert league.verify(club.url, receipt=[receipt]).ok


def test_a_parcel_is_not_in_until_the_log_has_it_and_then_carries_all_that_it_needs(club):
    club = club(parcels=True)
    tab = club.join("ada")
    tab.fill("AAA", "10")
    first = tab.save("Seal my decision")
    tab.fill("AAA", "20")
    second = tab.save("Replace my decision")
    tab.sees(f"Send {second.name}")
    assert f"Upload it to {INBOX}." in tab.text()
    assert "before Fri, 5 Jan 2024, 14:00 UTC" in tab.text()
    assert IN not in tab.text()
    assert "sealed and in" not in tab.text()

    (answer,) = league.accept(club.folder, [second]).files
    assert second.name == f"ada-{answer.id}.parcel"
    assert not league.accept(club.folder, [first]).changed
    tab.visit(club.link)
    tab.sees(f"It is record {answer.index} of the log")
    club.release(1)
    club.reveal_with(tab)
    assert decided(club, "ada", 1) == (2 * 10**11, 0, 0)


def test_a_parcel_that_came_late_shows_the_operators_reason_and_does_not_hold_up_the_next(club):
    club = club(parcels=True, season=season_file(3, rules=2, entries={"late": True}))
    tab = club.join("ada")
    tab.fill("AAA", "10")
    late = tab.save("Seal my decision")
    club.move_to(before(2))
    tab.visit(club.link)
    tab.sees("Round 1 closed on Fri, 5 Jan 2024, 14:00 UTC. The log did not have this")
    assert not league.accept(club.folder, [late]).ok
    tab.press("Check again")
    tab.sees("too late for round 1")
    tab.press("Keep them for round 2")
    club.seal(tab, 2, {})
    assert "too late for round 1" not in tab.text()


def test_an_entry_that_came_late_gets_one_card_in_the_apps_own_words(club):
    club = club(parcels=True)
    tab = club.join("ada")
    tab.fill("AAA", "10")
    late = tab.save("Seal my decision")
    club.move_to(before(2))
    league.accept(club.folder, [late])
    tab.press("Check again")
    tab.sees("The operator\N{RIGHT SINGLE QUOTATION MARK}s words")
    (card,) = tab.page.locator(".sent li").all_inner_texts()
    assert "Entries to spring closed on Fri, 5 Jan 2024, 14:00 UTC." in card
    tab.press("Dismiss")
    assert tab.page.locator(".sent li", has_text="words").count() == 0


def test_of_two_devices_the_one_whose_parcel_lost_is_told_to_seal_again(club):
    club = club(parcels=True)
    club.enter("ada")
    tabs = [club.sign_in(club.key("ada")) for _ in range(2)]
    for weight, tab in enumerate(tabs, 1):
        tab.fill("AAA", str(weight))
    league.accept(club.folder, [tab.save("Seal my decision") for tab in tabs])
    tab.press("Check again")
    tab.sees("reached the log first. Seal again to replace it.")
    club.seal(tab, 1, {}, "Replace my decision")
    assert not league.commit_decision(club.folder, {"AAA": 0.02}, key=club.key("ada")).changed


def test_she_withdraws_and_reveals_her_strategy_and_its_saved_copy_suits_the_command_line(club):
    club = club()
    tab = club.tab()
    make_keys(tab, "ada")
    enter(tab, "Año <b>nuevo</b>\nBuy.")
    copy = tab.save("Save a copy")
    tab.press("Reveal my strategy")
    tab.press("Yes, publish it")
    tab.sees("made it public")
    assert "revealed already" in league.reveal_strategy(club.folder, copy, key=tab.key).message
    tab.press("Withdraw")
    tab.press("Withdraw ada")
    tab.press("Yes, withdraw from round 1")
    tab.sees("ada is withdrawn, and holds nothing from round 1 on")
    assert "withdrawn already" in league.withdraw(club.folder, key=tab.key).message


def test_a_strategy_from_the_command_line_is_revealed_from_its_file_and_from_no_other(club):
    club = club()
    club.enter("ada")
    tab = club.sign_in(club.key("ada"))
    tab.press("Your strategy")
    (windows := club.root / "Notes.MD").write_bytes(b"A strategy.\r\n")
    (other := club.root / "other.md").write_bytes(b"Another.\n")
    tab.choose("Open a saved strategy", other)
    tab.press("Reveal other.md")
    tab.press("Yes, publish it")
    tab.sees("This is not the strategy that ada committed to")
    tab.choose("Open a saved strategy", windows)
    tab.press("Yes, publish it")
    tab.sees("made it public")


def test_a_held_out_season_takes_every_round_before_entries_close(club):
    close = {"close": after(5).date()}
    club = club(season=season_file(2, rules=2, kind="held-out", entries=close, reveal={"seal": "self"}))
    tab = club.tab()
    tab.sees("takes entries once its operator has committed to its prices")
    league.commit_data(club.folder, club.prices)
    tab.press("Check again")
    make_keys(tab, "ada")
    enter(tab)
    club.seal(tab, 1, {"AAA": "10"})
    tab.page.get_by_label("Round", exact=True).select_option(index=1)
    club.seal(tab, 2, {"BBB": "20"})
    club.release(6)
    club.reveal_with(tab)
    assert [decided(club, "ada", number) for number in (1, 2)] == [(10**11, 0, 0), (0, 2 * 10**11, 0)]


def test_an_entry_can_continue_her_last_and_declare_its_trials(club):
    club = club()
    tab = club.join("ada")
    league.open_season(club.folder, autumn(rules=2))
    tab.visit(f"{club.link}&season=autumn")
    tab.page.get_by_label("Continue an earlier record").select_option(label="ada in spring")
    tab.press("More options")
    tab.fill("Other strategies", "7")
    enter(tab)
    tab.sees("Your standing")
    with open_writer(club.folder) as writer, writer.reading():
        entry = writer.state.entry("autumn", "ada")
    assert (entry.continues, entry.trials) == (("spring", "ada"), 8)


def test_a_latecomer_is_told_why_she_cannot_enter_until_a_ruling_admits_her(club):
    club = club()
    club.move_to(before(2))
    tab = club.tab()
    tab.sees("Entries to spring closed on Fri, 5 Jan 2024, 14:00 UTC. The operator can still admit you")
    make_keys(tab, "ada")
    league.rule(club.folder, admit="Ada", reason="She was ill.")
    tab.press("Check again")
    enter(tab)
    club.seal(tab, 2, {"AAA": "10"})
