"""The host's side of a program's calls to models. The keys and the network stay here."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, ValidationError

from league.config.paths import File
from league.config.toml import Document, Integer, Number, Table, Text, number, read_toml
from league.errors import BadInput, suggest
from league.lab.chat import PATIENCE_SECONDS, Completion, Unanswered, endpoint, role_endpoint
from league.lab.recording import MAX_TOKENS, Model, Recording, open_recording, role_model
from league.lab.refusals import Request
from league.lab.spending import Account, Budget
from league.reader.usage import dollars
from league.runner.asks import Ask
from ledger.codec import first_fault

_ROLE = "GENERATOR"
_REQUEST_BYTES = 32_768
_TEMPLATE_TOKENS = 256
"""Allowed for what a server puts around the messages, such as a system prompt of its own."""


class _Closed(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _Message(_Closed):
    role: Literal["system", "user", "assistant"]
    content: str


class _Question(_Closed):
    """All that a program may set. It cannot name an address, a header or a tool."""

    messages: Annotated[list[_Message], Field(min_length=1)]
    model: str | None = None
    max_tokens: Annotated[int, Field(ge=1)] | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] = 0
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    json_schema: dict[str, Any] | None = None


@dataclass(frozen=True)
class Offer:
    model: Model
    rates: tuple[Fraction, Fraction] | None = None
    """US dollars for a million tokens in, and out."""
    request_bytes: int = _REQUEST_BYTES

    def answer(self, question: _Question, account: Account) -> dict[str, Any]:
        model, request = self.model, self._request(question)
        # No token is shorter than a byte.
        worst_cost = self._cost(_size(request) + _TEMPLATE_TOKENS, request["max_tokens"])
        if not (tries := account.covers(worst_cost)):
            return _over_limit(account, worst_cost)
        try:
            reply = model.recording.send(model.role, request, model.endpoint, tries)
        except Unanswered as error:
            usage = self._settle(account, None, int(min(error.lost, tries)), worst_cost)
            if error.lost < tries:
                raise
            return _over_limit(account, worst_cost) | {"usage": usage}
        usage = self._settle(account, reply, reply.lost, worst_cost)
        answer = {"model": model.name, "text": reply.text, "truncated": reply.truncated, "usage": usage}
        return answer | ({"ignored": list(reply.ignored)} if reply.ignored else {})

    def _request(self, question: _Question) -> Request:
        most = self.model.max_tokens
        settings: dict[str, Any] = {"temperature": question.temperature, "seed": question.seed}
        if question.json_schema:
            form = {"name": "answer", "strict": True, "schema": question.json_schema}
            settings["response_format"] = {"type": "json_schema", "json_schema": form}
        messages = [message.model_dump() for message in question.messages]
        return self.model.request(messages, max_tokens=min(question.max_tokens or most, most), **settings)

    def _settle(
        self, account: Account, reply: Completion | None, lost: int, worst_cost: Fraction
    ) -> dict[str, Any]:
        """Charge the call, and give its `usage`. Each try of unknown cost is charged the `worst_cost`."""
        tokens_in, tokens_out = (reply.tokens_in, reply.tokens_out) if reply else (0, 0)
        usage: dict[str, Any] = {"tokens_in": tokens_in, "tokens_out": tokens_out, "cost_usd": None}
        if self.rates is None:
            return usage
        cost, is_counted = self._cost(tokens_in, tokens_out), bool(tokens_in and tokens_out)
        if reply and not is_counted:
            cost = max(cost, worst_cost)
        cost += lost * worst_cost
        account.spent += cost
        return (
            usage | {"cost_usd": float(cost)} | ({"charged_in_full": True} if lost or not is_counted else {})
        )

    def _cost(self, tokens_in: int, tokens_out: int) -> Fraction:
        rate_in, rate_out = self.rates or (0, 0)
        return Fraction(tokens_in * rate_in + tokens_out * rate_out, 10**6)


def _over_limit(account: Account, worst_cost: Fraction) -> dict[str, Any]:
    cost, left, limit = (dollars(float(each or 0)) for each in (worst_cost, account.left, account.limit))
    return {
        "error": f"the call could cost {cost}, and the spending limit leaves {left} of {limit}",
        "limit": True,
    }


def _size(request: Any) -> int:
    return len(json.dumps(request, ensure_ascii=False, allow_nan=False).encode())


@contextmanager
def model_host(
    models: File | None = None, *, record: File | None = None, replay: File | None = None
) -> Iterator[Ask]:
    """Answer strategies' requests for a language model, inside a `with` block.

    The API keys and the network stay with the host, outside the strategy's sandbox. A request that is not
    well formed is answered with an error. An endpoint that fails counts as the host's fault. A call that
    could pass a spending limit of the rate card is not made, and its answer has `error` and `"limit": true`.

    Args:
        models: A rate card: a TOML file with one table for each model on offer. Without it, the one model is
            that of the environment's `GENERATOR_BASE_URL`, `GENERATOR_MODEL` and `GENERATOR_API_KEY`.
        record: A file to record each request and its reply in.
        replay: A recording to answer from, so that no endpoint is contacted.

    Yields:
        A function to pass as `ask` to `run` or `backtest`.

    Raises:
        BadInput: The rate card or the recording cannot be read, or a model's URL or key is not set.
        Refused: The recording to replay was changed, lacks an answer, or has answers left over at the end.
        Unavailable: From the function, when an endpoint cannot be reached or keeps failing.
    """
    with open_recording(record, replay) as recording:
        if models is None:
            model = role_model(_ROLE, recording, MAX_TOKENS, PATIENCE_SECONDS)
            offers, budget = {model.name: Offer(model)}, Budget()
        else:
            offers, budget = _read_card(read_toml(Path(models)), recording)
        yield lambda request: _answer(offers, budget, request)


def _answer(offers: Mapping[str, Offer], budget: Budget, request: Any) -> dict[str, Any]:
    try:
        question = _Question.model_validate(request)
        size = _size(request)
    except ValidationError as error:
        return {"error": f"this is no request for a model: {first_fault(error)}"}
    except ValueError:
        return {"error": "this request holds NaN, or text that is not Unicode"}
    name = question.model or next(iter(offers))
    if name not in offers:
        return {"error": f'this host has no model "{name[:64]}". {suggest(name[:64], offers)}'}
    if size > offers[name].request_bytes:
        return {"error": f"a request has at most {offers[name].request_bytes:,} bytes, and this has {size:,}"}
    with budget.account() as account:
        return offers[name].answer(question, account)


def _dollars(what: str) -> PlainValidator:
    def convert(value: object) -> Fraction:
        if (amount := Fraction(number(value))) < 0:
            raise BadInput(f"expected {what}, 0 or more, not {value}.")
        return amount

    return PlainValidator(convert)


_Rate = Annotated[Fraction, _dollars("dollars for a million tokens")]
_Limit = Annotated[Fraction | None, _dollars("dollars")]


def _variable(value: object) -> str:
    """The value is not quoted, since it may be a key that was put here by mistake."""
    if not (isinstance(value, str) and value.isidentifier()):
        raise BadInput("expected the name of an environment variable, not a key.")
    return value


class _Listing(Table):
    """One table of a rate card."""

    model: Text | None = None
    base_url: Text | None = None
    key_variable: Annotated[str | None, PlainValidator(_variable)] = None
    input: _Rate = Field(examples=["0.15"])
    output: _Rate = Field(examples=["0.60"])
    max_tokens: Integer = MAX_TOKENS
    max_request_bytes: Integer = _REQUEST_BYTES
    patience: Number = str(PATIENCE_SECONDS)


class _Limits(Table):
    """The keys above a rate card's first table."""

    run_limit_usd: _Limit = None
    entry_limit_usd: _Limit = None


