"""What a log settles about an entry besides its code: the reading, and the date of its libraries.

The entry's first trace fixes the reading, for the operator's later runs and for a verifier alike. So an
upgrade changes nothing in the middle of a season, and nobody can choose afresh in each round.
"""

from dataclasses import dataclass, replace

from league.config.program import FIRST_READING, LATEST_READING, Program, program_for
from league.protocol.archive import Archive
from league.protocol.season import Rules
from league.protocol.state import Entry
from league.reader.replay import Snapshot
from league.reader.usage import season_traces
from league.runner.asks import Ask
from league.runner.driver import Job, job_for
from league.runner.price_feed import PriceFeed
from league.runner.sandbox.base import Sandbox
from league.runner.seasons import bundle_of


@dataclass(frozen=True)
class Setup:
    before: int | None
    """When the entry was committed to. A later wheel would be code that the commitment does not bind."""
    reading: int = LATEST_READING
    record: int | None = None
    """The run whose trace fixed the reading."""

    @property
    def usual(self) -> "Setup":
        """What the entry would get if it had never been run."""
        return Setup(self.before)

    def program(self, entry: Entry, archive: Archive, rules: Rules) -> Program:
        """Raises `EntrantFault` if the bundle shows that it cannot start."""
        return program_for(bundle_of(entry, archive), rules, self.reading)

    def job(
        self, program: Program, feed: PriceFeed, seed: int, sandbox: Sandbox, ask: Ask | None, first: int
    ) -> Job:
        job = job_for(program, feed, seed, sandbox, ask, first=first)
        wanted = job.wanted and replace(job.wanted, before=self.before, is_entered=True)
        return replace(job, wanted=wanted)


def setups_of(log: Snapshot, season: str) -> dict[str, Setup]:
    """For each entry that is code, by its name."""
    firsts: dict[str, tuple[int, int]] = {}
    # No release ran rules 2 with the first reading, so there the trace has no say.
    if log.state.season(season)[1].version == 1:
        for record, run, trace in season_traces(log, season):
            firsts.setdefault(log.state.entry(season, run.entry).name, (trace.reading, record))
    return {
        # A rehearsal's times are made up.
        entry.name: Setup(
            None if log.state.league.rehearsal else log.record(entry.strategy.record).time,
            *firsts.get(entry.name, ()),
        )
        for entry in log.state.entries(season)
        if entry.runs
    }


def first_upgraded(log: Snapshot) -> int | None:
    """The first record, in any season, to show that the operator had more than the first reading."""
    traces = (each for season in log.state.league.seasons for each in season_traces(log, season))
    return min((record for record, _, trace in traces if trace.reading != FIRST_READING), default=None)
