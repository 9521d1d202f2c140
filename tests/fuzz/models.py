"""Targets for what language models, their servers and the programs that ask them may send."""

import asyncio
import json
import os
from functools import cache
from unittest.mock import patch

import league
from league.config.program import program_for
from league.config.validate import inspect_bundle
from league.errors import BadInput
from league.lab import chat
from league.lab.mcp.checks import _slip_in_settings
from league.lab.recording import _digest
from league.lab.tasks import read_tasks
from league.lab.template import agent
from league.lab.template.market import Market
from league.lab.traces import Traces, _value
from league.protocol.bundle import Bundle
from league.protocol.season import Rules
from league.reader.trace import Call
from league.reader.usage import usage_line, usage_of, with_return
from ledger.request import Reply
from tests.fuzz.kit import FIXTURES, Target, as_file, as_json, as_text, pick, scratch
from tests.fuzz.stories import rules
from tests.outside import ROOT
from tests.world import World

_CARD = b'run_limit_usd = 1\n[m]\nmodel = "m"\ninput = 0.1\noutput = 0.4\nmax_tokens = 60\npatience = 5\n'
_ASKED = {"messages": [{"role": "user", "content": "a"}], "temperature": 0.5, "seed": 1}
_ANSWERED = (
    b'{"choices": [{"message": {"content": "<think>a</think>b"}, "finish_reason": "stop"}],'
    b' "usage": {"prompt_tokens": 5, "completion_tokens": 2, "total_tokens": 9}}'
)
_STATUSES = (200, 200, 400, 429, 500)


def _ask(card=_CARD, request=_ASKED, status=200, body=_ANSWERED, **recording):
    """The host's answer must be fit to send to a program."""
    with (
        patch.dict(os.environ, GENERATOR_BASE_URL="http://model.invalid"),
        patch.object(chat, "post", return_value=Reply(status, {}, body)),
        patch.object(chat.time, "sleep"),
        league.model_host(as_file(card, "card"), **recording) as ask,
    ):
        json.dumps(ask(request), allow_nan=False)


def completions(data):
    status, body = pick(_STATUSES, data)
    _ask(status=status, body=body)


_COMPLETIONS = [
    b"\0" + _ANSWERED,
    b'\0{"choices": [{"message": {"content": [{"type": "text", "text": "a"}]}, "finish_reason": "length"}]}',
    b'\2{"error": {"message": "model output limit was reached, temperature unsupported, retryDelay: 3s"}}',
]


def rate_cards(data):
    """A card, or else a program's request."""
    _ask(request=as_json(data)) if data.startswith(b"{") else _ask(card=data)


def recordings(data):
    """A line's check has no secret, so a line is also tried with the check that fits it."""
    is_checked, raw = pick((False, True), data)
    if is_checked and isinstance(line := as_json(raw), dict):
        raw = json.dumps(line | {"check": _digest(line)}).encode()
    path = as_file(raw, "calls.jsonl")
    found = league.traces(path)
    found.to_jsonl(), found.chat().to_jsonl()
    _ask(replay=path)


def _recording_seeds():
    _ask(record=(path := as_file(b"", "seed.jsonl")))
    line = {key: value for key, value in json.loads(path.read_bytes()).items() if key != "check"}
    return [b"\0" + path.read_bytes(), b"\1" + json.dumps(line).encode()]


def traces(data):
    """No rule reads a trace, so an operator may put any text in a call."""
    request, _, answer = as_text(data).partition("\n")
    usage_line(usage := with_return(usage_of([Call(round=1, request=request, answer=answer)] * 2), 0.5, 1))
    found = Traces(({"request": _value(request), "answer": _value(answer)},))
    json.dumps([usage, found.to_json(), found.chat().to_json()], allow_nan=False)


_CALL = (
    json.dumps(_ASKED).encode() + b'\n{"text": "b", "truncated": false, "ignored": ["seed"], "limit": true,'
    b' "usage": {"tokens_in": 5, "tokens_out": 2, "cost_usd": 0.001, "charged_in_full": false}}'
)


@cache
def _template(name):
    return (ROOT / "league/lab/template" / name).read_bytes()


