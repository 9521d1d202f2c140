"""A model as an entrant: advisers write notes, and then one executor chooses weights.

Each of them may first do research, with the tools in market.py. This program has no key and no network. It
asks the host, which records every call.
"""

import json
import math
import os
import re
import sys
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING or __package__:
    from .market import TOOLS, Market, is_number
else:
    from market import TOOLS, Market, is_number

TRIES = 2
MOST_CALLS = 30
"""For one decision. The host takes two more: one to lift `max_tokens`, and one to save the memory."""
MEMORY = Path(".memory.json")
"""`league model decide` starts a process for each decision, and hands on the memory in this file."""
EXTRAS = ("weights", "confidence", "note", "cash")
"""The keys of an answer that are no labels. Cash is whatever the weights leave."""
MOST_NOTES = 20
MOST_WEIGHT = 2
"""A larger one may be meant as a percentage, so it is asked for again and not scaled down."""
NUMBER = {"type": "number"}
KEYS: dict[str, tuple[str, tuple[type, ...]]] = {
    **dict.fromkeys(("model", "executor"), ("text", (str,))),
    **dict.fromkeys(("turns", "notes"), ("a whole number", (int,))),
    **dict.fromkeys(("max_gross", "max_weight"), ("a number above 0", (int, float))),
    **dict.fromkeys(("json_schema", "confidence"), ("true or false", (bool,))),
    "max_tokens": ("a whole number above 0", (int,)),
    "temperature": ("a number, 0 or more", (int, float)),
    "advisers": ("a table of prompts", (dict,)),
}

Settings = dict[str, Any]
Talk = list[tuple[str, str]]


class SpentError(Exception):
    """The host's spending limit is reached."""


def main() -> None:
    try:
        settings = read_settings(Path("model.toml").read_text("utf-8-sig"))
    except ValueError as error:
        sys.exit(f"model.toml: {error}")
    market = Market(json.loads(MEMORY.read_bytes()) if MEMORY.exists() else {}, settings["notes"] > 0)
    while line := sys.stdin.readline():
        market.see(json.loads(line))
        try:
            decision = decide(market, settings) if market.assets else {"orders": []}
        except SpentError as error:
            decision = {"orders": [], "reasoning": str(error)}
        if MEMORY.exists():
            request({"memory": market.memory})
        send(decision)


def read_settings(text: str) -> Settings:
    """A slip must show before any call is paid for."""
    settings: Settings = {"turns": 0, "notes": 0, "advisers": {}} | tomllib.loads(text)
    for name in (*settings, "executor", "max_gross", "max_weight"):
        if name not in KEYS:
            raise ValueError(f"there is no setting {name}. There are {', '.join(KEYS)}")
        words, kinds = KEYS[name]
        value: Any = settings.get(name)
        if type(value) not in kinds or (int in kinds and not (value > 0 if "above" in words else value >= 0)):
            raise ValueError(f"{name} must be {words}")
    if settings["notes"] > MOST_NOTES:
        raise ValueError(f"notes must be at most {MOST_NOTES}, so that they fit in a request")
    advisers = settings["advisers"]
    if strays := [name for name, brief in advisers.items() if name in KEYS or not isinstance(brief, str)]:
        raise ValueError(f"{strays[0]} is no adviser's prompt. Put settings above [advisers]")
    if (calls := (len(advisers) + 1) * (settings["turns"] + 1) + TRIES - 1) > MOST_CALLS:
        raise ValueError(f"a decision may take {MOST_CALLS} calls, not {calls}. Have fewer turns or advisers")
    return settings


def decide(market: Market, settings: Settings) -> dict[str, Any]:
    briefing, labels = market.briefing(), list(market.assets)
    notes = []
    for name, brief in settings["advisers"].items():
        talk = research(
            market, settings, brief, briefing, "Now write your note." if settings["turns"] else ""
        )
        notes.append(f"Note from {name}: {ask(settings, brief, talk)['text'].strip()}")
    form, extras = answer_form(labels, settings)
    talk = research(market, settings, settings["executor"], "\n\n".join([briefing, *notes]), form)
    for _ in range(TRIES):
        answer = ask(settings, settings["executor"], talk, dict.fromkeys(labels, NUMBER) | extras)
        given = object_in(answer["text"])
        if not answer["truncated"] and (weights := read_weights(given, labels)):
            return orders(market, settings, weights, given)
        talk += [("assistant", answer["text"] or "(empty)"), ("user", f"That cannot be used. {form}")]
    return {"orders": [], "reasoning": "the executor gave no usable weights, so there is no order"}


