"""What the operator settles about an entry besides its code: the reading, and its unpinned libraries.

The entry's first trace fixes both, for the operator's later runs and for a verifier alike. So an upgrade
changes nothing in the middle of a season, and nobody can choose afresh in each round.
"""

from dataclasses import dataclass, replace

from league.config.program import LATEST_READING, Program, program_for
from league.protocol.archive import Archive
from league.protocol.season import Rules
from league.protocol.state import Entry
from league.reader.replay import Snapshot
from league.reader.trace import Trace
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
    libraries: tuple[str, ...] = ()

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
        wanted = job.wanted and replace(job.wanted, before=self.before, recorded=self.libraries)
        return replace(job, wanted=wanted)


def setups_of(log: Snapshot, season: str) -> dict[str, Setup]:
    """For each entry that is code, by its name."""
    firsts: dict[str, Trace] = {}
    for _, run, trace in season_traces(log, season):
        firsts.setdefault(log.state.entry(season, run.entry).name, trace)
    # No release ran rules 2 with the first reading, so there the trace has no say.
    is_fixed = log.state.season(season)[1].version > 1
    setups = {}
    for entry in log.state.entries(season):
        if entry.runs:
            # A rehearsal's times are made up.
            setup = Setup(None if log.state.league.rehearsal else log.record(entry.strategy.record).time)
            if first := firsts.get(entry.name):
                setup = Setup(setup.before, LATEST_READING if is_fixed else first.reading, first.libraries)
            setups[entry.name] = setup
    return setups
