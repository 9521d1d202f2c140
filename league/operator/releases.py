"""An operator releases prices."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

from league.config.paths import File
from league.config.times import When
from league.errors import BadInput, Refused
from league.operator.held_out import committed_blobs
from league.operator.release_builder import release_of
from league.operator.release_warnings import new_doubts
from league.operator.side_data import read_items, side_between, side_warnings
from league.outcome import Outcome, with_notes
from league.protocol import calendar
from league.protocol.events import DataCorrected, DataRevealed
from league.protocol.prices import Prices
from league.protocol.rules.data import releases_of, same_names, with_rounds
from league.protocol.season import Rules
from league.protocol.side import Item
from league.protocol.state import Release, Season
from league.protocol.values import counted, show_rounds, show_time
from league.protocol.view_keys import EncryptedPrices, RoundPrices
from league.reader.location import Location
from league.reader.selection import choose_season
from league.store.access import writing_to
from league.store.writer import Writer
from league.tables.renames import read_renamed
from league.tables.season_prices import changed_history, for_season, instants_of, until
from league.tables.types import PriceTable, Reading
from ledger.hashing import blob_digest


def _side_key(rules: Rules, side: bytes | None) -> dict[str, Any]:
    return {"side": side and blob_digest(side)} if rules.version > 1 else {}


def reveal_data(
    folder: Location,
    prices: Any = None,
    *,
    side: File | None = None,
    season: str | None = None,
    dry_run: bool = False,
    reading: Reading = Reading(),
    at: When | None = None,
) -> Outcome:
    """Release the prices of every finished round that lacks them, or all of a held-out season's.

    Args:
        folder: The operator's folder, or the value of a `batch`.
        prices: One or more files, `NAME=FILE`, or a DataFrame. A held-out season may leave it out.
        side: A file of news and fundamentals for code, as JSON lines. The items that fall within these rounds
            are released with them. It needs rules 2. A held-out season may leave it out.
        season: The season's name. It may be left out if only one fits.
        dry_run: Check everything and say what would happen, but write nothing.
        reading: Answers to what a file leaves open, such as the order of its dates.
        at: The time to record, in a rehearsal only: an aware datetime, ISO 8601 text or Unix seconds.

    Returns:
        An outcome with the `rounds` that were released, and `warnings` about prices that look wrong.
        Its `details` have `notes` on how the prices were read.

    Raises:
        BadInput: The folder is not an operator's, a season must be named, or the prices cannot be read.
        Refused: It is too early, the prices do not cover a round, or they are not those committed to.
        Unavailable: The operator's folder is busy or cannot be written.
    """
    with writing_to(folder, at) as (writer, now):
        chosen, rules = choose_season(
            writer.state,
            season,
            lambda each, its: not calendar.all_released(each, its),
            lambda each, its: is_release_due(each, its, now),
        )
        with writer.undoing(dry_run):
            if rules.held_out:
                return _reveal_held_out(writer, now, chosen, rules, prices, side, reading, dry_run)
            if prices is None:
                raise BadInput("name the price files to release.")
            table = for_season(read_renamed(prices, chosen, rules, reading), rules)
            outcome = release_table(writer, now, chosen, rules, until(table, now), side, dry_run)
            return with_notes(outcome, table.notes)


def is_release_due(season: Season, rules: Rules, time: int) -> bool:
    if calendar.all_released(season, rules):
        return False
    if rules.held_out:
        return season.data is not None and time >= calendar.hidden_until(season, rules)
    return rules.rounds[season.released].end <= time


def release_table(
    writer: Writer,
    now: int,
    season: Season,
    rules: Rules,
    table: PriceTable,
    side: File | None = None,
    dry_run: bool = False,
) -> Outcome:
    """Inside `writing`: release every round of a forward season that the table reaches."""
    times, first, items = instants_of(table), season.released + 1, read_items(side, rules)
    last = bisect_right(rules.rounds, times[-1], key=lambda each: each.end) if times else 0
    log = writer.opened(season.name)
    changes = changed_history(log.state, log.archive, rules, table, season.released)
    if last < first or calendar.all_released(season, rules):
        return _nothing_to_release(season, rules, times, now, tuple(changes))
    rounds = range(first, last + 1)
    with new_doubts(writer, season.name, first, last) as doubts:
        index, released, warnings = record_prices(writer, now, season.name, table, rounds, None, items)
    warnings += side_warnings(writer, season.name, items, first)
    return release_outcome(
        "Release", season.name, rounds, index, released, [*doubts, *changes, *warnings], dry_run
    )


def record_prices(
    writer: Writer,
    now: int,
    name: str,
    table: PriceTable,
    rounds: range,
    reason: str | None,
    items: Sequence[Item] = (),
) -> tuple[int, list[int], list[str]]:
    """A release, or with a reason a correction. Gives the last record, the bars' times and the warnings."""
    index, times, warnings, state = 0, set[int](), [], writer.opened(name).state
    for first, last in same_names(state.season(name)[0], rounds[0], rounds[-1]):
        previous, (season, rules) = state.get(Release, name, first - 1), state.season(name)
        prices, found = release_of(table, season, rules, first, last, previous)
        if rules.private:
            for number in range(first, last + 1):
                blob = _encrypted(writer, name, table, number, now)
                index = writer.record(_event(rules, number, number, blob, None, reason), now, [blob])
        else:
            own = side_between(items, previous.end if previous else None, prices.times[-1])
            blob, side = prices.encode(), own.encode() if own else None
            event = _event(rules, first, last, blob, side, reason)
            index = writer.record(event, now, [blob, side] if side else [blob])
        times.update(prices.times)
        warnings += found
    return index, sorted(times), warnings


