from datetime import date, timedelta

import pytest

import league
from tests.world import World, after, made_up_prices, season_file, write_prices

TUESDAY, SATURDAY, FRIDAY = date(2024, 1, 16), date(2024, 1, 13), date(2024, 1, 19)


def edited(edit):
    """The true prices after `edit(asset, day, price)`, which gives None to leave one out."""
    return {
        asset: {day: new for day, price in series.items() if (new := edit(asset, day, price))}
        for asset, series in made_up_prices().items()
    }


def release(world, prices):
    """A round at a time. Gives the records."""
    mondays = [after(number) + timedelta(days=3) for number in range(1, 5)]
    return [league.reveal_data(world.folder, prices, at=monday).index for monday in mondays]


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("honest"))
    release(world, world.prices)
    return world


def test_the_same_prices_pass(honest, cli, tmp_path):
    report = cli(
        "verify", honest.public, "--prices", write_prices(tmp_path / "p.csv", honest.prices), "--json"
    ).json
    assert report["checks"]["prices"] == "pass"
    assert report["prices"]["compared"] == report["prices"]["released"] == 3 * (60 + 1 + 20)


def test_a_history_that_was_rescaled_and_rounded_passes(honest):
    report = honest.verify(prices=edited(lambda _asset, _day, price: round(price * 0.3719, 2)))
    assert report.checks["prices"] == "pass"
    assert 0 < report.details["prices"]["largest_difference"] < 5e-4


def test_each_release_may_have_its_own_scale(world):
    for number in range(1, 5):
        world.prices = edited(lambda _asset, _day, price, scale=number: round(price / scale, 4))
        world.release(number)
    assert world.verify(prices=made_up_prices()).checks["prices"] == "pass"


@pytest.mark.parametrize(
    ("edit", "answer"),
    [
        (lambda _asset, day, price: day <= TUESDAY and price, "partial"),
        (lambda _asset, day, price: day >= TUESDAY and price, "partial"),
        (lambda asset, _day, price: asset != "CCC" and price, "partial"),
        (lambda asset, day, price: (asset, day) != ("CCC", TUESDAY) and price, "partial"),
        (lambda _asset, day, price: not 8 <= day.day <= 22 and price, "partial"),
        (lambda _asset, day, price: day.weekday() == 4 and price, "partial"),
        (lambda _asset, _day, price: round(price / 5000, 2), "unchecked"),
        (lambda _asset, day, price: day.month == 6 and price, "unchecked"),
        (lambda _asset, day, price: day == TUESDAY and price, "unchecked"),
    ],
)
def test_less_than_all_is_never_a_pass(honest, edit, answer):
    report = honest.verify(prices={asset: series for asset, series in edited(edit).items() if series})
    assert (report.ok, report.checks["prices"]) == (True, answer)


def with_a_saturday():
    return {
        asset: dict(sorted((series | {SATURDAY: 99.5}).items())) for asset, series in made_up_prices().items()
    }


TRUE = made_up_prices()["BBB"][TUESDAY]


@pytest.mark.parametrize(
    ("released", "says"),
    [
        (
            edited(lambda asset, day, price: price + 0.01 * ((asset, day) == ("BBB", TUESDAY))),
            ["BBB at 2024-01-16T16:00:00Z", f"has {TRUE + 0.01}", f"has {TRUE}"],
        ),
        (
            edited(lambda _asset, day, price: day != TUESDAY and price),
            ["2024-01-16", "release has no such bar"],
        ),
        (
            edited(lambda _asset, day, price: day != FRIDAY and price),
            ["2024-01-19", "release has no such bar"],
        ),
        (with_a_saturday(), ["AAA at 2024-01-13", "has 99.5", "your prices have no such bar"]),
        (
            edited(lambda asset, day, price: (asset, day) != ("BBB", TUESDAY) and price),
            ["BBB at 2024-01-16", "has a gap", f"has {TRUE}"],
        ),
        (
            edited(
                lambda _asset, day, price: price * (1 + 1.5e-5 * min(max((day - SATURDAY).days - 1, 0), 5))
            ),
            ["AAA at 2024-01-1"],
        ),
    ],
    ids=["changed", "holiday", "holiday-at-the-end", "invented", "gap", "creeping"],
)
def test_a_false_release_is_named(world, released, says):
    records = release(world, released)
    report = world.verify(prices=made_up_prices())
    assert (report.ok, report.checks["prices"], report.failure.index) == (False, "fail", records[1])
    for words in says:
        assert words in report.failure.reason


