"""An operator gives out a viewing key."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from league.config.paths import File
from league.config.times import parse_close, parse_moment
from league.config.view_keys import HeldKey, write_view_key
from league.entrant.keygen import hide_from_git
from league.errors import BadInput
from league.outcome import Outcome
from league.protocol.chains import predecessors
from league.protocol.rules.rulings import check_viewable
from league.protocol.season import Rules
from league.protocol.state import Release, Season
from league.protocol.values import counted, listed, show_rounds, show_time
from league.protocol.view_keys import ViewKey
from league.reader.location import Location
from league.reader.private import checked_board, with_keys
from league.reader.selection import choose_season
from league.store.access import open_writer
from league.store.writer import Writer

_RESTATED = (
    "A correction or ruling came after the latest board within these rounds. If it changed that board, the "
    "holder can confirm only with a key through the board that replaces it."
)


def key_view(folder: Location, *, through: int | date | str, out: File, season: str | None = None) -> Outcome:
    """Write a viewing key, which opens a private season's prices and decisions up to one round.

    It opens every entry, it opens no later round, and it cannot be taken back. The log does not change.

    Args:
        folder: The operator's folder.
        through: The last round to open, which must have its prices. A date stands for the last round that
            ends on or before it.
        out: The file to write. It must not exist yet.
        season: The season's name. It may be left out if only one is private.

    Returns:
        An outcome whose `details` hold the `file`, the round that it opens `through`, and the record of the
        latest `board` that it can recompute. The key itself is only in the file.

    Raises:
        BadInput: The folder is not an operator's, a season must be named, or `through` or `out` will not do.
        Refused: The season is not private, or that round has no prices yet.
        Unavailable: The file cannot be written.
    """
    if str(out) == "-":
        raise BadInput("a viewing key is never printed. Name a file with --out.")
    with open_writer(folder) as writer, writer.reading():
        chosen, rules = choose_season(writer.state, season, lambda _, its: its.private)
        key, league = key_through(writer, chosen, rules, through), writer.state.league.id
        log = with_keys(writer.snapshot(), {**writer.opened(chosen.name).archive.keys, chosen.name: key})
        board = checked_board(log, chosen.name)
        scored = log.archive.board(board.digest).through_round if board else 0
        warnings = tuple(_warnings(writer, chosen, key.through, scored))
        if board and scored and log.archive.board(board.digest).restates != chosen.restates:
            warnings += (_RESTATED,)
        is_new = write_view_key(HeldKey(Path(out), league, chosen.name, key))
        hide_from_git(Path(out))
        first = log.archive.prices(log.state.need(Release, chosen.name, 1).digest).times[0]
    message = (
        f"{'Wrote' if is_new else 'Found'} {out}. It opens {show_rounds(range(1, key.through + 1))} of "
        f"{chosen.name}: the decisions of {counted(chosen.entries, 'entry', 'entries')}, and all prices from "
        f"{show_time(first)} to {show_time(rules.rounds[key.through - 1].end)}. It opens nothing later, and "
        "cannot be taken back."
    )
    details = {"file": str(out), "through": key.through, "board": board.record if board and scored else None}
    return Outcome(message, is_new, league.hex(), season=chosen.name, warnings=warnings, details=details)


def key_through(writer: Writer, season: Season, rules: Rules, through: int | date | str) -> ViewKey:
    number = _round_of(rules, through)
    check_viewable(season, rules, number)
    return writer.season_key(season.name).up_to(number)


def _round_of(rules: Rules, through: int | date | str) -> int:
    if re.fullmatch(r"\s*-?\d{1,9}\s*", str(through)):
        return int(str(through))
    try:
        end = parse_close(rules.close).instant(parse_moment(through))
    except BadInput:
        raise BadInput(
            f'"{str(through)[:40]}" is neither a round nor a date. Give one such as 21 or 2027-03-31.'
        ) from None
    if not (number := bisect_right(rules.rounds, end, key=lambda each: each.end)):
        raise BadInput(f"no round of season {rules.name} ends by {through}. Give a later date.")
    return number


def _warnings(writer: Writer, season: Season, through: int, scored: int) -> Iterator[str]:
    if not scored:
        yield (
            "No signed board lies within these rounds, so the key confirms nothing. Give one through a "
            f"board's last round, or sign a board now with `league publish DIR --season {season.name}`."
        )
    elif scored < through:
        yield (
            f"The latest board within these rounds is through round {scored}, so the key confirms no more "
            "than one through that round would."
        )
    entries = writer.state.entries(season.name)
    earlier = {each.season for entry in entries for each in predecessors(writer.state, entry)}
    if private := sorted(name for name in earlier if writer.state.season(name)[1].private):
        yield (
            f"Entries carry on their evidence from {listed(private)}. To recompute a board, the holder also "
            "needs a key through the last round there."
        )
