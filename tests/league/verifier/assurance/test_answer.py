"""What it takes to be confirmed, and how the answer bears on the exit status."""

import pytest

import league
from tests.league.verifier.assurance.real import CLOSE, DAY, changed, drifting, obstacles
from tests.world import after, before, start, write_prices


@pytest.fixture
def honest(real):
    return real().decide({"ada": {"AAA": 0.5}, "bo": {"BBB": 1}}).finish()


def test_an_honest_league_is_confirmed_and_her_board_is_a_plain_loops(honest):
    report = honest.verify()
    assert (report.assurance, obstacles(report), bool(report)) == ("confirmed", [], True)
    prices = honest.prices["BBB"]
    earned = prices[start(5).date()] / prices[start(1).date()] - 1
    assert report.own_board.row("bo").figures["total_return"] == pytest.approx(earned, abs=1e-8)
    assert (report.own_board.record, report.own_board.digest) == (None, None)
    assert [(each.witnessed, each.rounds) for each in report.comparisons] == [(4, 4)]


@pytest.mark.parametrize(
    ("without", "flag"),
    [
        ({"league_id": None}, "--id"),
        ({"prices": None}, "--prices"),
        ({"close": ()}, "--close"),
        ({"since": ()}, "--policy"),
    ],
)
def test_each_piece_of_evidence_is_needed_and_is_asked_for(honest, without, flag):
    report = honest.verify(**without)
    assert (report.assurance, [each.flag for each in report.missing], report.ok) == (
        "unconfirmed",
        [flag],
        False,
    )
    assert honest.verify(**without, strict=False).ok


def test_a_contradiction_fails_without_strict(real):
    made = real().decide()
    report = made.finish(drifting(made.prices, 0.002)).verify(strict=False, close=(), since=())
    assert (report.assurance, report.ok, report.checks["assurance"]) == ("contradicted", False, "fail")
    assert league.verify(made.folder).ok


def test_two_honest_vendors_agree_although_their_prices_differ(honest):
    other = changed(honest.prices, lambda day, price: 3 * price * (1 + 3e-5 * (-1) ** day.day))
    strict, plain = honest.verify(prices=other), honest.verify(prices=other, strict=False)
    assert (strict.assurance, strict.ok, strict.checks["prices"]) == ("confirmed", True, "differs")
    assert (plain.assurance, plain.ok, plain.checks["prices"]) == ("confirmed", False, "fail")


def test_a_failed_check_is_never_confirmed(honest):
    page = honest.folder / "public/seasons/spring/index.html"
    page.write_text(page.read_text().replace(">inconclusive<", ">eligible<"))
    report = honest.verify()
    assert (report.checks["site"], report.assurance) == ("fail", "unconfirmed")


def test_a_live_season_is_confirmed_through_its_signed_board_until_it_falls_silent(real):
    made = real().decide().finish(through=2)
    made.now = after(3) + 6 * DAY
    report = made.verify()
    assert (report.assurance, report.own_board.through_round) == ("confirmed", 2)
    assert report.comparisons[0].unscored == 1
    made.now += DAY
    assert obstacles(made.verify()) == ["overdue"]


def test_a_reveal_after_the_board_is_no_contradiction_but_confirms_nothing_of_that_row(real):
    made = real().decide({"ada": {"AAA": 0.5}, "bo": {"BBB": 1}}).finish(through=2, names=["ada"])
    league.reveal_decision(made.folder, key=made.key("bo"))
    assert made.verify().assurance == made.verify(entry="ada").assurance == "confirmed"
    assert "lacks some decisions of bo" in made.verify().comparisons[0].notes[0]
    assert obstacles(made.verify(entry="bo")) == ["reveals"]


def test_a_season_with_no_board_holds_up_only_itself(honest):
    schedule = {"start": start(9).date(), "every": "7d", "rounds": 2}
    league.open_season(
        honest.folder, {"name": "next", "assets": ["AAA"], "close": CLOSE, "schedule": schedule}
    )
    assert honest.verify().assurance == "confirmed"
    assert obstacles(honest.verify(season="next")) == ["board"]
    assert honest.verify(season="nope").checks["season"] == "fail"


def test_a_rehearsal_is_never_confirmed(world):
    world.enter("ada")
    world.commit("ada", 1, at=before(1))
    world.release(4)
    world.reveal("ada")
    league.publish(world.folder)
    assert "rehearsal" in obstacles(world.verify(prices=world.prices, close=CLOSE))


def test_the_report_opens_and_closes_with_the_answer_and_shows_both_boards(real, cli, tmp_path):
    made = real().decide()
    made.finish(drifting(made.prices, 0.004))
    plain = cli("verify", made.folder).out.splitlines()
    assert plain[0].startswith("Unconfirmed: example.org/real.")
    assert plain[-1].endswith("Still to supply: --id, --prices, --close, --policy.")
    ran = cli("verify", made.folder, "--prices", write_prices(tmp_path / "mine.csv", made.prices))
    lines, signed = ran.out.splitlines(), league.board(made.folder).row("ada").figures["total_return"]
    assert (ran.status, lines[0][:13], lines[-1][:13]) == (1, "CONTRADICTED:", "CONTRADICTED:")
    place = next(place for place, line in enumerate(lines) if line.split()[:2] == ["ada", "signed"])
    assert f"{signed:+.1%}" in lines[place]
    assert lines[place + 1].split()[0] == "yours"
    assert f"{signed:+.1%}" not in lines[place + 1]


def test_the_last_line_tells_a_payer_how_far_it_holds_and_what_it_says_of_the_leader(real, cli, tmp_path):
    made = real().decide({"ada": {"AAA": 0.5}, "bo": {"BBB": 1}}).finish(through=2)
    made.now = after(3)
    evidence = ("--id", made.id, "--since", made.mirror, "--close", CLOSE)
    command = ("verify", made.folder, *evidence, "--prices", write_prices(tmp_path / "mine.csv", made.prices))
    whole, one = (cli(*command, *more).out.splitlines()[-1] for more in ((), ("--entry", "bo")))
    assert whole.startswith("Confirmed: up to 2024-01-19,")
    assert "Later rounds have ended (1)" in whole
    assert f"{league.board(made.folder).rows[0].entry} is first, and is provisional" in whole
    assert ("does not show who won" in one, "does not show who won" in whole) == (True, False)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"close": "4pm"}, "not a time and a zone"),
        ({"close": [CLOSE, "15:00 UTC"]}, "given twice without an asset"),
        ({"close": {"AAB": CLOSE}}, 'names "AAB", which is no asset'),
        ({"cash_rate": 4}, "0.04 or 4%"),
        ({"tolerance": "much"}, "0.005 or 0.5%"),
        ({"tolerance": "nan"}, "0.005 or 0.5%"),
        ({"preset": "standrd"}, 'Did you mean "standard"'),
        ({"accept": 2}, "record 2 is none"),
    ],
)
def test_bad_evidence_is_refused_with_the_remedy(honest, given, words):
    with pytest.raises(league.BadInput, match=words):
        honest.verify(**given)


def test_a_rerun_of_nothing_is_no_pass(honest):
    report = honest.verify(rerun=True)
    assert (report.checks["rerun"], report.says["rerun"]) == ("unchecked", "the log holds no run to repeat.")
