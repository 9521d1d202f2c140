"""All that an operator's timer has to do. What is due follows from the log and the time, so a run that is
missed is made up by the next, and one that is repeated does nothing."""

import re
import time
from collections.abc import Collection
from datetime import date
from functools import partial

from league.auditor.anchoring import methods_of, missed_deadline
from league.auditor.duties import board_is_behind
from league.config.paths import File
from league.config.settings import (
    SETTINGS,
    AnchorSettings,
    TickSettings,
    read_settings,
    settings_faults,
)
from league.config.times import When
from league.errors import BadInput, Unavailable, suggest
from league.operator.anchors import anchor
from league.operator.board_schedule import is_board_due
from league.operator.boards import publish_chosen
from league.operator.inbox import accept
from league.operator.notices import notify, reporting_a_stop
from league.operator.price_feed import read_feed, release_from
from league.operator.releases import is_release_due, reveal_data
from league.operator.tick_report import NO_COMMAND, Tick
from league.operator.unsealing import gather_beacons, open_escrowed
from league.outcome import Outcome
from league.protocol.state import State
from league.protocol.values import counted, show_time
from league.reader.location import Location
from league.store.access import open_writer, writing_to
from league.store.clock_check import WrongClock, is_behind, publish_clock, vouch_for_clock
from league.store.publisher import PushFailed, push_command
from league.store.writer import Writer

_REFUSALS_SHOWN = 20


def tick(
    folder: Location,
    *,
    inbox: File | None = None,
    release: str | None = None,
    today: date | str | None = None,
    at: When | None = None,
) -> Tick:
    """Do all of the operator's work that is due. It is meant to be called from a timer.

    The steps are: take the inbox, release prices, open seals, run code, sign boards, push and anchor. A step
    that fails does not raise an error, and the others still run, except that a failed push skips anchoring.
    Last, a fault in the settings that no step ran into gives a warning, and the command under `[notify]` is
    told what needs the operator. No lock is held while prices are fetched or code runs.

    Args:
        folder: The operator's folder.
        inbox: A folder of entrants' parcel files to accept first.
        release: A season and a round, as in "spring/3". The doubts that have held its prices, up to that
            round, hold them no more.
        today: Today's date, to confirm a clock that is far ahead of the league's last run.
        at: The time to record, in a rehearsal only: an aware datetime, ISO 8601 text or Unix seconds.

    Returns:
        Each step and its result. It is false if a step failed.

    Raises:
        BadInput: `folder` is not an operator's folder, or `release`, `today` or `at` cannot be used.
        Refused: `folder` ends in an `#id=` that is another league's.
        Unavailable: The league's store cannot be read, or the clock is in doubt.
    """
    with reporting_a_stop(folder), open_writer(folder) as writer:
        with writer.reading():
            league, size = writer.state.league, writer.log.head().size
            waived = _waived(release, writer.state)
            if today is not None:
                vouch_for_clock(writer, int(time.time()), today)
            now = writer.now(at)
        report = Tick(league.id.hex(), show_time(now))
        with writer.publisher.deferring():
            if inbox is not None:
                report.attempt("inbox", partial(_take_inbox, writer, inbox, at))
            for season in league.seasons:
                report.attempt(
                    f"prices {season}", partial(_release, writer, season, waived.get(season, 0), at)
                )
            report.attempt("seals", partial(_open_seals, writer, at))
            report.attempt("run", partial(_run_code, writer, at))
            report.attempt("publish", partial(_publish, writer, at))
            report.attempt("clock", partial(_note_clock, writer, now))
        if report.attempt("push", partial(_push, writer, size)):
            report.attempt("anchor", partial(_anchor, writer, at))
        said = " ".join([report.error or "", *(each for step in report.steps for each in step.warnings)])
        report.attempt("settings", partial(_check_settings, writer, league.seasons, said))
        report.attempt("notify", partial(notify, writer, report, now, at))
    return report


def _waived(release: str | None, state: State) -> dict[str, int]:
    if release is None:
        return {}
    if not (parts := re.fullmatch(r"(.+)/([1-9][0-9]{0,8})", release)):
        raise BadInput(f'--release takes a season and a round, as in "spring/3", and not "{release}".')
    if parts[1] not in (seasons := state.league.seasons):
        raise BadInput(f'--release names no season: "{parts[1]}". {suggest(parts[1], seasons)}')
    if int(parts[2]) > (rounds := len(state.season(parts[1])[1].rounds)):
        raise BadInput(
            f"--release names round {parts[2]}, and season {parts[1]} has {counted(rounds, 'round')}."
        )
    return {parts[1]: int(parts[2])}


