"""One season on the stage. As it is made, its operator is honest. A cheat changes its fields or adds cues."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np

import league
from league.config.times import DAY, parse_close
from league.protocol.bundle import Bundle
from league.protocol.decisions import RunDecisions, pack
from league.protocol.events import RunRecorded
from league.showcase.field import CLOSE, CREDIT, by_asset, ecb_prices
from league.showcase.stage import Cue, Stage
from league.tables.prices import read_prices
from league.tables.season_prices import rows_of
from league.tables.types import PriceTable
from ledger.hashing import blob_digest
from scoring.v1.exact import Floats
from scoring.v1.inputs import WEIGHT_SCALE
from scoring.v1.risk import WINDOW

HER = "mine"
"""The operator's own entry."""
HOUR = 3_600

Plan = dict[int, Mapping[str, float]]
"""An entry's weights, by round."""

_STRATEGY = Bundle(files={"main.py": b"# A secret.\n"})


@cache
def ecb_table() -> PriceTable:
    return read_prices(by_asset(ecb_prices()))


def true_prices(days: Sequence[date], assets: Sequence[str]) -> PriceTable:
    """For rounds between these days, with the bars before them that size the risk, and a few after."""
    table = read_prices(ecb_table(), assets=assets)
    first, last = np.searchsorted(table.times, np.array([days[0], days[-1]], "datetime64[D]")).tolist()
    return rows_of(table, first - WINDOW, last + 10)


@dataclass
class Script:
    days: list[date]
    """When round 1 starts, and when each round ends."""
    truth: PriceTable
    plans: dict[str, Plan]
    """By entry. Each has an entrant of the same name."""
    name: str = "season"
    rules: dict[str, Any] = field(default_factory=dict)
    """These go into the season's file."""
    real_close: str = CLOSE
    notice: int = 2 * HOUR
    """How long before its start a round's deadline is."""
    download: Callable[[int], PriceTable] | None = None
    """What she releases after a round, if not the truth."""
    releases: Sequence[int] | None = None
    """The rounds after which she releases prices and signs a board. By default, only the last."""
    entering: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By entry, further arguments of `commit_strategy`. With `code`, she records its plan as its run."""
    withheld: set[tuple[str, int]] = field(default_factory=set)
    """The entries and rounds that are never revealed."""
    extra: list[Cue] = field(default_factory=list)

    @property
    def rounds(self) -> range:
        return range(1, len(self.days))

    def row(self, number: int) -> int:
        """The bar of `truth` on which a round ends. Round 1 starts where round 0 ends."""
        return bisect_left(self.truth.times, np.datetime64(self.days[number]))

    def end(self, number: int) -> int:
        """By the close that she claims."""
        return parse_close(self.rules.get("close", CLOSE)).on(self.days[number])

    def decided_at(self, number: int) -> int:
        return self.end(number - 1) - self.notice - 60

    def released_at(self, number: int) -> int:
        day: date = self.truth.times[self.row(number)].astype("datetime64[D]").item()
        return self.end(number) + (day - self.days[number]).days * DAY + 2 * HOUR

    @property
    def signed_at(self) -> int:
        """When the grace for reveals is over, and she signs her last board."""
        return self.released_at(self.rounds[-1]) + 8 * DAY

    def held(self) -> Floats:
        """Bars by assets: the weights that her own entry chose for each bar of `truth`."""
        weights = np.zeros_like(self.truth.close)
        for number, chosen in self.plans[HER].items():
            bars = slice(self.row(number - 1) + 1, self.row(number) + 1)
            weights[bars] = [chosen.get(asset, 0) for asset in self.truth.assets]
        return weights

    def flattering(self, edge: float) -> PriceTable:
        """False prices, on which her entry earns this much more on each bar."""
        return replace(self.truth, close=self.truth.close * np.cumprod(1 + edge * self.held(), axis=0))

    def cues(self) -> Iterator[Cue]:
        yield Cue(self.decided_at(1) - 3 * HOUR, self._open)
        for number in self.rounds:
            yield Cue(self.decided_at(number), partial(self._decide, number))
        for number in self.rounds[-1:] if self.releases is None else self.releases:
            yield Cue(self.released_at(number), partial(self._release, number))
        yield Cue(self.signed_at, self.sign)
        yield from self.extra

    def commit(self, stage: Stage, entry: str, number: int, weights: Mapping[str, float]) -> None:
        league.commit_decision(stage, weights, key=stage.key(entry), season=self.name, round=number)

    def drop_revision(self, number: int, stage: Stage) -> None:
        """The witness sees her change sides in a round. She then goes on from the log without that."""
        with stage.undoing(True):
            self.commit(
                stage, HER, number, {asset: -weight for asset, weight in self.plans[HER][number].items()}
            )
            stage.cosign()

    def sign(self, stage: Stage) -> None:
        league.publish(stage, season=self.name)

    def correct(self, stage: Stage, prices: PriceTable) -> None:
        """Replace every price that she has released."""
        rounds = range(1, stage.state.season(self.name)[0].released + 1)
        league.correct(stage, prices, season=self.name, round=rounds, reason="A vendor's error.")

    def rule(self, time: int, **act: Any) -> None:
        self.extra.append(Cue(time, partial(league.rule, season=self.name, reason="Housekeeping.", **act)))

    def set_clock(self, time: int, behind: int) -> None:
        self.extra.append(Cue(time, lambda stage: setattr(stage, "behind", behind)))

    def _open(self, stage: Stage) -> None:
        rounds = [
            {"deadline": f"{self.notice}s", "start": start, "end": end} for start, end in pairwise(self.days)
        ]
        usual = {"assets": list(self.truth.assets), "close": CLOSE, "source": CREDIT, "rounds": rounds}
        league.open_season(stage, usual | self.rules | {"name": self.name})

    def _decide(self, number: int, stage: Stage) -> None:
        """An entry is made just before its first decision."""
        for entry, plan in self.plans.items():
            given = self.entering.get(entry, {})
            if number == min(plan, default=1):
                league.commit_strategy(stage, _STRATEGY, key=stage.key(entry), season=self.name, **given)
            if number in plan and not given.get("code"):
                self.commit(stage, entry, number, plan[number])
                stage.decided[self.name, entry, number] = stage.true_time

    def _release(self, number: int, stage: Stage) -> None:
        league.reveal_data(stage, self.download(number) if self.download else self.truth, season=self.name)
        for entry in list(stage.state.entries(self.name)):
            if entry.runs:
                self._record_run(stage, entry.name, range(entry.runs[0].through + 1, number + 1))
            for due in entry.pending:
                if due <= number and (entry.name, due) not in self.withheld:
                    league.reveal_decision(stage, key=stage.key(entry.name), season=self.name, round=due)
        self.sign(stage)

    def _record_run(self, stage: Stage, entry: str, rounds: range) -> None:
        league.reveal_strategy(stage, _STRATEGY, key=stage.key(entry), season=self.name)
        assets = stage.state.season(self.name)[1].assets
        chosen = (self.plans[entry][number] for number in rounds)
        weights = (pack([int(each.get(asset, 0) * WEIGHT_SCALE) for asset in assets]) for each in chosen)
        blob = RunDecisions(weights=tuple(weights)).encode()
        run = RunRecorded(
            season=self.name,
            entry=entry,
            seed=0,
            decisions=blob_digest(blob),
            trace=None,
            fault=None,
            reason="",
        )
        stage.record(run, stage.time, [blob])
        stage.decided |= {(self.name, entry, number): stage.true_time for number in rounds}
