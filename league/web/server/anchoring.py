"""Anchors the log just after each deadline, while that still shows that decisions came before prices."""

import time
from collections.abc import Callable
from pathlib import Path
from threading import Event

from league.errors import Unavailable
from league.files.settings import read_settings
from league.outcome import Outcome
from league.protocol import calendar
from league.protocol.state import State
from league.roles.places import open_office
from league.roles.waiting import held_back

LOOK_SECONDS = 10.0
"""Between looks for new seasons and settings. A deadline that is known is not waited past."""
FIRST_RETRY_SECONDS = 1.0
LONGEST_RETRY_SECONDS = 300.0
_SHORTEST_SECONDS = 0.1


def keep_anchored(folder: Path, stopping: Event, warn: Callable[[str], None]) -> None:
    """The first look anchors too, for a deadline that passed while no server ran. Repeating is safe."""
    anchored, retry, pause = 0, FIRST_RETRY_SECONDS, 0.0
    while not stopping.wait(pause):
        try:
            passed, pause = _look(folder)
            if passed > anchored:
                for warning in _anchor(folder).warnings:
                    warn(warning)
                anchored, pause = passed, 0
            retry = FIRST_RETRY_SECONDS
        except Exception as error:
            pause = retry if isinstance(error, Unavailable) else LONGEST_RETRY_SECONDS
            retry = min(2 * retry, LONGEST_RETRY_SECONDS)
            warn(f"not anchored: {error} The next try is in {pause:g} s.")


def _anchor(folder: Path) -> Outcome:
    from league.roles.anchors import anchor

    return anchor(folder)


def _look(folder: Path) -> tuple[int, float]:
    """The last deadline whose statements are all written, or 0; and the seconds until the next look."""
    if not read_settings(folder, "anchor").values:
        return 0, LOOK_SECONDS
    with open_office(folder) as office, office.reading():
        rehearsal, deadlines = office.state.league.rehearsal, _deadlines(office.state)
        now = office.store.head().time if rehearsal else held_back(folder, int(time.time()))
    ahead = [] if rehearsal else [each - time.time() for each in deadlines if each > now]
    passed = max((each for each in deadlines if each <= now), default=0)
    return passed, max(min([LOOK_SECONDS, *ahead]), _SHORTEST_SECONDS)


def _deadlines(state: State) -> set[int]:
    found = set()
    for season, rules in map(state.season, state.league.seasons):
        found.add(calendar.entries_close(rules))
        found.update(calendar.deadline(rules, n + 1) for n in range(calendar.last_round(season, rules)))
    return found