def _note_clock(writer: Writer, now: int) -> Outcome | None:
    publish_clock(writer, now)
    if not is_behind(writer):
        return None
    warning = (
        f"The last record is dated {show_time(writer.log.head().time)}. Until this machine's clock "
        "reaches that, new records get that time, and earlier deadlines count as past. If the clock is slow, "
        "set it."
    )
    return Outcome("The clock is behind the log.", changed=False, warnings=(warning,))


def _check_settings(writer: Writer, seasons: Collection[str], reported: str) -> Outcome | None:
    faults = [each for each in dict.fromkeys(settings_faults(writer.folder, seasons)) if each not in reported]
    said = "The settings have a fault, which no step needed to read."
    return Outcome(said, changed=False, warnings=tuple(faults)) if faults else None


def _take_inbox(writer: Writer, inbox: File, at: When | None) -> Outcome:
    intake = accept(writer, inbox, at=at)
    refused = [f"{each.file}: {each.reason}" for each in intake.files if each.new and each.reason]
    if (more := len(refused) - _REFUSALS_SHOWN) > 0:
        refused[_REFUSALS_SHOWN:] = [f"{counted(more, 'more file')} refused; `league accept` lists them all"]
    return Outcome(intake.message, changed=intake.changed, warnings=tuple(refused))


def _release(writer: Writer, name: str, waived: int, at: When | None) -> Outcome | None:
    with writer.reading():
        now, (season, rules) = writer.now(at), writer.state.season(name)
        seasons = writer.state.league.seasons
    if not is_release_due(season, rules, now):
        return None
    if rules.held_out:
        return reveal_data(writer, season=name, at=at)
    if feed := read_feed(writer.folder, name, seasons):
        return release_from(writer, feed, season, rules, now, at, waived)
    remedy = f"Run `league reveal data`, or set a source or a command under [prices] in {SETTINGS}"
    warning = f"round {season.released + 1} of {name} has ended, and has no prices. {remedy}"
    return Outcome(NO_COMMAND, changed=False, warnings=(warning,))


def _open_seals(writer: Writer, at: When | None) -> Outcome | None:
    relay = gather_beacons(writer, at)
    with writing_to(writer, at) as (_, now):
        outcome = open_escrowed(writer, now, relay)
    return outcome if outcome.changed or outcome.warnings else None


def _run_code(writer: Writer, at: When | None) -> Outcome | None:
    settings = read_settings(writer.folder, TickSettings)
    if not settings.run:
        return None
    from league.runner.api import run

    return run(
        writer,
        at=at,
        sandbox=settings.sandbox,
        image=settings.image,
        workers=settings.workers,
        unattended=True,
        install=settings.install,
    )


def _publish(writer: Writer, at: When | None) -> Outcome:
    wait, waiting = _board_wait(writer), []

    def is_chosen(name: str, now: int) -> bool:
        is_due = is_board_due(writer.snapshot(), name, now, wait)
        if not is_due and board_is_behind(writer.snapshot(), name, now):
            waiting.append(
                f"The board of {name} waits for more reveals or runs. `league publish` signs it now."
            )
        return is_due

    outcome = publish_chosen(writer, is_chosen, at)
    done = len(outcome.details["boards"]) + len(outcome.details["settled"])
    said = [*outcome.message.splitlines()[:done], *waiting]
    return Outcome(" ".join(said) or "No board is due.", outcome.changed, warnings=outcome.warnings)


def _board_wait(writer: Writer) -> int:
    """A fault under `[tick]` is reported by the step that runs code, and must not keep boards back."""
    try:
        return read_settings(writer.folder, TickSettings).board_wait
    except BadInput:
        return TickSettings().board_wait


def _push(writer: Writer, size_before: int) -> Outcome | None:
    size = writer.published(push_again=True).size
    if push_command(writer.folder) is None:
        return None
    return Outcome(f"The host has all {counted(size, 'record')}.", changed=size > size_before)


def _anchor(writer: Writer, at: When | None) -> Outcome | None:
    """An outage is a warning, until a deadline passes with records that still wait for their anchor."""
    if not (settings := read_settings(writer.folder, AnchorSettings)).model_fields_set:
        return None
    try:
        with writer.publisher.deferring():
            outcome = anchor(writer, at=at)
    except (PushFailed, WrongClock):
        raise
    except Unavailable as outage:
        outcome = Outcome("Nothing was anchored. The next run tries again.", False, warnings=(str(outage),))
    if outcome.changed:
        _publish(writer, at)  # The site lists anchors too. This pushes it with them.
    if not outcome.warnings:
        return outcome
    with writer.reading():
        for method in sorted(methods_of(settings)):
            if missed := missed_deadline(writer.snapshot(), method, writer.now(at)):
                raise Unavailable(
                    f"the deadline of round {missed[1]} of {missed[0]} has passed, and records from before "
                    f"it still have no {method}. {' '.join(outcome.warnings)}"
                )
    return outcome