def _event(
    rules: Rules, first: int, last: int, prices: bytes, side: bytes | None, reason: str | None
) -> DataRevealed | DataCorrected:
    about: dict[str, Any] = {
        "season": rules.name,
        "first": first,
        "last": last,
        "prices": blob_digest(prices),
    }
    if reason is None:
        return DataRevealed(**about, **_side_key(rules, side), salt=None)
    return DataCorrected(**about, reason=reason)


def _encrypted(writer: Writer, name: str, table: PriceTable, number: int, now: int) -> bytes:
    key, state = writer.season_key(name), writer.opened(name).state
    prices, _ = release_of(table, *state.season(name), number, number, state.get(Release, name, number - 1))
    (release,) = releases_of(state, name, prices, number, number, now)
    hidden = RoundPrices(prices=prices, start=release.rows[0], stale=release.stale, retired=release.retired)
    box = key.encrypt(number, hidden.encode(), hidden.room)
    return EncryptedPrices(season=name, round=number, box=box).encode()


def _nothing_to_release(
    season: Season, rules: Rules, times: list[int], now: int, warnings: tuple[str, ...]
) -> Outcome:
    """It is a repeat if these prices are those of the last release, and otherwise a refusal."""
    if calendar.all_released(season, rules):
        message = f"Season {season.name} has all its prices. Nothing changed."
        return Outcome(message, changed=False, season=season.name, rounds=(), warnings=warnings)
    number, end = season.released + 1, rules.rounds[season.released].end
    waiting = f"round {number} ends at {show_time(end)}"
    if end <= now:
        stop = f"stop at {show_time(times[-1])}" if times else "all lie ahead"
        waiting = f"round {number} needs a bar at or after its end, {show_time(end)}, and these prices {stop}"
    if not season.released:
        raise Refused(f"{waiting}. Try again {'with later prices' if end <= now else 'then'}.")
    message = f"Prices are out through round {season.released}, and {waiting}. Nothing changed."
    return Outcome(message, changed=False, season=season.name, rounds=(), warnings=warnings)


def _reveal_held_out(
    writer: Writer,
    now: int,
    season: Season,
    rules: Rules,
    prices: Any,
    side: File | None,
    reading: Reading,
    dry_run: bool,
) -> Outcome:
    blob, side_blob, salt = committed_blobs(writer, season, rules, prices, side, reading)
    if season.released:
        return _nothing_to_release(season, rules, [], now, ())
    held = Prices.decode(blob)
    last = len(with_rounds(rules, held).rounds)
    event = DataRevealed(
        season=season.name,
        first=1,
        last=last,
        prices=blob_digest(blob),
        salt=salt,
        **_side_key(rules, side_blob),
    )
    index = writer.record(event, now, [blob, side_blob] if side_blob else [blob])
    return release_outcome("Release", season.name, range(1, last + 1), index, held.times, [], dry_run)


def release_outcome(
    verb: str,
    season: str,
    rounds: range,
    index: int,
    times: Sequence[int],
    warnings: list[str],
    dry_run: bool,
) -> Outcome:
    span = f"{counted(len(times), 'bar')} from {show_time(times[0])} to {show_time(times[-1])}"
    did, would = f"{verb.removesuffix('e')}ed", f"Would {verb.lower()}"
    what = f"{show_rounds(rounds)} of {season}: {span}."
    return Outcome(
        f"{would} {what} Nothing was written." if dry_run else f"{did} {what}",
        changed=not dry_run,
        season=season,
        rounds=tuple(rounds),
        index=None if dry_run else index,
        warnings=tuple(warnings),
    )
