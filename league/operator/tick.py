"""All that an operator's timer has to do. What is due follows from the log and the time, so a run that is
missed is made up by the next, and one that is repeated does nothing."""

import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any, Literal

from league.config import toml
from league.config.paths import File
from league.config.settings import SETTINGS, read_settings
from league.config.times import When
from league.errors import LeagueError, Unavailable, cause_of
from league.operator.anchors import anchor
from league.operator.boards import publish
from league.operator.inbox import accept
from league.operator.price_command import read_price_command, release_from
from league.operator.releases import is_release_due, reveal_data
from league.operator.unsealing import gather_beacons, open_escrowed
from league.outcome import Fallible, Outcome
from league.protocol.values import counted, show_time
from league.reader.location import Location
from league.store.access import open_writer, writing_to
from league.store.publisher import PushFailed, push_command
from league.store.writer import Writer

_REFUSALS_SHOWN = 20


@dataclass(frozen=True)
class Step:
    name: str
    status: Literal["done", "idle", "failed"]
    message: str
    warnings: tuple[str, ...] = ()


@dataclass
class Tick(Fallible):
    league_id: str
    time: str
    steps: list[Step] = field(default_factory=list)

    @property
    def failed(self) -> list[str]:
        return [step.name for step in self.steps if step.status == "failed"]

    @property
    def ok(self) -> bool:
        return not self.failed

    @property
    def exit_status(self) -> int:
        return 0 if self.ok else 3

    @property
    def changed(self) -> bool:
        return any(step.status == "done" for step in self.steps)

    @property
    def error(self) -> str | None:
        return (
            "; ".join(f"{step.name}: {step.message}" for step in self.steps if step.status == "failed")
            or None
        )

    def to_json(self) -> dict[str, Any]:
        known = {"ok": self.ok, "changed": self.changed, "failed": self.failed} | asdict(self)
        return known if self.ok else known | {"error": self.error}

    def attempt(self, name: str, work: Callable[[], Outcome | None]) -> bool:
        """Whatever goes wrong in one step, the others still get their turn. None means nothing to report."""
        try:
            outcome = work()
        except Exception as error:
            if os.environ.get("LEAGUE_DEBUG"):
                raise
            self.steps.append(Step(name, "failed", cause_of(error)))
            return False
        if outcome is not None:
            self.steps.append(
                Step(name, "done" if outcome.changed else "idle", outcome.message, outcome.warnings)
            )
        return True

    def _fault(self) -> LeagueError | None:
        return None if self.ok else Unavailable(self.error)


def tick(folder: Location, *, inbox: File | None = None, at: When | None = None) -> Tick:
    """Take the inbox, release prices, open seals, run code, sign boards, push and anchor, as each is due.

    A step that fails gives `ok = False`, not an error. No lock is held while prices are fetched or code runs.
    """
    with open_writer(folder) as writer:
        with writer.reading():
            now, league, size = writer.now(at), writer.state.league, writer.log.head().size
        report = Tick(league.id.hex(), show_time(now))
        with writer.publisher.deferring():
            if inbox is not None:
                report.attempt("inbox", partial(_take_inbox, writer, inbox, at))
            for season in league.seasons:
                report.attempt(f"prices {season}", partial(_release, writer, season, at))
            report.attempt("seals", partial(_open_seals, writer, at))
            report.attempt("run", partial(_run_code, writer, at))
            report.attempt("publish", partial(_publish, writer, at))
        if report.attempt("push", partial(_push, writer, size)):
            report.attempt("anchor", partial(_anchor, writer, at))
    return report


def _take_inbox(writer: Writer, inbox: File, at: When | None) -> Outcome:
    intake = accept(writer, inbox, at=at)
    refused = [f"{each.file}: {each.reason}" for each in intake.files if each.new and each.reason]
    if (more := len(refused) - _REFUSALS_SHOWN) > 0:
        refused[_REFUSALS_SHOWN:] = [f"{counted(more, 'more file')} refused; `league accept` lists them all"]
    return Outcome(intake.message, changed=intake.changed, warnings=tuple(refused))


def _release(writer: Writer, name: str, at: When | None) -> Outcome | None:
    with writer.reading():
        now, (season, rules) = writer.now(at), writer.state.season(name)
    if not is_release_due(season, rules, now):
        return None
    if rules.held_out:
        return reveal_data(writer, season=name, at=at)
    if source := read_price_command(writer.folder, name):
        return release_from(writer, source, season, rules, now, at)
    remedy = f"Run `league reveal data`, or set a command under [prices] in {SETTINGS}"
    warning = f"round {season.released + 1} of {name} has ended, and has no prices. {remedy}"
    return Outcome("No price command is set.", changed=False, warnings=(warning,))


def _open_seals(writer: Writer, at: When | None) -> Outcome | None:
    relay = gather_beacons(writer, at)
    with writing_to(writer, at) as (_, now):
        outcome = open_escrowed(writer, now, relay)
    return outcome if outcome.changed or outcome.warnings else None


def _run_code(writer: Writer, at: When | None) -> Outcome | None:
    table = read_settings(writer.folder, "tick")
    table.check_keys({"tick": ("run", "sandbox", "image", "workers")})
    if not table.get("run", toml.flag, False):
        return None
    from league.runner.api import run

    sandbox, image = (table.get(key, toml.text, None) for key in ("sandbox", "image"))
    workers = table.get("workers", toml.integer, None)
    return run(writer, at=at, sandbox=sandbox, image=image, workers=workers, unattended=True)


def _publish(writer: Writer, at: When | None) -> Outcome:
    outcome = publish(writer, at=at)
    return Outcome(
        " ".join(outcome.message.splitlines()[: len(outcome.details["boards"]) or 1]), outcome.changed
    )


def _push(writer: Writer, size_before: int) -> Outcome | None:
    size = writer.published(push_again=True).size
    if push_command(writer.folder) is None:
        return None
    return Outcome(f"The host has all {counted(size, 'record')}.", changed=size > size_before)


def _anchor(writer: Writer, at: When | None) -> Outcome | None:
    if not read_settings(writer.folder, "anchor").values:
        return None
    try:
        with writer.publisher.deferring():
            outcome = anchor(writer, at=at)
    except PushFailed:
        raise
    except Unavailable as outage:
        return Outcome("Nothing was anchored. The next run tries again.", False, warnings=(str(outage),))
    if outcome.changed:
        publish(writer, at=at)  # The site lists anchors too. This pushes it with them.
    return outcome
