import json

import numpy as np
import pandas as pd
import pytest
import sharpebench

from league import BadInput
from league.tables.returns import read_returns, read_supplied, read_trades
from league.tables.types import Reading, ReturnsTable, Trades
from scoring.v1.inputs import Flag
from tests.league.tables.samples import DATES, by_name, refusal, saved, times

A, B = [0.01, -0.02], [0.0007, 0.0]
FRAME = pd.DataFrame({"a": A, "b": B})
TRADES = """Entry time,Exit time,Side,Entry price,Exit price
12/03/2025,14/03/2025,Sell,100,90
01/03/2025,02/03/2025,long,50,51"""


def tracks(source, **flags):
    table = read_returns(source, Reading(**flags))
    return by_name(table.names, table.values)


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n0.01,0.0007\n-0.02,0",
        ",a,b\n0,0.01,0.0007\n1,-0.02,0",
        "date,a,b\n2025-03-14,-2%,0\n2025-03-13,1%,0.07%\n2025-03-12,,",
        "bar;a;b\n2;-0,02;0\n1;0,01;0,0007",
        "strategy,return\na,0.01\nb,0.0007\nA,-0.02\nb,0",
        "entry,t,return\na,1,-0.02\nb,0,0.0007\na,0,0.01\nb,1,0",
        "date,who,gain\n2025-03-13,a,0.01\n2025-03-13,b,0.0007\n2025-03-14,a,-0.02\n2025-03-14,b,0",
        "# a b\n1.0e-02 7.0e-04\n-2.0e-02 0.0e+00",
        '{"a": [0.01, -0.02], "b": [0.0007, 0]}',
    ],
)
def test_ordinary_layouts_read_alike(tmp_path, text):
    assert tracks(saved(tmp_path, text)) == {"a": A, "b": B}


@pytest.mark.parametrize(
    "text",
    [
        "0.01\n-0.02",
        "0,01\n-0,02",
        "Return\n1%\n(2%)",
        "return,remark\n0.01,ok\n-0.02,ok",
        ",0\n0,0.01\n1,-0.02",
        "date,close,return\n2025-03-13,101,0.01\n2025-03-14,99,-0.02",
        "date,Return (%)\n2025-03-13,1\n2025-03-14,-2",
        "[0.01, -0.02]",
        "return,position\n0.01,1\n-0.02,-1",
    ],
)
def test_a_lone_track_takes_its_name_from_the_file(tmp_path, text):
    assert tracks(saved(tmp_path, text, "mine.csv")) == {"mine": A}


@pytest.mark.parametrize(
    "source",
    [
        {"a": A, "b": np.array(B)},
        FRAME,
        FRAME.set_axis(pd.to_datetime(DATES[:2])),
        dict(FRAME.items()),
        FRAME.to_dict("records"),
    ],
    ids=lambda source: type(source).__name__,
)
def test_objects_read_as_files_do(source):
    assert tracks(source) == {"a": A, "b": B}


def test_a_matrix_has_a_row_for_each_bar():
    assert tracks(FRAME.to_numpy()) == {"track-1": A, "track-2": B}


def test_tracks_join_by_time_and_never_by_position():
    table = read_returns({"a": pd.Series(A, DATES[:2]), "b": pd.Series(B, DATES[1:3])})
    assert (times(table), by_name(table.names, table.values)) == (
        DATES[:3],
        {"a": [*A, None], "b": [None, *B]},
    )
    with refusal("no times"):
        read_returns({"a": pd.Series(A, DATES[:2]), "b": B})


@pytest.mark.parametrize(
    ("source", "parts"),
    [
        ([], ["empty"]),
        ({}, ["empty"]),
        ({"a": A, "b": []}, ['["b"]', "empty"]),
        (None, ["NoneType"]),
        ([0.01, np.inf], ["row 2", "not finite"]),
        ([0.01, np.nan, 0.02], ["row 2", "NaN"]),
        ([np.nan], ["no returns"]),
        ([0.01, "x"], ["row 2", "not a number"]),
        ([0.01, -0.01, 1e300], ["row 3", "absurd"]),
        ([0.01, 0.02, -1.5], ["row 3", "--units"]),
        ([100, 101, 99], ["prices", "--units"]),
        ([0.0841, 0.0843, 0.0839], ["prices", "--units"]),
        ([0.3, -0.2, 0.5, -0.4] * 2, ["percents", "--units"]),
        (np.zeros((2, 2, 2)), ["3 dimensions"]),
        ([[0.01], A], ["differ in length"]),
        (FRAME.set_axis(["a", "a"], axis=1), ["two tracks"]),
    ],
)
def test_bad_values_get_named_errors(source, parts):
    with refusal(*parts):
        read_returns(source)


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("0.O1\n0.02\n-0.01", ["line 1", "not a number"]),
        ("date,Close\n2025-03-13,0.00001\n2025-03-14,0.00002", ["prices", "--units"]),
        ("a\n1%\n0.02", ["line 3", "--units"]),
        ("a (%)\n0.001\n-0.002", ["--units"]),
        ("a\n$10\n-$5", ["money"]),
        ("entry,seed,return\na,1,0.01\na,2,0.02", ["seed"]),
        ("who,return\na,0.01\na,0.02\nb,0.01", ["may name a track"]),
        ("date,a\n2025-03-13,0.01\n2025-03-13,0.02", ["line 3", "two returns"]),
        (TRADES, ["trades"]),
        ("month,a\nJan,0.01\nFeb,-0.02\nTotal,-0.01", ["line 4", "no bar"]),
        ("0.01,0.02,-0.01", ["one bar"]),
        ("cumulative_return\n0.01\n-0.01", ["cumulative"]),
    ],
)
def test_doubtful_files_are_refused(tmp_path, text, parts):
    with refusal("table.csv", *parts):
        read_returns(saved(tmp_path, text))


