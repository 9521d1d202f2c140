"""Returns and trades in the layouts that people bring, each read rightly or refused with the remedy."""

import json

import numpy as np
import pandas as pd
import pytest

import league
from cli.tables import FIGURES
from league.tables.returns import read_returns, read_supplied, read_trades
from league.tables.track_warnings import returns_warnings
from league.tables.types import Reading
from tests.league.tables.samples import FILES, by_name, refusal, saved, times

SAMPLES = FILES / "misread"
PERCENT = Reading(units="percent")
GRID = pd.read_csv(SAMPLES / "yyyymm-unnamed.csv", index_col=0).Value.to_numpy().reshape(5, 12) / 100
MONTH_ENDS = pd.date_range("2019-01", periods=60, freq="ME").strftime("%Y-%m-%d").tolist()


def notebook():
    """Every column that a strategy's working may have."""
    random = np.random.default_rng(3)
    close = pd.Series(
        100 * np.cumprod(1 + random.normal(0, 0.01, 61)), pd.bdate_range("2024-01-01", periods=61)
    )
    asset, position = close.pct_change().dropna(), np.tile([1, 1, -1, 0, -1], 12)
    own = asset * position
    equity = 1000 * (1 + own).cumprod()
    columns = {
        **dict.fromkeys(("Close", "Open", "Adj Close"), close[1:]),
        **dict.fromkeys(("returns", "ret"), asset),
        **dict.fromkeys(("position", "signal", "weight:AAA"), position),
        **dict.fromkeys(("strategy", "strat_ret", "strategy_returns", "return", "net_return"), own),
        **dict.fromkeys(("turnover", "cost"), own.abs()),
        "log_return": np.log1p(asset),
        "strategy_log_ret": np.log1p(own),
        "equity": equity,
        "strategy_value": equity,
        "cum_strategy": equity / 1000,
        "cum_returns": (1 + asset).cumprod() - 1,
        "drawdown": equity / equity.cummax() - 1,
        "pnl": equity.diff().fillna(0),
        "benchmark": random.normal(0, 0.01, 60),
        "Volume": random.integers(1000, 9000, 60),
        "Dividends": np.eye(60)[9],
        "symbol": "AAA",
    }
    return pd.DataFrame(columns).rename_axis("Date")


NOTEBOOK = notebook()


def figures(board):
    return {
        row.entry: (round(row.figures["sharpe"], 2), round(row.figures["total_return"], 3))
        for row in board.rows
    }


def test_a_notebooks_frame_is_judged_only_on_the_column_that_is_named():
    path = SAMPLES / "notebook-frame.csv"
    for entry in (None, "strategy"):
        with refusal("line 1", 'column="returns"', 'column="strategy"'):
            league.check(path, trials=1, entry=entry)
    board = league.check(path, trials=1, reading=Reading(column="strategy"))
    assert (figures(board), board.eligible) == ({"strategy": (-0.85, -0.115)}, False)
    assert any('from "strategy"' in note and 'left out "Close", "returns"' in note for note in board.notes)


