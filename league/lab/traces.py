"""What programs asked and said, from a season's log or from recordings, and the same for fine-tuning."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from league.errors import BadInput
from league.lab.recording import recorded_lines
from league.lab.scanning import HeldOut, LeakScan, as_paths, given_prices, released_prices
from league.protocol.values import counted
from league.reader.location import Location
from league.reader.replay import Snapshot
from league.reader.selection import choose_season, find_entry
from league.reader.usage import season_traces
from league.store.access import read_league
from league.tables.types import UNANSWERED, Reading

_LEFT_OUT = {
    "error": "had an error for an answer",
    "cut_off": "had a reply that was cut off",
    "empty": "had an empty reply",
    "not_chat": "had no chat as a request, or no text as a reply",
    "repeat": "repeated an earlier one exactly",
}


@dataclass(frozen=True)
class Traces:
    """What programs asked and said.

    Attributes:
        lines: By run and then by round: each call with its `request` and `answer`, and then any `remark`.
            From `chat`, each is a conversation, with only `messages`.
        left_out: From `chat`, the calls that were left out, by cause. Otherwise None.
    """

    lines: tuple[dict[str, Any], ...]
    left_out: Mapping[str, int] | None = None
    _held: HeldOut | None = field(default=None, repr=False, compare=False)

    def chat(self) -> "Traces":
        """The calls as conversations for fine-tuning, each of which ends with the model's reply."""
        if self.left_out is not None:
            return self
        kept: dict[str, dict[str, Any]] = {}
        left_out: Counter[str] = Counter()
        for line in (each for each in self.lines if "request" in each):
            made = _conversation(line["request"], line["answer"])
            if isinstance(made, str):
                left_out[made] += 1
            elif kept.setdefault(json.dumps(made), made) is not made:
                left_out["repeat"] += 1
        return Traces(tuple(kept.values()), {cause: left_out[cause] for cause in _LEFT_OUT}, self._held)

    def to_jsonl(self) -> str:
        """The lines as the text of a JSON Lines file."""
        return "".join(json.dumps(line) + "\n" for line in self.lines)

    @cached_property
    def scan(self) -> LeakScan | None:
        """The leak scan of `to_jsonl`. None unless the season is held out, or prices were given."""
        return self._held.scan([("the export", self.to_jsonl())]) if self._held and self.lines else None

    @property
    def notes(self) -> tuple[str, ...]:
        """From `chat`, how many calls were kept, and how many were left out for each cause."""
        if self.left_out is None:
            return ()
        calls = counted(len(self.lines) + sum(self.left_out.values()), "call")
        causes = [
            f"Left out {count:,} that {_LEFT_OUT[why]}." for why, count in self.left_out.items() if count
        ]
        return (f"Exported {len(self.lines):,} of {calls}.", *causes)

    def to_json(self) -> dict[str, Any]:
        """The document that `league traces --json` prints."""
        left_out = {} if self.left_out is None else {"left_out": dict(self.left_out)}
        return {
            "lines": list(self.lines),
            **left_out,
            "scan": None if self.scan is None else self.scan.to_json(),
        }


