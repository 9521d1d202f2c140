"""One chat completion from an OpenAI-compatible endpoint. This is the only code that uses an API key."""

import json
import os
import re
import time
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeInt

from league.errors import BadInput, Unavailable
from ledger.display import one_line
from ledger.request import Reply, TooLarge, TooSlow, Unreachable, post

Request = dict[str, Any]
Message = dict[str, str]

PATIENCE_SECONDS = 300.0
PAUSES = (1.0, 4.0, 15.0)
"""Seconds before each further try, unless the server names its own."""

_LONGEST_PAUSE = 60.0
_REPLY_BYTES = 4 * 2**20
_SHORTEST_SECRET = 6
"""Shorter keys are stand-ins such as "none", and hiding those would spoil honest replies."""
_BASE_URL = re.compile(r"https?://[^\s/@?#]+(/[^\s@?#]*)?", re.IGNORECASE)
_THOUGHTS = re.compile(r"\A\s*<think>.*?</think>", re.S)
_FENCED = re.compile(r"^[ \t]*```[^\n`]*\n(.*?)^[ \t]*```", re.M | re.S)


class Completion(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    text: str
    truncated: bool
    tokens_in: NonNegativeInt
    tokens_out: NonNegativeInt
    """As the server counts them, or 0 if it does not say."""

    @property
    def flaw(self) -> str | None:
        if self.truncated:
            return "the reply was cut off at the token limit"
        return None if self.text.strip() else "the reply was empty"

    @property
    def code(self) -> list[str]:
        """Its fenced blocks, or all of it if there are none."""
        return _FENCED.findall(self.text) or [self.text]


@dataclass(frozen=True)
class Endpoint:
    base_url: str = field(repr=False)
    key: str = field(repr=False)
    patience: float = PATIENCE_SECONDS

    def complete(self, request: Request) -> Completion:
        """Time-outs, 429s and server errors are tried again. Errors may be logged, so they hold no URL."""
        pauses = list(PAUSES)
        while True:
            try:
                return self._reply(self._post(request))
            except _Failed as failure:
                if not (pauses and failure.may_pass):
                    raise Unavailable(one_line(f"model {request['model']} {failure}")) from None
                usual = pauses.pop(0)
                time.sleep(usual if failure.pause is None else min(failure.pause, _LONGEST_PAUSE))

    def _post(self, request: Request) -> bytes:
        url, body = f"{self.base_url.rstrip('/')}/chat/completions", json.dumps(request).encode()
        headers = {"Content-Type": "application/json"}
        if self.key:
            headers["Authorization"] = f"Bearer {self.key}"
        try:
            reply = post(url, body, headers, _REPLY_BYTES, self.patience)
        except TooLarge:
            raise _Failed(f"sent more than {_REPLY_BYTES:,} bytes. Check its base URL.") from None
        except TooSlow:
            raise _Failed(f"did not answer within {self.patience:g} seconds. Try later.", True) from None
        except (Unreachable, BadInput):
            raise _Failed("cannot be reached. Check its base URL, and that its server is up.") from None
        except Unavailable:
            raise _Failed("broke off its answer, or garbled it. Try later.", True) from None
        _check_status(reply, self._hide(reply.body.decode(errors="replace")))
        return reply.body

    def _reply(self, body: bytes) -> Completion:
        try:
            answer = json.loads(body)
            choice, usage = answer["choices"][0], answer.get("usage") or {}
            text = (choice["message"].get("content") or "").encode(errors="replace").decode()
            return Completion(
                text=self._hide(_THOUGHTS.sub("", text)),
                truncated=choice.get("finish_reason") == "length",
                tokens_in=usage.get("prompt_tokens") or 0,
                tokens_out=usage.get("completion_tokens") or 0,
            )
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise _Failed("sent no whole chat completion. Check its base URL.", True) from None

    def _hide(self, text: str) -> str:
        """A server may echo the key."""
        if len(self.key) < _SHORTEST_SECRET:
            return text
        return text.replace(self.key, "[key]").replace(self.key.replace("/", r"\/"), "[key]")


class _Failed(Exception):
    def __init__(self, words: str, may_pass: bool = False, pause: float | None = None) -> None:
        super().__init__(words)
        self.may_pass, self.pause = may_pass, pause


def _check_status(reply: Reply, said: str) -> None:
    status = reply.status
    if status in (401, 403):  # Such answers often quote part of the key.
        raise _Failed(f"refused the API key, with status {status}. Check the key.")
    if status in (408, 429) or status >= 500:
        wait = reply.headers.get("Retry-After", "")
        pause = float(wait) if wait.isdecimal() else None
        raise _Failed(f"is busy or down, with status {status}. Try later.", True, pause)
    if status != 200:
        raise _Failed(f"answered with status {status} ({said[:200]}). Check its name and base URL.")


def endpoint(base_url: str | None, key_variable: str | None, where: str, patience: float) -> Endpoint:
    """`where` names the setting that gave the URL. Neither it nor the key is quoted in an error."""
    if not base_url:
        raise BadInput(
            f"{where} is not set, and no endpoint is contacted by default. "
            "Give an OpenAI-compatible one, such as http://127.0.0.1:8080/v1."
        )
    if not _BASE_URL.fullmatch(base_url):
        raise BadInput(f"{where} must be a URL like https://HOST/v1, with no password or query in it.")
    if not 0 < patience <= 86_400:
        raise BadInput(f"--patience must be above 0 and at most 86,400 seconds, not {patience:g}.")
    key = os.environ.get(key_variable, "").strip() if key_variable else ""
    if not re.fullmatch(r"[!-~]*", key):
        raise BadInput(f"{key_variable} holds a space or a character that no API key has. Set it again.")
    return Endpoint(base_url, key, patience)


def role_endpoint(role: str, patience: float) -> Endpoint:
    """A role without a URL of its own uses the generator's. Only then may it borrow the generator's key."""
    own, shared = (os.environ.get(f"{each}_BASE_URL") for each in (role, "GENERATOR"))
    borrows = own in (None, "", shared) and not os.environ.get(f"{role}_API_KEY")
    where = f"{role if own else 'GENERATOR'}_BASE_URL"
    return endpoint(own or shared, f"{'GENERATOR' if borrows else role}_API_KEY", where, patience)


def said_by(role: str, content: str) -> Message:
    return {"role": role, "content": content}