@pytest.mark.parametrize(
    ("labels", "taken"),
    [
        ("ret,signal,strat_ret", "ret,strat_ret"),
        ("returns,strategy_returns,cum_returns,benchmark", "returns,strategy_returns,benchmark"),
        ("strategy,position", "strategy"),
        ("strat_ret,turnover,drawdown", "strat_ret"),
        ("equity,return,drawdown,turnover", "return"),
        ("Close,position,return", "return"),
        ("Open,Close,Volume,Dividends,returns,log_return,cum_returns", "returns"),
        ("symbol,return,turnover,cost,equity,weight:AAA", "return"),
        ("equity,returns,net_return", "net_return"),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_the_working_of_a_strategy_is_left_out(labels, taken, order):
    table = read_returns(NOTEBOOK[labels.split(",")][::order])
    np.testing.assert_array_equal(table.values, NOTEBOOK[taken.split(",")])
    assert f"returns from {', '.join(map(json.dumps, taken.split(',')))};" in table.notes[0]


@pytest.mark.parametrize(
    ("labels", "units", "parts"),
    [
        ("Close,returns,position", None, ["asset's return", '--column "returns"']),
        ("Close,returns,strategy_value", None, ["asset's return", "strategy_value"]),
        ("Close,returns,equity", None, ['--column "equity" --units prices']),
        ("Close,ret,pnl", None, ['--column "ret" or --column "pnl"']),
        ("symbol,Close,returns,strategy", None, ['--column "strategy"']),
        ("returns,position,cum_strategy", None, ['"cum_strategy" does not follow']),
        ("returns,equity", None, ['"equity" does not follow']),
        ("equity,drawdown,pnl", None, ['--column "pnl" or --column "equity" --units prices']),
        ("Close,position,strategy", "fraction", ['--column "strategy"']),
        ("Close,equity", "prices", ['--column "Close" or --column "equity"']),
        ("Close,strategy_value", "prices", ['--column "strategy_value"']),
        ("Open,Close,Volume,Dividends", None, ['"Close" says that these are prices']),
        ("strategy,strategy_value", None, ['If "strategy_value" is no track', "--column"]),
    ],
)
def test_a_choice_of_columns_is_left_to_the_user(labels, units, parts):
    with refusal(*parts):
        read_returns(NOTEBOOK[labels.split(",")], Reading(units=units))


@pytest.mark.parametrize(
    ("labels", "column", "right"),
    [
        ("equity,drawdown,pnl", None, "strategy"),
        ("Close,equity", "equity", "strategy"),
        ("Open,Close,Adj Close,Volume,Dividends", None, "returns"),
    ],
)
def test_one_column_of_prices_becomes_returns(labels, column, right):
    table = read_returns(NOTEBOOK[labels.split(",")], Reading(units="prices", column=column))
    np.testing.assert_allclose(table.values[:, 0], NOTEBOOK[right][1:], atol=1e-14)


def test_a_ticker_is_not_taken_for_a_word():
    frame = NOTEBOOK[["strat_ret", "ret", "benchmark"]].set_axis(["strat_ret", "COST", "LOW"], axis=1)
    assert read_returns(frame).names == ("strat_ret", "COST", "LOW")
    prices = NOTEBOOK[["Close", "equity"]].set_axis(["NAV", "SPY"], axis=1)
    assert read_returns(prices, Reading(units="prices")).names == ("NAV", "SPY")


def test_log_returns_are_known_by_a_part_of_their_label():
    np.testing.assert_allclose(read_returns(NOTEBOOK.strategy_log_ret).values[:, 0], NOTEBOOK.strategy)


def test_the_bars_of_a_backtest_need_no_flag(tmp_path):
    own = NOTEBOOK[["return", "turnover", "cost", "equity", "weight:AAA"]]
    idle = own.assign(**{"return": 0.0, "equity": 1.0})
    bars = pd.concat({"mine": own, "cash": idle}, names=["entry"]).swaplevel().sort_index()
    table = read_returns(saved(tmp_path, bars.to_csv()))
    assert by_name(table.names, table.values) == {"cash": [0] * 60, "mine": own["return"].tolist()}


LONG = """made,held,desk,book,gain,other
2025-01-06,2025-03-13,x,a,0.01,0.03
2025-01-06,2025-03-13,y,b,0.02,0.03
2025-01-07,2025-03-14,x,b,-0.01,0.04
2025-01-07,2025-03-14,y,a,-0.02,-0.04"""


def test_each_role_can_be_named(tmp_path):
    path = saved(tmp_path, LONG)
    with refusal('--column "track=desk" or --column "track=book"'):
        read_returns(path)
    with refusal('--column "gain" or --column "other"'):
        read_returns(path, Reading(column="track=book"))
    table = read_returns(path, Reading(column=["gain", "track=book", "time=held"]))
    assert by_name(table.names, table.values) == {"a": [0.01, -0.02], "b": [0.02, -0.01]}
    assert times(table) == ["2025-03-13", "2025-03-14"]


def test_bar_numbers_and_the_keys_of_a_mapping_can_be_named():
    rows = [{"k": 2, "a": 0.02}, {"k": 1, "a": -0.01}]
    assert read_returns(rows, Reading(column="time=k")).values.tolist() == [[-0.01], [0.02]]
    assert read_returns({"a": [0.01], "b": [0.02]}, Reading(column="b")).values.tolist() == [[0.02]]


@pytest.mark.parametrize(
    ("source", "column", "parts"),
    [
        (NOTEBOOK, "stratgy", ['Did you mean "strategy"']),
        (NOTEBOOK, "Date", ["when each bar is"]),
        (NOTEBOOK, "side=position", ["no use"]),
        (NOTEBOOK, "entry=Date", ['"exit=NAME"']),
        (NOTEBOOK, ["ret", "return", "track=symbol"], ["one column of returns"]),
        (NOTEBOOK, ["ret", "track=ret"], ["does nothing else"]),
        (NOTEBOOK, "equity", ["prices"]),
        ({"a": [0.01]}, "b", ["no series"]),
        ([0.01], "b", ["no column"]),
        ([{"agent_id": "a", "runs": [{"returns": [0.01]}]}], "a", ["submissions", "no use"]),
        (SAMPLES / "trades-two-rows.csv", ["Profit %", "Profit USD"], ["one return"]),
    ],
)
def test_a_named_column_is_never_ignored(source, column, parts):
    with refusal(*parts):
        read_supplied(source, Reading(column=column))


@pytest.mark.parametrize("name", ["yyyymm-unnamed.csv", "monthly-then-annual.csv"])
def test_a_data_librarys_months_are_months(name):
    board = league.score(SAMPLES / name, reading=PERCENT)
    assert {name: each[0] for name, each in figures(board).items()} == {"Size": 0.97, "Value": 0.68}


def test_a_second_table_that_is_no_summary_is_named(tmp_path):
    text = (SAMPLES / "yyyymm-unnamed.csv").read_text()
    with refusal("line 63", "second table"):
        read_returns(saved(tmp_path, f"{text}\nWith equal weights\n{text}"), PERCENT)


def test_a_code_for_no_data_is_a_gap(tmp_path):
    board = league.check(SAMPLES / "missing-as-99.csv", trials=1, reading=PERCENT)
    assert figures(board) == {"Drinks": (0.5, 0.216)}
    assert any("-99.99 taken for no data in 3 cells" in note for note in board.notes)
    for code in ("-999", "-9999.0", "-999%"):
        table = read_returns(saved(tmp_path, f"date,a\n2025-01,1%\n2025-02,{code}\n2025-03,-2%"))
        assert table.values.tolist() == [[0.01], [-0.02]]


@pytest.mark.parametrize("values", [[1, -99.99, 2], [1, -99, -99, 2]])
def test_a_code_that_may_be_a_real_loss_is_refused(values):
    with refusal("row 2", "no data", "-100%"):
        read_returns(values, PERCENT)


def test_a_grid_of_months_is_one_track():
    assert [each[0] for each in figures(league.score(SAMPLES / "month-grid.csv")).values()] == [0.68]


@pytest.mark.parametrize(
    ("corner", "months"),
    [
        ("Year", range(1, 13)),
        ("", [f"{month:02}" for month in range(1, 13)]),
        ("年", [f"{month}月" for month in range(1, 13)]),
        ("Jahr", ["Jan", "Feb", "Mär", "Apr", "Mai", "Jun", "Jul", "Aug", "Sep", "Okt", "Nov", "Dez"]),
    ],
)
@pytest.mark.parametrize("total", [{}, {"Total": GRID.sum(axis=1)}])
def test_months_may_have_any_heading(tmp_path, corner, months, total):
    frame = pd.DataFrame(GRID, pd.RangeIndex(2019, 2024, name=corner), months).assign(**total)[::-1]
    for source in (frame, saved(tmp_path, frame.to_csv())):
        table = read_returns(source)
        assert (times(table), table.values[:, 0].tolist()) == (MONTH_ENDS, GRID.ravel().tolist())


def test_years_and_months_are_dates(tmp_path):
    table = read_returns(saved(tmp_path, "year,month,return\n2020,1,0.01\n2019,12,-0.02"))
    assert (times(table), table.values.tolist()) == (MONTH_ENDS[11:13], [[-0.02], [0.01]])
    yearly = pd.DataFrame(GRID, pd.RangeIndex(2019, 2024, name="Rok"), [f"x{each}" for each in range(12)])
    with refusal("may be months", '--column "time=Rok"'):
        read_returns(yearly)
    assert league.score(yearly, reading=Reading(column="time=Rok")).periods_per_year == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Month,2019,2020\nJan,0.01,0.02\nFeb,-0.01,0.03", "across the top"),
        ("strategy,2025-03-13,2025-03-14\na,0.01,-0.02\nb,0.02,0.01", "across the top"),
        ("Jan,Feb,Mar\n0.01,-0.02,0.03\n0.02,0.01,-0.01", "none of years"),
        ("Year,Jan,Feb,Mar\n2019,0.01,-0.02,0.03\n2020,0,0.01,0\nAvg,0.02,0.01,-0.01", "not a year"),
        ("Year,Nov,Dec,Jan\n2019,0.01,-0.02,0.03", "second year"),
        ('{"metadata": {"Demo": {"run": "r1"}}}', "no table was found"),
    ],
)
def test_other_shapes_are_refused_for_what_they_are(tmp_path, text, cause):
    with refusal(cause):
        read_supplied(saved(tmp_path, text))


