"""Tells the operator what needs a person, through the command under `[notify]`."""

import re
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from league.auditor.duties import Duty
from league.auditor.status import Status, status
from league.config.settings import NotifySettings, read_settings
from league.config.times import DAY, When, parse_instant
from league.errors import BadInput, LeagueError, Unavailable, cause_of
from league.operator.tick_report import NO_COMMAND, Step, Tick
from league.outcome import Outcome
from league.protocol.values import counted, listed, show_rounds
from league.reader.location import PUBLIC, Location, address
from league.store.hooks import Hook, run_hook
from league.store.notes import NOTIFIED, Notified, read_note, write_note
from league.store.writer import Writer
from ledger.display import one_line
from ledger.hashing import digest
from ledger.sources import Folder

_REMEMBERED = 30 * DAY
_LINES, _LINE_LENGTH = 12, 2_000
"""Together they fit in an environment variable on every system."""
_NAMES = 20


class Notice(NamedTuple):
    key: str
    """The same for as long as it is the same matter, however its words change."""
    says: str
    once: bool = False
    """True for news, and false for what lasts until someone mends it."""


def notify(writer: Writer, report: Tick, now: int, at: When | None) -> Outcome | None:
    """Whatever goes wrong here is a warning, and the next run tries again."""
    try:
        settings = read_settings(writer.folder, NotifySettings)
    except BadInput:
        return None  # The settings step has said so.
    if not settings.command:
        return None
    try:
        if not (count := _send(writer.folder, settings, list(_notices(writer, report, settings, at)), now)):
            return None
    except (LeagueError, OSError) as fault:
        return Outcome("The operator was not told.", changed=False, warnings=(str(fault),))
    if "push" not in report.failed:
        with suppress(LeagueError, OSError):  # A fresh machine learns from the host what has been told.
            writer.published(push_again=True)
    return Outcome(f"Told the operator of {counted(count, 'matter')}.", changed=False)


def _notices(writer: Writer, report: Tick, settings: NotifySettings, at: When | None) -> Iterator[Notice]:
    try:
        found = status(writer, at=at)
    except Exception as error:  # The steps that failed must be told all the more.
        found = None
        yield Notice("status", f"The league's status cannot be read: {cause_of(error)}")
    holds = (
        {f"prices {each.season}": (each.by, each.command) for each in found.duties if each.held}
        if found
        else {}
    )
    # A key's hash is published, and a short text can be found from its hash by trying.
    secret = {f"prices {each.season}" for each in found.seasons if each.private} if found else report.failed
    for step in report.steps:
        if step.status == "failed":
            # Another cause is another matter. Times, counts and digests in its words may change.
            words = step.name if step.name in secret else re.findall(r"\b[a-z]+\b", step.message)
            cause = holds.get(step.name) or words
            yield Notice(f"failed {cause}", f"{step.name}: {step.message}")
        elif step.warnings and (step.name in ("settings", "clock") or _is_release(step)):
            said = f"{step.name}: {step.message} {' '.join(step.warnings)}"
            is_secret = _is_release(step) and (found is None or step.name in secret)
            yield Notice(f"{step.name} {step.message}" if is_secret else said, said, once=_is_release(step))
        elif step.warnings and step.name == "anchor" and found:
            yield from _anchor_outage(found, step, settings.before)
    if found:
        by_hand = [step.name.removeprefix("prices ") for step in report.steps if step.message == NO_COMMAND]
        untold = (
            each
            for each in found.duties
            if each.duty != "reveal-data" or f"prices {each.season}" not in report.failed
        )
        yield from _in_status(replace(found, duties=tuple(untold)), settings.before, by_hand)


def _anchor_outage(found: Status, step: Step, before: int) -> Iterator[Notice]:
    """Told while there is still time to name another witness or authority."""
    for each in found.seasons:
        if each.next_deadline and parse_instant(each.next_deadline) <= parse_instant(found.time) + before:
            says = f"Season {each.season} has a deadline at {each.next_deadline}, and anchoring has a fault:"
            yield Notice(says, f"{says} {' '.join(step.warnings)}", once=True)


