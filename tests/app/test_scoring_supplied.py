"""The app's `score`, which judges supplied returns, against Python's."""

import re

import numpy as np
import pytest

import league
from scoring.v1.board import FIGURE_SCALE
from scoring.v1.field import Field, Track
from scoring.v2.presets import PRESETS, resolve
from scoring.v2.scorer import judge
from tests.app.random_seasons import NAMES, Dice
from tests.app.two_scorers import (
    plain,
    scoring_peer,
)
from tests.scoring.v1 import golden


@pytest.fixture(scope="module")
def scorers(tmp_path_factory):
    return scoring_peer(tmp_path_factory.mktemp("scoring"))


def random_options(seed):
    dice = Dice(seed)
    bars = dice.pick(1, 2, 25, 90, 300)
    market = dice.noise(bars) / 100
    returns = {}
    for name in dice.sample(NAMES, dice.randint(1, 9)):
        own = dice.noise(bars) / 100 + market * dice.pick(0, 1) + dice.pick(0, 0.002, 0.01)
        smooth, wild = np.convolve(own, np.ones(9) / 9)[:bars], dice.spoil(own, 0.02, -1.0, 1000.0)
        own = dice.seldom(
            own, abs(own), 0 * own, 0 * own + 1e-4, own * 1e-170, market, smooth, wild, share=0.5
        )
        returns[name] = own[: dice.seldom(bars, dice.randint(1, bars)) if returns else bars].tolist()
    options = {
        "returns": returns,
        "periodsPerYear": dice.pick(252, 12, 0.5),
        "preset": dice.choice(list(PRESETS)),
    }
    more = {"trials": dice.pick(1, 40, 10**15), "benchmark": market.tolist()}
    if len(returns) > 1 and dice.chance(0.3):
        more["benchmark"] = next(iter(returns))
    return options | {key: value for key, value in more.items() if dice.chance(0.6)}


def shown(rows):
    """The peer's rows, with their numbers as `league.score` gives them."""

    def number(signed):
        return None if signed is None else signed / FIGURE_SCALE

    return [
        (
            *head,
            {name: number(signed) for name, signed in figures.items()},
            [
                (name, status, number(value), number(limit), code)
                for name, status, value, limit, code in gates
            ],
        )
        for *head, figures, gates in rows
    ]


def test_score_gives_the_rows_of_pythons_score(scorers):
    def ours(returns, **options):
        year, reading = options.pop("periodsPerYear"), league.Reading(units="fraction")
        return [
            (
                *(row.entry, row.position, row.verdict, row.provenance, row.trials, row.bars),
                {name: value for name, value in row.figures.items() if name != "e_value"},
                [(gate.name, gate.status, gate.value, gate.threshold, gate.code) for gate in row.gates],
            )
            for row in league.score(returns, periods_per_year=year, reading=reading, **options).rows
        ]

    cases = list(map(random_options, range(120)))
    found = scorers(("score", options | {"units": "fraction"}) for options in cases)
    for options, rows in zip(cases, found, strict=True):
        assert shown(rows) == ours(**options)


def test_score_draws_its_resamples_from_the_seed(scorers):
    returns = golden.noise("seeded", 1, 100) / 100
    options = {"returns": {"ada": returns[0].tolist()}, "periodsPerYear": 252}
    ours = [
        plain(judge(Field([Track("ada", [returns])], 252, seed=seed), resolve("standard")))
        for seed in (b"", b"a")
    ]
    assert ours[0] != ours[1]
    assert scorers([("score", options), ("score", options, b"a")]) == ours


def test_score_says_what_is_wrong_with_its_options(scorers):
    good = {"returns": {"ada": [0.01, -0.02]}, "periodsPerYear": 252}
    refused = {
        "The argument is an array.": [0.01],
        "periodsPerYear is missing.": {"returns": good["returns"]},
        'periodsPerYear is "252".': good | {"periodsPerYear": "252"},
        'unknown option "periods_per_year".': good | {"periods_per_year": 252},
        'unknown preset "constructor". Use one of: standard, m6': good | {"preset": "constructor"},
        "trials is 0.": good | {"trials": 0},
        "trials is 1.5.": good | {"trials": 1.5},
        "seed is 7.": good | {"seed": 7},
        "returns is an array.": good | {"returns": [0.01]},
        "returns has no tracks.": good | {"returns": {}},
        'A name in returns is "".': good | {"returns": {"": [0.01]}},
        'returns["ada"] is 0.01.': good | {"returns": {"ada": 0.01}},
        'returns["ada"] is empty.': good | {"returns": {"ada": []}},
        'returns["ada"][1] is null.': good | {"returns": {"ada": [0.01, None]}},
        'returns["ada"][0] is -1.5. Give a fraction': good | {"returns": {"ada": [-1.5]}},
        "benchmark[0] is 1001.": good | {"benchmark": [1001, 0]},
        "The benchmark has 3 bars and the returns have 2.": good | {"benchmark": [0, 0, 0]},
        "The benchmark has 1 bars": good | {"returns": {"ada": [0, 0], "bo": [0]}, "benchmark": "bo"},
        'unknown benchmark track "bo". Use one of: ada.': good | {"benchmark": "bo"},
        "The only track is the benchmark.": good | {"benchmark": "ada"},
    }
    answers = scorers(("score", options) for options in refused.values())
    assert [answer[: len(words)] for answer, words in zip(answers, refused, strict=True)] == list(refused)


def test_score_doubts_the_units_where_python_does(scorers):
    def doubt(returns):
        try:
            league.score({"a": returns}, periods_per_year=252)
        except league.BadInput as error:
            return re.search("look like (prices|percents)", str(error))[0]

    noise = np.random.default_rng(1).normal(size=30)
    shapes = (noise, noise[:3], 50 + noise, 9 + noise, np.ones(9), np.where(noise > 1, noise, 0))
    cases = [np.maximum(size * each, -1).tolist() for each in shapes for size in (0.001, 0.01, 0.3, 2)]
    found = scorers(("score", {"returns": {"a": each}, "periodsPerYear": 252}) for each in cases)
    doubts = [re.search(r"look like \w+", each)[0] if isinstance(each, str) else None for each in found]
    assert doubts == list(map(doubt, cases))
    assert len(set(doubts)) == 3
