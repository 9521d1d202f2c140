from itertools import combinations

import numpy as np
import pytest
import sharpebench
from scipy.stats import rankdata

from scoring.errors import ScoringError
from scoring.v1.overfit import pbo


def noise(bars, configurations, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(0, 0.01, (bars, configurations)) * rng.uniform(0.5, 2, configurations)


def sharpes(rows):
    return np.array([0.0 if len(set(each)) == 1 else each.mean() / each.std(ddof=1) for each in rows.T])


def plain_loop(matrix, splits):
    blocks = np.array_split(matrix, splits)
    logits = []
    for chosen in combinations(range(splits), splits // 2):
        train = np.concatenate([blocks[each] for each in chosen])
        test = np.concatenate([blocks[each] for each in range(splits) if each not in chosen])
        rank = rankdata(sharpes(test))[sharpes(train).argmax()] / (matrix.shape[1] + 1)
        logits.append(np.log(rank / (1 - rank)))
    return np.mean(np.array(logits) <= 0)


@pytest.mark.parametrize(
    ("bars", "configurations", "splits"), [(107, 7, 10), (64, 2, 8), (9, 5, 2), (50, 6, 4)]
)
def test_agrees_with_a_plain_loop(bars, configurations, splits):
    matrix = noise(bars, configurations)
    assert pbo(matrix, splits) == plain_loop(matrix, splits)


@pytest.mark.parametrize(("bars", "configurations", "splits"), [(107, 7, 10), (250, 12, 16), (40, 30, 6)])
def test_agrees_with_sharpebench(bars, configurations, splits):
    matrix = noise(bars, configurations, seed=1)
    assert pbo(matrix, splits) == sharpebench.probability_of_backtest_overfitting(matrix, splits)


def test_copies_share_their_rank_and_constant_stretches_score_zero():
    matrix = noise(80, 7)
    matrix[:, 1] = matrix[:, 2] = matrix[:, 0]
    matrix[:, 3] = 0.001
    matrix[:50, 4] = 0.0
    assert pbo(matrix, 8) == plain_loop(matrix, 8)


def test_a_real_edge_is_not_overfit_even_when_most_columns_copy_it():
    matrix = noise(400, 10)
    matrix[:, :9] = matrix[:, :1] + 0.01
    assert pbo(matrix, 8) == 0


def test_noise_is_overfit_half_of_the_time():
    assert np.mean([pbo(noise(160, 20, seed), 8) for seed in range(200)]) == pytest.approx(0.5, abs=0.05)


def test_scale_changes_nothing():
    matrix = noise(90, 4)
    assert pbo(matrix * [1e300, 1e-300, 3, 1], 8) == pbo(matrix, 8)


@pytest.mark.parametrize(
    "matrix",
    [noise(100, 1), noise(15, 4), np.zeros((0, 3)), np.full((64, 3), 0.01), noise(64, 1) * [1, 1, 3, 0.7]],
    ids=["one column", "too short", "empty", "constant", "one track at several sizes"],
)
def test_undefined_where_there_is_nothing_to_choose(matrix):
    assert pbo(matrix) is None


@pytest.mark.parametrize("splits", [-2, 0, 7, 26])
def test_refuses_unusable_splits(splits):
    with pytest.raises(ScoringError, match="even number"):
        pbo(noise(100, 3), splits)