@pytest.mark.parametrize(("kind", "end"), [("W-FRI", "2025-01-03"), ("Q", "2025-03-31"), ("Y", "2025-12-31")])
def test_a_period_is_dated_by_its_last_day(tmp_path, kind, end):
    series = pd.Series([0.01], pd.period_range("2025-01-01", periods=1, freq=kind))
    assert times(read_returns(series)) == times(read_returns(series.reset_index())) == [end]
    assert times(read_returns(saved(tmp_path, series.rename_axis("date").to_csv()))) == [end]


def test_months_may_be_in_any_order_and_say_their_units(tmp_path):
    table = read_returns(saved(tmp_path, "Feb (%),Jan (%),Mar (%),Year\n2,1,-1,2019.0"))
    assert (times(table), table.values.tolist()) == (MONTH_ENDS[:3], [[0.01], [0.02], [-0.01]])


def test_absent_days_are_counted():
    board = league.check(SAMPLES / "flat-days-left-out.csv", trials=1)
    assert any(note.startswith("16% of weekdays have no row") for note in board.notes)
    returns = np.random.default_rng(0).normal(0, 0.01, 200)
    for days in ("B", "D", "W", "ME", pd.offsets.CustomBusinessDay(weekmask="Sun Mon Tue Wed Thu")):
        series = pd.Series(returns, pd.date_range("2001", periods=200, freq=days))
        assert returns_warnings(read_returns(series.drop(series.index[::17]))) == ()


