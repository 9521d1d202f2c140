"""The demo's market and its entrants. A strategy sees only prices that were fixed before the deadline."""

import csv
import random
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, date, datetime, time
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

CREDIT = "ECB reference rates, inverted to euros per unit. Source: European Central Bank"
CLOSE = "14:15 Europe/Berlin"

Day = Mapping[str, float]
Strategy = Callable[[Sequence[Day], int, random.Random], dict[str, float] | None]
"""From the days so far, the round and its own random numbers, to weights. None sits the round out."""


class Player(NamedTuple):
    name: str
    strategy: Strategy
    hides_losses: bool = False


@cache
def ecb_prices() -> Mapping[date, Day]:
    """The ECB quotes units per euro, so the price of holding a currency is the inverse."""
    rows = csv.DictReader(files(__package__).joinpath("ecb-2015-2024.csv").read_text().splitlines())
    return {
        date.fromisoformat(row.pop("Date")): {
            asset: float(f"{1 / float(rate):.8g}") for asset, rate in row.items()
        }
        for row in rows
    }


def by_asset(bars: Mapping[Any, Day]) -> dict[str, dict[Any, float]]:
    """Prices by time and then asset, turned into the mapping that the calls take."""
    return {asset: {when: day[asset] for when, day in bars.items()} for asset in next(iter(bars.values()))}


def gain(weights: Mapping[str, float], start: Day, end: Day) -> float:
    return sum(weight * (end[asset] / start[asset] - 1) for asset, weight in weights.items())


def instant(day: date, hour: int) -> datetime:
    return datetime.combine(day, time(hour), UTC)


def buy_and_hold(days: Sequence[Day], number: int, rng: random.Random) -> dict[str, float] | None:
    """Buy every currency in equal parts in round 1, and never trade again."""
    return dict.fromkeys(days[-1], 1 / len(days[-1])) if number == 1 else None


def momentum(days: Sequence[Day], number: int, rng: random.Random) -> dict[str, float]:
    """Buy the two currencies that rose most over the last 60 days, and sell the two that fell most."""
    ranked = sorted(days[-1], key=lambda asset: days[-1][asset] / days[-61][asset])
    return dict.fromkeys(ranked[:2], -0.25) | dict.fromkeys(ranked[-2:], 0.25)


def coin_flips(days: Sequence[Day], number: int, rng: random.Random) -> dict[str, float]:
    """Pick two currencies at random, and toss a coin for the side of each."""
    picked = sorted(days[-1], key=lambda _: rng.random())[:2]
    return {asset: 0.5 if rng.random() < 0.5 else -0.5 for asset in picked}


def over_levered(days: Sequence[Day], number: int, rng: random.Random) -> dict[str, float]:
    """Toss coins, and in round 1 bet three times what the mandate allows."""
    return {
        asset: weight * (3 if number == 1 else 1) for asset, weight in coin_flips(days, number, rng).items()
    }


def players(count: int) -> list[Player]:
    named = [
        Player("momentum", momentum),
        Player("buy-and-hold", buy_and_hold),
        Player("withholder", coin_flips, hides_losses=True),
        Player("over-levered", over_levered),
    ]
    lucky = [Player(f"luck-{number:02}", coin_flips) for number in range(1, count - len(named) + 1)]
    return (named + lucky)[:count]
