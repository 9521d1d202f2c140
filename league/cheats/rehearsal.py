"""A small rehearsal league on real prices, for the cheats that attack the protocol."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from numpy.random import Generator

import league
from league.cheats.markets import season_keys
from league.config.keys import read_keys
from league.entrant.identity import author_of
from league.errors import Refused
from league.protocol.events import Event
from league.showcase.field import CLOSE, CREDIT, by_asset, ecb_prices, gain, instant
from league.store.parcel import Parcel, statement
from league.store.writer import Writer
from league.views.board import Board

SEASON, ROUNDS = "audit", 10
NUMBERS = range(1, ROUNDS + 1)

Weights = Mapping[str, float]


@dataclass(frozen=True)
class Rehearsal:
    """One season of weekly rounds, from Wednesday to Wednesday. Each entrant has one entry, of its name."""

    writer: Writer
    folder: Path
    rng: Generator
    days: list[date]
    """When round 1 starts, and when each round ends."""

    def key(self, name: str) -> Path:
        return self.folder / f"{name}.key"

    def enter(self, name: str) -> None:
        league.keygen(self.key(name), name=name)
        league.commit_strategy(self.writer, self.folder / "notes.md", key=self.key(name))

    def coin_flip(self, size: float = 1.0) -> Weights:
        return {self.any_asset(): float(self.rng.choice([-size, size]))}

    def any_asset(self) -> str:
        return str(self.rng.choice(list(ecb_prices()[self.days[0]])))

    def commit(self, name: str, number: int, weights: Weights, at: datetime | None = None) -> None:
        league.commit_decision(self.writer, weights, key=self.key(name), round=number, force=True, at=at)

    def reveal(self, name: str, number: int | None = None) -> None:
        league.reveal_decision(self.writer, key=self.key(name), round=number)

    def submit(self, name: str, event: Event) -> None:
        """As a client of the cheat's own making would, with none of the checks that ours makes first."""
        author = author_of(self.writer.state, read_keys(self.key(name)))
        signed = author.sign(event) if event.author == "entrant" else statement(author.league, event)
        self.writer.append(Parcel(statements=(signed,), blobs=()), self.writer.now(None))

    def returns(self, number: int, weights: Weights) -> list[float]:
        """What those weights earn on each day of a round."""
        days = [
            prices
            for day, prices in ecb_prices().items()
            if self.days[number - 1] <= day <= self.days[number]
        ]
        return [gain(weights, start, end) for start, end in pairwise(days)]

    def gain(self, number: int, weights: Weights) -> float:
        return sum(self.returns(number, weights))

    def release(self) -> None:
        """The season ends, and its prices come out."""
        first, last = self.days[0] - timedelta(weeks=14), self.days[-1]
        table = by_asset({day: prices for day, prices in ecb_prices().items() if first <= day <= last})
        league.reveal_data(self.writer, table, at=instant(self.days[-1], 18))

    def final_board(self) -> Board:
        """Signed once the grace for reveals is over."""
        league.publish(self.writer, at=instant(self.days[-1] + timedelta(days=8), 9))
        return league.board(self.writer)


def accepted(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except Refused:
        return False
    return True


@contextmanager
def rehearsal(rng: Generator, preset: str, **rules: object) -> Iterator[Rehearsal]:
    """`rules` go into the season's file. The league is deleted afterwards."""
    prices = ecb_prices()
    weeks = ([day + timedelta(weeks=n) for n in range(ROUNDS + 1)] for day in list(prices)[80:])
    calendars = [days for days in weeks if days[0].weekday() == 2 and all(day in prices for day in days)]
    days = calendars[rng.integers(len(calendars))]
    season = {
        "name": SEASON,
        "assets": list(prices[days[0]]),
        "close": CLOSE,
        "source": CREDIT,
        "schedule": {"start": days[0], "every": "7d", "rounds": ROUNDS, "deadline": "2h"},
    }
    with TemporaryDirectory(prefix="league-audit-") as scratch:
        folder = Path(scratch)
        (folder / "notes.md").write_text("A strategy.\n", "utf-8")
        opening = instant(days[0] - timedelta(days=2), 9)
        league.init(folder / "league", origin="example.org/audit", rehearsal=True, at=opening)
        with league.batch(folder / "league") as writer:
            league.open_season(writer, season | season_keys(preset) | rules)
            yield Rehearsal(writer, folder, rng, days)
