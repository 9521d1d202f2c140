"""The report of `verify --entry`: what the log proves about one entry's row, and what it does not."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from league.auditor.lines import LogLine
from league.auditor.turns import lines_of, lines_of_kind, rounds_so_far, status_of, trials_of
from league.protocol.state import Entry, Release
from league.protocol.values import counted, listed, show_rounds, show_time
from league.reader.carried import zero_notes
from league.reader.owners import owners_in_words, tenures
from league.reader.private import is_claimed
from league.reader.replay import Snapshot
from league.reader.selection import find_entry
from league.verifier.finding import Finding
from league.views.caution import Caution
from league.views.rows import figures_view
from scoring.words import row_sentence, verdict_in_a_sentence, verdict_words

Facts = dict[str, Any]

_LISTED = 10
_CLAIMED = "the figures and the verdict of that board, which no viewing key at hand recomputes"
_TIMING = {
    "operator": "only the operator's word says that it decided before the prices were known",
    "timestamped": "an authority that you trust stamped its records before each round began",
    "witnessed": "witnesses that you trust, or your own mirror, saw its records before each round began",
}


def describe_entry(
    replayed: Snapshot,
    name: str,
    season: str | None,
    details: Mapping[str, Any],
    cautions: Sequence[Caution] = (),
    confirmed: bool = False,
) -> Finding:
    """`details` is what the verifier has found so far, of which this reads the timing and the prices."""
    entry = find_entry(replayed.state, season, name)
    own = lines_of(replayed, entry)
    facts: Facts = {
        "season": entry.season,
        "entry": entry.name,
        "entrant": entry.entrant,
        "owners": [each._asdict() for each in tenures(entry)],
        "provenance": "executed" if entry.runs else "sealed",
        "entered": _dated(own[0]),
        "strategy_revealed": next((_dated(line) for line in own if line.kind == "strategy-revealed"), None),
        "continues": entry.continues and {"season": entry.continues[0], "entry": entry.continues[1]},
        "row": _signed_row(replayed, entry),
        "rounds": _rounds(replayed, entry),
        "timing": _timing(entry, details),
        "siblings": _siblings(replayed, entry),
        "trials": asdict(trials_of(replayed, entry)),
        **_events(replayed, entry, own),
        "flagged": [line.index for line in own if line.flagged],
        "cautions": [asdict(each) for each in cautions],
    }
    facts["not_proved"] = [
        *(() if confirmed else _unconfirmed(replayed, entry, facts, details)),
        *([_CLAIMED] if facts["row"] and facts["row"]["claimed"] else []),
        *_never_proved(entry),
    ]
    first, *standing = _standing(facts)
    lines = [
        first,
        *([owners_in_words(entry)] if entry.handovers else []),
        *standing,
        *zero_notes(replayed, entry, facts["row"] and facts["row"]["figures"].get("log_e_value")),
        *_context(facts),
        *(f"Not proved: {each}." for each in facts["not_proved"]),
    ]
    return Finding("described", "\n".join(lines), {"entry": facts | {"says": lines}})


def _dated(line: LogLine) -> Facts:
    return {"record": line.index, "time": line.time}


def _signed_row(snapshot: Snapshot, entry: Entry) -> Facts | None:
    season, rules = snapshot.state.season(entry.season)
    if season.board is None or season.board.record < entry.strategy.record:
        return None
    board = snapshot.archive.board(season.board.digest)
    row = next(row for row in board.rows if row.entry == entry.name)
    last = snapshot.state.get(Release, season.name, board.through_round)
    return {
        "record": season.board.record,
        "final": board.final,
        "claimed": is_claimed(snapshot, board),
        "outdated": season.restates == season.board.digest,
        "through_round": board.through_round,
        "start": show_time(rules.rounds[0].start) if last else None,
        "end": show_time(last.end) if last else None,
        "position": row.position,
        "entries": len(board.rows),
        "verdict": row.verdict,
        "reason": row_sentence(row, rules.judging),
        "trials": row.trials,
        "bars": row.bars,
        "figures": figures_view(row),
    }


def _rounds(snapshot: Snapshot, entry: Entry) -> dict[str, list[int]]:
    """By status. Code has missed a round only if no seed gave an order."""
    rounds = defaultdict(list)
    for number in rounds_so_far(snapshot, entry):
        statuses = {status_of(snapshot, entry, number, run) for run in entry.runs or (None,)}
        rounds["run" if "run" in statuses else min(statuses)].append(number)
    return dict(rounds)


def _timing(entry: Entry, details: Mapping[str, Any]) -> Facts:
    judged = (details.get("timing") or {}).get("entries", ())
    own = {(each["season"], each["entry"]): each for each in judged}.get((entry.season, entry.name), {})
    return {
        "level": own.get("level", "operator"),
        "weakest_round": own.get("weakest_round"),
        "judged": bool(own),
    }


def _owners(entry: Entry) -> list[str]:
    return list(dict.fromkeys(each.entrant for each in tenures(entry)))


def _siblings(snapshot: Snapshot, entry: Entry) -> list[Facts]:
    """Of everyone who has owned it, and with those that they have since handed over."""
    state = snapshot.state
    owned = (each for owner in _owners(entry) for each in state.entrant(owner).ever_owned)
    others = (state.entry(*each) for each in dict.fromkeys(owned))
    return [
        {
            "season": other.season,
            "entry": other.name,
            "record": other.strategy.record,
            "verdict": (row := _signed_row(snapshot, other) or {}).get("verdict"),
            "claimed": row.get("claimed", False),
            "withdrawn": other.withdrawn is not None,
        }
        for other in others
        if other != entry
    ]


def _events(snapshot: Snapshot, entry: Entry, own: list[LogLine]) -> dict[str, list[Facts]]:
    found = lines_of_kind(snapshot, "ruling", "data-corrected", "key-rotated")
    here = [line for line in found if line.season == entry.season and line.entry in (None, entry.name)]
    groups = {
        "withdrawals": [line for line in own if line.kind == "entry-withdrawn"],
        "rulings": [line for line in here if line.kind == "ruling"],
        "corrections": [line for line in here if line.kind == "data-corrected"],
        "key_events": [
            line for line in found if line.kind == "key-rotated" and line.entrant in (None, *_owners(entry))
        ],
    }
    return {name: [_dated(line) | {"says": line.says} for line in lines] for name, lines in groups.items()}


def _unconfirmed(snapshot: Snapshot, entry: Entry, facts: Facts, details: Mapping[str, Any]) -> Iterator[str]:
    if snapshot.state.league.rehearsal:
        yield "any date, because this league is a rehearsal whose times were set by hand"
    if snapshot.state.season(entry.season)[1].held_out:
        yield "that its author had not seen the prices, which existed before the season"
    elif facts["timing"]["level"] == "operator":
        yield "that the operator did not backdate its records"
    elif facts["timing"]["level"] == "timestamped":
        yield (
            "that the operator did not stamp other decisions too, in a copy of the league that it threw away"
        )
    prices = details.get("prices") or {}
    if prices.get("season") != entry.season or not prices.get("compared") or prices.get("not_covered"):
        yield "that the released prices are all true (--prices compares them with yours)"
    if entry.runs:
        yield "by the log alone, that its code made the recorded decisions (--rerun runs it again)"


def _never_proved(entry: Entry) -> Iterator[str]:
    if not entry.runs:
        yield "that its decisions came from the strategy that it committed to"
    if entry.handovers:
        yield "that any key was lost, or that its owners are the same person: that is the operator's word"
    for owner in _owners(entry):
        yield f"that {owner} holds no other keys, and tried nothing that was not declared"
    yield "that any of it was traded, or could be at size"


def _standing(facts: Facts) -> Iterator[str]:
    how = "code that the operator runs" if facts["provenance"] == "executed" else "sealed decisions"
    entered, revealed, row = facts["entered"], facts["strategy_revealed"], facts["row"]
    yield (
        f"{facts['entry']} is {facts['entrant']}'s entry in {facts['season']}, with {how}. "
        f"It entered at {entered['time']} (record {entered['record']})."
    )
    yield f"Record {revealed['record']} revealed its strategy." if revealed else "Its strategy is unrevealed."
    if row is None:
        yield "It is on no signed board yet."
    else:
        place = f"position {row['position']} of {row['entries']:,}" if row["position"] else "with no position"
        span = (
            f", over {counted(row['bars'], 'bar')} from {row['start']} to {row['end']}" if row["end"] else ""
        )
        kind = "final" if row["final"] else "provisional"
        verdict = verdict_in_a_sentence(row["verdict"])
        claims = " the operator claims that" if row["claimed"] else ""
        yield f"On the {kind} board of record {row['record']}{claims} it is {verdict}, {place}{span}."
        since = " A correction or ruling has come since that board." if row["outdated"] else ""
        yield row["reason"] + since
    rounds = (f"{status.replace('-', ' ')}: {show_rounds(each)}" for status, each in facts["rounds"].items())
    yield f"{'; '.join(rounds).capitalize() or 'No round has closed yet'}."
    timing = facts["timing"]
    more = f"; its weakest round is {timing['weakest_round']}" if timing["weakest_round"] else ""
    yield f"Timing: {_TIMING[timing['level']]}{more if timing['judged'] else ' (see --policy)'}."


def _context(facts: Facts) -> Iterator[str]:
    trials, owners = facts["trials"], list(dict.fromkeys(each["entrant"] for each in facts["owners"]))
    whose = f"{owners[0]}'s" if owners[1:] else "its entrant's"
    yield (
        f"Trials: {counted(trials['entries'], 'entry', 'entries')} in the season, "
        f"{len(trials['elsewhere']):,} of {whose} elsewhere, {trials['recorded']:,} recorded and "
        f"{trials['declared']:,} declared."
    )
    yield (
        f"Other entries by {' or '.join(owners)}: "
        f"{listed(list(map(_sibling, facts['siblings'])), _LISTED) or 'none'}."
    )
    if earlier := facts["continues"]:
        yield f"It continues {earlier['entry']} of {earlier['season']}, whose e-value it carries on."
    events = [
        each for name in ("withdrawals", "rulings", "corrections", "key_events") for each in facts[name]
    ]
    for each in sorted(events, key=lambda each: each["record"]):
        yield f"Record {each['record']}: {each['says']}"
    if not events:
        yield "No ruling, correction or change of key touches it."
    if facts["flagged"]:
        yield (
            "Signed after its key was reported stolen: records "
            f"{listed(list(map(str, facts['flagged'])), _LISTED)}."
        )


def _sibling(other: Facts) -> str:
    standing = "withdrawn" if other["withdrawn"] else verdict_words(other["verdict"]) or "on no board"
    return f"{other['entry']} in {other['season']} ({standing}{', claimed' if other['claimed'] else ''})"
