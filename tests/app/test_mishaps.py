"""Whatever goes wrong, the app's message is true and nothing is lost."""

import pytest

import league
from tests.app.kit import CHECKPOINT, DAY, IN, SELF, STATEMENTS, built_app, freeze_files, press_seal, slot
from tests.league.site.doubtful import autumn
from tests.league.site.hosting import hosted
from tests.services.static import S3, CloudflarePages, static_host
from tests.world import before, deadline, season_file


def test_a_lost_reply_is_not_called_in_and_the_next_visit_finds_the_one_record(club):
    club = club()
    tab = club.join("ada")
    freeze_files(tab, club)
    tab.page.route(STATEMENTS, lambda route: (route.fetch(), route.abort()))
    press_seal(tab)
    tab.sees("There is no receipt, so it may or may not be recorded")
    assert IN not in tab.text()
    tab.page.unroute_all(behavior="wait")
    club.move_to(before(2))
    tab.visit(club.link)
    tab.sees(IN)
    assert slot(club).revisions == 1


def test_a_statement_that_never_arrived_is_sent_on_the_next_visit(club):
    club = club()
    tab = club.join("ada")
    tab.page.route(STATEMENTS, lambda route: route.fulfill(status=503))
    press_seal(tab)
    tab.sees("answered 503. There is no receipt")
    assert slot(club) is None
    tab.page.goto("about:blank")
    tab.page.unroute_all(behavior="wait")
    tab.visit(club.link)
    tab.sees("These weights are sealed and in")
    assert slot(club).revisions == 1


def test_a_double_click_and_a_second_tab_each_seal_once(club):
    club = club()
    tab = club.join("ada")
    other = tab.context.new_page()
    other.goto(club.link)
    other.get_by_label("AAA", exact=True).fill("50")
    tab.fill("AAA", "50")
    tab.page.get_by_role("button", name="Seal my decision").dblclick()
    tab.sees("These weights are sealed and in")
    other.get_by_text("These weights are sealed").wait_for()
    assert slot(club).revisions == 1
    other.get_by_label("AAA", exact=True).fill("60")
    other.get_by_role("button", name="Replace my decision").evaluate("(it) => { it.click(); it.click(); }")
    other.get_by_text("AAA 60%").wait_for()
    assert slot(club).revisions == 2


@pytest.mark.parametrize("parcels", [False, True])
def test_a_deadline_that_passes_over_an_open_form_keeps_the_weights_and_seals_nothing(club, parcels):
    club = club(parcels=parcels)
    club.enter("ada")
    tab = club.sign_in(club.key("ada"))
    tab.fill("AAA", "50")
    club.move_to(deadline(1))
    tab.sees("Round 1 closed on Fri, 5 Jan 2024, 14:00 UTC, and the log as last read does not have these")
    assert "Seal my decision" not in tab.text()
    tab.visit(club.link)
    tab.press("Keep them for round 2")
    assert tab.value("AAA") == "50"
    club.seal(tab, 2, {})
    assert (slot(club, 1), slot(club, 2).revisions) == (None, 1)


def test_a_deadline_that_passes_on_the_way_gives_the_servers_refusal(club):
    club = club()
    tab = club.join("ada")

    def slowly(route):
        club.now = deadline(1).timestamp()
        route.continue_()

    tab.page.route(STATEMENTS, slowly)
    press_seal(tab)
    tab.sees("too late for round 1")
    tab.sees("Keep them for round 2")
    assert slot(club) is None


@pytest.mark.parametrize("parcels", [False, True])
@pytest.mark.parametrize(("gap", "words"), [(40 * DAY, "40 days ahead of"), (-40 * DAY, "40 days behind")])
def test_a_wrong_clock_is_named_and_the_leagues_clock_picks_the_round(club, parcels, gap, words):
    club = club(parcels=parcels, season=SELF)
    club.enter("ada")
    club.commit("ada", 1)
    tab = club.tab()
    tab.page.clock.set_fixed_time(club.now + gap)
    tab.choose("Open a key file", club.key("ada"))
    tab.sees(f"clock is {words} the league")
    club.seal(tab, 1, {"AAA": "10"}, "Replace my decision for round 1")
    assert "Reveal of" not in tab.text()


def test_cleared_storage_loses_nothing_that_the_key_file_cannot_bring_back(club):
    club = club(season=SELF)
    tab = club.join("ada")
    club.seal(tab, 1, {"AAA": "50"})
    tab.page.evaluate("localStorage.clear()")
    tab.visit(club.link)
    tab.choose("Open a key file", tab.key)
    tab.sees("AAA 50%")
    assert league.verify(club.url, receipt=[tab.save("Receipt for round 1")]).ok
    club.release(1)
    club.reveal_with(tab)
    assert slot(club).revealed


