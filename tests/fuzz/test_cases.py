"""The fuzzers' seeds, and every input that once gave neither a value nor a refusal. None needs atheris."""

import json
import random
import warnings
from types import SimpleNamespace
from typing import get_args

import pytest

from league.errors import BadInput, EntrantFault, Unavailable
from league.lab.chat import Completion
from league.lab.recording import Recording
from league.protocol.events import EVENTS, Act
from league.tables.prices import read_prices
from league.tables.warnings import history_changes
from tests.fuzz.stories import EDIT, STORIES, Fold, edited, story
from tests.fuzz.targets import SEASON, TARGETS, attempt

SCHEDULE = b'[schedule]\nstart = 2024-01-05\nevery = "7d"\nrounds = 3\n'
DEEP, LONG_KEY = b"[" * 100_000, b'"a b".' * 3_000 + b"c = 1\n"
MODEL = TARGETS["stock-entry"].seeds()[0]
(RATES,), CALL = TARGETS["ecb"].seeds(), b'\1{"digest": "d", "role": "r", "request": {}'

REFUSED = {
    "a run of slashes": ("prices", b"\0" + b"/" * 80 + b"x", "no row of numbers"),
    "lists as cells": ("prices", b'\0{"date": [[1], [1, 2]], "a": [1, 2]}', "is not a date"),
    "a word for a weight": ("weights", b"\0asset,weight\nAAA,half\n", 'line 2: "half" under "weight"'),
    "a weight beyond any float": ("weights", b"\2A,1e999\n", "line 1: .* absurdly large"),
    "returns whose sum overflows": ("returns", b"\0" + b"1e308\n" * 4, "look like prices"),
    "a vast exponent": ("seasons", SEASON + b"cash_rate = 1e99999999999999999999\n", "exponent"),
    "ages of weekdays": ("seasons", SEASON + SCHEDULE.replace(b"7d", b"999999bd"), "year 9999"),
    "a key of many quoted parts": ("seasons", LONG_KEY, "over 32 parts"),
    "a manifest's key of many parts": ("manifests", LONG_KEY, "over 32 parts"),
    "such a key in a table's name": ("manifests", b"[[ " + LONG_KEY, "over 32 parts"),
    "such a key in an inline table": ("manifests", b"a = {b = 1,\t" + LONG_KEY, "over 32 parts"),
    "a model's key of many parts": ("stock-entry", LONG_KEY, "over 32 parts"),
    "deep settings of a model": ("stock-entry", b"a = " + DEEP, "model.toml"),
    "a model's limit of 400 digits": ("stock-entry", MODEL.replace(b"= 1.0", b"= " + b"9" * 400), "larger"),
    "deep tasks": ("tasks", DEEP, "nested too deeply"),
    "a task's huge number": ("tasks", b"9" * 4_400, "huge number"),
    "a deep recording": ("recordings", b"\0" + DEEP, "not a recorded call"),
    "a call without a request": ("recordings", b"\1{}", "not a recorded call"),
    "a call without an answer": ("recordings", CALL + b"}", "not a recorded call"),
    "a number for a reply": ("recordings", CALL + b', "reply": 1}', "not a recorded call"),
    "text for a count": ("recordings", CALL + b', "error": "e", "lost": "1"}', "not a recorded call"),
    "deep rates": ("ecb", DEEP, "malformed"),
    "a rate of 400 digits": ("ecb", RATES.replace(b"160.5", b"9" * 400), "malformed"),
    "an infinite rate": ("ecb", RATES.replace(b"160.5", b"1e999"), "too large"),
    "an infinite close": ("candles", b"[[1704412800000, 1, 1, 1, 1e999]]", "too large"),
    "a candle beyond any date": ("candles", b"[[%d, 1, 1, 1, 1]]" % (864 * 10**25), "malformed"),
    "items with no keys": ("returns", b"\0[{}]", "all empty"),
    "a track's name that is not Unicode": ("tools", b'\1{"returns": {"\\ud800": [0.1, 0]}}', "not Unicode"),
    "an argument that is not Unicode": ("tools", b'\1{"returns": {}, "\\ud800": 1}', "a name"),
}
ACCEPTED = {
    "a comment of dots and dashes": ("manifests", b"main = 'a.py'\n# " + b".-" * 40),
    "a number that JSON cannot carry": ("traces", b"1e999\n[-1e999, NaN]"),
    "a space that int does not strip": ("returns", b"\0bar,return\n1\x1e,0.01\n2,-0.01\n"),
    "a label of spaces": ("prices", b"\0date,a" + b" " * 40_000 + b"x\n2024-01-05,2"),
}


@pytest.mark.parametrize("target", TARGETS)
def test_every_seed_is_accepted(target):
    seeds = TARGETS[target].seeds()
    assert seeds
    assert [seed for seed in seeds if not attempt(target, seed)] == []


def test_the_stories_keep_the_rules_and_use_every_event():
    stories = list(map(story, STORIES))
    assert [len(Fold().play(lines).records) for lines in stories] == list(map(len, stories))
    assert {line["kind"] for lines in stories for line in lines} == set(EVENTS)
    acts = {line["body"]["ruling"]["act"] for lines in stories for line in lines if line["kind"] == "ruling"}
    assert len(acts) == len(get_args(Act))


@pytest.mark.parametrize("name", STORIES)
def test_an_edited_story_has_the_same_boards_with_no_cache(name):
    draw = random.Random(1)
    for _ in range(10):
        fold = Fold().play(edited(story(name), draw.randbytes(2 * EDIT.size)))
        assert fold.boards() == fold.cold().boards()


@pytest.mark.parametrize(("target", "data", "message"), REFUSED.values(), ids=REFUSED)
def test_it_is_refused_without_a_warning(target, data, message):
    with (
        warnings.catch_warnings(action="error"),
        pytest.raises((BadInput, Unavailable, EntrantFault), match=message),
    ):
        TARGETS[target].parse(data)


@pytest.mark.parametrize(("target", "data"), ACCEPTED.values(), ids=ACCEPTED)
def test_it_is_accepted_without_a_warning(target, data):
    assert attempt(target, data)


def test_a_recording_opens_however_deep_an_entrants_request_is(tmp_path):
    request = {"json_schema": json.loads('{"a":' * 250 + "1" + "}" * 250)}
    reply = Completion(text="x", truncated=False, tokens_in=1, tokens_out=1)
    Recording(path := tmp_path / "calls").send("r", request, SimpleNamespace(complete=lambda *_: reply))
    assert Recording(path, replays=True).send("r", request, None) == reply


def test_downloads_that_do_not_overlap_give_no_warning():
    earlier, later = (read_prices({"AAA": {day: 1.0}}) for day in ("2024-01-05", "2024-01-08"))
    with warnings.catch_warnings(action="error"):
        assert history_changes(earlier, later) == ()