def _is_release(step: Step) -> bool:
    return step.name.startswith("prices ") and step.status == "done"


def _in_status(found: Status, before: int, by_hand: Collection[str]) -> Iterator[Notice]:
    """What is left after a tick. `by_hand` names the seasons whose prices `tick` cannot fetch."""
    now, near = parse_instant(found.time), defaultdict(list)
    for duty in found.duties:
        if duty.entrant is None:
            yield from _operators(duty, now, duty.season in by_hand)
        elif duty.state == "due" and duty.by and parse_instant(duty.by) <= now + before:
            near[duty.season, duty.by].append(duty)
    for (season, by), duties in near.items():
        owing = listed([f"{each.entry} ({each.says})" for each in duties], _NAMES)
        yield Notice(
            f"deadline {season} {by}", f"Season {season} has a deadline at {by}. Still owing: {owing}.", True
        )
    for each in found.seasons:
        for rounds, lack in ((each.unanchored, "an anchor"), (each.unwitnessed, "a witness")):
            if rounds:
                says = f"In season {each.season}, {show_rounds(rounds)} started without {lack}."
                yield Notice(f"without {lack} {each.season} {rounds[-1]}", says, True)


def _operators(duty: Duty, now: int, is_by_hand: bool) -> Iterator[Notice]:
    """Boards are `tick`'s to sign, and it gets a day for prices and seals, which may wait for others."""
    is_ticks = duty.duty == "open-seals" or (duty.duty == "reveal-data" and not is_by_hand)
    is_early = is_ticks and duty.since is not None and now < parse_instant(duty.since) + DAY
    if duty.state == "due" and duty.duty != "publish" and not is_early:
        says = f"In season {duty.season}, the operator has to {duty.says}: `{duty.command}`."
        yield Notice(f"{duty.duty} {duty.season} {duty.rounds[:1]}", says)


def _send(folder: Path, settings: NotifySettings, notices: Sequence[Notice], now: int) -> int:
    """Run the command once with all that the operator has not been told lately. Gives how many that is."""
    told = read_note(Folder(folder / PUBLIC), NOTIFIED, Notified).times
    by_key = {digest("notice", each.key.encode(errors="replace")).hex()[:16]: each for each in notices}
    due = [
        key
        for key, each in by_key.items()
        if key not in told or (not each.once and abs(now - told[key]) >= settings.repeat)
    ][:_LINES]
    if due:
        lines = [f"The league in {folder.resolve()} needs attention.", *(by_key[key].says for key in due)]
        _run(folder, settings, "\n".join(one_line(line, _LINE_LENGTH) for line in lines))
        kept = {key: then for key, then in told.items() if key in by_key or abs(now - then) < _REMEMBERED}
        with suppress(Unavailable):  # On a full disk, it is better to be told twice.
            write_note(folder / PUBLIC, NOTIFIED, Notified(times=kept | dict.fromkeys(due, now)))
    return len(due)


@contextmanager
def reporting_a_stop(place: Location) -> Iterator[None]:
    """Tell of an error that ends a run, such as a damaged store. That takes only the settings."""
    try:
        yield
    except Exception as error:
        with suppress(LeagueError, OSError):
            folder = Path(address(place).where)
            if (settings := read_settings(folder, NotifySettings)).command:
                notice = Notice(f"stop {type(error).__name__}", f"tick could not run: {cause_of(error)}")
                _send(folder, settings, [notice], int(time.time()))
        raise


def _run(folder: Path, settings: NotifySettings, message: str) -> None:
    """The message is never a part of the command, since it may quote entrants and price sources."""
    with TemporaryDirectory(prefix="league-") as scratch:
        (file := Path(scratch) / "message.txt").write_text(message + "\n", "utf-8")
        variables = {"LEAGUE_MESSAGE": message, "LEAGUE_MESSAGE_FILE": str(file)}
        run_hook(Hook("the notify command", settings.command, settings.timeout), folder, variables)
