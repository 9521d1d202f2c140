"""Between a bar and its answer, a program may put requests to the host, such as a call to a model.

Every call is recorded. Running the same rounds again replays the recording, and needs no network.
"""

import json
from collections import deque
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from league.errors import EntrantFault
from league.reader.trace import Call
from league.runner.limits import CALL_BYTES

Ask = Callable[[Any], Any]
"""From a request to its answer, both JSON values. To stop the run, raise `EntrantFault` or `Unavailable`."""

_NO_HOST = json.dumps({"error": "this host answers no requests"})


@dataclass(frozen=True, eq=False)
class Asker:
    """One job's `ask`. A host that limits spending finds it in `ASKER` while it answers.

    So `ask` stays a function of the request alone, and wrapping it in another function keeps the limits.
    """

    ask: Ask
    share: Fraction
    """Of a whole run's rounds, those that this job plays."""
    runs: int
    """How many the entry has: one for each seed."""

    def __call__(self, request: Any) -> Any:
        token = ASKER.set(self)
        try:
            return self.ask(request)
        finally:
            ASKER.reset(token)


ASKER: ContextVar[Asker | None] = ContextVar("asker", default=None)


class CallRecorder:
    """Answers a round from its recorded calls if it has any, and otherwise through `ask`."""

    def __init__(self, ask: Ask | None, recorded: Iterable[Call]) -> None:
        self.calls: list[Call] = []
        """Those that were answered live."""
        self._ask, self._bytes = ask, 0
        self._recorded: dict[int, deque[Call]] = {}
        for call in recorded:
            self._recorded.setdefault(call.round, deque()).append(call)

    def answer(self, request: Any, number: int) -> str:
        text = json.dumps(request, sort_keys=True, separators=(",", ":"))
        # Replayed calls count too, so that a rerun meets the limit on the same call.
        self._bytes += len(text)
        if self._bytes > CALL_BYTES:
            raise EntrantFault("asks", f"its calls to the host came to more than {CALL_BYTES // 2**20} MB")
        if (waiting := self._recorded.get(number)) is not None:
            if not waiting or waiting[0].request != text:
                raise EntrantFault("replay", "it asked the host something other than what was recorded")
            answer = waiting.popleft().answer
        elif self._ask is None:
            answer = _NO_HOST
        else:
            answer = json.dumps(self._ask(request))
            self.calls.append(Call(round=number, request=text, answer=answer))
        self._bytes += len(answer)
        return answer

    def has_unmade(self, number: int) -> bool:
        return bool(self._recorded.get(number))

    def end_round(self, number: int) -> None:
        if self.has_unmade(number):
            raise EntrantFault("replay", "it left a recorded call unmade")