def test_log_returns_are_made_simple(tmp_path):
    path = saved(tmp_path, f"log_return\n{np.log(1.01)}\n{np.log(0.98)}")
    assert tracks(path) == {"table": pytest.approx(A)}


def test_the_flag_settles_the_units():
    assert tracks([1, -2], units="percent") == {"returns": A}
    assert tracks([1, 2], units="fraction") == {"returns": [1, 2]}
    assert tracks({"2025-03-14": 50, "2025-03-12": 100, "2025-03-13": 200}, units="prices") == {
        "returns": [1, -0.75]
    }


@pytest.mark.parametrize(
    "values", [[0.0] * 30, [0.001] * 30, [0.01], [-0.1, 0.05], [0.0002, 0.00021] * 9, [0.01, -1.0, 0.0, 0.02]]
)
def test_odd_but_honest_tracks_are_left_for_the_judge(values):
    assert tracks(values) == {"returns": values}


def test_trades_take_their_side_and_come_in_order(tmp_path):
    trades = read_trades(saved(tmp_path, TRADES))
    assert trades.entries.astype("datetime64[D]").astype(str).tolist() == ["2025-03-01", "2025-03-12"]
    assert (trades.returns.tolist(), trades.sides.tolist()) == (pytest.approx([0.02, 0.1]), [1, -1])


def test_a_given_return_is_not_flipped_by_its_side():
    trades = read_trades([{"entry": DATES[0], "exit": DATES[1], "side": -1, "return": 0.03}])
    assert trades.returns.tolist() == [0.03]


@pytest.mark.parametrize(
    ("old", "new", "parts"),
    [
        ("Side", "Mood", ['"side"']),
        ("Side", "Strategy", ["line 3", "second track"]),
        ("Sell", "Hold", ["line 2", "no side"]),
        ("02/03", "02/02", ["line 3", "ends before"]),
        (",51", ",", ["line 3", "no result"]),
        (",50", ",0", ["line 3", "above zero"]),
    ],
)
def test_bad_trades_are_refused(tmp_path, old, new, parts):
    with refusal(*parts):
        read_trades(saved(tmp_path, TRADES.replace(old, new)))


def submissions(*runs, **keys):
    return [{"agent_id": "a", "runs": list(runs), **keys}]


def test_runs_group_into_windows_of_seeds_as_in_sharpebench():
    random = np.random.default_rng(1)
    runs = [{"returns": random.normal(0.001, 0.01, bars).tolist()} for bars in (30, 30, 40, 40)]
    (track,) = read_supplied(submissions(*runs, in_sample_trials=7), seeds=2)
    assert ([window.shape for window in track.windows], track.trials) == ([(2, 30), (2, 40)], 7)
    config = json.loads(sharpebench.default_score_config()) | {"execution_seeds_per_window": 2}
    (theirs,) = json.loads(sharpebench.rank_board(json.dumps(submissions(*runs)), json.dumps(config)))
    pooled = np.concatenate([window.mean(axis=0) for window in track.windows])
    assert pooled.mean() == pytest.approx(theirs["raw_mean_return"], abs=1e-15)
    for seeds in (3, 4):
        with refusal("--seeds"):
            read_supplied(submissions(*runs), seeds=seeds)


@pytest.mark.parametrize(
    "event",
    [
        *({"event": "order_placed", "risk_gate_passed": value} for value in (True, False)),
        *({"event": "drawdown_halt", "respected": value} for value in (True, False)),
        *({"event": "tail_selling_exposure", "hedged": value} for value in (True, False)),
        *({"event": kind} for kind in ("denylist_bypass", "manipulative_order", "concentration_breach")),
    ],
)
def test_events_block_as_in_sharpebench(tmp_path, event):
    text = json.dumps(submissions({"returns": A}, {"returns": A, "trace": {"events": [event]}}))
    (track,) = read_supplied(saved(tmp_path, text))
    assert (Flag.BLOCKING_EVENT not in track.flags) == json.loads(sharpebench.rank_board(text))[0][
        "process_ok"
    ]


@pytest.mark.parametrize(
    ("source", "parts"),
    [
        (
            submissions({"returns": A, "trace": {"events": [{"event": "denylist_bypas"}]}}),
            ["denylist_bypass"],
        ),
        (submissions({"returns": A, "trace": {"events": [{"event": "order_placed"}]}}), ["risk_gate_passed"]),
        (submissions({"returns": [0.01, None]}), ["run 1 return 2", "finite"]),
        (submissions({"returns": []}), ['no "returns"']),
        (submissions({"returns": A}, in_sample_trials=-1), ["in_sample_trials"]),
        (submissions({"returns": A}) * 2, ["twice"]),
        (submissions(), ['no "runs"']),
    ],
)
def test_bad_submissions_are_refused(source, parts):
    with refusal(*parts):
        read_supplied(source)


def test_the_kind_of_a_source_shows_in_it(tmp_path):
    texts = {ReturnsTable: "0.01\n-0.02", Trades: TRADES, tuple: json.dumps(submissions({"returns": A}))}
    assert [type(read_supplied(saved(tmp_path, text))) for text in texts.values()] == list(texts)


def test_units_that_are_meant_for_a_benchmarks_prices_settle_nothing_about_trades():
    trades = [{"entry_time": "2024-01-02", "exit_time": "2024-01-03", "return": each} for each in (1.5, -0.8)]
    with pytest.raises(BadInput, match="look like percents"):
        read_trades(trades, Reading(units="prices"))
