"""What a season's programs asked and said, from its log."""

import json
from dataclasses import dataclass
from typing import Any

from league.reader.location import Location
from league.reader.selection import choose_season, find_entry
from league.reader.usage import season_traces
from league.store.access import read_league


@dataclass(frozen=True)
class Traces:
    lines: tuple[dict[str, Any], ...]
    """By run, and then by round: its calls in order, and any remark."""

    def to_json(self) -> dict[str, Any]:
        return {"lines": list(self.lines)}


def traces(league: Location, *, season: str | None = None, entry: str | None = None) -> Traces:
    """Each call that code made to the host, and each of an agent's remarks. They are the operator's word."""
    lines = []
    with read_league(league) as snapshot:
        state = snapshot.state
        name = find_entry(state, season, entry).season if entry else choose_season(state, season)[0].name
        for index, run, trace in season_traces(snapshot, name):
            if entry in (None, run.entry):
                said: list[dict[str, Any]] = [
                    {"round": call.round, "request": _value(call.request), "answer": _value(call.answer)}
                    for call in trace.calls
                ]
                said += [{"round": remark.round, "remark": remark.text} for remark in trace.remarks]
                about = {"record": index, "season": name, "entry": run.entry, "seed": run.seed}
                lines += [about | each for each in sorted(said, key=lambda each: each["round"])]
    return Traces(tuple(lines))


def _value(text: str) -> Any:
    """No rule reads a trace, so it may hold anything."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