def stock_entry(data):
    """Its `model.toml`, and after a zero byte what the model says at every turn."""
    given, _, said = as_text(data).partition("\0")
    files = {"agent.py": _template("agent.py"), "model.toml": given.encode()}
    if slip := _slip_in_settings(Bundle(files=files)):
        raise BadInput(slip)
    settings = agent.read_settings(given.removeprefix("\ufeff"))
    asset = {"symbol": "AAA", "close_history": [1.0, 2.0, 1.5], "news": ["a"], "fundamentals": {"pe": 1.0}}
    market = Market({}, True)
    market.see({"symbols": [asset], "portfolio": [], "cash": 1.0})
    with (
        patch.dict(os.environ, LEAGUE_SEED="0"),
        patch.object(agent, "request", return_value={"text": said, "truncated": False}),
    ):
        json.dumps(agent.decide(market, settings), allow_nan=False)


_STOCK = b'executor = "a"\nmax_gross = 1.0\nmax_weight = 0.25\nturns = 1\nnotes = 2\nconfidence = true\n\0'


def _stock_seeds():
    return [
        _template("model.toml") + b'\0So: {"weights": {"A1": +0.5}}',
        _STOCK + b'{"A1": -0.5, "confidence": {"A1": 0.6}, "note": "a"}',
        _STOCK + b'{"tool": "prices", "asset": "A1", "count": 2}',
    ]


@cache
def _rules():
    return Rules.parse(rules(rules=2))


def manifests(data):
    bundle = Bundle(files={"league.toml": data, "a.py": b"class Strategy: pass"})
    inspect_bundle(bundle, rules=_rules())
    return program_for(bundle, _rules())


_MANIFESTS = [
    b'kind = "class"\nmain = "a.py"\nwarmup = 5\nrequires = ["a-b == 1.0rc1"]\nmask_side = true\n',
    b'command = ["python", "-u", "./a.py", "b"]\nhistory = 5\n[backtrader]\ncash = 1e4\npercent = 5.0\n',
]


@cache
def _server():
    from league.lab.mcp.server import make_server
    from league.lab.mcp.setup import set_up

    (root := scratch() / "served").mkdir()
    world = World(root).play("ada", rounds=1)
    return make_server(set_up(root, [str(world.folder)], world.key("ada")))


def tools(data):
    """Arguments of the MCP tools that run no code and name no source. The league is the one given."""
    from mcp.server.mcpserver.exceptions import ToolError

    from league.lab.mcp import server

    name, raw = pick(("score", "check", "status", "board", "explain", "decide"), data)
    if not isinstance(arguments := as_json(raw), dict) or "league" in arguments:
        raise BadInput("these are not arguments")
    with patch.object(server._log, "exception") as logged:
        try:
            return asyncio.run(_server().call_tool(name, arguments))
        except ToolError as error:
            if logged.called or type(error) is not ToolError:
                raise error.__context__.__context__ or error from None
            raise BadInput(str(error)) from None


_ARGUMENTS = [
    b'\0{"field": {"a": [0.01, -0.02, 0.03], "b": [0, 0.01, 0]}, "trials": 3, "periods_per_year": 252,'
    b' "gates": {"skill": 0.1}, "preset": "calibrated", "cash_rate": "2%", "page": 1}',
    b'\1{"returns": {"a": {"2024-01-02": 0.01, "2024-01-03": -0.02, "2024-01-04": 0}}, "trials": 2,'
    b' "reading": {"units": "fraction", "timezone": "UTC"}, "periods_per_year": 252}',
    b'\2{"season": "spring", "entrant": "ada", "rules": true, "at": "2024-01-13T00:00:00Z"}',
    b'\3{"season": "spring", "round": 1, "live": true}',
    b'\4{"entry": "ada", "round": 1, "as_of": 7}',
    b'\5{"weights": {"AAA": 0.5, "BBB": {"weight": -0.25}}, "round": 3}',
]

TARGETS = {
    "completions": Target(completions, lambda: _COMPLETIONS),
    "rate-cards": Target(
        rate_cards, lambda: [_CARD, json.dumps(_ASKED | {"json_schema": {"a": 1}, "max_tokens": 5}).encode()]
    ),
    "recordings": Target(recordings, _recording_seeds),
    "traces": Target(traces, lambda: [_CALL]),
    "stock-entry": Target(stock_entry, _stock_seeds),
    "manifests": Target(manifests, lambda: _MANIFESTS),
    "tasks": Target(
        lambda data: read_tasks(as_file(data)),
        lambda: [json.dumps(json.loads((FIXTURES / "lab/tasks.json").read_bytes())[:2]).encode()],
    ),
    "tools": Target(tools, lambda: _ARGUMENTS),
}
