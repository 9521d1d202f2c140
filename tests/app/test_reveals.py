"""A reveal that is owed is made, and nothing that an operator can say brings one about early."""

import shutil
from datetime import timedelta

import league
from tests import forger
from tests.app.kit import IN, SELF, STATE, STATEMENTS, built_app, changing, slot
from tests.world import OPENING, after, deadline

HELD = "Your reveal of round 1 is held back"


def sealed(club, **options):
    club = club(season=SELF, **options)
    club.enter("ada")
    club.commit("ada", 1)
    return club


def test_a_server_whose_clock_lies_is_not_shown_a_decision_early(club):
    club = sealed(club)
    tab, sent = club.sign_in(club.key("ada")), []
    tab.page.route(STATEMENTS, lambda route: (sent.append(route.request), route.abort()))
    tab.page.route(STATE, changing(lambda _: {"time": int(after(1).timestamp())}))
    for is_closed in (False, True):
        club.move_to(deadline(1).timestamp() - 1 + is_closed)
        tab.visit(club.link)
        tab.sees(HELD)
        assert ("Reveal all the same" in tab.text()) == is_closed
    assert not sent
    tab.page.unroute_all(behavior="wait")


def test_with_no_clock_from_the_host_only_the_log_can_make_a_reveal_due(club):
    club = sealed(club, parcels=True)
    (app := club.root / "app.html").write_bytes(built_app())
    tab = club.tab(link=app.as_uri())
    tab.page.clock.set_fixed_time(after(1))
    tab.choose("Choose a published folder", club.public)
    tab.choose("Open a key file", club.key("ada"))
    tab.sees(HELD)
    club.release(1)
    tab.visit(app.as_uri())
    tab.choose("Choose a published folder", club.public)
    assert league.accept(club.folder, [tab.save("Save the parcel")]).ok
    assert slot(club).revealed


def test_a_round_that_was_moved_earlier_is_revealed_early_only_if_she_says_so(club):
    club = club(season=SELF)
    tab = club.join("ada")
    club.seal(tab, 1, {"AAA": "50"})
    rounds = (forger.round_of(*(OPENING + timedelta(minutes=each) for each in (1, 2, 3))),)
    forger.submit(club, forger.ruling(act="amend-rounds", first=1, rounds=rounds))
    club.move_to(OPENING + timedelta(hours=1))
    tab.visit(club.link)
    tab.sees(f"{HELD}. It was to stay secret until Fri, 12 Jan 2024, 16:00 UTC")
    assert not slot(club).revealed
    tab.press("Reveal all the same")
    tab.press("Yes, reveal")
    tab.sees("Revealed")
    assert slot(club).revealed


def test_a_reveal_that_was_refused_is_made_again(club):
    club = sealed(club)
    tab = club.sign_in(club.key("ada"))
    refusal = {"status": 422, "headers": {"forward-league": "1"}, "json": {"error": "not now"}}
    tab.page.route(STATEMENTS, lambda route: route.fulfill(**refusal), times=1)
    club.move_to(after(1))
    tab.visit(club.link)
    tab.sees("not now")
    tab.visit(club.link)
    tab.sees(IN)
    assert slot(club).revealed


def test_a_reveal_that_the_log_has_lost_is_offered_again_and_a_new_one_waits_for_her_word(club):
    club = sealed(club, parcels=True)
    club.commit("ada", 2)
    club.release(1)
    shutil.copytree(club.folder, backup := club.root / "backup")
    tab = club.sign_in(club.key("ada"))
    club.reveal_with(tab)
    club.restore(backup)
    club.release(2)
    club.move_to(club.now)
    tab.visit(club.link)
    tab.sees("that log is not the one that this device saw before")
    league.accept(club.folder, [tab.save("Save the parcel")])
    assert (bool(slot(club, 1).revealed), bool(slot(club, 2).revealed)) == (True, False)


def test_she_is_told_what_she_owes_and_her_next_decisions_parcel_carries_it(club):
    club = sealed(club, parcels=True)
    club.commit("ada", 2)
    club.release(1)
    league.publish(club.folder)
    tab = club.sign_in(club.key("ada"))
    tab.sees("You owe the reveal of round 1, which fell due on Fri, 12 Jan 2024, 16:00 UTC.")
    tab.sees("Some of your rounds had not been revealed")
    assert "That is on Fri, 2 Feb 2024, 16:00 UTC at the soonest." in tab.text()
    assert "Position Unranked Return \N{EN DASH}" in tab.text()
    club.seal(tab, 3, {"AAA": "5"})
    assert slot(club).revealed
    assert "Decision for round 3, and reveal of round 1" in tab.text()
    assert "Your reveal of round 2 falls due on Fri, 19 Jan 2024, 16:00 UTC." in tab.text()
