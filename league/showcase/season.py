"""Plays the demo's season, with the calls that an operator and entrants would make."""

import random
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from pathlib import Path

import league
from league.progress import tracked
from league.showcase.field import CLOSE, CREDIT, Player, by_asset, ecb_prices, gain, instant

ORIGIN = "example.org/demo"
SEASON = "ecb-fx"
MAX_ROUNDS = 500

_LAST_END = date(2024, 12, 27)
_ROUNDS_TO_A_BOARD = 13
_DAYS_TO_A_DOWNLOAD = 80


def play(folder: Path, players: list[Player], rounds: int) -> None:
    """Rounds run from Friday to Friday, and the last ends with 2024."""
    prices = ecb_prices()
    dates, days = list(prices), list(prices.values())
    fridays = [_LAST_END - timedelta(weeks=rounds - number) for number in range(rounds + 1)]
    bars = [bisect_left(dates, friday) for friday in fridays]
    keys = _found(folder, players, list(days[0]), fridays[0], rounds)
    rng = {player.name: random.Random(player.name) for player in players}
    held: dict[str, dict[str, float] | None] = {}

    with league.batch(folder) as writer:
        for number in tracked(range(1, rounds + 2), rounds + 1, "Playing the season"):
            # On a Friday, the next round's deadline comes before the close that ends the last round.
            friday, bar, ending = fridays[number - 1], bars[number - 1], dict(held)
            for player in players if number <= rounds else ():
                held[player.name] = weights = player.strategy(days[:bar], number, rng[player.name])
                if weights:
                    league.commit_decision(
                        writer, weights, key=keys[player.name], force=True, at=instant(friday, 9)
                    )
            if number == 1:
                continue
            recent = dates[max(bar - _DAYS_TO_A_DOWNLOAD, 0) : bar + 1]
            download = by_asset({day: prices[day] for day in recent})
            league.reveal_data(writer, download, at=instant(dates[bar], 18))
            for player in players:
                weights = ending[player.name]
                if weights and not (
                    player.hides_losses and gain(weights, days[bars[number - 2]], days[bar]) < 0
                ):
                    league.reveal_decision(writer, key=keys[player.name], round=number - 1)
            if (number - 1) % _ROUNDS_TO_A_BOARD == 0:
                league.publish(writer)
    league.publish(folder, at=instant(_LAST_END + timedelta(days=8), 9))


def _found(
    folder: Path, players: list[Player], assets: list[str], start: date, rounds: int
) -> dict[str, Path]:
    league.init(folder, origin=ORIGIN, rehearsal=True, at=instant(start - timedelta(days=3), 9))
    season = {
        "name": SEASON,
        "assets": assets,
        "close": CLOSE,
        "source": CREDIT,
        "schedule": {"start": start, "every": "7d", "rounds": rounds, "deadline": "2h"},
        "costs": {"fee_bps": 1},
    }
    return enter(folder, season, players)


def enter(folder: Path, season: Mapping[str, object], players: Sequence[Player]) -> dict[str, Path]:
    """Open the season and enter these players. Gives their key files."""
    keys = {player.name: folder / "private/entrants" / f"{player.name}.key" for player in players}
    with league.batch(folder) as writer:
        league.open_season(writer, season)
        for player in tracked(players, len(players), "Entering"):
            notes = keys[player.name].with_suffix(".md")
            league.keygen(keys[player.name], name=player.name)
            notes.write_text(f"{player.strategy.__doc__}\n", "utf-8")
            league.commit_strategy(writer, notes, key=keys[player.name])
    return keys
