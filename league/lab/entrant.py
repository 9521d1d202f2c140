"""A model entry's turn in a forward season, where it seals decisions like anyone else."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from league.backtests.backtester import Backtester
from league.config.bundle import StrategySource, read_bundle
from league.config.keys import Keys, KeySource, read_keys
from league.config.paths import File
from league.config.times import DAY, When, parse_duration
from league.entrant.decisions import commit_decision, reveal_decision
from league.entrant.dispatch import run_action
from league.entrant.identity import entrant_of
from league.entrant.strategies import committed_to
from league.entrant.transport import Transport
from league.errors import Refused
from league.lab.holdings import earlier_decisions
from league.lab.host import model_host
from league.lab.memory import Memory
from league.lab.turn import Due, feed_for, weights_of
from league.outcome import Outcome
from league.protocol import calendar
from league.protocol.bundle import Bundle
from league.protocol.rules.decisions import check_open
from league.protocol.state import Entry, State
from league.protocol.values import show_time
from league.reader.location import Location
from league.reader.selection import choose_entry, own_entries
from league.reader.usage import call_warnings, usage_line, usage_of
from league.runner.executors import open_executor
from league.runner.isolation import choose
from league.runner.sandbox.bare import Bare
from league.tables.types import UNANSWERED, Reading
from ledger.disk import make_folder
from ledger.hashing import blob_digest
from scoring.v1.inputs import NoDecision

_STALE = 5 * DAY


def decide(
    league: Location,
    strategy: StrategySource,
    prices: object,
    *,
    key: KeySource,
    entry: str | None = None,
    season: str | None = None,
    within: str | None = None,
    models: File | None = None,
    side: File | None = None,
    calls: File | None = None,
    replay: File | None = None,
    reading: Reading = UNANSWERED,
    sandbox: str | None = None,
    image: str | None = None,
    unsandboxed: bool = False,
    install: bool = False,
    at: When | None = None,
    receipt: File | None = None,
    out: File | None = None,
) -> Outcome:
    """In a forward season, reveal what a model entry owes, and then seal the model's next decision.

    If the next open round is decided already, the model is not asked.

    Args:
        league: The operator's folder or a server's URL. With `out`, a published folder or its URL will do.
        strategy: The model entry's folder, exactly as it was committed.
        prices: One or more files, `NAME=FILE`, or a DataFrame. Bars that have not closed are left out.
        key: Your key file.
        entry: The entry's name. It may be left out if only one of yours fits.
        season: The season's name. It may be left out if only one fits.
        within: Decide only once the deadline is this near, such as "6h". Until then, only reveal.
        models: A rate card of the models that the entry may ask.
        side: A file of news and fundamentals, as JSON lines. Lines later than the last bar are left out.
        calls: A folder in which to record the calls to models, and to keep the memory between rounds.
        replay: A recording to answer from, with no network.
        reading: Answers to what a file leaves open, such as the order of its dates.
        sandbox: "bubblewrap", "docker" or "podman". By default bubblewrap, or docker if there is an `image`.
        image: A container image with python3, pinned as `NAME@sha256:DIGEST`.
        unsandboxed: Use no sandbox. Only for code that you trust.
        install: Download and install the libraries that the code pins.
        at: The time to record, in a rehearsal only: an aware datetime, ISO 8601 text or Unix seconds.
        receipt: A file or folder in which to save the receipt. Without it, none is saved.
        out: A file or folder to write a parcel to, for the operator to accept. Nothing is submitted.

    Returns:
        An outcome with the `round` that was sealed, if any, and the model's usage in `details`.

    Raises:
        BadInput: The key, the entry's files, the prices or the rate card cannot be read.
        Refused: No entry is committed to these files, the season is held-out, or the model gave no decision.
        Unavailable: The league cannot be reached, or the sandbox or the model's endpoint failed.
    """
    keys, bundle = read_keys(key), read_bundle(strategy)
    notice = None if within is None else parse_duration(within)
    due: list[Due] = []

    def look(transport: Transport) -> Outcome:
        chosen = _entry_of(transport, keys, bundle, season, entry)
        turn = _turn(transport, keys, chosen, notice)
        due[:] = [turn] if isinstance(turn, Due) else []
        return Outcome(turn if isinstance(turn, str) else "", False, season=chosen.season, entry=chosen.name)

    idle = run_action(league, look, at, out)
    revealed = reveal_decision(
        league, key=keys, entry=idle.entry, season=idle.season, at=at, receipt=receipt, out=out
    )
    before = f"{revealed.message} " if revealed.changed else ""
    if not due:
        if revealed.changed:
            return replace(revealed, message=before + idle.message)
        return replace(idle, message=f"{idle.message} Nothing changed.")

    (turn,) = due
    feed = feed_for(turn, bundle, prices, side, reading)
    memory = Memory(calls, turn.league, turn.entry, turn.round)
    box = Bare(install=install) if unsandboxed else choose(sandbox, image, install)
    record = Path(calls, f"{idle.season}.{idle.entry}.{turn.round}.jsonl") if calls and not replay else None
    if calls:
        make_folder(Path(calls), mode=0o700)  # A recording shows the decision before it is revealed.
    with model_host(models, record=record, replay=replay) as ask, open_executor(1) as executor:
        programs = {"model": memory.given_to(bundle)}
        (run,) = Backtester(feed).play(programs, box, executor, memory.beside(ask))["model"]
    usage, warnings = usage_of(run.calls), call_warnings(run.calls)
    try:
        weights, scaled = weights_of(run, turn.rules)
    except Refused as error:
        causes = "; ".join([str(error), *warnings])
        said = [f"{before}{idle.entry} sealed nothing for round {turn.round}: {causes}."]
        said += [usage_line(usage)] if usage else []
        said += [f"To ask the model afresh, delete {record}."] if usage and record else []
        raise Refused(" ".join(said)) from None
    sealed = commit_decision(
        league,
        weights,
        key=keys,
        entry=idle.entry,
        season=idle.season,
        round=turn.round,
        reading=Reading(units="fraction"),
        at=at,
        receipt=receipt,
        out=out,
    )
    warnings += ["its weights were scaled down together, to fit the season's mandate"] if scaled else []
    warnings += memory.keep(any(each is not NoDecision.MISSED for each in turn.earlier.values()))
    if turn.now - (last := feed.times[-1]) > _STALE:
        warnings.append(f"the last price is from {show_time(last)}")
    return replace(
        sealed,
        message=f"{before}{sealed.message} {usage_line(usage)}".strip(),
        warnings=(*revealed.warnings, *sealed.warnings, *warnings),
        details={**sealed.details, **usage, "revealed": revealed.rounds},
    )


def _entry_of(
    transport: Transport, keys: Keys, bundle: Bundle, season: str | None, name: str | None
) -> Entry:
    state, digest = transport.state, blob_digest(bundle.encode())
    entries = own_entries(state, entrant_of(state, keys), season, name)
    if not (matching := [each for each in entries if _commits_to(state, keys, each, digest)]):
        raise Refused(
            "no entry of this key is committed to these files. Give them exactly as they were, "
            "or enter them with `league commit strategy`."
        )
    return choose_entry(
        matching, lambda each: calendar.next_open_round(*state.season(each.season), transport.time)
    )


def _commits_to(state: State, keys: Keys, entry: Entry, digest: bytes) -> bool:
    with suppress(Refused):
        committed_to(state, keys, digest, entry.season, entry.name)
        return True
    return False


def _turn(transport: Transport, keys: Keys, entry: Entry, notice: int | None) -> Due | str:
    """The round to decide, or why there is none."""
    season, rules = transport.state.season(entry.season)
    if rules.held_out:
        raise Refused(f"season {season.name} is held out, so its operator runs models, with `league run`.")
    number = calendar.next_open_round(season, rules, transport.time)
    if number is None or entry.withdrawn:
        return f"{entry.name} has no round left to decide."
    check_open(season, rules, entry, number, transport.time)
    if number in entry.pending:
        return f"{entry.name} has decided round {number} already."
    if notice is not None and transport.time < (opens := calendar.deadline(rules, number) - notice):
        return f"{entry.name} decides round {number} from {show_time(opens)}."
    earlier = earlier_decisions(transport.state, keys, entry, number)
    return Due(entry, rules, number, transport.time, transport.state.league.id, earlier)
