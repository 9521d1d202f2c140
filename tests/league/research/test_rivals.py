"""Which column is read from which source."""

import numpy as np
import pandas as pd
import pytest

from league.errors import BadInput
from league.research import check, constant_bet, triple_barrier
from league.tables.types import Reading

DAYS = pd.bdate_range("2020-01-01", periods=200)
OTHERS = pd.DataFrame(np.random.default_rng(3).normal(0, 0.01, (200, 3)), DAYS, ["SPY", "TLT", "old"])
FRAME = pd.DataFrame({"Close": 100 * (1 + OTHERS.SPY).cumprod(), "returns": OTHERS.SPY})
FRAME["position"] = np.sign(OTHERS.TLT)
FRAME["strategy"] = FRAME.position * FRAME.returns
STRATEGY = Reading(column="strategy")


def test_a_named_column_is_looked_for_in_the_judged_source_alone():
    given = {
        "trials": 3,
        "benchmark": OTHERS.SPY,
        "incumbent": OTHERS.old,
        "tried": OTHERS,
        "factors": OTHERS,
    }
    found, expected = check(FRAME, reading=STRATEGY, **given), check(FRAME.strategy, **given)
    assert (found.rows, found.factors) == (expected.rows, expected.factors)
    assert constant_bet(FRAME, OTHERS.SPY, reading=STRATEGY) == constant_bet(FRAME.strategy, OTHERS.SPY)
    barriers = {"target": 0.02, "stop": 0.02, "horizon": 5, "reading": Reading(column="Close")}
    assert len(triple_barrier(FRAME, FRAME.position, **barriers)) == 199


def test_a_role_names_a_column_of_its_own_source():
    reading = Reading(column=["strategy", "benchmark=SPY", "incumbent=old"])
    found = check(FRAME, trials=1, benchmark=OTHERS, incumbent=OTHERS, reading=reading)
    assert found.rows == check(FRAME.strategy, trials=1, benchmark=OTHERS.SPY, incumbent=OTHERS.old).rows
    with pytest.raises(BadInput, match=r"3 tracks\. Name one with --column benchmark=NAME"):
        check(FRAME.strategy, trials=1, benchmark=OTHERS)
    with pytest.raises(BadInput, match='--column "benchmark=returns"'):
        check(FRAME.strategy, trials=1, benchmark=FRAME)
    with pytest.raises(BadInput, match="--benchmark, but none is given"):
        check(FRAME, trials=1, reading=reading)


def test_a_benchmark_may_be_another_column_of_the_judged_file(tmp_path):
    FRAME.assign(strategy=FRAME.strategy[1:]).to_csv(path := tmp_path / "frame.csv")
    expected = check(FRAME.strategy[1:], trials=1, benchmark=FRAME.returns).rows
    assert check(path, trials=1, benchmark="returns", reading=STRATEGY).rows == expected
    assert (
        check(path, trials=1, benchmark="Close", benchmark_units="prices", reading=STRATEGY).rows == expected
    )
    with pytest.raises(BadInput, match=r'no track, no column and no file\. Did you mean "returns"'):
        check(path, trials=1, benchmark="retruns", reading=STRATEGY)


def test_columns_without_dates_stay_on_their_rows():
    bare = FRAME.reset_index(drop=True)
    late = bare.assign(strategy=bare.strategy[5:], returns=bare.returns[1:])
    expected = check(bare.strategy[5:], trials=1, benchmark=bare.returns[5:]).rows
    assert check(late, trials=1, benchmark="returns", reading=STRATEGY).rows == expected
    apart = bare.assign(strategy=bare.strategy[:-1], returns=bare.returns[1:])
    with pytest.raises(BadInput, match="198 bars and the returns have 199"):
        check(apart, trials=1, benchmark="returns", reading=STRATEGY)
