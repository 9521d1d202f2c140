"""Anchors the log just after each deadline, while that still shows that decisions came before prices."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from threading import Event

from league.config.settings import AnchorSettings, read_settings
from league.errors import LeagueError, Unavailable
from league.operator import anchors
from league.protocol import calendar
from league.protocol.state import State
from league.store.access import open_writer
from league.store.pending_times import held_back

LOOK_SECONDS = 10.0
"""Between looks for new seasons and settings. A deadline that is known is not waited past."""
RETRY_SECONDS = (1.0, 4.0, 15.0, 60.0, 300.0)
"""While nothing answers, the last repeats. While only some do, it ends there, and `tick` takes over."""
_SHORTEST_SECONDS = 0.1


def keep_anchored(folder: Path, stopping: Event, warn: Callable[[str], None]) -> None:
    """The first look anchors too, for a deadline that passed while no server ran. Repeating is safe."""
    latest, tries, due, pause = 0, 0, math.inf, 0.0
    while not stopping.wait(max(min(pause, due - time.monotonic()), 0)):
        try:
            passed, pause = _look(folder)
        except (LeagueError, OSError) as error:
            warn(f"not anchored: {error}")
            passed, pause = latest, LOOK_SECONDS
        if passed > latest:
            latest, tries, due = passed, 0, 0
        if due <= time.monotonic():
            due, tries, pause = time.monotonic() + _attempt(folder, tries, warn), tries + 1, 0


def _attempt(folder: Path, tries: int, warn: Callable[[str], None]) -> float:
    """Gives the seconds until it should be tried again."""
    retry = RETRY_SECONDS[min(tries, len(RETRY_SECONDS) - 1)]
    try:
        outcome = anchors.anchor(folder)
    except Exception as error:
        warn(f"not anchored: {error}")
        return retry if isinstance(error, Unavailable) else math.inf
    for warning in outcome.warnings:
        warn(warning)
    return retry if outcome.warnings and tries < len(RETRY_SECONDS) else math.inf


def _look(folder: Path) -> tuple[int, float]:
    """The last deadline whose statements are all written, or 0; and the seconds until the next look."""
    if not read_settings(folder, AnchorSettings).model_fields_set:
        return 0, LOOK_SECONDS
    with open_writer(folder) as writer, writer.reading():
        rehearsal, deadlines = writer.state.league.rehearsal, _deadlines(writer.state)
        now = writer.log.head().time if rehearsal else held_back(folder, int(time.time()))
    ahead = [] if rehearsal else [each - time.time() for each in deadlines if each > now]
    passed = max((each for each in deadlines if each <= now), default=0)
    return passed, max(min([LOOK_SECONDS, *ahead]), _SHORTEST_SECONDS)


def _deadlines(state: State) -> set[int]:
    found = set()
    for season, rules in map(state.season, state.league.seasons):
        found.add(calendar.entries_close(rules))
        found.update(calendar.deadline(rules, n + 1) for n in range(calendar.last_round(season, rules)))
    return found
