"""The log's pages. Reading the new records for them also shows which seasons have changed."""

from itertools import groupby
from typing import NamedTuple

from league.config.times import DAY
from league.protocol.chains import predecessors
from league.reader.owners import tenures
from league.reader.replay import Snapshot
from league.reader.sentences import describe
from league.site import paths, short
from league.site.pages import Download, Line, Pages, Signing
from league.site.paths import RECORDS_PER_PAGE
from ledger.records import Record

_LATEST = 12
_MOVE_DISCOVERIES = ("strategy-committed", "board-published", "ruling", "data-corrected")
"""These add a chain of entries, change its e-value, or break it."""


class Day(NamedTuple):
    time: int
    lines: list[Line]


def write_log(snapshot: Snapshot, pages: Pages) -> set[str]:
    """Gives the seasons whose pages the new records may have changed."""
    memory, size = pages.memory, snapshot.head.size
    touched: set[str] = set()
    for first in range(0, size, RECORDS_PER_PAGE):
        stop = min(first + RECORDS_PER_PAGE, size)
        if not pages.is_due(paths.log_page(first), stop, stop < size):
            continue
        is_short = pages.has_app and first >= short.FULL_RECORDS
        records = list(snapshot.records(min(max(first, memory.size), stop) if is_short else first, stop))
        for record in records:
            if record.number >= memory.size:
                _note(snapshot, pages, record)
                touched |= _seasons_of(snapshot, pages, record)
        if is_short:
            _write_short(pages, first, stop - 1)
        else:
            around = {"earlier": first - 1 if first else None, "later": stop if stop < size else None}
            days = _by_day([_line(record) for record in records])
            pages.make(paths.log_page(first), "records.html", days=days, first=first, last=stop - 1, **around)
    memory.size, memory.head = size, snapshot.head.hash.hex()
    if pages.is_due(paths.LOG, size):
        latest = [_line(record) for record in snapshot.records(max(size - _LATEST, 0))]
        pages.make(paths.LOG, "log.html", memory=memory, days=_by_day(latest))
    return touched


def _write_short(pages: Pages, first: int, last: int) -> None:
    pages.make(
        paths.log_page(first),
        "short.html",
        title=f"Records {first:,} to {last:,}",
        parent=(paths.LOG, "The log"),
        what="these records",
        link=short.log_link(first),
        command=("log", f"--from {first} --to {last}"),
    )


def _line(record: Record) -> Line:
    kind, season = record.statement.kind, record.statement.body.get("season")
    entry, notable = _entry_of(record), _is_notable(record)
    return Line(record.number, record.time, kind, season, entry, describe(record), notable)


def _entry_of(record: Record) -> str | None:
    body = record.statement.body
    entry: str | None = body.get("ruling", body).get("entry")
    return entry


def _is_notable(record: Record) -> bool:
    """Any entrant may rotate a key at will, so only a claim of theft stands beside the operator's acts."""
    kind, body = record.statement.kind, record.statement.body
    return kind in ("ruling", "data-corrected") or (
        kind == "key-rotated" and (body["entrant"] is None or body["compromised_after"] is not None)
    )


def _by_day(lines: list[Line]) -> list[Day]:
    return [Day(day * DAY, list(same)) for day, same in groupby(lines, lambda line: line.time // DAY)]


def _note(snapshot: Snapshot, pages: Pages, record: Record) -> None:
    kind, body = record.statement.kind, record.statement.body
    season = body.get("season")
    if record.number % RECORDS_PER_PAGE == 0:
        pages.memory.days.append(record.time)
    if _is_notable(record):
        pages.memory.notable.append(_line(record))
    if season and kind != "decision-committed":
        pages.memory.changed_at[season] = record.number
    if kind == "key-rotated":  # A theft voids decisions, in any season.
        pages.memory.changed_at |= dict.fromkeys(_seasons_of(snapshot, pages, record), record.number)
    if kind == "strategy-committed":
        entry = snapshot.state.entry(body["season"], body["entry"])
        earlier = {each.season for each in predecessors(snapshot.state, entry)}
        pages.memory.carried_from[entry.season] = sorted(
            earlier.union(pages.memory.carried_from.get(entry.season, ()))
        )
    if pages.job.only_news and season and (name := _entry_of(record)):
        pages.news.add(paths.entry_page(season, name))
        if kind == "strategy-committed":
            pages.news.add(paths.entrant_page(snapshot.state.entry(season, name).entrant))
    if kind in ("data-revealed", "data-corrected"):
        corrects = kind == "data-corrected"
        download = Download(record.number, body["first"], body["last"], body["prices"].hex(), corrects)
        pages.memory.downloads.setdefault(body["season"], []).append(download)
    if kind == "board-published":
        _note_board(snapshot, pages, record)


def _note_board(snapshot: Snapshot, pages: Pages, record: Record) -> None:
    digest = record.statement.body["board"]
    board = snapshot.archive.board(digest)
    signings = pages.memory.boards.setdefault(board.season, [])
    replaces = signings and board.restates and board.restates.hex() == signings[-1].digest
    restates = signings[-1].digest if replaces else None
    signings.append(
        Signing(record.number, record.time, digest.hex(), board.through_round, board.final, restates)
    )


def _seasons_of(snapshot: Snapshot, pages: Pages, record: Record) -> set[str]:
    kind, body, state = record.statement.kind, record.statement.body, snapshot.state
    seasons = {body["season"]} if "season" in body else set()
    if kind in _MOVE_DISCOVERIES:
        seasons |= {name for name, contested in pages.memory.contested.items() if contested}
    entrants = [body["entrant"]] if kind == "key-rotated" and body["entrant"] else []
    act = body.get("ruling", body)
    if kind == "strategy-committed" or act.get("act") == "hand-over":
        entrants = [each.entrant for each in tenures(state.entry(body["season"], act["entry"]))]
    # Each of an entrant's pages lists its keys and its other entries.
    return seasons | {season for name in entrants for season, _ in state.entrant(name).entries}
