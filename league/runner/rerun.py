"""A verifier runs the revealed code again, and compares what it does with what the log says that it did."""

from collections.abc import Container, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from league.config.program import FIRST_READING
from league.errors import Corrupt, EntrantFault, Unavailable
from league.progress import tracked
from league.protocol.archive import Archive
from league.protocol.rounds import played
from league.protocol.state import Entry, State
from league.reader.replay import Snapshot
from league.reader.usage import season_traces
from league.runner.claims import Claim, claims_of, states_at
from league.runner.driver import Job, Outcome
from league.runner.entries import entry_input
from league.runner.executors import open_executor
from league.runner.isolation import choose
from league.runner.lacking import lacked, left_out, needing
from league.runner.libraries import NotInstalled
from league.runner.price_feed import PriceFeed
from league.runner.repeats import SLACK, same, with_time
from league.runner.runs import play_all
from league.runner.sandbox.base import Sandbox
from league.runner.seasons import feed_of, mask_key, side_of
from league.runner.setups import Setup, first_upgraded, setups_of
from ledger.display import one_line
from scoring.v1.inputs import Bars, EntryInput

_TRIES_TO_DIFFER = 8


@dataclass(frozen=True)
class Rerun:
    runs: int
    """The `run-recorded` records that were repeated."""
    notes: tuple[str, ...]
    """What was left out, and why."""
    doubts: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """By season and entry, a sentence on each whose runs were not all settled."""
    misread: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """By season and entry, a sentence on each that does otherwise under the latest reading than it did."""


class _Check(NamedTuple):
    """Claims that one play of the program settles: a seed's decisions, or its failure."""

    claims: list[Claim]
    job: Job
    usual: Job
    """The same, but under the latest reading, whatever the operator's trace says."""


@dataclass
class _Found:
    faults: list[Corrupt] = field(default_factory=list)
    unable: list[Unavailable] = field(default_factory=list)
    """Faults of the verifier's own host, which say nothing about the log."""
    doubts: dict[tuple[str, str], str] = field(default_factory=dict)
    unsettled: set[int] = field(default_factory=set)
    """The records that those doubts are about."""
    notes: list[str] = field(default_factory=list)
    misread: list[tuple[str, str]] = field(default_factory=list)

    def doubt(self, claims: Sequence[Claim], says: str) -> None:
        self.doubts[claims[0].event.season, claims[0].event.entry] = says
        self.unsettled.update(claim.record for claim in claims)


def rerun(
    replayed: Snapshot,
    *,
    entry: str | None = None,
    sandbox: str | None = None,
    image: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    install: bool = False,
    judged: Container[str] = (),
) -> Rerun:
    """Raises `Corrupt` at the first record whose decisions, or whose failure, the code does not repeat.

    Failing that, it raises `Unavailable` if some code could not be run as the operator ran it. If some
    seasons are named as `judged`, that is only a doubt in the others.
    """
    eras, notes = claims_of(replayed, entry)
    claims = [claim for era in eras.values() for claim in era]
    if not claims:
        return Rerun(0, notes)
    box, found = choose(sandbox, image, install), _Found()
    erratic = {(each.event.season, each.event.entry) for each in claims if each.unrepeatable}
    setups = {season: setups_of(replayed, season) for season in {season for season, _ in eras}}
    checks: list[_Check] = []
    for (season, end), state in zip(eras, states_at(replayed, [end for _, end in eras]), strict=True):
        feed = feed_of(state, replayed.archive, season)
        # A program that does not repeat has failed its row, and its earlier decisions cannot be checked.
        wanted = [
            each
            for each in eras[season, end]
            if each.unrepeatable or (season, each.event.entry) not in erratic
        ]
        checks += _checks(wanted, state, replayed.archive, feed, box, setups[season], found)
    with open_executor(workers, scheduler, jobs=sum(len(each.job.windows) for each in checks)) as executor:
        outcomes, repeated = play_all([check.job for check in checks], executor), []
        for check, outcome in tracked(zip(checks, outcomes, strict=True), len(checks), "Rerunning code"):
            try:
                repeated.append((check, had := _raise_if_unavailable(outcome)))
                _compare(check, had, executor, found)
            except Unavailable as error:
                event, unable = check.claims[0].event, error
                if isinstance(error, NotInstalled):
                    unable = Unavailable(f"{event.entry} is not verified: {error}")
                if judged and event.season not in judged:
                    found.doubt(check.claims, f"In season {event.season}, {unable}")
                else:
                    found.unable.append(unable)
        if found.faults:
            raise min(found.faults, key=lambda fault: fault.index or 0)
        if found.unable:
            raise found.unable[0]
        found.misread += _misread(repeated, executor)
    upgraded = first_upgraded(replayed) if found.misread else None
    return Rerun(
        len(claims) - len(found.unsettled),
        tuple(dict.fromkeys([*notes, *found.notes])),
        found.doubts,
        {
            (season, name): _older_reading(name, setups[season][name], upgraded)
            for season, name in found.misread
        },
    )


