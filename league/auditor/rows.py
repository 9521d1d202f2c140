"""A league as rows of the export's tables, each in the order of its columns."""

import json
from collections.abc import Iterator
from itertools import accumulate, pairwise
from operator import mul
from typing import Any

from league.auditor.lines import Lines, LogLine, with_hex
from league.auditor.turns import counting, fate_of, rounds_so_far, status_of, weights_of
from league.progress import tracked
from league.protocol import calendar
from league.protocol.opened import opened_rounds
from league.protocol.projection import season_input
from league.protocol.rules.data import assets_in
from league.protocol.season import Rules
from league.protocol.state import Entry, KeyEra, Release, Season, Slot
from league.protocol.values import show_time, shown_time
from league.reader.owners import tenures
from league.reader.private import is_claimed
from league.reader.replay import Snapshot
from league.views.board import board_view
from ledger.limits import MAX_TIME
from scoring.v1.histories import histories

Rows = Iterator[tuple[str, tuple[Any, ...]]]
"""Each with the name of its table."""

_COLUMNS = ("open", "high", "low", "volume", "spread", "carry")
_FIGURES = (
    *("total_return", "sharpe", "psr", "dsr", "dsr_z", "max_drawdown", "e_value", "log_e_value"),
    *("mean_return", "m6_ir", "rps", "m6_rank"),
)


def rows_of(snapshot: Snapshot) -> Rows:
    league, head, lines = snapshot.state.league, snapshot.head, Lines(snapshot)
    yield (
        "league",
        (league.id.hex(), league.origin, league.admission, league.rehearsal, head.size, head.hash.hex()),
    )
    yield from _keys(None, league.keys)
    for record in tracked(snapshot.records(), head.size, "Exporting records"):
        line = lines.of(record)
        who = (line.author, line.entrant, line.key, line.flagged)
        about = (line.season, line.entry, line.first_round, line.last_round)
        yield (
            "records",
            (line.index, line.time, line.kind, *who, *about, line.says, json.dumps(line.body), line.hash),
        )
        yield from _details(snapshot, line)
    for name in league.seasons:
        season, rules = snapshot.state.season(name)
        yield from _season(snapshot, season, rules)
        for entry in tracked(snapshot.state.entries(name), season.entries, f"Exporting {name}"):
            yield from _entry(snapshot, entry)
        yield from _returns(snapshot, name)


def _details(snapshot: Snapshot, line: LogLine) -> Rows:
    body = line.body
    match line.kind:
        case "entrant-joined" | "entrant-invited":
            entrant = snapshot.state.entrant(body["name"])
            yield "entrants", (entrant.name, line.index, entrant.trials)
            yield from _keys(entrant.name, entrant.keys)
        case "decision-committed":
            fate = fate_of(snapshot.state, line)
            yield "commitments", (line.index, line.season, line.entry, body["round"], body["revision"], fate)
        case "data-revealed" | "data-corrected":
            yield "releases", (line.index, line.season, body["first"], body["last"], body.get("reason"))
            if body["last"] <= opened_rounds(snapshot.archive, *snapshot.state.season(body["season"])):
                yield from _prices(snapshot, line)
        case "ruling":
            act = body["ruling"]
            what = (act["act"], line.entry, act.get("asset"), body["reason"])
            whom = act["to"] if act["act"] == "hand-over" else act.get("entrant")
            terms = (_number(act.get("price")), shown_time(act.get("until")))
            yield "rulings", (line.index, line.season, *what, whom, *terms)
        case "board-published":
            yield from _board(snapshot, line)


def _number(text: str | None) -> float | None:
    return None if text is None else float(text)


def _keys(entrant: str | None, eras: tuple[KeyEra, ...]) -> Rows:
    for era, retired in zip(eras, [*(later.since for later in eras[1:]), None], strict=True):
        yield "keys", (era.key.hex(), entrant, era.since, retired, era.compromised_after)


def _prices(snapshot: Snapshot, line: LogLine) -> Rows:
    prices = snapshot.archive.prices(bytes.fromhex(line.body["prices"]))
    assets = snapshot.state.season(line.body["season"])[1].assets[: len(prices.assets)]
    given = {str(name): table for name, table in prices.columns.items()}
    tables = [prices.close, *map(given.get, _COLUMNS)]
    for row, time in enumerate(map(show_time, prices.times)):
        for place, asset in enumerate(assets):
            cells = (float(cell) if table and (cell := table[row][place]) else None for table in tables)
            yield "prices", (line.index, line.season, time, asset, *cells)


