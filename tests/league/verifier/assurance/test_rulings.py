"""The rulings of rules 2, against her prices and her clock."""

import pytest

import league
from tests.league.verifier.assurance.real import DAY, HOUR, drifting, obstacles
from tests.world import after, before, start

STOP = (start(2) + 4 * DAY).date()


def rule(made, at, *, is_seen=True, **act):
    made.now = at
    index = league.rule(made.folder, reason="x", **act).index
    if is_seen:
        made.follow()
    return index


def until(prices, day, then=None):
    """AAA stops on this day. `then` is its next price, in round 4."""
    kept = {each: price for each, price in prices["AAA"].items() if each <= day}
    return prices | {"AAA": kept | ({} if then is None else {(start(4) + 3 * DAY).date(): then})}


def delisted(real, weight, price):
    made = real(rules=2).decide({"ada": {"AAA": weight}})
    index = rule(made, before(4), retire_asset="AAA", last_price=price)
    return made.finish(until(made.prices, STOP)), index


@pytest.mark.parametrize(
    ("weight", "stated", "hers", "found"),
    [
        (0.5, 20, 20, []),
        (-0.5, 0, 0, []),
        (0.5, 90, 0, ["figures"]),
        (-0.5, 0, 90, ["figures"]),
        (0.5, 20, None, []),
        (-0.5, 20, None, ["last-price"]),
    ],
)
def test_her_next_price_counts_and_the_operators_only_where_it_costs(real, weight, stated, hers, found):
    made, index = delisted(real, weight, stated)
    assert obstacles(made.verify(prices=until(made.prices, STOP, hers), accept=index)) == found


@pytest.mark.parametrize("days", [1, 7])
@pytest.mark.parametrize(("stated", "found"), [(20, []), (90, ["figures"])])
def test_what_it_paid_may_be_dated_before_the_retirement(real, days, stated, found):
    made, index = delisted(real, 0.5, stated)
    hers = until(made.prices, STOP)
    hers["AAA"][STOP + days * DAY] = 20
    report = made.verify(prices=hers, accept=index)
    assert (obstacles(report), report.checks["prices"]) == (found, "pass")


def test_a_last_price_for_an_asset_that_in_truth_went_on(real):
    made, index = delisted(real, 0.5, 200)
    report = made.verify(accept=index)
    assert (report.assurance, report.checks["prices"]) == ("contradicted", "differs")


@pytest.mark.parametrize(
    ("version", "weight", "days", "share", "found"),
    [
        (2, 0.5, 9, 0.05, ["last-price"]),
        (2, 0.5, 1, 0, ["last-price"]),
        (2, -0.5, 9, 0.05, []),
        (2, 0.5, 9, 0.97, []),
        (1, 0.5, 9, 0.05, []),
    ],
)
def test_a_halt_at_the_end_that_no_ruling_prices(real, version, weight, days, share, found):
    made, last = real(rules=version).decide({"ada": {"AAA": weight}}), (start(5) - DAY).date()
    made.finish(hers := until(made.prices, last))
    hers["AAA"][max(hers["AAA"]) + days * DAY] = share * hers["AAA"][max(hers["AAA"])]
    report = made.verify(prices=hers)
    assert obstacles(report) == found
    assert f"is a move of {share - 1:+.1%}" in " ".join(report.comparisons[0].notes)


def test_an_admission_before_the_first_entry_must_be_accepted(real):
    made = real(rules=2)
    index = rule(made, made.now, admit="late")
    made.decide().finish()
    assert "ruling" in obstacles(made.verify())
    assert made.verify(accept=index).assurance == "confirmed"


@pytest.mark.parametrize(("is_honest", "assurance"), [(True, "confirmed"), (False, "contradicted")])
def test_a_rename_brings_no_other_security_into_earlier_rounds(real, is_honest, assurance):
    made = real(rules=2).decide()
    index = rule(made, before(4), rename_asset=("AAA", "ZZZ"))
    hers = made.prices | {"ZZZ": (made.prices if is_honest else drifting(made.prices, 0.01))["AAA"]}
    made.finish({name: hers[name] for name in ("ZZZ", "BBB", "CCC")})
    report = made.verify(prices=hers, accept=index)
    assert report.assurance == assurance
    assert "Before round 4, ZZZ was AAA" in report.comparisons[0].notes[0]