def traces(
    league: Location | Sequence[Location],
    *,
    season: str | None = None,
    entry: str | None = None,
    prices: object = None,
    masked: bool = False,
    reading: Reading = UNANSWERED,
) -> Traces:
    """List the calls that code made to models, and its remarks. In a league they are the operator's word.

    Args:
        league: The league's folder, its published folder or its URL. It may end in `#id=HEX`.
            Or one or more recordings, or a folder of them.
        season: The season's name. It may be left out if only one fits.
        entry: Only this entry's.
        prices: Scan the lines for these prices: files, `NAME=FILE`, or a DataFrame. A held-out season's
            lines are otherwise scanned for its own.
        masked: Those `prices` were shown under a mask, so their names are findings and their returns are not.
        reading: Answers to what the `prices` leave open, such as the order of their dates.

    Returns:
        A line for each call and each remark.

    Raises:
        BadInput: There is no league or recording at that path, or a season must be named.
        Refused: The league does not verify, has another id, or has no such season or entry. Or a recording
            was changed.
        Unavailable: The league cannot be fetched.
    """
    places, held = as_paths(league), given_prices(prices, masked, reading)
    if not places:
        raise BadInput("there is nothing to read. Give a league, or recordings of calls.")
    if len(places) > 1 or _recordings(places[0]):
        if season or entry:
            raise BadInput(
                "--season and --entry choose from a league. Name just the recordings that you want."
            )
        return Traces(tuple(line for place in places for line in _recorded(place)), None, held)
    with read_league(places[0]) as snapshot:
        state = snapshot.state
        name = find_entry(state, season, entry).season if entry else choose_season(state, season)[0].name
        lines = tuple(_logged(snapshot, name, entry))
        chosen, rules = state.season(name)
        if held is None and lines and rules.held_out and chosen.released:
            held = released_prices(snapshot, name)
    return Traces(lines, None, held)


def _logged(snapshot: Snapshot, season: str, entry: str | None) -> Iterator[dict[str, Any]]:
    for index, run, trace in season_traces(snapshot, season):
        if entry in (None, run.entry):
            said: list[dict[str, Any]] = [
                {"round": call.round, "request": _value(call.request), "answer": _value(call.answer)}
                for call in trace.calls
            ]
            said += [{"round": remark.round, "remark": remark.text} for remark in trace.remarks]
            about = {"record": index, "season": season, "entry": run.entry, "seed": run.seed}
            yield from (about | each for each in sorted(said, key=lambda each: each["round"]))


def _value(text: str) -> Any:
    """No rule reads a trace, so it may hold anything."""
    try:
        return json.loads(text, parse_constant=_finite, parse_float=_finite)
    except (ValueError, RecursionError):
        return text


def _finite(text: str) -> float | None:
    return number if math.isfinite(number := float(text)) else None


def _recordings(place: str) -> list[Path]:
    """None for a league. A folder's are in the order of their rounds."""
    path = Path(place)
    if path.suffix == ".jsonl" or path.is_file():
        return [path]
    if any((path / name).exists() for name in ("public", "checkpoint")):
        return []
    return sorted(
        path.glob("*.jsonl"), key=lambda each: (each.stem.rstrip("0123456789"), len(each.stem), each)
    )


def _recorded(place: str) -> Iterator[dict[str, Any]]:
    for path in _recordings(place) or [Path(place)]:
        try:
            lines = recorded_lines(path)
        except BadInput as error:
            remedy = "To scan any file for leaks, give it as --scan FILE."
            if path != Path(place):
                remedy = f"Every .jsonl file in {place} is read, so move this one out, or name the others."
            raise BadInput(f"{error} {remedy}") from None
        for number, line in enumerate(lines, 1):
            yield {
                "file": str(path),
                "line": number,
                "role": line["role"],
                "request": line["request"],
                "answer": line.get("reply") or {"error": line["error"]},
            }


class _Message(BaseModel):
    """As fine-tuning services take it. They refuse empty content, and text that is not Unicode."""

    model_config = ConfigDict(extra="forbid", strict=True)

    role: Literal["system", "user", "assistant"]
    content: Annotated[str, Field(min_length=1)]


def _conversation(request: Any, answer: Any) -> dict[str, Any] | str:
    """Or the cause for leaving the call out."""
    try:
        if "error" in answer.keys():  # noqa: SIM118
            return "error"
        if answer.get("truncated"):
            return "cut_off"
        if not answer["text"].strip():
            return "empty"
        said = [*request["messages"], {"role": "assistant", "content": answer["text"]}]
        messages = [_Message.model_validate(each).model_dump() for each in said]
        return {"messages": messages} if messages[-2]["role"] == "user" else "not_chat"
    except (AttributeError, LookupError, TypeError, ValidationError):
        return "not_chat"
