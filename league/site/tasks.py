"""What an entry's page says is due. The duties are those that `league status` lists."""

import re
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from league.auditor.duties import Duty, Moment, entry_duties
from league.protocol import calendar
from league.protocol.rounds import unrevealed
from league.protocol.season import Rules
from league.protocol.state import Entry, Slot
from league.protocol.values import show_rounds
from league.site.rules import MISSED, grace_in_words
from league.views.prose import in_utc
from league.views.rows import Row


class Task(NamedTuple):
    duty: Duty
    since: int | None
    by: int | None
    limit: str
    """When it will be too late, in words, while `by` is not known."""
    otherwise: str


class Tasks(NamedTuple):
    due: list[Task]
    sealed: int | None
    """The next open round, if the entry has decided it."""


def tasks_of(moment: Moment, entry: Entry) -> Tasks:
    due = [
        Task(duty, _time(duty.since), _time(duty.by), _limit(moment.rules), _otherwise(moment, duty))
        for duty in entry_duties(moment, entry)
    ]
    number = calendar.next_open_round(moment.season, moment.rules, moment.now)
    if number is None or entry.withdrawn or any(task.duty.duty == "decide" for task in due):
        return Tasks(due, None)
    slot = moment.state.get(Slot, entry.season, entry.name, number)
    return Tasks(due, number if slot and slot.sealed else None)


def _time(shown: str | None) -> int | None:
    return None if shown is None else int(datetime.fromisoformat(shown).timestamp())


def _limit(rules: Rules) -> str:
    if rules.held_out:
        return f"{grace_in_words(rules)}."
    earliest = rules.rounds[-1].end + rules.reveal.after + rules.reveal.grace
    return f"{grace_in_words(rules)}. On the present schedule, that is {in_utc(earliest)} at the earliest."


def _otherwise(moment: Moment, duty: Duty) -> str:
    if duty.optional:
        return "No board waits for it. It counts only if a ruling reinstates the entry."
    if duty.duty != "decide":
        return (
            "While it is owed, a new board gives the entry no position. If the last chance passes, the entry "
            "is disqualified for good."
        )
    slot = moment.state.get(Slot, duty.season, duty.entry or "", duty.rounds[0])
    if slot and slot.sealed:
        return "The entry trades to the weights that its former owner sealed."
    return f"The entry {MISSED[moment.rules.missed]}. That breaks no rule."


def with_all_owed(row: Row, entry: Entry, through: int) -> Row:
    """A signed board names only the first round whose reveal is owed. The log shows the others."""
    if entry.runs or len(owed := unrevealed(entry, through)) < 2:
        return row

    def reworded(reason: str) -> str:
        return re.sub(
            rf"owes a reveal for round {owed[0]}\b", f"owes reveals for {show_rounds(owed)}", reason
        )

    gates = tuple(replace(gate, reason=reworded(gate.reason)) for gate in row.gates)
    return replace(row, reason=reworded(row.reason), gates=gates)
