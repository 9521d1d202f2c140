"""The app's scorers against Python's, to the last bit."""

from collections import Counter
from dataclasses import asdict, replace
from itertools import product

import numpy as np
import pytest

from scoring.errors import ScoringError
from scoring.rulebooks import RULEBOOKS
from scoring.v1 import exact
from scoring.v1.board import FIGURE_LIMIT, FIGURE_SCALE
from scoring.v1.evalue import carry
from scoring.v1.inputs import GateRule, NoDecision
from scoring.v1.moments import lags
from scoring.v1.risk import MAX_ASSETS
from scoring.v2.presets import PRESETS, SETTINGS, resolve
from scoring.words import REASONS
from tests.app.two_scorers import (
    differences,
    plain,
    random_differences,
    scoring_peer,
    sent_judging,
    sent_season,
)
from tests.outside import ROOT
from tests.scoring.v1 import golden
from tests.scoring.v1.seasons import entry, season, walk

ODD_TEXTS = (
    *(
        "",
        " 1",
        "1 ",
        "1\n",
        "+1",
        "1.",
        ".5",
        "1e0",
        "0x2",
        "1_0",
        "NaN",
        "Infinity",
        "\u0662",
        "-",
        "-0",
        "2.0",
    ),
    *(
        "000000000002",
        "0000000000002",
        "0.500000000000",
        "0.5000000000000",
        "999999999.000000000001",
        "6",
        "16",
    ),
    *("True", "true", "false", "corrected", "null", "votes", "__proto__"),
)
ODD_NAMES = ("", "constructor", "__proto__", "toString", "season", "Sample", "skill", "hard", "x" * 999)


@pytest.fixture(scope="module")
def scorers(tmp_path_factory):
    return scoring_peer(tmp_path_factory.mktemp("scoring"))


def prices(bars, assets=2):
    return walk(np.random.default_rng(1), bars, assets)


def test_random_seasons_get_the_same_boards_with_every_reason_and_verdict(scorers):
    seen = Counter()
    assert not list(random_differences(scorers, range(250), seen))
    assert {code for code in REASONS if not code.startswith(("pbo-", "incumbent-"))} - set(seen) == set()
    assert {"eligible", "ineligible", "inconclusive", "disqualified", "provisional"} <= set(seen)


def test_the_golden_seasons_get_the_same_boards(scorers):
    stories = {given.judging.preset: (1, [given]) for given in golden.seasons()}
    assert not list(differences(scorers, stories, Counter()))


def test_long_seasons_take_the_same_lags_on_each_side_of_every_step(scorers):
    steps = 1 + np.flatnonzero(np.diff(lags(np.arange(7000.0))))
    edges = sorted({0, *steps.tolist(), *(steps - 1).tolist()})
    smooth = 100 * np.cumprod(1 + np.convolve(golden.noise("smooth", 7000), np.ones(3))[:7000] / 1000)
    whole = season(smooth, edges, [entry("ada", [[1.0]])], final=False)
    seasons = [replace(whole, rounds=whole.rounds[:through]) for through in range(len(edges))]
    assert len(steps) == 10
    assert not list(differences(scorers, {"long": (1, seasons)}, Counter()))


def test_a_memo_plays_only_the_rounds_that_are_new_or_newly_revealed(scorers):
    def board(through, late):
        plan = [NoDecision.UNKNOWN if number in late else [0.5, 0.5] for number in range(1, 7)]
        return season(prices(60), range(0, 10 * through + 1, 10), [entry("ada", plan, unknown=late)])

    seasons = [board(2, ()), board(3, ()), board(4, (4,)), board(5, (5,)), board(6, ()), board(6, ())]
    assert scorers([("asked", 1, list(map(sent_season, seasons)))]) == [
        [[1, 2], [3], [4], [4, 5], [5, 6], []]
    ]


def test_a_memo_sees_one_seed_become_known_while_another_is_not(scorers):
    seasons = [
        season(prices(30), [0, 30], [entry("ada", [first], [NoDecision.UNKNOWN], unknown=(1,))])
        for first in (NoDecision.UNKNOWN, [1.0, 0.0])
    ]
    assert not list(differences(scorers, {"two seeds": (1, seasons)}, Counter()))


def test_a_season_that_cannot_be_scored_is_refused(scorers):
    good = season(prices(2), [0, 2], [entry("ada", [[1.0]])])
    refused = {
        'two entries are named "ada"': replace(good, entries=good.entries * 2),
        "periods_per_year is 0": replace(good, terms=replace(good.terms, periods_per_year=0)),
        'unknown gate "skill"': replace(good, judging=resolve("calibrated")),
        "the season has 32769 assets": season(prices(1, MAX_ASSETS + 1), [0, 1], []),
    }
    answers = scorers(("boards", 1, [sent_season(given)]) for given in refused.values())
    assert [answer[: len(words)] for answer, words in zip(answers, refused, strict=True)] == list(refused)


