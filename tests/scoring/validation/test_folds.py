from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.errors import ScoringError
from scoring.validation.folds import cpcv


def single_bars(count, groups=6, test_groups=2, embargo=0):
    return cpcv(np.arange(count), np.arange(count), groups, test_groups, embargo)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=70, max_size=90))
def test_training_is_exactly_the_labels_that_overlap_no_test_label(labels):
    steps, lengths = np.array(labels).T
    starts = np.cumsum(steps) + np.arange(len(labels)) // 2
    ends = starts + lengths
    for split in cpcv(starts, ends, 5, 2, 0).splits:
        clear = [
            one
            for one in range(len(labels))
            if all(ends[one] < starts[other] or starts[one] > ends[other] for other in split.test)
        ]
        assert split.train.tolist() == clear


def test_one_long_label_is_purged_without_its_short_neighbours():
    ends = np.arange(30)
    ends[3] = 12
    middle = cpcv(np.arange(30), ends, 3, 1, 0).splits[1]
    assert middle.train.tolist() == [0, 1, 2, *range(4, 10), *range(20, 30)]


def test_the_embargo_follows_the_last_label_and_never_looks_back():
    ends = np.arange(30)
    ends[18] = 22
    middle = cpcv(np.arange(30), ends, 3, 1, 2).splits[1]
    assert middle.train.tolist() == [*range(10), *range(25, 30)]


@pytest.mark.parametrize(("groups", "test_groups"), [(6, 2), (5, 1), (7, 3)])
def test_each_observation_is_tested_once_per_path(groups, test_groups):
    design = single_bars(50, groups, test_groups)
    assert len(design.splits) == comb(groups, test_groups)
    assert set(np.bincount(np.concatenate([split.test for split in design.splits]))) == {design.repeats}


def test_paths_take_each_group_from_its_splits_in_turn():
    design = single_bars(6)
    paths = design.paths([np.full(2, number) for number in range(1, 16)])
    assert paths.tolist() == [
        [1, 1, 2, 3, 4, 5],
        [2, 6, 6, 7, 8, 9],
        [3, 7, 10, 10, 11, 12],
        [4, 8, 11, 13, 13, 14],
        [5, 9, 12, 14, 15, 15],
    ]


def test_joining_divides_the_repetition_out():
    returns = np.random.default_rng(0).normal(size=61)
    design = single_bars(61)
    assert design.join([returns[split.test] for split in design.splits]) == pytest.approx(returns)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: single_bars(4), "cannot fill"),
        (lambda: single_bars(40, 4, 4), "not all"),
        (lambda: single_bars(40, embargo=-1), "embargo"),
        (lambda: single_bars(40, embargo=40), "nothing to train on"),
        (lambda: single_bars(400, 60, 30), "too many splits"),
        (lambda: cpcv(np.arange(9), np.full(9, 2), 3, 1, 0), "Label 3 ends before"),
        (lambda: cpcv(np.arange(9)[::-1], np.full(9, 9), 3, 1, 0), "Sort"),
        (lambda: single_bars(12).join([[0.0] * 4]), "15 splits but 1 results"),
        (lambda: single_bars(12).join([[0.0]] * 15), "tests 4"),
    ],
)
def test_refuses_what_cannot_be_validated(call, message):
    with pytest.raises(ScoringError, match=message):
        call()
