import math
import re
import statistics
from datetime import date
from itertools import pairwise

import pytest
from scipy import stats

import league
from tests.league.auditor.eventful import ADA, FEE, REASON, ROBOT
from tests.world import ASSETS, World, after, season_file, start


def plain_loop(prices, decisions):
    """By round: each asset's gain and the fee, in money from a start of 1, and the bars' returns."""
    equity, values, rounds = 1.0, dict.fromkeys(ASSETS, 0.0), []
    for number in range(1, 5):
        days = [day for day in prices["AAA"] if start(number).date() <= day <= start(number + 1).date()]
        gains, fee, returns = dict.fromkeys(ASSETS, 0.0), 0.0, []
        if number in decisions:
            wanted = {asset: decisions[number].get(asset, 0) * equity for asset in ASSETS}
            fee, values = FEE * sum(abs(wanted[asset] - values[asset]) for asset in ASSETS), wanted
        for yesterday, today in pairwise(days):
            made = {
                asset: values[asset] * (prices[asset][today] / prices[asset][yesterday] - 1)
                for asset in ASSETS
            }
            for asset in ASSETS:
                values[asset] += made[asset]
                gains[asset] += made[asset]
            net = sum(made.values()) - (0 if returns else fee)
            returns.append(net / equity)
            equity += net
        rounds.append((gains, fee, returns))
    return rounds


def parts(account):
    made = sum(share.contribution for share in account.assets)
    return made - account.trading_cost - account.holding_cost + account.cut_off


def test_each_contribution_and_cost_is_a_plain_loops(story):
    world, _ = story
    told, equity = league.explain(world.public, "ada"), 1.0
    for each, (gains, fee, returns) in zip(told.rounds, plain_loop(world.prices, ADA), strict=True):
        made = {share.asset: share.contribution * equity for share in each.account.assets}
        assert made == pytest.approx({asset: gain for asset, gain in gains.items() if gain})
        assert each.account.trading_cost * equity == pytest.approx(fee)
        equity *= math.prod(1 + bar for bar in returns)
        assert each.equity == pytest.approx(equity)
    assert told.row == league.board(world.public, season="spring").row("ada")
    assert parts(told.total) == pytest.approx(equity - 1)
    assert told.row.figures["total_return"] == pytest.approx(equity - 1, abs=1e-9)


def test_a_round_goes_bar_by_bar_on_the_corrected_prices(story):
    world, at = story
    (second,) = league.explain(world.folder, "ada", round=2).rounds
    assert [bar.net for bar in second.bars] == pytest.approx(plain_loop(world.prices, ADA)[1][2])
    for bar in second.bars:
        assert parts(bar) == pytest.approx(bar.net)
        day = date.fromisoformat(bar.end[:10])
        assert [share.end_price for share in bar.assets] == [world.prices[asset][day] for asset in ADA[2]]
    assert vars(second.prices) == {"record": at.corrected, "correction": REASON, "replaces": (at.released,)}
    (earlier,) = league.explain(world.folder, "ada", round=2, as_of=at.first_board).rounds
    assert earlier.prices.record == at.released
    assert earlier.bars[1].net > second.bars[1].net + 0.02


def test_the_deflated_sharpe_ratio_follows_from_its_terms(story):
    world, at = story
    told = league.explain(world.folder, "ada")
    terms, returns = told.deflation, [bar for *_, bars in plain_loop(world.prices, ADA) for bar in bars]
    sharpe, trials = statistics.mean(returns) / statistics.stdev(returns), 4 + 1 + 30 + 7
    skew, kurtosis = stats.skew(returns), stats.kurtosis(returns, fisher=False)
    assert (terms.sharpe, terms.skew, terms.kurtosis) == pytest.approx((sharpe, skew, kurtosis))
    euler, freedom = 0.5772156649, len(returns) / terms.dependence - 1
    best = (1 - euler) * stats.norm.isf(1 / trials) + euler * stats.norm.isf(1 / trials / math.e)
    assert sharpe < best / freedom**0.5
    variance = 1 + max(sharpe, 0) ** 2 / 2
    expected = (best, freedom**-0.5, best / freedom**0.5, (variance / freedom) ** 0.5)
    assert (terms.expected_maximum, terms.spread, terms.luck, terms.standard_error) == pytest.approx(expected)
    assert told.row.trials == trials
    found = told.trials
    assert (found.entries, found.recorded, found.declared) == (4, 30, 7)
    assert (found.elsewhere, found.searches) == ((at.elsewhere,), (at.search,))


