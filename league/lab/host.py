"""The host's side of a program's calls to models. The keys and the network stay here."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, ValidationError

from league.config.paths import File
from league.config.toml import Document, Integer, Number, Table, Text, number, read_toml
from league.errors import BadInput, suggest
from league.lab.chat import PATIENCE_SECONDS, endpoint, role_endpoint
from league.lab.recording import MAX_TOKENS, Model, Recording, open_recording, role_model
from league.runner.asks import Ask
from ledger.codec import first_fault

_ROLE = "GENERATOR"
_REQUEST_BYTES = 32_768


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
    rates: tuple[Decimal, Decimal] | None = None
    """US dollars for a million tokens in, and out."""
    request_bytes: int = _REQUEST_BYTES

    def answer(self, question: _Question) -> dict[str, Any]:
        settings: dict[str, Any] = {"temperature": question.temperature, "seed": question.seed}
        if question.json_schema:
            form = {"name": "answer", "strict": True, "schema": question.json_schema}
            settings["response_format"] = {"type": "json_schema", "json_schema": form}
        most = self.model.max_tokens
        model = replace(self.model, max_tokens=min(question.max_tokens or most, most))
        reply = model.ask([message.model_dump() for message in question.messages], **settings)
        cost = None
        if self.rates:
            cost = float((reply.tokens_in * self.rates[0] + reply.tokens_out * self.rates[1]) / 10**6)
        usage = {"tokens_in": reply.tokens_in, "tokens_out": reply.tokens_out, "cost_usd": cost}
        return {"model": model.name, "text": reply.text, "truncated": reply.truncated, "usage": usage}


@contextmanager
def model_host(
    models: File | None = None, *, record: File | None = None, replay: File | None = None
) -> Iterator[Ask]:
    """Answer strategies' requests for a language model, inside a `with` block.

    The API keys and the network stay with the host, outside the strategy's sandbox. A request that is not
    well formed is answered with an error. An endpoint that fails counts as the host's fault.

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
            offers = {model.name: Offer(model)}
        else:
            offers = _read_card(read_toml(Path(models)), recording)
        yield lambda request: _answer(offers, request)


def _answer(offers: Mapping[str, Offer], request: Any) -> dict[str, Any]:
    try:
        question = _Question.model_validate(request)
        size = len(json.dumps(request, ensure_ascii=False, allow_nan=False).encode())
    except ValidationError as error:
        return {"error": f"this is no request for a model: {first_fault(error)}"}
    except ValueError:
        return {"error": "this request holds NaN, or text that is not Unicode"}
    name = question.model or next(iter(offers))
    if name not in offers:
        return {"error": f'this host has no model "{name[:64]}". {suggest(name[:64], offers)}'}
    if size > offers[name].request_bytes:
        return {"error": f"a request has at most {offers[name].request_bytes:,} bytes, and this has {size:,}"}
    return offers[name].answer(question)


def _rate(value: object) -> Decimal:
    if (rate := Decimal(number(value))) < 0:
        raise BadInput(f"expected dollars for a million tokens, 0 or more, not {value}.")
    return rate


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
    input: Annotated[Decimal, PlainValidator(_rate)] = Field(examples=["0.15"])
    output: Annotated[Decimal, PlainValidator(_rate)] = Field(examples=["0.60"])
    max_tokens: Integer = MAX_TOKENS
    max_request_bytes: Integer = _REQUEST_BYTES
    patience: Number = str(PATIENCE_SECONDS)


def _read_card(card: Document, recording: Recording) -> dict[str, Offer]:
    if not card.values:
        raise BadInput(f"{card.source} names no model. Add a [NAME] table with input and output rates.")
    return {name: _offer(card, name, recording) for name in card.values}


def _offer(card: Document, name: str, recording: Recording) -> Offer:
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
