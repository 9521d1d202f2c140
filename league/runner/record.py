"""The operator runs a season's revealed code, and records what it decided."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby
from typing import Any, Literal, NoReturn

from league.config.program import FIRST_READING
from league.config.times import When
from league.errors import EntrantFault, Unavailable
from league.progress import tracked
from league.protocol.decisions import RunDecisions
from league.protocol.events import RunRecorded
from league.protocol.limits import HOST_FAULTS
from league.protocol.rounds import is_due, played
from league.protocol.state import Entry
from league.reader.trace import Trace
from league.reader.unrun import due_seeds
from league.reader.usage import call_warnings
from league.runner.asks import Ask
from league.runner.driver import Job, Outcome
from league.runner.leaks import Scanner
from league.runner.libraries import NotInstalled
from league.runner.price_feed import PriceFeed
from league.runner.repeats import play_twice
from league.runner.runs import play_all
from league.runner.sandbox.base import Sandbox
from league.runner.seasons import feed_of
from league.runner.setups import Setup, setups_of
from league.store.writer import Writer
from ledger.display import one_line
from ledger.hashing import blob_digest


@dataclass(frozen=True)
class Recorded:
    season: str
    entry: str
    seed: int
    status: Literal["done", "failed", "pending", "given up"]
    through: int
    """The last round for which this seed has a decision."""
    index: int
    reason: str = ""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Due:
    entry: Entry
    seed: int
    feed: PriceFeed
    last: int
    job: Job | EntrantFault
    setup: Setup

    @property
    def done(self) -> int:
        return self.entry.runs[self.seed].through

    @property
    def is_pinned(self) -> bool:
        return isinstance(self.job, Job) and self.job.wanted is not None

    @property
    def is_last_try(self) -> bool:
        return self.entry.runs[self.seed].host_faults == HOST_FAULTS - 1


def due_runs(writer: Writer, season: str, sandbox: Sandbox, ask: Ask | None) -> Iterator[Due]:
    if not (waiting := list(due_seeds(writer.state, season))):
        return
    feed, setups = feed_of(writer.state, writer.archive, season), setups_of(writer.snapshot(), season)
    for entry, seeds in waiting:
        last, setup = played(entry, feed.rounds)[-1], setups[entry.name]
        try:
            program = setup.program(entry, writer.archive, feed.rules)
        except EntrantFault as fault:
            yield Due(entry, seeds[0], feed, last, fault, setup)
            continue
        host = _absent_host if ask is None and program.manifest.asks else ask
        if not feed.rules.held_out:
            # A forward run starts again from its first bar each time, and would ask for old rounds afresh.
            host = None
        for seed in seeds:
            job = setup.job(program, feed, seed, sandbox, host, entry.first_round)
            yield Due(entry, seed, feed, last, job.between(entry.runs[seed].through + 1, last), setup)


def _absent_host(_: object) -> NoReturn:
    """An operator who forgets a flag must not disqualify an entry for good."""
    raise Unavailable("its requests went unanswered. Give `league run` a rate card with --models.")


def give_up_runs(writer: Writer, entry: Entry, time: int) -> list[Recorded]:
    """Inside `writing`: end an entry's due runs, and run nothing.

    Only a fault that anyone can read from the bundle is laid to the entrant. Else the code may be sound, so
    the fault is the host's, and is recorded as often as it takes for the rules to ask for the run no more.
    """
    seeds = dict(due_seeds(writer.state, entry.season)).get(entry)
    if not seeds:
        return []
    feed = feed_of(writer.state, writer.archive, entry.season)
    last, setup = played(entry, feed.rounds)[-1], setups_of(writer.snapshot(), entry.season)[entry.name]
    try:
        setup.program(entry, writer.archive, feed.rules)
    except EntrantFault as fault:
        due = Due(entry, seeds[0], feed, last, fault, setup)
        return [_record(writer, due, Outcome(due.done + 1, fault=fault.kind, reason=fault.reason), [], time)]
    reason = "the operator chose not to run the code"
    if entry.ruled_out is not None:
        reason += f", which record {entry.ruled_out} had disqualified"
    recorded = []
    for seed in seeds:
        run = entry.runs[seed]
        for _ in range(run.host_faults, HOST_FAULTS):
            index = _append(writer, entry, seed, time, None, None, "host", reason)
        recorded.append(Recorded(entry.season, entry.name, seed, "given up", run.through, index, reason))
    return recorded


def run_and_record(
    writer: Writer, due: Sequence[Due], executor: Executor, at: When | None
) -> tuple[list[Recorded], dict[str, NotInstalled]]:
    """Each run is recorded as it finishes, so an interrupted call loses only those still under way.

    It also gives the entries whose libraries could not be had. Nothing is recorded of those.
    """
    # Installing may be slow, so it starts only once the runs that need none are recorded.
    due = sorted(due, key=lambda each: each.is_pinned)
    outcomes = chain.from_iterable(
        play_all([each.job for each in batch if isinstance(each.job, Job)], executor, play_twice)
        for _, batch in groupby(due, lambda each: each.is_pinned)
    )
    held_out = {each.entry.season: each.feed for each in due if each.feed.rules.held_out}
    scanners = {season: Scanner(feed) for season, feed in held_out.items()}
    recorded, not_installed = [], {}
    for each in tracked(due, len(due), "Running entries"):
        if isinstance(each.job, Job):
            if isinstance(outcome := next(outcomes), NotInstalled):
                not_installed[each.entry.name] = outcome
                continue
            scanner = scanners.get(each.entry.season)
            leaks = (
                scanner.in_run(each.job.program.files, outcome)
                if scanner and isinstance(outcome, Outcome)
                else []
            )
        else:
            outcome, leaks = Outcome(each.done + 1, fault=each.job.kind, reason=each.job.reason), []
        with writer.writing():
            if _still_due(writer, each):
                recorded.append(_record(writer, each, outcome, leaks, writer.now(at)))
    return recorded, not_installed


def _still_due(writer: Writer, due: Due) -> bool:
    """Another seed may have failed, or another command changed the log, while this one ran."""
    entry = writer.state.entry(due.entry.season, due.entry.name)
    run = entry.runs[due.seed]
    if run.through != due.done or not is_due(entry, run, due.last) or due.last not in played(entry, due.last):
        return False
    feed = feed_of(writer.state, writer.archive, entry.season)
    ids = [span.id for span in due.feed.spans]
    return feed.rules == due.feed.rules and [span.id for span in feed.spans[: len(ids)]] == ids


def _record(
    writer: Writer, due: Due, outcome: Outcome | Unavailable, leaks: list[str], time: int
) -> Recorded:
    append = partial(_append, writer, due.entry, due.seed, time)
    report = Recorded(due.entry.season, due.entry.name, due.seed, "done", due.done, 0)
    if isinstance(outcome, Unavailable):
        reason = one_line(str(outcome))
        return replace(report, status="pending", reason=reason, index=append(None, None, "host", reason))
    trace = _trace(due, outcome, leaks)
    which = f"with seed {due.seed}, " if len(due.entry.runs) > 1 else ""
    of_calls = (which + warning for warning in call_warnings(outcome.calls))
    report = replace(report, warnings=(*outcome.notes, *leaks, *of_calls))
    if new := outcome.decisions[due.done + 1 - outcome.first :]:
        index = append(RunDecisions(weights=tuple(new)), trace, None, "")
        report = replace(report, through=outcome.through, index=index)
    if outcome.fault:
        index = append(None, trace, "entrant", outcome.reason)
        report = replace(report, status="failed", reason=outcome.reason, index=index)
    return report


def _append(
    writer: Writer,
    entry: Entry,
    seed: int,
    time: int,
    decided: RunDecisions | None,
    trace: Trace | None,
    fault: Literal["entrant", "host"] | None,
    reason: str,
) -> int:
    blobs = [None if each is None else each.encode() for each in (decided, trace)]
    decisions, traced = (None if blob is None else blob_digest(blob) for blob in blobs)
    event = RunRecorded(
        season=entry.season,
        entry=entry.name,
        seed=seed,
        decisions=decisions,
        trace=traced,
        fault=fault,
        reason=reason,
    )
    return writer.record(event, time, [blob for blob in blobs if blob is not None])


def _trace(due: Due, outcome: Outcome, leaks: list[str]) -> Trace:
    # A key that would say nothing is left out, so that earlier releases can read the runs that they began.
    added: dict[str, Any] = {} if due.setup.reading == FIRST_READING else {"reading": due.setup.reading}
    added |= {"wheels": outcome.wheels} if outcome.wheels else {}
    return Trace(
        through=due.last,
        sandbox=outcome.sandbox,
        fault=outcome.fault,
        calls=tuple(outcome.calls),
        remarks=tuple(remark for remark in outcome.remarks if remark.round > due.done),
        notes=tuple(outcome.notes),
        leaks=tuple(leaks),
        printed=outcome.printed,
        **added,
    )
