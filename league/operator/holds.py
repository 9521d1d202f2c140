"""Holds back the rounds whose prices are in doubt, whatever raised the doubt.

A doubt holds its round, and so all later ones, until the prices no longer raise it, the operator waives it,
or it expires, having been reported for the season's `hold`. That time runs from the first report, and not
from the round's end, so a league that catches up after an absence still gives its operator the whole of it.
"""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from league.config.times import When, show_duration
from league.errors import Corrupt, Unavailable
from league.operator.releases import release_table
from league.outcome import Outcome
from league.protocol.prices import boundary_row
from league.protocol.state import Season
from league.protocol.values import counted, show_time
from league.store.access import writing_to
from league.store.notes import HELD, Held, Hold, read_note, write_note
from league.store.writer import Writer
from league.tables.season_prices import instants_of, rows_of
from league.tables.types import PriceTable
from ledger.sources import Folder

_SHOWN = 8
_SEALED_BYTES = 2**14
_PRIVATE = "The season is private, so only `league tick` says why, to its operator."


class Doubt(NamedTuple):
    round: int
    key: str
    """The same on each try, for as long as it is the same doubt."""
    says: str
    """A sentence. Unless the season is private it is published, so it names no file."""
    expires: bool = True
    """False where no market could have made it, so that waiting is no reason to believe it."""


class _Review(NamedTuple):
    hold: Hold | None
    overruled: tuple[str, ...]
    """A warning for each doubt in the rounds that may be released."""


class ReleaseHeld(Unavailable):
    def __init__(self, season: str, hold: Hold, folder: str, earlier: Outcome | None) -> None:
        anyway = (
            f" Otherwise they are released as they stand at {show_time(hold.until)}." if hold.until else ""
        )
        super().__init__(
            f"round {hold.round} is held. {hold.says} If the prices are right, run `league tick {folder} "
            f"--release {season}/{hold.last_round}`. If not, mend their source, or give better ones to "
            f"`league reveal data`.{anyway}"
        )
        self.earlier = earlier
        """The release of the rounds before it."""


def release_undoubted(
    writer: Writer,
    season: Season,
    table: PriceTable,
    doubts: Sequence[Doubt],
    span: int,
    waived: int,
    at: When | None,
    side: Path | None,
) -> Outcome:
    """Release the table's rounds up to the first that is held, and then raise `ReleaseHeld` if one is.

    `span` is how long a doubt holds. Doubts up to round `waived` hold no more, if they were reported before.
    """
    with writer.exclusive():
        with writing_to(writer, at) as (_, now):
            current, rules = writer.state.season(season.name)
            if current.released != season.released:
                return Outcome("Another command has released these prices meanwhile.", changed=False)
            hold, overruled = _review(writer, season, doubts, now, span, waived)
            if hold:
                times, start = instants_of(table), rules.rounds[hold.round - 1].start
                table = rows_of(table, 0, boundary_row(times, start) + 1)
            released = None
            if not hold or hold.round > season.released + 1:
                released = release_table(writer, now, current, rules, table, side)
                released = replace(released, warnings=(*overruled, *released.warnings))
        with writer.reading():
            _remember(writer, season.name, hold)
    if hold:
        raise ReleaseHeld(season.name, hold, shlex.quote(str(writer.folder)), released)
    assert released is not None
    return released


def _review(
    writer: Writer, season: Season, doubts: Sequence[Doubt], now: int, span: int, waived: int
) -> _Review:
    before = _unsealed(writer, season.name, _read(writer).of(season))
    reported = before.first_seen if before else {}
    # A doubt that comes and goes keeps its first time, or a flickering source could hold a round for ever.
    first_seen = {each.key: now for each in doubts} | reported

    def is_waived(doubt: Doubt) -> bool:
        return doubt.round <= waived and doubt.key in reported

    def has_expired(doubt: Doubt) -> bool:
        return doubt.expires and now >= first_seen[doubt.key] + span

    holding = sorted(each for each in doubts if not (is_waived(each) or has_expired(each)))
    overruled = tuple(
        f"Round {each.round} was released "
        f"{'by hand' if is_waived(each) else f'after a hold of {show_duration(span)}'}, in spite of this: "
        f"{each.says} If that was wrong, use `league correct`."
        for each in sorted(doubts)
        if not holding or each.round < holding[0].round
    )
    if not holding:
        return _Review(None, overruled[:_SHOWN])
    shown, first = holding[:_SHOWN], holding[0].round
    more = [f"And {counted(len(holding) - _SHOWN, 'more doubt')}."] if len(holding) > _SHOWN else []
    if any(each.round <= waived for each in holding):
        more.append("--release waives only what an earlier run has reported.")
    own = [each for each in holding if each.round == first]
    hold = Hold(
        round=first,
        says=" ".join([*(each.says for each in shown), *more]),
        until=max(first_seen[each.key] for each in own) + span if all(each.expires for each in own) else None,
        last_round=shown[-1].round,
        first_seen=first_seen,
    )
    return _Review(hold, overruled[:_SHOWN])


def _remember(writer: Writer, season: str, hold: Hold | None) -> None:
    held = _read(writer)
    if hold and writer.state.season(season)[1].private:
        known = held.seasons.get(season)
        hold = known if _unsealed(writer, season, known) == hold else _sealed(writer, season, hold)
    seasons = {name: each for name, each in (held.seasons | {season: hold}).items() if each}
    if seasons != held.seasons:
        write_note(writer.public, HELD, Held(seasons=seasons))


def _sealed(writer: Writer, season: str, hold: Hold) -> Hold:
    """A doubt quotes prices. The last round's key is used, which opens every price anyway."""
    key = writer.season_key(season)
    box = key.encrypt(key.through, hold.model_dump_json().encode(), _SEALED_BYTES).hex()
    return Hold(round=hold.round, says=_PRIVATE, until=None, last_round=hold.round, first_seen={}, sealed=box)


def _unsealed(writer: Writer, season: str, hold: Hold | None) -> Hold | None:
    if hold is None or hold.sealed is None:
        return hold
    key = writer.season_key(season)
    with suppress(Corrupt, ValueError):
        return Hold.model_validate_json(key.decrypt(key.through, bytes.fromhex(hold.sealed)))
    return None


def _read(writer: Writer) -> Held:
    return read_note(Folder(writer.public), HELD, Held)
