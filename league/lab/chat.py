"""One chat completion from an OpenAI-compatible endpoint. This is the only code that uses an API key."""

import json
import math
import os
import re
import time
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeInt

from league.errors import BadInput, Unavailable
from league.lab.refusals import (
    Fix,
    Request,
    amended,
    fix_for,
    is_cut_off,
    is_quota_spent,
    pause_named,
)
from ledger.display import one_line
from ledger.request import Reply, TooLarge, TooSlow, Unreachable, post

Message = dict[str, str]

PATIENCE_SECONDS = 300.0
PAUSES = (1.0, 4.0, 15.0)
"""Seconds before each further try, unless the server names its own."""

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
    """As the server counts them, or 0 if it does not say. Reasoning is among those out."""
    ignored: tuple[str, ...] = ()
    """The settings that the server refused, and that it answered without."""
    lost: NonNegativeInt = 0
    """The earlier tries that gave no reply, and that the server may have billed."""

    @property
    def flaw(self) -> str | None:
        if self.truncated:
            return "the reply was cut off at the token limit"
        return None if self.text.strip() else "the reply was empty"

    @property
    def code(self) -> list[str]:
        """Its fenced blocks, or all of it if there are none."""
        return _FENCED.findall(self.text) or [self.text]


class Unanswered(Unavailable):
    """`lost` counts the tries that the server may have billed."""

    def __init__(self, reason: str, lost: int = 0) -> None:
        super().__init__(reason)
        self.lost = lost


@dataclass(frozen=True)
class Endpoint:
    base_url: str = field(repr=False)
    key: str = field(repr=False)
    patience: float = PATIENCE_SECONDS
    _fixes: set[Fix] = field(default_factory=set, repr=False, compare=False)

    def complete(self, request: Request, paid_tries: float = math.inf) -> Completion:
        """Time-outs, rate limits and server errors are tried again, while there are `paid_tries` left.

        Errors may be logged, so they hold no URL.
        """
        pauses, lost, fixes = list(PAUSES), 0, frozenset(self._fixes)
        while True:
            sent, ignored = amended(request, fixes)
            try:
                completion = self._read(self._post(sent), sent)
            except _Amend as refusal:
                fixes |= {refusal.fix}
            except _Failed as failure:
                lost += failure.billed
                if not (pauses and failure.may_pass and lost < paid_tries):
                    raise Unanswered(one_line(f"model {request['model']} {failure}"), lost) from None
                usual = pauses.pop(0)
                time.sleep(failure.pause or usual)
            else:
                # Only what worked is kept: an error may quote the request, and so one entry's words.
                self._fixes.update(fixes)
                return completion.model_copy(update={"ignored": ignored, "lost": lost})

    def _post(self, request: Request) -> Reply:
        url, body = f"{self.base_url.rstrip('/')}/chat/completions", json.dumps(request).encode()
        headers = {"Content-Type": "application/json"}
        if self.key:
            headers["Authorization"] = f"Bearer {self.key}"
        try:
            return post(url, body, headers, _REPLY_BYTES, self.patience)
        except TooLarge:
            raise _Failed(
                f"sent more than {_REPLY_BYTES:,} bytes. Check its base URL.", billed=True
            ) from None
        except TooSlow:
            raise _lost(f"did not answer within {self.patience:g} seconds. Try later.") from None
        except (Unreachable, BadInput):
            raise _Failed("cannot be reached. Check its base URL, and that its server is up.") from None
        except Unavailable:
            raise _lost("broke off its answer, or garbled it. Try later.") from None

    def _read(self, reply: Reply, sent: Request) -> Completion:
        if reply.status == 200:
            return self._completion(reply.body)
        said = self._hide(reply.body.decode(errors="replace"))
        if reply.status in (400, 422):
            if is_cut_off(said):
                return Completion(text="", truncated=True, tokens_in=0, tokens_out=0)
            if fix := fix_for(said, sent):
                raise _Amend(fix)
        raise _failure(reply, said)

    def _completion(self, body: bytes) -> Completion:
        try:
            answer = json.loads(body)
            choice, usage = answer["choices"][0], answer.get("usage") or {}
            truncated = choice.get("finish_reason") in ("length", "model_length")
            message = choice.get("message", {}) if truncated else choice["message"]
            text = _text(message.get("content")).encode(errors="replace").decode()
            tokens_in, tokens_out, total = (
                int(usage.get(f"{kind}_tokens") or 0) for kind in ("prompt", "completion", "total")
            )
            return Completion(
                text=self._hide(_THOUGHTS.sub("", text)),
                truncated=truncated,
                tokens_in=tokens_in,
                # Gemini counts reasoning only in the total.
                tokens_out=max(tokens_out, total - tokens_in),
            )
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            raise _lost("sent no whole chat completion. Check its base URL.") from None

    def _hide(self, text: str) -> str:
        """A server may echo the key."""
        if len(self.key) < _SHORTEST_SECRET:
            return text
        return text.replace(self.key, "[key]").replace(self.key.replace("/", r"\/"), "[key]")


def _text(content: Any) -> str:
    """Mistral may send a list of parts, with the model's thinking among them."""
    parts = content if isinstance(content, list) else [{"type": "text", "text": content or ""}]
    return "".join(part["text"] for part in parts if part["type"] == "text")


@dataclass
class _Amend(Exception):
    fix: Fix


class _Failed(Exception):
    def __init__(
        self, words: str, *, may_pass: bool = False, billed: bool = False, pause: float | None = None
    ) -> None:
        super().__init__(words)
        self.may_pass, self.billed, self.pause = may_pass, billed, pause


def _lost(words: str) -> _Failed:
    return _Failed(words, may_pass=True, billed=True)


def _failure(reply: Reply, said: str) -> _Failed:
    status = reply.status
    if status in (401, 403):  # Such answers often quote part of the key.
        return _Failed(f"refused the API key, with status {status}. Check the key.")
    if is_quota_spent(reply, said):
        return _Failed(
            f"says that the key's quota is spent, with status {status}. Add credit at the provider, or wait "
            "until the quota is renewed."
        )
    if status in (408, 429) or status >= 500:
        # Any other such error may come from a gateway, while the model behind it works on.
        billed = status not in (429, 503)
        words = f"is busy or down, with status {status}. Try later."
        return _Failed(words, may_pass=True, billed=billed, pause=pause_named(reply, said))
    return _Failed(f"answered with status {status} ({one_line(said, 200)}). Check its name and base URL.")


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


def chat_message(role: str, content: str) -> Message:
    return {"role": role, "content": content}