def decide_again(
    log: Snapshot,
    entries: Sequence[Entry],
    spans: Sequence[Bars],
    bounds: Sequence[int],
    install: bool = False,
) -> dict[str, EntryInput]:
    """What these entries of one season decide on a verifier's own prices."""
    season, rules = log.state.season(entries[0].season)
    side = side_of(log.state, log.archive, season.name)
    feed = PriceFeed(rules, tuple(spans), tuple(bounds), mask_key(log.state, season), side)
    asking = {run.entry for _, run, trace in season_traces(log, season.name) if trace.calls}
    box, setups, jobs, found = choose(None, None, install), setups_of(log, season.name), {}, {}
    for entry in entries:
        # The plain rerun has checked the rest: a bundle that is no program, and the answers of models.
        with suppress(EntrantFault):
            if (rounds := played(entry, feed.rounds)) and entry.name not in asking:
                setup = setups[entry.name]
                program, first = setup.program(entry, log.archive, rules), rounds[0]
                whole = (setup.job(program, feed, seed, box, None, first) for seed in range(len(entry.runs)))
                jobs[entry] = [with_time(job.between(first, rounds[-1]), SLACK) for job in whole]
    every = [job for each in jobs.values() for job in each]
    with open_executor(None, None, jobs=sum(len(job.windows) for job in every)) as executor:
        outcomes = iter(tracked(play_all(every, executor), len(every), "Running code on your prices"))
        for entry, own in jobs.items():
            runs = [_raise_if_unavailable(next(outcomes)) for _ in own]
            lacking = [name for run in runs if (name := lacked(run.reason))]
            if lacking and not own[0].wanted and not any(run.failed for run in entry.runs):
                raise needing(entry.name, lacking[:1], "")
            found[entry.name] = entry_input(entry.name, runs, rules, played(entry, feed.rounds))
    return found


def _checks(
    claims: list[Claim],
    state: State,
    archive: Archive,
    feed: PriceFeed,
    sandbox: Sandbox,
    setups: Mapping[str, Setup],
    found: _Found,
) -> Iterator[_Check]:
    groups: dict[tuple[str, int, bool], list[Claim]] = {}
    for claim in claims:
        groups.setdefault((claim.event.entry, claim.event.seed, bool(claim.decisions)), []).append(claim)
    for (name, seed, decided), group in groups.items():
        entry, jobs = state.entry(feed.rules.name, name), []
        try:
            for setup in (setups[entry.name].usual, setups[entry.name]):
                program = setup.program(entry, archive, feed.rules)
                jobs.append(_claimed(setup.job(program, feed, seed, sandbox, None, entry.first_round), group))
        except EntrantFault as fault:
            if decided:
                found.faults.append(
                    Corrupt(f"{name} has decisions, but cannot run: {fault}", group[0].record)
                )
            elif jobs:
                found.misread.append((entry.season, entry.name))
            continue
        yield _Check(group, job=jobs[1], usual=jobs[0])


def _claimed(job: Job, claims: Sequence[Claim]) -> Job:
    """The part of a job that settles these claims, with the time that it gets."""
    first, last = claims[0], claims[-1]
    job = replace(job, recorded=[call for claim in claims if claim.trace for call in claim.trace.calls])
    if last.decisions:
        return with_time(job.between(first.first, last.first + len(last.decisions) - 1), SLACK)
    if last.trace and last.unrepeatable:
        return with_time(job.between(last.first, max(last.trace.through, last.first)), SLACK)
    timed_out = last.trace is not None and last.trace.fault == "time"
    return with_time(job.between(last.first, last.first), 1 / SLACK if timed_out else 1)