def test_logarithms_normal_tails_and_rounding_give_the_same_bits(scorers):
    rng, halves = np.random.default_rng(2), np.arange(-40, 40) + 0.5
    edges = np.array([0.5, np.sqrt(0.5), 1, np.sqrt(2), 2, 3, 37, 700])
    edges = np.concatenate([np.nextafter(edges, 0), edges, np.nextafter(edges, 1000)])
    chances = np.concatenate([10 ** rng.uniform(-300, 0, 2000), rng.uniform(0, 1, 2000), edges[edges < 1]])
    signed = np.concatenate([rng.normal(0, 3, 2000), rng.normal(0, 400, 2000), edges, -edges, [0]])
    large = np.array([2.0**52 - 0.5, 2.0**52 + 1, 2.0**63 - 1024, 2.0**63, np.inf, np.nan])
    cases = [
        ("log", exact.log, np.concatenate([chances, 1 / chances, signed])),
        ("exp", exact.exp, signed),
        ("normalCdf", exact.normal_cdf, signed),
        ("normalAbove", exact.normal_above, chances),
        ("figure", exact.figures, np.concatenate([halves, large, -large, signed]) / FIGURE_SCALE),
    ]
    answers = scorers(("exact", name, values.tobytes()) for name, _, values in cases)
    assert answers == [list(ours(values)) for _, ours, values in cases]


def test_carried_e_values_combine_alike(scorers):
    pairs = list(product((-FIGURE_LIMIT, 1 - FIGURE_LIMIT, -7, 0, 2**53 + 1, FIGURE_LIMIT), repeat=2))
    assert scorers(("combineLogE", str(a), str(b)) for a, b in pairs) == [carry(a, b) for a, b in pairs]


def test_the_presets_are_the_same(scorers):
    ours = {
        name: [plain(asdict(resolve(name))), {key: preset.season[key] for key in ("benchmark", "gaps")}]
        for name, preset in PRESETS.items()
    }
    assert scorers([("presets",)]) == [
        [{str(number): book.default for number, book in RULEBOOKS.items()}, ours]
    ]


def odd_rules():
    """Each gate, and then each way to spoil it."""
    for name, kinds in SETTINGS.items():
        usual = {key: kind.default for key, kind in kinds.items()}
        yield from (GateRule(name, hard, usual) for hard in (True, False))
        yield from (GateRule(name, True, usual | {key: "1"}) for key in ODD_NAMES)
        for key, kind in kinds.items():
            bounds = (getattr(kind, "low", 0), getattr(kind, "high", 0))
            near = (f"{bound + step:.12f}" for bound in bounds for step in (-1, -1e-12, 0, 1e-12, 0.5, 1))
            yield from (GateRule(name, True, usual | {key: text}) for text in (*ODD_TEXTS, *near))
            yield GateRule(name, True, {other: text for other, text in usual.items() if other != key})
    yield from (GateRule(name, True, {}) for name in ODD_NAMES)


def test_the_same_rules_are_refused(scorers):
    def is_refused(scorer, judging):
        try:
            RULEBOOKS[scorer].check_judging(judging)
        except ScoringError:
            return True
        return False

    usual = resolve("standard")
    conduct = usual.gates[-2:]
    gates = [(rule, *(other for other in conduct if other.name != rule.name)) for rule in odd_rules()]
    gates += [(), conduct[:1], conduct[1:], conduct[::-1], conduct * 2, (usual.gates[0], *usual.gates)]
    judgings = [replace(usual, gates=each) for each in gates]
    judgings += [
        replace(usual, **{part: text}) for part in ("rank", "preset") for text in (*ODD_NAMES, "psr")
    ]
    cases = list(product(RULEBOOKS, judgings))
    answers = scorers(("checkJudging", scorer, sent_judging(judging)) for scorer, judging in cases)
    assert {answer is None for answer in answers} == {True, False}
    assert [
        case for case, answer in zip(cases, answers, strict=True) if is_refused(*case) == (answer is None)
    ] == []


def test_the_page_on_arithmetic_gives_every_bound_and_reason_code():
    page = (ROOT / "docs/arithmetic.md").read_text("utf-8")
    rows = page.split("## Bounds on settings")[1].splitlines()
    for gate, kinds in SETTINGS.items():
        for key, kind in kinds.items():
            (row,) = [row for row in rows if row.startswith("|") and f"`{gate}`" in row.split("|")[1]]
            assert f"`{key}`: {kind}" in row
    assert [
        code for code in REASONS if f"`{code}`" not in page and not code.endswith(("-met", "-missed"))
    ] == []
