"""What the product promises now, and whether that keeps the promises in fixtures/contract.json.

    python -m tests.contract.record

adds what is new to that file. It never takes a promise back.
"""

import dataclasses
import inspect
import json
import re
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import httpx

import league
from cli.help import choices, commands, is_argument
from league.entrant.remote import wire
from tests.app.nodes import node_peer, own_files
from tests.contract.play import play
from tests.docs.reference import root
from tests.league.lab.mcp.kit import in_process
from tests.outside import ROOT
from tests.world import World

FILE = ROOT / "fixtures/contract.json"

_MADE_BY_CALLERS = ("Proposal", "Reading")
_FOR_OUR_OWN_USE = {
    "Board": {"tracks"},
    "Inspection": {"found", "headings", "rows"},
    "Tick": {"attempt"},
    "Verification": {"ask", "fail", "find"},
}
"""Members that are no promise, as the manual says: they build a result, or hold an internal type."""


def _parameters(function):
    found = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    named = [each for each in found if each.kind != each.VAR_KEYWORD]
    return {
        "positional": [each.name for each in named if each.kind != each.KEYWORD_ONLY],
        "keywords": sorted(each.name for each in named if each.kind == each.KEYWORD_ONLY)
        + ["**"] * (len(named) < len(found)),
        "required": sorted(each.name for each in named if each.default is each.empty),
    }


