"""The one lockstep driver: a bar goes in, an answer comes out, and only then is the next bar sent.

A program's process never holds a later price, so there is nothing in it to find.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic_core import from_json, to_json

from league.config.program import FIRST_READING, Program
from league.errors import EntrantFault, FaultKind
from league.reader.trace import Call, Remark
from league.runner.asks import Ask, CallRecorder
from league.runner.channel import Channel, HttpChannel, PipeChannel, over_memory
from league.runner.dialects import Bars, Dialect, Observations
from league.runner.isolation import require
from league.runner.lacking import lacked
from league.runner.libraries import NotInstalled, Wanted, with_libraries
from league.runner.limits import ASKS_PER_BAR, MOST_NOTES, Limits
from league.runner.orders import Intent, Orders, Portfolio
from league.runner.price_feed import PriceFeed
from league.runner.sandbox.base import Sandbox
from league.runner.view import View
from ledger.display import one_line
from scoring.v1.prices import BPS

_ADAPTERS = {"class": "classes", "backtrader": "cerebro", "agent": "command"}
_SHOWN_BYTES = 80


@dataclass(frozen=True)
class Job:
    program: Program
    feed: PriceFeed
    seed: int
    windows: Sequence[range]
    """Consecutive runs of round numbers. Each gets a fresh process."""
    sandbox: Sandbox
    limits: Limits
    ask: Ask | None = None
    recorded: Sequence[Call] = ()
    """Calls that answer the program's requests in place of `ask`."""
    wanted: Wanted | None = None
    """The libraries that `install_pins` has yet to put in the sandbox."""

    def between(self, first: int, last: int) -> "Job":
        """The least of this job that decides those rounds exactly as the whole of it would."""
        needed = [each for each in self.windows if self._carries_over or each[-1] >= first]
        cut = (range(each.start, min(each.stop, last + 1)) for each in needed)
        return replace(self, windows=[each for each in cut if each])

    def parts(self) -> list["Job"]:
        """Jobs that can be played at the same time."""
        return [self] if self._carries_over else [replace(self, windows=[each]) for each in self.windows]

    @property
    def keeps_book(self) -> bool:
        """A class may hold. Unless a round without an order drifts, that takes knowing what it owns."""
        may_hold = self.program.kind == "class" and self.program.reading != FIRST_READING
        return self.program.reads_portfolio or (may_hold and self.feed.rules.missed != "drift")

    @property
    def _carries_over(self) -> bool:
        return self.keeps_book and not self.feed.rules.code.liquidate


def job_for(
    program: Program, feed: PriceFeed, seed: int, sandbox: Sandbox, ask: Ask | None = None, *, first: int = 1
) -> Job:
    """From an entry's `first` round to the end of the feed, under its season's limits."""
    limits, pins = Limits(feed.rules.code.timeout, feed.rules.code.memory_mb), program.manifest.requires
    wanted = Wanted(tuple(pins)) if pins else None
    if program.manifest.mask_side and feed.shows_side:
        feed = feed.self_masked()
    elif program.manifest.asks and feed.side and feed.mask:
        feed = replace(feed, has_first_mask=True)
    return Job(program, feed, seed, feed.windows(first), sandbox, limits, ask, wanted=wanted)


def install_pins(jobs: Iterable[Job]) -> Iterator[Job | NotInstalled]:
    """Each job with the libraries that it pins in its sandbox, or the reason why they cannot be had."""
    made: dict[tuple[Sandbox, Wanted], Sandbox | NotInstalled] = {}
    for job in jobs:
        if job.wanted is None:
            yield job
            continue
        if (key := (job.sandbox, job.wanted)) not in made:
            try:
                made[key] = with_libraries(*key)
            except NotInstalled as error:
                made[key] = error
        sandbox = made[key]
        yield sandbox if isinstance(sandbox, NotInstalled) else replace(job, sandbox=sandbox, wanted=None)


@dataclass
class Outcome:
    first: int
    decisions: list[bytes | None] = field(default_factory=list)
    """From round `first` up to any fault. None is a round without an order."""
    fault: FaultKind | None = None
    reason: str = ""
    calls: list[Call] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    printed: str = ""
    sandbox: str = ""
    """The contents of the sandbox on the machine that played it."""
    wheels: str = ""
    """If the program pins libraries: a digest of the files that the index offered for them."""
    has_unmade_calls: bool = False
    """Whether it failed before it had made all the recorded calls of that round."""
    cause: str = ""
    """The reason, without its date or any advice."""
    stated: list[tuple[float, bool]] = field(default_factory=list)
    """Each confidence that an agent gave a position, and whether that gained over its round, before costs."""

    @property
    def through(self) -> int:
        return self.first + len(self.decisions) - 1


def play(job: Job) -> Outcome:
    """An entrant's fault is part of the outcome. A host's fault raises `Unavailable`."""
    (ready,) = install_pins([job])
    if isinstance(ready, NotInstalled):
        raise ready
    require(ready.sandbox)
    return _Run(ready).play()


class _NeverStarted(EntrantFault):
    """It came before the program took its first bar, so it has no date."""


