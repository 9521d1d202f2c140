"""Calls to models, kept as JSON lines by the digest of each request, and replayed with no network."""

import json
import math
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, NonNegativeInt, TypeAdapter

from league.config.paths import File
from league.config.text import read_bytes
from league.errors import BadInput, Refused
from league.lab.chat import Completion, Endpoint, Message, Unanswered, role_endpoint
from league.lab.refusals import Request
from league.reader.usage import reply_warnings
from ledger.disk import make_folder
from ledger.hashing import digest

MAX_TOKENS = 4096


class _Asked(BaseModel, extra="forbid"):
    digest: str
    role: str
    request: dict[str, Any]


class _Answered(_Asked):
    reply: Completion


class _Failed(_Asked):
    error: str
    lost: NonNegativeInt = 0


_LINE: TypeAdapter[_Answered | _Failed] = TypeAdapter(_Answered | _Failed)


class Recording:
    """With no path it keeps nothing. One that is being recorded answers what it holds, so work resumes."""

    def __init__(self, path: Path | None = None, *, replays: bool = False) -> None:
        self.replays, self._path, self._lock = replays, path, threading.Lock()
        lines = recorded_lines(path, mend=not replays) if path and (replays or path.exists()) else []
        self._lines = {line["digest"]: line for line in lines}
        """A later line for the same request replaces a failure."""
        self._unused = set(self._lines)
        self._under_way: dict[str, threading.Lock] = {}

    def send(
        self, role: str, request: Request, endpoint: Endpoint | None, paid_tries: float = math.inf
    ) -> Completion:
        """There is no endpoint in a replay. A recorded failure is then raised again.

        The key is the request as it was made, however the endpoint had to amend it. Tries that the recording
        says were lost count against `paid_tries`, so a resumed or replayed call costs what the first did.
        """
        key = _digest([role, request])
        # Two runs may ask the same at once. Both must get the one answer that a replay will give them.
        with self._under_way.setdefault(key, threading.Lock()) if self._path else nullcontext():
            line = self._lines.get(key, {})
            lost = line.get("reply", line).get("lost", 0)
            if endpoint and "reply" not in line and lost < paid_tries:
                line = {"digest": key, "role": role, "request": request}
                try:
                    reply = endpoint.complete(request, paid_tries - lost)
                    lost += reply.lost
                    line["reply"] = reply.model_copy(update={"lost": lost}).model_dump(exclude_defaults=True)
                except Unanswered as error:
                    lost += error.lost
                    line |= {"error": str(error), "lost": lost}
                self._keep(line)
        if not line:
            raise Refused(
                f"{self._path} has no answer to request {key[:12]}: an input or a setting has changed "
                "since it was recorded. Restore that, or record it again."
            )
        self._unused.discard(key)
        if "error" in line or lost >= paid_tries:
            raise Unanswered(line.get("error", "no try that could be paid for was answered"), lost)
        return Completion.model_validate(line["reply"])

    def first_request(self, role: str) -> Request:
        return next((line["request"] for line in self._lines.values() if line["role"] == role), {})

    def check_used(self) -> None:
        if self.replays and self._unused:
            raise Refused(
                f"{self._path} has calls left over: {len(self._unused)} of {len(self._lines)}. "
                "Replay it with the inputs and settings that recorded it."
            )

    def _keep(self, line: dict[str, Any]) -> None:
        if self._path:
            make_folder(self._path.parent)
            with self._lock, self._path.open("ab") as file:
                file.write(json.dumps(line | {"check": _digest(line)}).encode() + b"\n")
                self._lines[line["digest"]] = line


@contextmanager
def open_recording(record: File | None, replay: File | None) -> Iterator[Recording]:
    if record and replay:
        raise BadInput("--record and --replay do not go together. Choose one.")
    path = record or replay
    recording = Recording(Path(path) if path else None, replays=bool(replay))
    yield recording
    recording.check_used()


@dataclass(frozen=True)
class Model:
    role: str
    name: str
    max_tokens: int
    endpoint: Endpoint | None
    recording: Recording
    replies: list[Completion] = field(default_factory=list)
    """To `ask`, so far."""

    def request(self, messages: Sequence[Message], **settings: Any) -> Request:
        return {"model": self.name, "messages": list(messages), "max_tokens": self.max_tokens} | settings

    def ask(self, messages: Sequence[Message], **settings: Any) -> Completion:
        reply = self.recording.send(self.role, self.request(messages, **settings), self.endpoint)
        self.replies.append(reply)
        return reply

    @property
    def warnings(self) -> list[str]:
        remedy = f"Raise --max-tokens from {self.max_tokens}"
        return reply_warnings(self.replies, f"the {self.role.lower()}, {self.name},", remedy)


def role_model(role: str, recording: Recording, max_tokens: int | None, patience: float) -> Model:
    """The GENERATOR or the JUDGE, as the environment names it. A replay takes it from the recording."""
    if max_tokens is not None and max_tokens < 1:
        raise BadInput(f"--max-tokens must be at least 1, not {max_tokens}.")
    if recording.replays:
        first = recording.first_request(role)
        return Model(role, first.get("model", ""), max_tokens or first.get("max_tokens", 1), None, recording)
    endpoint = role_endpoint(role, patience)
    if not (name := os.environ.get(f"{role}_MODEL") or os.environ.get("GENERATOR_MODEL")):
        raise BadInput("GENERATOR_MODEL is not set. Set it to the name of a model at that endpoint.")
    return Model(role, name, max_tokens or MAX_TOKENS, endpoint, recording)


def _digest(value: object) -> str:
    return digest("model-call", json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hex()


def recorded_lines(path: Path, *, mend: bool = False) -> list[dict[str, Any]]:
    """Every line, checked. `mend` cuts a last line that was only half written from the file."""
    data = read_bytes(path) if not path.is_file() or path.stat().st_size else b""
    *complete, last = data.split(b"\n")
    torn = mend and last.startswith(b'{"digest": ')
    lines = []
    for number, text in enumerate(complete if torn or not last else [*complete, last], 1):
        try:
            line = json.loads(text)
            intact = line.pop("check") == _digest(line)
            if intact:  # A request is the entrant's own, and may be nested deeper than pydantic reads.
                shallow = dict.fromkeys(line["request"].keys())
                _LINE.validate_json(json.dumps(line | {"request": shallow}), strict=True)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise BadInput(f"{path} line {number}: this is not a recorded call. Name a recording.") from None
        if not intact:
            raise Refused(f"{path} line {number} was changed after it was recorded. Record it again.")
        lines.append(line)
    if torn:
        os.truncate(path, len(data) - len(last))
    return lines