def _board(snapshot: Snapshot, line: LogLine) -> Rows:
    digest = line.body["board"]
    board = snapshot.archive.board(bytes.fromhex(digest))
    about = (board.season, board.through_round, board.final, digest, with_hex(board.restates))
    yield "boards", (line.index, *about, is_claimed(snapshot, board))
    for row in board_view(board.rows, snapshot.state.season(board.season)[1].judging).rows:
        standing = (row.position, row.verdict, row.provenance, row.trials, row.bars)
        yield (
            "rows",
            (line.index, board.season, row.entry, *standing, *map(row.figures.get, _FIGURES), row.reason),
        )
        for gate in row.gates:
            if gate.code != "not-final":
                result = (gate.status, gate.value, gate.threshold, gate.code, gate.reason)
                yield "gates", (line.index, row.entry, gate.name, *result)


def _season(snapshot: Snapshot, season: Season, rules: Rules) -> Rows:
    terms = (rules.kind, rules.preset, rules.source, float(rules.periods_per_year), len(rules.rounds))
    progress = (season.released, season.no_awards, season.board.record if season.board else None)
    written = json.dumps(with_hex(rules.model_dump(exclude={"rounds", "round_keys"}, exclude_unset=True)))
    ends = map(shown_time, (calendar.grace_ends(season, rules), calendar.settles_at(season, rules)))
    ending = (rules.version, *ends, season.settled)
    opened = opened_rounds(snapshot.archive, season, rules)
    yield "seasons", (season.name, season.record, *terms, *progress, written, *ending, rules.private, opened)
    retired, stated = dict(season.retired), dict(season.last_prices)
    renamed = sorted({place for place, _, _ in season.renamed})
    for place, asset in enumerate(rules.assets):
        yield "assets", (season.name, asset, place, retired.get(place), _number(stated.get(place)))
    for number, each in enumerate(rules.rounds, 1):
        times = map(show_time, (calendar.deadline(rules, number), each.start, each.end))
        priced: tuple[Any, ...] = (None, None, None)
        if release := snapshot.state.get(Release, season.name, number):
            priced = (release.record, None, None)
        if release and number <= opened:
            first_bar = snapshot.archive.prices(release.digest).times[release.rows[0]]
            priced = (release.record, show_time(first_bar), show_time(release.end))
        yield "rounds", (season.name, number, *times, *priced)
        names = assets_in(season, rules, number)
        for place in renamed:
            yield "asset_names", (season.name, number, rules.assets[place], names[place])


def _entry(snapshot: Snapshot, entry: Entry) -> Rows:
    named = (entry.season, entry.name)
    entered = (entry.entrant, entry.strategy.record, entry.decides, entry.trials, entry.first_round)
    later = (entry.bundle and entry.bundle.record, entry.withdrawn and entry.withdrawn[1], entry.ruled_out)
    season, rules = snapshot.state.season(entry.season)
    ends = calendar.reveals_end(season, rules, entry)
    aside = (entry.set_aside, None if entry.reveal_until == MAX_TIME else shown_time(ends))
    yield "entries", (*named, *entered, *later, *(entry.continues or (None, None)), *aside)
    for each in tenures(entry):
        yield "owners", (each.record, *named, each.entrant, each.first_round, each.last_round)
    for number in rounds_so_far(snapshot, entry):
        slot = snapshot.state.get(Slot, *named, number)
        for seed, run in enumerate(entry.runs or (None,)):
            status = status_of(snapshot, entry, number, run)
            yield "decisions", (*named, number, seed, status, counting(slot), slot and slot.revealed)
            for asset, weight in (weights_of(snapshot, entry, number, run, rules.assets) or {}).items():
                yield "weights", (*named, number, seed, asset, weight)


def _returns(snapshot: Snapshot, name: str) -> Rows:
    given = season_input(snapshot.state, name, snapshot.head.time, snapshot.archive)
    if not (given.rounds and given.entries):
        return
    past = histories(given)
    spans = enumerate(pairwise((0, *past.round_ends)), 1)
    numbers = [number for number, (first, stop) in spans for _ in range(first, stop)]
    times = list(map(show_time, past.times))
    benchmark = [None] * len(times) if past.benchmark is None else past.benchmark.tolist()
    for bar in zip(times, numbers, benchmark, strict=True):
        yield "bars", (name, *bar)
    for entry, each in past.entries.items():
        series = [part.tolist() for part in (each.returns, each.costs, each.turnover, each.gross, each.u)]
        equity = accumulate((1 + each.returns).tolist(), mul)
        for values in zip(times, numbers, *series, equity, strict=True):
            yield "returns", (name, entry, *values)