def _compare(check: _Check, outcome: Outcome, executor: Executor, found: _Found) -> None:
    """Raises `Unavailable` at the first claim that this host's lack of a library leaves unsettled."""
    # Pinned libraries are the same everywhere, so what they lack is the entrant's fault.
    lacking = None if check.job.wanted else lacked(outcome.reason)
    for claim in check.claims:
        if claim.unrepeatable:
            others = (
                _raise_if_unavailable(next(play_all([check.job], executor))) for _ in range(_TRIES_TO_DIFFER)
            )
            if not all(same(outcome, other) for other in others):
                continue
        there = one_line(claim.trace.sandbox) if claim.trace else ""
        absent = [] if check.job.wanted else left_out(there, outcome.sandbox, check.job.program)
        # Code can say that it lacks anything, so its words alone must not hold up a season.
        if lacking and lacking not in absent and not claim.decisions and (said := lacked(claim.event.reason)):
            found.notes.append(
                f'{claim.event.entry} is recorded as failing for want of "{said}", and here it fails for '
                f'want of "{lacking}". With what it lacks, its code may be sound.'
            )
            continue
        if lacking and _is_cut_short(claim, outcome):
            raise needing(claim.event.entry, [lacking], there)
        if not (difference := _difference(claim, outcome)):
            continue
        if absent:
            raise needing(claim.event.entry, absent, there)
        if outcome.wheels and claim.trace and claim.trace.wheels not in ("", outcome.wheels):
            doubt = (
                f"{claim.event.entry} gives another result than the recorded one, and your index serves "
                "other files for its pins than the operator says that it had. Either a library has changed, "
                "or the record is false."
            )
            found.doubt([claim], doubt)
            continue
        if there not in ("", one_line(outcome.sandbox)):
            difference += f". The operator says that it ran with {there}; this is {outcome.sandbox}"
        found.faults.append(Corrupt(f"{claim.who} {difference}", claim.record))


def _is_cut_short(claim: Claim, outcome: Outcome) -> bool:
    """Whether a run that failed agrees with the claim for as long as it lasts, and leaves some of it open."""
    made = outcome.decisions[claim.first - outcome.first :]
    return not claim.decisions or (
        len(made) < len(claim.decisions) and made == [*claim.decisions[: len(made)]]
    )


def _difference(claim: Claim, outcome: Outcome) -> str | None:
    if claim.unrepeatable:
        return "is recorded as not repeating itself, but it does"
    if not claim.decisions and outcome.fault in (None, "replay"):
        cause = f' for want of "{name}"' if (name := lacked(claim.event.reason)) else ""
        return f"is recorded as failing in round {claim.first}{cause}, but its code does not"
    # A limit on time, memory or output may stop a program sooner on one machine than on another.
    if not claim.decisions and outcome.has_unmade_calls and outcome.fault in ("crash", "answer"):
        return f"is recorded as making a request in round {claim.first} that its code does not make"
    for number, recorded in enumerate(claim.decisions, claim.first):
        if number > outcome.through:
            return f"has a decision for round {number}, but its code fails: {outcome.reason}"
        if outcome.decisions[number - outcome.first] != recorded:
            return f"does not repeat its recorded decision for round {number}"
    return None


def _misread(repeated: Sequence[tuple[_Check, Outcome]], executor: Executor) -> Iterator[tuple[str, str]]:
    """The operator writes the trace, so what it says had the first reading is tried under the latest too."""
    tried = [(check, outcome) for check, outcome in repeated if check.job.program.reading == FIRST_READING]
    others = play_all([check.usual for check, _ in tried], executor)
    for (check, outcome), other in tracked(
        zip(tried, others, strict=True), len(tried), "Rerunning as is usual"
    ):
        # A program that departs from the recorded calls has got further, and has not failed.
        if not same(outcome, had := _raise_if_unavailable(other)) or had.fault == "replay":
            yield check.claims[0].event.season, check.claims[0].event.entry


def _older_reading(entry: str, setup: Setup, upgraded: int | None) -> str:
    says = (
        f"The answers of {entry} were read as earlier releases did, and this release gives another result. "
        "The operator may have chosen the older reading"
    )
    if upgraded is not None and setup.record is not None and upgraded < setup.record:
        return f"{says}: it had a later release by record {upgraded}, before it ran {entry}."
    return f"{says}, or may have had no later release."


def _raise_if_unavailable(given: Outcome | Unavailable) -> Outcome:
    if isinstance(given, Unavailable):
        raise given
    return given
