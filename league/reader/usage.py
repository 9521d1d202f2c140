"""What a program's calls to models came to. It is the operator's word, and never affects rank."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from math import fsum
from typing import Annotated, Any

from pydantic import BaseModel, Field

from league.errors import Corrupt
from league.protocol.events import RunRecorded, read_event
from league.protocol.values import counted
from league.reader.replay import Snapshot, mentioning
from league.reader.trace import Call, Trace

_Tokens = Annotated[int, Field(ge=0, le=10**12)]


class _Usage(BaseModel):
    tokens_in: _Tokens
    tokens_out: _Tokens
    cost_usd: Annotated[float, Field(ge=0, le=10**12)] | None = None


def usage_of(calls: Iterable[Call]) -> dict[str, Any]:
    """Empty if no answer has a `usage`. The cost is None unless every such answer has one."""
    used = []
    for call in calls:
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            used.append(_Usage.model_validate(json.loads(call.answer)["usage"]))
    if not used:
        return {}
    costs = [each.cost_usd for each in used if each.cost_usd is not None]
    return {
        "calls": len(used),
        "tokens_in": sum(each.tokens_in for each in used),
        "tokens_out": sum(each.tokens_out for each in used),
        "cost_usd": round(fsum(costs), 9) if len(costs) == len(used) else None,
    }


def usage_line(usage: Mapping[str, Any]) -> str:
    if "tokens_in" not in usage:
        return ""
    cost = "with no rate card" if usage["cost_usd"] is None else f"for {_dollars(usage['cost_usd'])}"
    tokens = f"{usage['tokens_in']:,} tokens in and {usage['tokens_out']:,} out"
    return f"{counted(usage['calls'], 'call')} to a model took {tokens}, {cost}."


def _dollars(cost: float) -> str:
    return "under $0.0001" if 0 < cost < 0.0001 else f"${cost:,.4f}"


def usage_by_entry(snapshot: Snapshot, season: str) -> dict[str, dict[str, Any]]:
    """Over all of an entry's runs, those that a correction undid too. Others are left out."""
    calls: dict[str, list[Call]] = defaultdict(list)
    for _, run, trace in season_traces(snapshot, season):
        calls[run.entry] += trace.calls
    return {entry: usage for entry, made in calls.items() if (usage := usage_of(made))}


def season_traces(snapshot: Snapshot, season: str) -> Iterator[tuple[int, RunRecorded, Trace]]:
    """Each with its record. One that cannot be read is skipped here, and fails `verify --rerun`."""
    revealed = [each.bundle.record for each in snapshot.state.entries(season) if each.runs and each.bundle]
    last = None
    for record in mentioning(snapshot, RunRecorded.kind, season, start=min(revealed)) if revealed else ():
        if record.statement.kind == RunRecorded.kind:
            run = read_event(record.statement)
            if not (isinstance(run, RunRecorded) and run.season == season and run.trace):
                continue
            # A run that fails part of the way has two records, which name one trace.
            is_second = run.fault is not None and last == (run.entry, run.seed, run.trace)
            last = (run.entry, run.seed, run.trace)
            with suppress(Corrupt):
                if not is_second:
                    yield record.number, run, snapshot.archive.read(Trace, run.trace)