def test_only_the_prices_in_force_count(story):
    world, _ = story
    assert world.verify(prices=world.prices).checks["prices"] == "pass"
    assert world.verify(prices=world.prices, season="winter").checks["prices"] == "unchecked"


def test_true_gaps_and_assets_that_came_and_went_pass(world):
    prices = edited(lambda asset, day, price: (asset, day) != ("BBB", FRIDAY) and price)
    prices["DDD"] = prices["AAA"]
    league.reveal_data(world.folder, prices, at=after(1))
    league.rule(world.folder, add_asset="DDD", reason="Listed.")
    league.rule(world.folder, retire_asset="CCC", reason="Merged.")
    short = prices | {"CCC": {day: price for day, price in prices["CCC"].items() if day <= FRIDAY}}
    for number in 2, 3, 4:
        league.reveal_data(world.folder, short, at=after(number))
    assert world.verify(prices=prices).checks["prices"] == "pass"


def test_opens_count_where_orders_fill_at_them(tmp_path):
    def table(name, odd=None):
        rows = [
            f"{day},{asset},{price + 1 + (day == odd)},{price}"
            for asset, series in made_up_prices().items()
            for day, price in series.items()
        ]
        (tmp_path / name).write_text("\n".join(["date,symbol,open,close", *rows]))
        return tmp_path / name

    world = World(tmp_path, season=season_file(fill="open"))
    release(world, table("true.csv"))
    assert world.verify(prices=table("true.csv")).checks["prices"] == "pass"
    assert world.verify(prices=made_up_prices()).checks["prices"] == "partial"
    assert "the open of AAA at 2024-01-16" in world.verify(prices=table("odd.csv", TUESDAY)).failure.reason


@pytest.mark.parametrize("thursday", [False, 77.7])
def test_the_return_across_a_gap_is_checked(world, thursday):
    prices = edited(lambda asset, day, price: (asset, day) != ("BBB", FRIDAY) and price)
    league.reveal_data(world.folder, prices, at=after(2))
    later = {day: price for day, price in prices["BBB"].items() if day > FRIDAY}
    earlier = {FRIDAY - timedelta(days=1): thursday} if thursday else {}
    index = league.reveal_data(world.folder, prices | {"BBB": earlier | later}, at=after(4)).index
    failure = world.verify(prices=prices).failure
    assert failure.index == index
    assert ("has 77.7" if thursday else "the return across it is lost") in failure.reason


def test_carry_is_compared_as_it_is(world, tmp_path):
    def table(carry):
        rows = [
            f"{day},{asset},{price},{carry}"
            for asset, series in world.prices.items()
            for day, price in series.items()
        ]
        (tmp_path / "carry.csv").write_text("\n".join(["date,symbol,close,carry", *rows]))
        return tmp_path / "carry.csv"

    release(world, table(0.0002))
    answers = [world.verify(prices=table(carry)).checks["prices"] for carry in (0.0002, 0.0001)]
    assert answers == ["pass", "fail"]
    assert world.verify(prices=world.prices).details["prices"]["not_covered"] == ["the carry column"]


def test_prices_of_none_of_its_assets_are_bad_input(honest):
    with pytest.raises(league.BadInput, match="AAA"):
        honest.verify(prices={"XXX": honest.prices["AAA"]})