def test_it_says_what_became_of_each_round(story):
    world, at = story
    told = {name: league.explain(world.folder, name).rounds for name in ("ada", "bob", "cat")}
    assert {name: [each.decisions[0].status for each in rounds] for name, rounds in told.items()} == {
        "ada": ["revealed", "revealed", "missed", "revealed"],
        "bob": ["revealed", "missed", "missed", "withheld"],
        "cat": ["invalid", "outside-mandate", "missed", "missed"],
    }
    fates = {
        commit.record: commit.fate for rounds in told.values() for each in rounds for commit in each.commits
    }
    assert [fates[index] for index in (at.replaced, at.counted, at.honest, *at.stolen)] == [
        *("replaced", "counted", "counted", "voided", "voided")
    ]
    assert told["cat"][1].decisions[0].weights == {"AAA": 3.0}
    assert league.explain(world.folder, "bob", as_of=at.first_board).rounds[3].decisions[0].status == "owed"
    assert league.explain(world.folder, "bob", as_of=at.rotated).rounds[0].decisions[0].status == "sealed"


def test_code_is_the_mean_of_its_seeds(story):
    world, at = story
    told = league.explain(world.folder, "robot")
    decided = [
        {n: dict(zip(ASSETS, each, strict=True)) for n, each in enumerate(seed, 1) if each} for seed in ROBOT
    ]
    seeds = [[bar for *_, bars in plain_loop(world.prices, each) for bar in bars] for each in decided]
    total = math.prod(1 + (one + other) / 2 for one, other in zip(*seeds, strict=True)) - 1
    assert (parts(told.total), told.total.cut_off) == pytest.approx((total, 0))
    assert [[each.record for each in one.decisions] for one in told.rounds] == [at.early_run] * 2 + [
        at.late_run
    ] * 2
    assert [each.status for each in told.rounds[1].decisions] == ["missed", "run"]


@pytest.mark.parametrize(
    "terms",
    [
        {"fill": "open", "cash_rate": 0.05},
        {"holding": "rebalance", "missed": "repeat", "cash_rate": 0.05},
        {"preset": "m6"},
    ],
)
def test_the_parts_leave_nothing_over_under_any_terms(tmp_path, terms):
    costs = {"fee_bps": 3, "impact_bps": 9, "borrow_bps": 200}
    world = World(tmp_path, season=season_file(costs=costs, **terms))
    rows = [
        f"{day},{asset},{price * (1 + day.day / 2000)},{price}"
        for asset, series in world.prices.items()
        for day, price in series.items()
        if (asset, day) != ("BBB", date(2024, 1, 15))
    ]
    world.prices = tmp_path / "prices.csv"
    world.prices.write_text("\n".join(["date,symbol,open,close", *rows]))
    told = league.explain(world.play("ada").folder, "ada")
    for account in (told.total, *(each.account for each in told.rounds)):
        assert (parts(account), account.cut_off) == pytest.approx((account.net, 0))
    assert told.total.holding_cost > 0
    assert told.total.net == pytest.approx(told.row.figures["total_return"], abs=1e-9)


def test_ruin_shows_what_it_cut_off(world):
    world.prices["AAA"] |= {day: 1000.0 for day in world.prices["AAA"] if day > date(2024, 1, 9)}
    world.enter("ada")
    world.commit("ada", 1, {"AAA": -1})
    world.release(4)
    world.reveal("ada")
    total = league.explain(world.folder, "ada").total
    assert total.cut_off > 5
    assert (total.net, parts(total)) == pytest.approx((-1, -1))


def test_it_explains_the_signed_board_unless_told_otherwise(world):
    world.play("ada", rounds=2)
    world.release(3, at=after(3))
    signed, live = league.explain(world.folder, "ada"), league.explain(world.folder, "ada", live=True)
    assert signed.row == league.board(world.folder).row("ada") != live.row == world.board().row("ada")
    assert "--live" in signed.notes[-1]
    assert league.explain(world.folder, "ada", round=3).rounds[0].bars


def test_the_printed_parts_add_up_within_80_columns(story, cli):
    world, _ = story
    for words in ["ada"], ["ada", "--round", "2"], ["bob"], ["cat"], ["robot"], ["ada-old"]:
        ran, added, sums = cli("explain", world.folder, *words), 0.0, 0
        assert (ran.status, "\u202e" in ran.out) == (0, False)
        for line in ran.out.splitlines():
            assert len(line) <= 80
            if found := re.search(r"(= )?([-+][\d.]+)%$", line):
                added += -float(found[2]) if found[1] else float(found[2])
                sums += bool(found[1])
                assert not found[1] or abs(added) < 0.002
        assert sums >= 5 or words == ["ada-old"]
    assert cli("explain", world.folder, "ada", "--json").json["row"]["entry"] == "ada"
    assert "has 4 rounds, and no round 9" in cli("explain", world.folder, "ada", "--round", 9).err
