"""Says why the e-value of an entry that continues another is 0."""

from league.protocol import calendar
from league.protocol.chains import predecessors, shut_seasons
from league.protocol.rounds import unrevealed, unscored_rounds
from league.protocol.state import Entry, State
from league.protocol.values import listed, show_rounds
from league.reader.replay import Snapshot
from scoring.v1.board import FIGURE_LIMIT, FIGURE_SCALE


def zero_notes(snapshot: Snapshot, entry: Entry, log_e: float | None) -> list[str]:
    """Why a successor's e-value is 0 under rules 2, if it is. `log_e` is its figure on the board shown."""
    state = snapshot.state
    is_zero = log_e is not None and log_e <= -FIGURE_LIMIT / FIGURE_SCALE
    if not (is_zero and entry.continues) or state.season(entry.season)[1].version == 1:
        return []
    zero = f"The e-value of {entry.name} is 0"
    if shut := shut_seasons(state, snapshot.archive, entry):
        return [
            f"{zero} here. It carries on from {listed(shut)}, which no viewing key at hand opens in full."
        ]
    if why := why_zero(state, state.entry(*entry.continues), snapshot.head.time):
        return [f"{zero}, because {why}"]
    return [
        f"{zero}: it or an entry that it continues lost everything, or one of those had a round that was not "
        "scored when this board was made."
    ]


def why_zero(state: State, continued: Entry, time: int) -> str | None:
    """Why whatever continues this entry has an e-value of 0 at this time, if its rounds say so."""
    for earlier in (continued, *predecessors(state, continued)):
        season, rules = state.season(earlier.season)
        through = calendar.through_round(season, rules, time)
        lacks = {
            "is not scored for": unscored_rounds(season, rules, earlier, through),
            "has no reveal in time for": unrevealed(earlier, through),
        }
        for lack, rounds in lacks.items():
            if rounds:
                return (
                    f"it carries on from {earlier.name} of {earlier.season}, which {lack} "
                    f"{show_rounds(rounds)}. A loss there could be of any size."
                )
    return None
