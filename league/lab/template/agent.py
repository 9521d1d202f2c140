"""A model as an entrant: advisers write notes, and then one executor chooses weights.

The models see no name, date or price level: only past returns, under labels that are drawn afresh for each
decision. This program has no key and no network. It asks the host, which records every call.
"""

import hashlib
import json
import math
import os
import re
import statistics
import sys
import tomllib
from itertools import pairwise
from pathlib import Path
from typing import Any

HORIZONS = (1, 5, 20, 60)
TRIES = 2

Settings = dict[str, Any]


def main() -> None:
    settings = tomllib.loads(Path("model.toml").read_text("utf-8-sig"))
    while line := sys.stdin.readline():
        send(decide(json.loads(line), settings))


def decide(seen: dict[str, Any], settings: Settings) -> dict[str, Any]:
    if not seen["symbols"]:
        return {"orders": []}
    shuffled = sorted(seen["symbols"], key=lambda each: hashlib.sha256(json.dumps(each).encode()).digest())
    assets = {f"A{place}": each for place, each in enumerate(shuffled, 1)}
    table = "\n".join(describe(label, each["close_history"]) for label, each in assets.items())
    notes = [
        f"Note from {name}: {ask(settings, brief, [('user', table)])['text'].strip()}"
        for name, brief in settings.get("advisers", {}).items()
    ]
    form = (
        f"Answer with one JSON object that gives each of {', '.join(assets)} a weight from "
        f"-{settings['max_weight']} to {settings['max_weight']}. A negative weight is a short position."
    )
    talk = [("user", "\n\n".join([table, *notes, form]))]
    for _ in range(TRIES):
        answer = ask(settings, settings["executor"], talk, schema(list(assets), settings))
        if not answer["truncated"] and (weights := read_weights(answer["text"], list(assets))):
            orders = [
                {"symbol": assets[label]["symbol"], "action": "hold", "target_weight": weight}
                for label, weight in within_limits(weights, settings).items()
            ]
            labels = ", ".join(f"{label} is {each['symbol']}" for label, each in assets.items())
            return {"orders": orders, "reasoning": labels}
        talk += [("assistant", answer["text"] or "(empty)"), ("user", f"That cannot be used. {form}")]
    return {"orders": [], "reasoning": "the executor gave no usable weights, so there is no order"}


def describe(label: str, closes: list[float]) -> str:
    parts = [f"{closes[-1] / closes[-1 - n] - 1:+.1%} over {n}" for n in HORIZONS if n < len(closes)]
    if len(closes) <= 2:
        return f"{label}: too new to describe"
    risk = statistics.stdev(now / then - 1 for then, now in pairwise(closes))
    return f"{label}: returned {', '.join(parts)} bars; volatility {risk:.1%} a bar"


def ask(settings: Settings, brief: str, talk: list[tuple[str, str]], form: object = None) -> dict[str, Any]:
    request = {name: settings.get(name) for name in ("model", "max_tokens", "temperature")}
    request["messages"] = [{"role": role, "content": text} for role, text in [("system", brief), *talk]]
    request |= {"seed": int(os.environ["LEAGUE_SEED"]), "json_schema": form}
    send({"ask": {name: value for name, value in request.items() if value is not None}})
    answer: dict[str, Any] = json.loads(sys.stdin.readline())["answer"]
    if "error" in answer:
        sys.exit(f"{answer['error']} (see --models)")
    return answer


def schema(labels: list[str], settings: Settings) -> object:
    if not settings.get("json_schema"):
        return None
    numbers = {label: {"type": "number"} for label in labels}
    return {"type": "object", "properties": numbers, "required": labels, "additionalProperties": False}


def read_weights(text: str, labels: list[str]) -> dict[str, float] | None:
    """The last object in the text, if it holds only known labels and numbers. A label left out gets 0."""
    try:
        given = json.loads(re.findall(r"\{[^{}]*\}", text)[-1], parse_int=float)
    except (IndexError, ValueError):
        return None
    numbers = all(isinstance(value, float) and math.isfinite(value) for value in given.values())
    if not given or not numbers or given.keys() - set(labels):
        return None
    return {label: given.get(label, 0.0) for label in labels}


def within_limits(weights: dict[str, float], settings: Settings) -> dict[str, float]:
    """Scaled down together, which keeps their proportions."""
    sizes = [abs(weight) for weight in weights.values()]
    excess = max(1, max(sizes) / min(settings["max_weight"], 1), sum(sizes) / settings["max_gross"])
    return {label: math.trunc(weight / excess * 1e6) / 1e6 for label, weight in weights.items()}


def send(message: object) -> None:
    sys.stdout.write(json.dumps(message) + "\n")
    sys.stdout.flush()


if __name__ == "__main__":
    main()