def _read_card(card: Document, recording: Recording) -> tuple[dict[str, Offer], Budget]:
    if not (names := [name for name, value in card.values.items() if isinstance(value, dict)]):
        raise BadInput(f"{card.source} names no model. Add a [NAME] table with input and output rates.")
    limits = card.parse(_Limits, {key: value for key, value in card.values.items() if key not in names})
    offers = {name: _offer(card, name, recording) for name in names}
    return offers, Budget(limits.run_limit_usd, limits.entry_limit_usd)


def _offer(card: Document, name: str, recording: Recording) -> Offer:
    if misplaced := next((key for key in card.values[name] if key in _Limits.model_fields), None):
        raise BadInput(
            f"{card.place(name, misplaced)}: a limit is for all models. Put it above the first [table]."
        )
    listing = card.parse(_Listing, card.values[name], name)
    url, variable, patience = listing.base_url, listing.key_variable, float(listing.patience)
    if recording.replays:
        reached = None
    elif variable and not os.environ.get(variable):
        raise BadInput(
            f"{card.place(name, 'key_variable')}: that variable is not set. Put the API key in it."
        )
    elif url or variable:
        reached = endpoint(url, variable, card.place(name, "base_url"), patience)
    else:
        reached = role_endpoint(_ROLE, patience)
    called = name.strip() if listing.model is None else listing.model
    model = Model(_ROLE, called, listing.max_tokens, reached, recording)
    return Offer(model, (listing.input, listing.output), listing.max_request_bytes)