@pytest.mark.parametrize("is_seen", [True, False])
@pytest.mark.parametrize("act", [{"admit": "late"}, {"reinstate": "bo"}, {"hand_over": ("bo", "ada")}])
def test_a_ruling_must_be_seen_before_the_round_that_it_opens(real, act, is_seen):
    made = real(rules=2, recovery="operator", reveal={"seal": "operator"})
    made.decide({"ada": {"AAA": 1}, "bo": {"BBB": 1}})
    accepted = [rule(made, before(2), disqualify="bo"), rule(made, before(3), is_seen=is_seen, **act)]
    made.finish(names=[])
    league.tick(made.folder)
    assert obstacles(made.verify(accept=accepted, entry="ada")) == ([] if is_seen else ["witness"])


@pytest.mark.parametrize(("seen", "found"), [(-HOUR, []), (HOUR, ["witness"])])
def test_an_extension_must_be_seen_before_the_old_grace_ended(real, seen, found):
    made, ends = real(rules=2).decide().finish(names=[]), after(4) + 7 * DAY
    index = rule(made, ends - DAY, is_seen=False, extend_grace=ends + 2 * DAY)
    made.now = ends + seen
    made.follow()
    made.now = ends + DAY
    league.reveal_decision(made.folder, key=made.key("ada"))
    league.publish(made.folder)
    assert obstacles(made.verify(accept=index)) == found


@pytest.mark.parametrize(
    ("every", "weeks", "found"),
    [(1, 1, False), (1, 3, True), (4, 4, False), (4, 6, True), (40, 14, False), (40, 16, True)],
)
def test_a_board_is_overdue_as_the_rules_say_and_after_a_quarter_at_most(real, every, weeks, found):
    made = real(rules=2, rounds=40, board_every=every)
    made.enter("ada")
    made.now = after(weeks)
    league.reveal_data(made.folder, made.prices)
    assert ("overdue" in obstacles(league.verify(made.folder))) == found


def test_tick_signs_as_often_as_the_rules_say(real):
    made = real(rules=2, rounds=5, board_every=2, reveal={"seal": "operator"}).decide()
    for number in range(1, 6):
        league.tick(made.folder)
        made.now = after(number)
        league.reveal_data(made.folder, made.prices)
    league.tick(made.folder)
    boards = [
        league.board(made.folder, as_of=line.index)
        for line in league.log(made.folder, kind="board-published")
    ]
    assert [each.through_round for each in boards] == [0, 2, 4, 5]


@pytest.mark.parametrize(
    ("version", "preset", "used"),
    [
        (1, None, "standard"),
        (2, None, "calibrated"),
        (1, "calibrated", "calibrated"),
        (2, "standard", "standard"),
    ],
)
def test_she_judges_by_the_versions_own_preset_unless_she_names_one(real, version, preset, used):
    report = real(rules=version).decide().finish().verify(preset=preset)
    assert (report.assurance, report.own_board.preset) == ("confirmed", used)


def test_a_ruling_that_she_has_not_read_is_asked_for_by_its_record(real):
    made, index = delisted(real, 0.5, 20)
    (missing,) = made.verify(prices=until(made.prices, STOP, 20)).missing
    assert (missing.flag, missing.says.endswith(f"fair: {index}.")) == ("--accept", True)


def test_her_next_price_is_noted_beside_the_operators_last(real):
    made, index = delisted(real, 0.5, 20)
    (note,) = made.verify(prices=until(made.prices, STOP, 10), accept=index).comparisons[0].notes
    theirs, hers = (price / made.prices["AAA"][STOP] - 1 for price in (20, 10))
    assert f"last price is a move of {theirs:+.1%}" in note
    assert note.endswith(f"is a move of {hers:+.1%}.")
