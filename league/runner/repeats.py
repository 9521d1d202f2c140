"""Checks that a program does the same thing twice: for the operator before recording, and for a verifier."""

from dataclasses import replace

from league.errors import Unavailable
from league.runner.driver import Job, Outcome, play
from league.runner.view import View

SLACK = 4
"""Machines differ. A rerun multiplies the time by this for decisions, and divides it for a time-out."""


def with_time(job: Job, factor: float) -> Job:
    return replace(job, limits=replace(job.limits, seconds=job.limits.seconds * factor))


def play_twice(job: Job) -> Outcome:
    """A program that does not repeat itself fails now, or a rerun would later blame the operator for it."""
    first = play(job)
    again = replace(job, ask=None, recorded=first.calls)
    if first.fault == "time":
        hurried = with_time(again.between(first.first, first.through + 1), 1 / SLACK)
        if play(hurried).fault in (None, "replay"):
            raise Unavailable(
                "the program ran out of time once and not again, so the host may be overloaded."
            )
        return first
    second = play(with_time(again, SLACK))
    if same(first, second):
        return first
    pairs = enumerate(zip(first.decisions, second.decisions, strict=False), first.first)
    number = next((n for n, (one, other) in pairs if one != other), min(first.through, second.through) + 1)
    reason = (
        f"{View(job.feed).when(job.feed.seen[number - 1])}, two runs with one seed parted at round {number}. "
        "It may use a clock or unseeded random numbers"
    )
    return replace(first, decisions=[], fault="unrepeatable", reason=reason)


def same(one: Outcome, other: Outcome) -> bool:
    return one.decisions == other.decisions and (one.fault is None) == (other.fault is None)
