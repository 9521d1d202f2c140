"""A verifier runs the revealed code again, and compares what it does with what the log says that it did."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

from league.config.program import FIRST_READING
from league.errors import Corrupt, EntrantFault, Unavailable
from league.progress import tracked
from league.protocol.archive import Archive
from league.protocol.rounds import played
from league.protocol.state import Entry, State
from league.protocol.values import listed
from league.reader.replay import Snapshot
from league.reader.usage import season_traces
from league.runner.claims import Claim, claims_of, states_at
from league.runner.driver import Job, Outcome, furnish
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
from league.runner.setups import Setup, setups_of
from ledger.display import one_line
from scoring.v1.inputs import Bars, EntryInput

_TRIES_TO_DIFFER = 8
_Played = TypeVar("_Played", Job, Outcome)


@dataclass(frozen=True)
class Rerun:
    runs: int
    """The `run-recorded` records that were repeated."""
    notes: tuple[str, ...]
    """What was left out, and why."""
    doubts: tuple[tuple[str, str], ...] = ()
    """What repeats only with libraries that the operator may have chosen: a season, and a sentence."""
    misread: tuple[str, ...] = ()
    """Each SEASON/ENTRY that repeats under the first reading, and does otherwise under the latest."""


class _Check(NamedTuple):
    """Claims that one play of the program settles: a seed's decisions, or its failure."""

    claims: list[Claim]
    job: Job
    usual: Job
    """The same, but without the choices that the operator's trace makes."""


@dataclass
class _Found:
    faults: list[Corrupt] = field(default_factory=list)
    unable: list[Unavailable] = field(default_factory=list)
    """Faults of the verifier's own host, which say nothing about the log."""
    doubts: list[tuple[str, str]] = field(default_factory=list)
    misread: list[str] = field(default_factory=list)


def rerun(
    replayed: Snapshot,
    *,
    entry: str | None = None,
    sandbox: str | None = None,
    image: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    install: bool = False,
) -> Rerun:
    """Raises `Corrupt` at the first record whose decisions, or whose failure, the code does not repeat.

    Failing that, it raises `Unavailable` if some code could not be run as the operator ran it.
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
                repeated.append((check, had := _had(outcome)))
                _compare(check, had, executor, found)
            except NotInstalled as error:
                found.unable.append(Unavailable(f"{check.claims[0].event.entry} is not verified: {error}"))
            except Unavailable as error:
                found.unable.append(error)
        if found.faults:
            raise min(found.faults, key=lambda fault: fault.index or 0)
        if found.unable:
            raise found.unable[0]
        _weigh_choices(repeated, executor, found)
    if misread := tuple(dict.fromkeys(found.misread)):
        notes += (
            f"The operator read the answers of {listed(misread)} as earlier releases did, and this release "
            "gives another result. Nothing proves that the operator had no later release.",
        )
    return Rerun(len(claims), notes, tuple(dict.fromkeys(found.doubts)), misread)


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
            runs = [_had(next(outcomes)) for _ in own]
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
                found.misread.append(f"{entry.season}/{entry.name}")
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
        there = one_line(claim.trace.sandbox) if claim.trace else ""
        if lacking and not claim.decisions and lacked(claim.event.reason) == lacking:
            doubt = (
                f'{claim.event.entry} is recorded as failing for want of "{lacking}", which this machine '
                "lacks too, so its code may be sound. Install that if you trust it. If there is no such "
                "thing, the operator can disqualify the entry by a ruling."
            )
            found.doubts.append((claim.event.season, doubt))
            continue
        if lacking and _is_cut_short(claim, outcome):
            raise needing(claim.event.entry, [lacking], there)
        if claim.unrepeatable:
            others = (_had(next(play_all([check.job], executor))) for _ in range(_TRIES_TO_DIFFER))
            repeats = all(same(outcome, other) for other in others)
            difference = "is recorded as not repeating itself, but it does" if repeats else None
        else:
            difference = _difference(claim, outcome)
        if difference:
            if not check.job.wanted and (absent := left_out(there, outcome.sandbox, check.job.program)):
                raise needing(claim.event.entry, absent, there)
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
    if not claim.decisions and outcome.fault in (None, "replay"):
        cause = f' for want of "{name}"' if (name := lacked(claim.event.reason)) else ""
        return f"is recorded as failing in round {claim.first}{cause}, but its code does not"
    for number, recorded in enumerate(claim.decisions, claim.first):
        if number > outcome.through:
            return f"has a decision for round {number}, but its code fails: {outcome.reason}"
        if outcome.decisions[number - outcome.first] != recorded:
            return f"does not repeat its recorded decision for round {number}"
    return None


def _weigh_choices(repeated: Sequence[tuple[_Check, Outcome]], executor: Executor, found: _Found) -> None:
    """The operator writes the trace, so whatever it chooses is tried the usual way too."""
    chosen = [
        (check, outcome)
        for check, outcome in repeated
        if (check.job.program.reading == FIRST_READING or check.job.wanted != check.usual.wanted)
    ]
    usuals = [_had(each) for each in furnish(check.usual for check, _ in chosen)]
    tried = [
        (check, outcome, usual)
        for (check, outcome), usual in zip(chosen, usuals, strict=True)
        if not (usual.sandbox.libraries and usual.sandbox.libraries.versions == outcome.libraries)
    ]
    others = tracked(play_all([usual for *_, usual in tried], executor), len(tried), "Rerunning as is usual")
    for (check, outcome, _), other in zip(tried, [_had(each) for each in others], strict=True):
        season, name = check.claims[0].event.season, check.claims[0].event.entry
        if same(outcome, other):
            continue
        if check.job.wanted is None:
            found.misread.append(f"{season}/{name}")
        else:
            theirs = listed([each for each in outcome.libraries if each not in other.libraries])
            doubt = (
                f"{name} repeats with {theirs}, which the operator chose, and gives another result with the "
                "versions that its pins lead to on this machine."
            )
            found.doubts.append((season, doubt))


def _had(given: _Played | Unavailable) -> _Played:
    if isinstance(given, Unavailable):
        raise given
    return given