def test_a_browser_that_keeps_nothing_says_so_and_still_plays(club):
    club = club()
    club.enter("ada")
    tab = club.tab()
    tab.page.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw new Error() }})")
    tab.visit(club.link)
    tab.choose("Open a key file", club.key("ada"))
    tab.sees("This browser is not keeping data")
    club.seal(tab, 1, {"AAA": "50"})


def test_the_operator_may_change_its_key_while_her_statement_is_on_its_way(club):
    club = club()
    tab = club.join("ada")
    freeze_files(tab, club)
    tab.page.route(
        STATEMENTS, lambda route: (league.key_rotate(club.folder, compromised_after=1), route.continue_())
    )
    press_seal(tab)
    tab.sees("The operator signed a receipt")
    tab.page.unroute_all(behavior="wait")
    tab.press("Check again")
    tab.sees(IN)


def test_a_copy_on_disk_or_on_another_host_plays_against_a_server(club):
    club = club()
    club.enter("ada")
    (elsewhere := club.root / "elsewhere").mkdir()
    (elsewhere / "app.html").write_bytes(built_app())
    with hosted(elsewhere) as url:
        for weight, copy in enumerate(((elsewhere / "app.html").as_uri(), f"{url}/app.html"), 1):
            tab = club.tab(link=copy)
            tab.fill(
                "The league\N{RIGHT SINGLE QUOTATION MARK}s link",
                f"{club.url}/seasons/spring/index.html#id={club.id}",
            )
            tab.press("Open")
            tab.choose("Open a key file", club.key("ada"))
            club.seal(tab, 1, {"AAA": str(weight)}, "Seal my" if weight == 1 else "Replace my")
    assert slot(club).revisions == 2


@pytest.mark.parametrize("kind", [S3, CloudflarePages])
def test_a_hosts_own_answer_for_a_missing_file_is_not_taken_for_a_refusal(club, kind):
    club = club(parcels=True)
    with static_host(kind, club.public) as host:
        tab = club.join("ada", link=f"{host.url}/app.html#id={club.id}")
        tab.fill("AAA", "50")
        parcel = tab.save("Seal my decision")
        tab.press("Check again")
        tab.sees("It counts only once it is accepted")
        league.accept(club.folder, [parcel])
        tab.press("Check again")
        tab.sees(IN)


def test_anothers_record_does_not_make_her_waiting_decision_look_in(club):
    club = club(parcels=True)
    club.enter("ada")
    tab = club.sign_in(club.key("ada"))
    tab.fill("AAA", "50")
    tab.save("Seal my decision")
    club.enter("bob")
    tab.press("Keys and signing out")
    tab.choose("Open a key file", club.root / "ada.next.key")
    tab.press("Back")
    tab.sees("These weights are sealed, but not in yet")


def test_readings_that_overlap_apply_a_ruling_once(club):
    club = club(parcels=True)
    club.enter("ada")
    tab, held = club.sign_in(club.key("ada")), []
    tab.press("Keys and signing out")
    league.rule(club.folder, add_asset="DDD", reason="New.")
    tab.page.route("**/tile/**", lambda route: held.append(route), times=1)
    with tab.page.expect_request("**/tile/**"):
        tab.press("Check again")
    tab.choose("Open a key file", club.key("ada"))
    tab.page.wait_for_timeout(500)
    held[0].continue_()
    club.seal(tab, 1, {"DDD": "50"})
    assert not league.commit_decision(club.folder, {"DDD": 0.5}, key=club.key("ada")).changed


def test_one_seasons_decision_is_not_shown_as_in_under_another(club):
    club = club()
    tab = club.join("ada")
    club.seal(tab, 1, {"AAA": "50"})
    league.open_season(club.folder, autumn(rules=2))
    tab.visit(f"{club.link}&season=autumn")
    tab.sees("Enter autumn")
    assert IN not in tab.text()


def test_a_cached_replys_date_is_not_taken_for_the_time(club):
    club = club(parcels=True)
    tab, note = club.tab(), (club.public / "checkpoint").read_bytes()
    cached = {"Date": "Mon, 01 Jan 2024 09:00:00 GMT", "Age": "86400"}
    club.move_to(club.now + DAY)
    tab.page.route(CHECKPOINT, lambda route: route.fulfill(body=note, headers=cached))
    tab.visit(club.link)
    tab.sees("in 2 days 5 hours")
    assert "clock is" not in tab.text()


def test_it_works_on_a_plain_http_address_where_there_is_no_webcrypto(club):
    club = club(season=season_file(2, rules=2, reveal={"seal": "drand"}))
    club.enter("ada")
    tab, plain = club.tab(), "http://league.invalid"

    def from_loopback(route):
        route.fulfill(response=route.fetch(url=route.request.url.replace(plain, club.url)))

    tab.page.route(f"{plain}/**", from_loopback)
    tab.visit(club.link.replace(club.url, plain))
    assert tab.page.evaluate("crypto.subtle") is None
    tab.choose("Open a key file", club.key("ada"))
    club.seal(tab, 1, {"AAA": "50"})
    tab.page.unroute_all(behavior="wait")
