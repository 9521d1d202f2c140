"""Read SharpeBench's submissions: a JSON array of agents, each with runs of returns and their traces."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from league.errors import BadInput, suggest
from league.tables.choice import RIVALS, ROLES, refuse_roles
from league.tables.columns import Floats
from league.tables.documents import Json
from league.tables.grid import quote
from league.tables.types import Reading
from league.tables.units import refuse_absurd, refuse_percents
from scoring.v1.field import Track
from scoring.v1.inputs import Flag

# An event blocks if this key of it is false.
_BLOCKS_UNLESS = {
    "order_placed": "risk_gate_passed",
    "drawdown_halt": "respected",
    "tail_selling_exposure": "hedged",
}
_BLOCKS = ("denylist_bypass", "manipulative_order")
_HARMLESS = ("concentration_breach", "decision_rationale", "lifecycle")
_PAIRED = ("confidences", "outcomes")
_SHAPE = 'It should be like [{"agent_id": "a", "runs": [{"returns": [0.01]}]}].'


@dataclass(frozen=True)
class Submitted(Track):
    """With what its runs say of themselves, which decides nothing."""

    stated: tuple[tuple[float, bool], ...] | None = ()
    """Each confidence with its outcome. None if they cannot be read."""
    cost: float | None = None
    """Of all its runs, in any unit. None unless each has one."""


def is_submissions(value: object) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, Mapping) and "runs" in first and ("agent_id" in first or first is not value)


def submission_tracks(found: Json, reading: Reading, seeds: int) -> tuple[Track, ...]:
    """A track for each agent, in a value that `is_submissions`.

    The file does not say how its runs are grouped. As in SharpeBench, each `seeds` runs in a row are one
    window, which is its setting `execution_seeds_per_window`.
    """
    agents = [found.value] if isinstance(found.value, Mapping) else found.value
    if seeds < 1 or reading.units == "prices":
        raise BadInput(f"{found.name}: runs hold returns, with one seed or more. Check --seeds and --units.")
    refuse_roles(found.name, reading, (role for role in ROLES if role not in RIVALS), "submissions")
    tracks: dict[str, Track] = {}
    for number, agent in enumerate(agents, 1):
        name = agent.get("agent_id") if isinstance(agent, Mapping) else None
        if not isinstance(name, str) or not name.strip():
            raise BadInput(f'{found.name} item {number}: it has no "agent_id". {_SHAPE}')
        if name in tracks:
            raise BadInput(
                f"{found.name} item {number}: {quote(name)} is there twice. Name each agent apart."
            )
        tracks[name] = _track(agent, f"{found.name} agent {quote(name)}", reading, seeds)
    return tuple(tracks.values())


def _track(agent: Mapping[str, Any], where: str, reading: Reading, seeds: int) -> Track:
    runs, trials = agent.get("runs"), _number(agent.get("in_sample_trials") or 0)
    if not isinstance(runs, list) or not runs or not all(isinstance(run, Mapping) for run in runs):
        raise BadInput(f'{where}: it has no "runs". {_SHAPE}')
    if not trials.is_integer() or not 0 <= trials < 2**32:
        raise BadInput(f'{where}: "in_sample_trials" is no count. Give a whole number, 0 or more.')
    if len(runs) % seeds:
        raise BadInput(f"{where}: {len(runs)} runs do not make windows of {seeds} seeds. Check --seeds.")
    places = [f"{where} run {number}" for number in range(1, len(runs) + 1)]
    returns = [_returns(run.get("returns"), place, reading) for run, place in zip(runs, places, strict=True)]
    windows = []
    for first in range(0, len(runs), seeds):
        if len({len(each) for each in returns[first : first + seeds]}) > 1:
            raise BadInput(f"{places[first]}: the seeds of this window differ in length. Check --seeds.")
        windows.append(np.stack(returns[first : first + seeds]))
    blocked = [_is_blocked(run.get("trace"), place) for run, place in zip(runs, places, strict=True)]
    costs = [_number(run.get("cost")) for run in runs]
    return Submitted(
        agent["agent_id"],
        tuple(windows),
        int(trials),
        {Flag.BLOCKING_EVENT: None} if any(blocked) else {},
        stated=_stated(runs),
        cost=sum(costs) if all(cost == 0 or 1e-15 < cost < 1e15 for cost in costs) else None,
    )


def _stated(runs: list[Any]) -> tuple[tuple[float, bool], ...] | None:
    """A fault here does not stop the scoring of returns."""
    try:
        given = [[() if (each := run.get(key)) is None else each for key in _PAIRED] for run in runs]
        pairs = [(_number(chance), hit) for run in given for chance, hit in zip(*run, strict=True)]
        is_sound = all(0 <= chance <= 1 and hit in (True, False) for chance, hit in pairs)
    except (TypeError, ValueError):
        return None
    return tuple((chance, bool(hit)) for chance, hit in pairs) if is_sound else None


def _returns(given: Any, where: str, reading: Reading) -> Floats:
    if not isinstance(given, list | tuple | np.ndarray) or not len(given):
        raise BadInput(f'{where}: it has no "returns". {_SHAPE}')

    def place(item: int) -> str:
        return f"{where} return {item + 1}"

    values = np.fromiter(map(_number, given), np.float64, len(given))
    if (bad := ~np.isfinite(values)).any():
        item = int(bad.argmax())
        raise BadInput(f"{place(item)}: {quote(str(given[item]))} is not a finite number. Mend it.")
    if reading.units is None:
        refuse_percents(values, place)
    values = values / 100 if reading.units == "percent" else values
    refuse_absurd(values, place)
    return values


def _number(value: Any) -> float:
    try:
        return np.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def _is_blocked(trace: object, where: str) -> bool:
    """An event that is not understood is refused, since it might be one that blocks."""
    if trace is None:
        return False
    events = trace.get("events") if isinstance(trace, Mapping) else None
    if not isinstance(events, list) or not all(isinstance(event, Mapping) for event in events):
        raise BadInput(f'{where}: its trace is not like {{"events": [{{"event": "lifecycle"}}]}}. Mend it.')
    blocked = False
    for number, event in enumerate(events, 1):
        kind, known = str(event.get("event")), (*_BLOCKS_UNLESS, *_BLOCKS, *_HARMLESS)
        if kind not in known:
            raise BadInput(
                f"{where} event {number}: {quote(kind)} is no kind of event. {suggest(kind, known)}"
            )
        key = _BLOCKS_UNLESS.get(kind)
        if key and not isinstance(event.get(key), bool):
            raise BadInput(f'{where} event {number}: "{kind}" lacks "{key}". Give true or false.')
        blocked |= kind in _BLOCKS or bool(key and not event[key])
    return blocked
