"""An operator replaces prices that were released."""

from collections.abc import Sequence
from typing import Any

from league.config.times import When
from league.errors import BadInput, Refused
from league.operator.price_feed import download_again
from league.operator.release_builder import release_of
from league.operator.release_warnings import new_doubts
from league.operator.releases import record_prices, release_outcome
from league.operator.season_warnings import stale_board_warning
from league.outcome import Outcome, with_notes
from league.protocol.prices import Prices, cut
from league.protocol.rules.data import check_correctable, check_joins
from league.protocol.season import Rules
from league.protocol.state import Release
from league.protocol.values import reason_text, show_rounds
from league.reader.location import Location
from league.reader.replay import Snapshot
from league.reader.selection import choose_season
from league.store.access import writing_to
from league.tables.renames import read_renamed
from league.tables.season_prices import for_season, instants_of, until
from league.tables.types import Reading


def correct(
    folder: Location,
    prices: Any = None,
    *,
    round: int | Sequence[int],
    reason: str,
    season: str | None = None,
    source: str | None = None,
    dry_run: bool = False,
    reading: Reading = Reading(),
    at: When | None = None,
) -> Outcome:
    """Replace the released prices of some rounds. The next board names the one that it restates.

    Args:
        folder: The operator's folder, or the value of a `batch`.
        prices: One or more files, `NAME=FILE`, or a DataFrame.
        round: The round to correct, or several in a row.
        reason: Why, for everyone to read in the log.
        season: The season's name. It may be left out if only one fits.
        source: In place of `prices`, a source to download them from, such as "ecb".
        dry_run: Check everything and say what would happen, but write nothing.
        reading: Answers to what a file leaves open, such as the order of its dates.
        at: The time to record, in a rehearsal only: an aware datetime, ISO 8601 text or Unix seconds.

    Returns:
        An outcome with the `rounds` that were corrected. `changed` is false if the prices are the same.

    Raises:
        BadInput: The rounds are not in a row, a season must be named, or the prices cannot be read.
        Refused: These rounds cannot be corrected, or the prices do not cover them.
        Unavailable: The operator's folder is busy or cannot be written, or the source fails.
    """
    numbers = sorted({round} if isinstance(round, int) else set(round))
    if not numbers or numbers != list(range(numbers[0], numbers[-1] + 1)):
        raise BadInput("--round must name one round, or several in a row.")
    if (prices is None) == (source is None):
        raise BadInput("give either files of prices or --source.")
    if source is not None and reading.column:
        raise BadInput("--column names a column of a file, and --source reads none. Give one of them.")
    first, last, reason = numbers[0], numbers[-1], reason_text(reason)
    with writing_to(folder, at) as (writer, now), writer.undoing(dry_run):
        chosen, rules = choose_season(
            writer.state, season, lambda each, its: not its.held_out and each.released >= last
        )
        check_correctable(chosen, rules, first, last, now)
        if source is not None:
            prices = download_again(writer, source, chosen, rules, first, now)
        table = until(for_season(read_renamed(prices, chosen, rules, reading), rules), now)
        if not len(table.times):
            raise Refused("these prices all lie ahead.")
        cut(instants_of(table), rules.rounds[first - 1 : last], first)
        log = writer.opened(chosen.name)
        fixed, _ = release_of(
            table, chosen, rules, first, last, log.state.get(Release, chosen.name, first - 1)
        )
        if all(_is_released(log, rules, fixed, number) for number in numbers):
            message = f"These are the prices of {show_rounds(numbers)} already. Nothing changed."
            return with_notes(Outcome(message, changed=False, season=chosen.name, rounds=()), table.notes)
        is_moved = last < chosen.released and _end_moved(log, rules, fixed, last)
        rounds = range(first, last + 1)
        with new_doubts(writer, chosen.name, first, last) as doubts:
            index, times, warnings = record_prices(writer, now, chosen.name, table, rounds, reason)
        if rules.private:
            check_joins(log.state, log.archive, chosen, chosen.released)
        if is_moved:
            warnings.append(
                f"The last bar changed, and round {last + 1} starts on it. If it was wrong there too, "
                "correct that round as well."
            )
        stale = stale_board_warning(writer.snapshot(), chosen.name)
        return with_notes(
            release_outcome(
                "Correct", chosen.name, rounds, index, times, [*doubts, *warnings, *stale], dry_run
            ),
            table.notes,
        )


def _rows(prices: Prices, first: int, last: int) -> tuple[object, ...]:
    span = slice(first, last + 1)
    return (
        prices.times[span],
        prices.close[span],
        _prices_at(prices, first),
        {name: cells[span] for name, cells in prices.columns.items()},
    )


def _prices_at(prices: Prices, row: int) -> list[str | None]:
    """In a gap, an asset's next return starts from its last price before that."""
    return [
        next(filter(None, (prices.close[each][place] for each in range(row, -1, -1))), before)
        for place, before in enumerate(prices.before)
    ]


def _is_released(log: Snapshot, rules: Rules, prices: Prices, number: int) -> bool:
    old = log.state.need(Release, rules.name, number)
    (rows,) = cut(prices.times, rules.rounds[number - 1 : number], number)
    adds_history = number == 1 and rows[0] > old.rows[0]
    return not adds_history and _rows(log.archive.prices(old.digest), *old.rows) == _rows(prices, *rows)


def _end_moved(log: Snapshot, rules: Rules, prices: Prices, number: int) -> bool:
    old = log.state.need(Release, rules.name, number)
    released = log.archive.prices(old.digest)
    return _prices_at(released, old.rows[1]) != _prices_at(prices, len(prices.times) - 1)