def test_a_large_return_is_shown_in_percent():
    (row,) = league.score(SAMPLES / "large-total-return.csv").rows
    shown = FIGURES["total_return"][1]
    assert [shown(row.figures["total_return"]), shown(0.5), shown(3e9)] == ["+56,381%", "+50.0%", "+3.0e+11%"]


def test_two_strategies_trades_are_not_pooled_and_an_open_trade_is_named(tmp_path):
    with refusal("line 3", '"fast" under "Column" is a second track'):
        read_supplied(SAMPLES / "trades-two-columns.csv")
    frame = pd.read_csv(SAMPLES / "trades-two-columns.csv")
    trades = read_trades(saved(tmp_path, frame[frame.Column == "fast"].to_csv(index=False)))
    assert np.prod(1 + trades.returns) == pytest.approx(1.085, abs=5e-4)
    assert "line 31: this trade is still open" in trades.notes[-1]


def test_a_trade_in_two_rows_counts_once(tmp_path):
    path = SAMPLES / "trades-two-rows.csv"
    board = league.check(path, trials=1)
    assert (board.rows[0].bars, round(board.figures["total_return"], 3)) == (8, -0.045)
    lines = path.read_text().splitlines()
    for changed, cause in (
        (lines[:-1], "only one of its two rows"),
        ([*lines, lines[-1]], "second entry"),
        ([line.partition(",")[2] for line in lines], "a row each"),
    ):
        with refusal(cause):
            read_supplied(saved(tmp_path, "\n".join(changed)))


def test_trades_are_found_inside_a_report():
    report = json.loads((SAMPLES / "nested-trades.json").read_text())
    listed = report["strategy"]["Demo"]["trades"]
    trades = read_supplied(SAMPLES / "nested-trades.json")
    assert (trades.returns.tolist(), set(trades.sides)) == ([each["profit_ratio"] for each in listed], {1})
    report["strategy"]["Other"] = {"trades": listed}
    with refusal('["Demo"]', '["Other"]', "both lists of trades"):
        read_trades(report)


def test_a_trades_columns_can_be_named():
    rows = [{"in": "2025-03-10", "out": "2025-03-12", "way": "sell", "return": 0.03, "ret_after_fees": 0.02}]
    roles = ["entry=in", "exit=out", "side=way"]
    with refusal('--column "return" or --column "ret_after_fees"'):
        read_supplied(rows, Reading(column=roles))
    trades = read_supplied(rows, Reading(column=[*roles, "ret_after_fees"]))
    assert (trades.returns.tolist(), trades.sides.tolist()) == ([0.02], [-1])
    assert trades.notes == (
        'returns: trades, returns from "ret_after_fees"; sides from "way"; dates, in "in" and "out";'
        ' left out "return".',
    )


def test_the_trades_of_backtesting_py(tmp_path):
    text = """,Size,EntryBar,ExitBar,EntryPrice,ExitPrice,SL,TP,PnL,ReturnPct,EntryTime,ExitTime,Duration,Tag
0,-5,3,9,100,98,,,10,0.02,2025-03-03,2025-03-11,8 days,
1,5,9,12,98,97.02,,,-4.9,-0.01,2025-03-11,2025-03-14,3 days,"""
    trades = read_supplied(saved(tmp_path, text))
    assert (trades.returns.tolist(), trades.sides.tolist()) == ([0.02, -0.01], [-1, 1])


def test_submissions_hold_returns_however_steady():
    steady = (0.021 + 0.002 * np.sin(0.7 * np.arange(60))).tolist()
    (track,) = read_supplied([{"agent_id": "a", "runs": [{"returns": steady}]}])
    assert track.windows[0].tolist() == [steady]