def research(market: Market, settings: Settings, brief: str, opening: str, task: str) -> Talk:
    """A model's calls to tools with their answers, and then its task. Nothing in them is an order."""
    tools = "".join(f"\n- {name}: {words}" for name, words in TOOLS.items())
    form = {
        "tool": {"type": "string", "enum": list(TOOLS)},
        "asset": {"type": "string", "enum": list(market.assets)},
        "count": {"type": "integer"},
    }
    talk: Talk = []
    said, prompt = opening, f"First you may do research, with these tools:{tools}\n"
    for left in range(settings["turns"], 0, -1):
        prompt += (
            f'Calls left: {left}. Answer with one, such as {{"tool": "news", "asset": "A1", "count": 5}}.'
        )
        talk.append(("user", f"{said}\n\n{prompt}"))
        text = ask(settings, brief, talk, form)["text"]
        talk.append(("assistant", text or "(empty)"))
        if (call := object_in(text)).get("tool", "done") == "done":
            said = ""
            break
        said, prompt = market.use(call), ""
    return [*talk, ("user", "\n\n".join(filter(None, [said, task])))]


def answer_form(labels: list[str], settings: Settings) -> tuple[str, dict[str, Any]]:
    """What the executor is asked for, and the types of its keys besides the labels."""
    form = (
        f"Answer with one JSON object that gives each of {', '.join(labels)} a weight from "
        f"-{settings['max_weight']} to {settings['max_weight']}. A negative weight is a short position."
    )
    extras = {}
    if settings.get("confidence"):
        form += (
            ' Add "confidence": the chance, from 0 to 1, that any one position gains by the next decision.'
        )
        extras["confidence"] = NUMBER
    if settings["notes"]:
        form += ' Add "note": a sentence that you will be shown at later decisions.'
        extras["note"] = {"type": "string"}
    return form, extras


def orders(
    market: Market, settings: Settings, weights: dict[str, float], given: dict[str, Any]
) -> dict[str, Any]:
    if settings["notes"] and isinstance(note := given.get("note"), str) and note.strip():
        market.remember(note, settings["notes"])
    placed = []
    for label, weight in within_limits(weights, settings).items():
        order = {"symbol": market.assets[label]["symbol"], "action": "hold", "target_weight": weight}
        stated: Any = given.get("confidence")
        chance: Any = stated.get(label) if isinstance(stated, dict) else stated
        placed.append(order | {"confidence": chance} if is_number(chance) and 0 <= chance <= 1 else order)
    labels = ", ".join(f"{label} is {each['symbol']}" for label, each in market.assets.items())
    return {"orders": placed, "reasoning": labels}


def ask(settings: Settings, brief: str, talk: Talk, keys: dict[str, Any] | None = None) -> dict[str, Any]:
    """`keys` gives the type of each key of the answer, for a server that can enforce them."""
    asked = {name: settings.get(name) for name in ("model", "max_tokens", "temperature")}
    asked["messages"] = [{"role": role, "content": text} for role, text in [("system", brief), *talk]]
    asked["seed"] = int(os.environ["LEAGUE_SEED"])
    if keys and settings.get("json_schema"):
        form = {"type": "object", "properties": keys, "required": list(keys), "additionalProperties": False}
        asked["json_schema"] = form
    answer = request({name: value for name, value in asked.items() if value is not None})
    if answer.get("limit"):
        raise SpentError(answer["error"])
    if "error" in answer:
        sys.exit(f"{answer['error']} (see --models)")
    has_reasoned = len(answer["text"]) < answer.get("usage", {}).get("tokens_out", 0) or not answer["text"]
    if answer["truncated"] and has_reasoned and settings.pop("max_tokens", None):
        return ask(settings, brief, talk, keys)
    return answer


def object_in(text: str) -> dict[str, Any]:
    """The one JSON object among prose, or else an empty one. Of two, either might be the one meant."""
    whole = text[text.find("{") : text.rfind("}") + 1].encode(errors="replace").decode()
    with suppress(ValueError, RecursionError):
        found = json.loads(re.sub(r'(":\s*)\+(?=\d)', r"\1", whole), parse_int=float, strict=False)
        if isinstance(found, dict):
            return {key.lower() if key.lower() in EXTRAS else key: value for key, value in found.items()}
    return {}


def read_weights(answer: dict[str, Any], labels: list[str]) -> dict[str, float] | None:
    """If it gives numbers for known labels alone, and otherwise only words. A label left out gets 0."""
    inner = answer.get("weights")
    given = {
        key: value
        for key, value in (inner if isinstance(inner, dict) else answer).items()
        if key in labels or not (key.lower() in EXTRAS or isinstance(value, str))
    }
    if not given or not all(map(is_number, given.values())) or given.keys() - set(labels):
        return None
    if max(map(abs, given.values())) > MOST_WEIGHT:
        return None
    return {label: given.get(label, 0.0) for label in labels}


def within_limits(weights: dict[str, float], settings: Settings) -> dict[str, float]:
    """Scaled down together, which keeps their proportions."""
    sizes = [abs(weight) for weight in weights.values()]
    excess = max(1, max(sizes) / min(settings["max_weight"], 1), sum(sizes) / settings["max_gross"])
    return {label: math.trunc(weight / excess * 1e6) / 1e6 for label, weight in weights.items()}


def request(body: object) -> dict[str, Any]:
    send({"ask": body})
    answer: dict[str, Any] = json.loads(sys.stdin.readline())["answer"]
    return answer


def send(message: object) -> None:
    sys.stdout.write(json.dumps(message) + "\n")
    sys.stdout.flush()


if __name__ == "__main__":
    main()
