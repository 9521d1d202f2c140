"""Keeps each season's cautions up to date. Some take a second scoring, so they are found only when due."""

from league.protocol import calendar
from league.protocol.projection import is_final
from league.reader.cautions import OVERDUE_AFTER, cautions_of, overlapping
from league.reader.replay import Snapshot
from league.site.pages import Doubts, Memory, digest_of


def update_cautions(snapshot: Snapshot, memory: Memory, name: str, now: int) -> bool:
    """Gives whether anything that the season's pages show of them has changed."""
    state, head = snapshot.state, snapshot.head
    season, rules = state.season(name)
    late_at, now = _overdue_at(snapshot, memory, name), head.time if state.league.rehearsal else now
    is_late = late_at is not None and now >= late_at
    basis = digest_of(
        [memory.changed_at.get(each) for each in (name, *memory.carried_from.get(name, ()))],
        [(other.name, other.entries) for other in overlapping(state, name)],
        calendar.through_round(season, rules, head.time),
        calendar.grace_is_over(season, rules, head.time),
        now if is_late else None,
    )
    old = memory.doubts.get(name)
    cautions = old.cautions if old and old.basis == basis else tuple(cautions_of(snapshot, name, now))
    expires = None if is_late or state.league.rehearsal else late_at
    memory.doubts[name] = Doubts(basis, cautions, expires)
    return old is None or (old.cautions, old.expires) != (cautions, expires)


def _overdue_at(snapshot: Snapshot, memory: Memory, name: str) -> int | None:
    """When the season earns the `overdue` caution if the log grows no more. None if it never does."""
    season, rules = snapshot.state.season(name)
    if rules.held_out or not season.entries:
        return None
    signing = memory.boards[name][-1] if season.board else None
    scored, time = signing.through_round if signing else 0, snapshot.head.time
    due = [calendar.owed_from(season, rules, scored + 1)] if scored < season.released else []
    if not calendar.all_released(season, rules):
        due.append(rules.rounds[season.released].end)
    elif not (signing and signing.final):
        due.append(calendar.grace_ends(season, rules))
        if is_final(season, rules, list(snapshot.state.entries(name)), time):
            due.append(time)
    return min((each + OVERDUE_AFTER for each in due if each is not None), default=None)