class _Run:
    def __init__(self, job: Job) -> None:
        self._job, self._view = job, View(job.feed)
        self._number = job.windows[0].start
        """The next round to be decided."""
        wheels = job.sandbox.libraries.wheels if job.sandbox.libraries else ""
        self._outcome = Outcome(self._number, sandbox=job.sandbox.contents, wheels=wheels)
        self._orders = (Portfolio if job.keeps_book else Orders)(job.feed, self._number, job.program.reading)
        self._recorder = CallRecorder(job.ask, job.recorded)
        self._when = ""
        """The bar on which it failed."""

    def play(self) -> Outcome:
        outcome = self._outcome
        try:
            for window in self._job.windows:
                self._play_window(window)
        except EntrantFault as fault:
            outcome.fault, outcome.cause = fault.kind, fault.reason
            outcome.reason = one_line(self._explained(fault))
            outcome.has_unmade_calls = self._recorder.has_unmade(self._number)
        outcome.decisions, outcome.calls = self._orders.finish(), self._recorder.calls
        return outcome

    def _explained(self, fault: EntrantFault) -> str:
        reason = fault.reason if isinstance(fault, _NeverStarted) else self._when + fault.reason
        if self._job.program.main and lacked(reason):
            return f"{reason}. Pin its library under requires in league.toml"
        return reason

    def _play_window(self, window: range) -> None:
        seen = self._job.feed.seen
        while self._number in window and seen[self._number - 1] < 0:
            self._decide(None)
        if self._number not in window:
            return
        warmup = max(self._job.feed.rules.code.warmup, self._job.program.manifest.warmup or 1)
        rows = range(max(seen[self._number - 1] + 1 - warmup, 0), seen[window[-1] - 1] + 1)
        dialect = self._dialect(rows)
        channel, first_decision = self._connect(), seen[self._number - 1]
        try:
            for row in rows:
                decides = row == seen[self._number - 1]
                if decides or dialect.every_bar:
                    intent = dialect.intent(self._answer(channel, dialect.message(row, decides)))
                    while self._number in window and row == seen[self._number - 1]:
                        self._decide(intent)
        except EntrantFault:
            self._when = self._view.when(row) + (", in the warm-up, " if row < first_decision else ", ")
            raise
        finally:
            channel.close()
            self._outcome.printed = channel.printed

    def _decide(self, intent: Intent | None) -> None:
        self._recorder.end_round(self._number)
        self._orders.add(intent)
        self._number += 1

    def _answer(self, channel: Channel, message: dict[str, Any]) -> dict[str, Any]:
        line = to_json(message, inf_nan_mode="null") + b"\n"
        for _ in range(ASKS_PER_BAR + 1):
            answer = _parse(channel.exchange(line))
            if "fault" in answer:
                if answer["fault"] == "memory":
                    raise over_memory(self._job.limits)
                fault = _NeverStarted if answer.get("starting") else EntrantFault
                raise fault("crash", str(answer.get("reason", "it gave up")))
            if "ask" not in answer:
                return answer
            line = f'{{"answer":{self._recorder.answer(answer["ask"], self._number)}}}\n'.encode()
        raise EntrantFault("asks", f"it put more than {ASKS_PER_BAR} requests to the host on one bar")

    def _dialect(self, rows: range) -> Dialect:
        program, feed = self._job.program, self._job.feed
        portfolio = self._orders if isinstance(self._orders, Portfolio) and program.reads_portfolio else None
        if portfolio and program.kind == "agent":
            return Observations(feed, self._view, rows, portfolio, program.manifest.history, self._remark)
        return Bars(feed, self._view, rows, portfolio, self._note, program.reading)

    def _remark(self, text: str, stated: list[tuple[int, float, float]]) -> None:
        if text:
            self._outcome.remarks.append(Remark(round=self._number, text=text))
        if stated:
            feed = self._job.feed
            fills = feed.growth_to_fill(feed.bounds[self._number], self._number).tolist()
            self._outcome.stated += [(chance, weight * (1 - fills[at]) > 0) for at, weight, chance in stated]

    def _note(self, text: str) -> None:
        notes = self._outcome.notes
        if text not in notes and len(notes) < MOST_NOTES:
            notes.append(text)

    def _connect(self) -> Channel:
        job, program = self._job, self._job.program
        if program.url:
            return HttpChannel(program.url, job.limits)
        setup = {
            "files": program.files,
            "main": program.main,
            "command": list(program.command),
            "forks": program.kind == "agent",
            "seed": job.seed,
            "first_reading": program.reading == FIRST_READING,
            "symbols": self._view.symbols,
            "daily": self._view.daily,
            "sizing": program.manifest.backtrader.model_dump(),
            "fee": float(job.feed.rules.costs.fee_bps) * BPS,
        }
        setup |= {"folder": program.folder} if program.folder else {}
        return PipeChannel(job.sandbox, job.limits, _ADAPTERS[program.kind], setup)


def _parse(line: bytes) -> dict[str, Any]:
    try:
        answer = from_json(line)
    except ValueError:
        answer = None
    if not isinstance(answer, dict):
        shown = line[:_SHOWN_BYTES].decode(errors="replace").strip()
        raise EntrantFault("answer", f'it wrote "{shown}", not a JSON object. Print logs to standard error')
    return answer