def _members(kind):
    if issubclass(kind, Exception):
        return {"caught_as": [each.__name__ for each in kind.__mro__[1:-3]]}
    fields = [each.name for each in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    hidden = {name for base in kind.__mro__ for name in _FOR_OUR_OWN_USE.get(base.__name__, ())}
    names = {name for name in (*fields, *dir(kind)) if not name.startswith("_")} - hidden - set(dir(tuple))
    names |= set(fields) & set(dir(tuple))
    methods = {name: each for name in names if inspect.isfunction(each := getattr(kind, name, None))}
    found = {"members": sorted(names)} | {name: _parameters(methods[name]) for name in sorted(methods)}
    return found | (_parameters(kind) if kind.__name__ in _MADE_BY_CALLERS else {})


def _export(value):
    if inspect.isclass(value):
        return _members(value)
    result = inspect.signature(value).return_annotation
    bases = result.__mro__ if inspect.isclass(result) else ()
    is_unexported = any(each.__module__.startswith("scoring.") for each in bases)
    return _parameters(value) | ({"result": _members(result)} if is_unexported else {})


def python():
    return {name: _export(getattr(league, name)) for name in sorted(league.__all__)}


def _spellings(flag):
    """Each way to write it, so that a choice that goes, or a switch that gains a value, is a loss."""
    once = " ".join(["X"] * flag.nargs)
    values = [""] if flag.is_flag else choices(flag) or [once, *([f"{once}..."] if flag.multiple else [])]
    return [f"{name} {value}".strip() for name in (*flag.opts, *flag.secondary_opts) for value in values]


def _command(command):
    return {
        "positional": [each.metavar for each in command.params if is_argument(each)],
        "flags": sorted(way for each in command.params if not is_argument(each) for way in _spellings(each)),
        "required": [
            each.metavar if is_argument(each) else each.opts[0] for each in command.params if each.required
        ],
    }


def command_line():
    return {"": _command(root())} | {name: _command(each) for name, each in sorted(commands(root()))}


def _keys(value, path, found):
    if isinstance(value, list):
        for each in value:
            _keys(each, f"{path}[]", found)
    elif isinstance(value, dict):
        for key, each in value.items():
            is_data = re.search(
                r"\.(weights|forecasts|by_difficulty|(diagnostics|factors)\.entries|loadings(_t)?)$", path
            )
            name = "*" if is_data else key
            found.setdefault(path or ".", set()).add(name)
            _keys(each, f"{path}.{name}", found)


def json_keys():
    return _keys_by_name(play())


def _keys_by_name(documents):
    """By command and by path, the keys of what it printed. `*` is a name from the data."""
    found = {}
    for name, document in documents:
        _keys(document, "", found.setdefault(name, {}))
    return {
        name: {path: sorted(keys) for path, keys in sorted(found[name].items())} for name in sorted(found)
    }


def server():
    world = World(Path.cwd())
    blob = next(path for path in world.public.glob("blobs/*/*")).relative_to(world.public).as_posix()
    league.publish(world.folder)
    examples = {
        "GET /": "",
        "GET /blobs/": blob,
        "GET /checkpoint": "checkpoint",
        "GET /tile/": "tile/0/000.p/3",
        "GET /tile/entries/": "tile/entries/000.p/3",
    }
    with league.serve(world.folder) as running, httpx.Client(base_url=running.url, trust_env=False) as client:
        routes = [route for route, path in examples.items() if client.get(path).is_success]
        routes += [
            f"POST /{path}"
            for path in (wire.STATE, wire.STATEMENTS)
            if wire.MARK in client.post(path).headers
        ]
    found = {"routes": routes, "headers": [wire.MARK]}
    found["statuses"] = [f"{kind.__name__} {status}" for kind, status in wire.STATUSES.items()]
    for message in (wire.Question, wire.Cover, wire.Answer, wire.Proved, wire.Value):
        keys = sorted(message.model_fields)
        found[message.__name__.lower()] = {"keys": keys, "required": keys}
    return found


def _schema_keys(schema, path, named):
    if "$ref" in schema:
        schema = named[schema["$ref"].rpartition("/")[2]]
    if keys := schema.get("properties"):
        yield path or ".", sorted(keys)
    inner = [(f"{path}.{key}", each) for key, each in (keys or {}).items()]
    inner += [(path, each) for each in schema.get("anyOf", ())]
    inner += [(f"{path}[]", schema.get("items")), (f"{path}.*", schema.get("additionalProperties"))]
    for place, each in inner:
        yield from _schema_keys(each, place, named) if isinstance(each, dict) else ()


def mcp():
    """Each tool's arguments, and the keys of its result."""
    world = World(Path.cwd())
    with in_process(Path.cwd(), world.folder, key=world.key("ada")) as model:
        tools = sorted(model.tools.items())
    return {
        name: {
            "arguments": sorted(tool.input_schema["properties"]),
            "required": sorted(tool.input_schema.get("required", ())),
            "result": dict(sorted(_schema_keys(tool.output_schema, "", tool.output_schema.get("$defs")))),
        }
        for name, tool in tools
    }


def npm():
    golden = ROOT / "fixtures/golden/2"
    kept = own_files(golden / "fund.view.key", golden / "early.checkpoint", *golden.glob("receipts/*"))
    options = {"files": kept, "policy": (golden / "test.policy").read_text("utf-8")}
    names, documents = node_peer("contract_peer.js", Path.cwd())([golden / "league/public", options])
    return names | {"json": _keys_by_name(documents.items())}


PARTS = {"python": python, "commands": command_line, "json": json_keys, "server": server}
PARTS |= {"mcp": mcp, "npm": npm}


def promised(part):
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        return PARTS[part]()


def breaches(old, new, path=()):
    """Each way in which something that worked under `old` fails under `new`."""
    where, kind = " > ".join(path), path[-1] if path and isinstance(old, list) else None
    if kind == "required":
        yield from (f"{where}: {name} was optional, or absent" for name in new if name not in old)
    elif kind == "positional":
        if new[: len(old)] != old:
            yield f"{where}: {old} became {new}"
    else:
        for name in old:
            if name not in new:
                yield f"{where}: {name} is gone"
            elif isinstance(old, dict):
                yield from breaches(old[name], new[name], (*path, name))


def recorded():
    return json.loads(FILE.read_text("utf-8"))


def _format(value, depth=1):
    """A list takes one line, so that the file stays short."""
    if not isinstance(value, dict) or not any(value.values()):
        return json.dumps(value)
    lines = (f"{' ' * depth}{json.dumps(key)}: {_format(each, depth + 1)}" for key, each in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{' ' * (depth - 1)}}}"


def main():
    now = {part: promised(part) for part in PARTS}
    if FILE.exists() and (broken := list(breaches(recorded(), now))):
        sys.exit("\n".join(["Nothing was recorded, since these promises are broken:", *broken]))
    FILE.write_text(_format(now) + "\n", "utf-8", newline="\n")


if __name__ == "__main__":
    main()
