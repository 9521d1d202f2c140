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
    """What a season's programs asked and said.

    Attributes:
        lines: By run and then by round: each call with its `request` and `answer`, and then any `remark`.
    """

    lines: tuple[dict[str, Any], ...]

    def to_json(self) -> dict[str, Any]:
        """The document that `league traces --json` prints."""
        return {"lines": list(self.lines)}


def traces(league: Location, *, season: str | None = None, entry: str | None = None) -> Traces:
    """List the calls that a season's code made to models, and its remarks. They are the operator's word.

    Args:
        league: The league's folder, its published folder or its URL. It may end in `#id=HEX`.
        season: The season's name. It may be left out if only one fits.
        entry: Only this entry's.

    Returns:
        A line for each call and each remark.

    Raises:
        BadInput: There is no league at that path, or a season must be named.
        Refused: The league does not verify, has another id, or has no such season or entry.
        Unavailable: The league cannot be fetched.
    """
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
