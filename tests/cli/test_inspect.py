import json
from datetime import date

import pytest

from cli.main import main
from tests.league.tables.samples import AAA, DATES, FILES, saved
from tests.world import write_prices


@pytest.fixture
def inspect(capsys):
    def run(*arguments):
        status = main(["inspect", *map(str, arguments)])
        return status, *capsys.readouterr()

    return run


def test_prices_as_json(inspect):
    status, out, _ = inspect("prices", f"AAA={FILES / 'prices' / 'one-nasdaq.csv'}", "--json")
    found = json.loads(out)
    assert (status, found["assets"], found["times"], found["warnings"]) == (0, ["AAA"], DATES, [])
    assert found["close"] == [[price] for price in AAA]


def test_a_gap_is_null_and_a_warning(inspect, tmp_path):
    path = saved(tmp_path, "date,AAA,BBB\n2025-03-13,1,\n2025-03-14,1.1,")
    assert json.loads(inspect("prices", path, "--json")[1])["close"] == [[1, None], [1.1, None]]
    status, out, err = inspect("prices", path)
    assert (status, out.splitlines()[0]) == (0, "2 assets, 2 bars from 2025-03-13 to 2025-03-14.")
    assert err == 'warning: "BBB" has no prices.\n'


@pytest.mark.parametrize(
    ("kind", "name", "line", "cause"),
    [
        ("weights", "asset-twice.csv", 3, "twice"),
        ("prices", "day-or-month.csv", 2, "--dates"),
        ("prices", "text-in-a-price.csv", 3, '"1O.5"'),
        ("prices", "two-prices-one-day.csv", 4, "two prices"),
    ],
)
def test_refusals_name_the_file_the_line_and_the_cause(inspect, kind, name, line, cause):
    status, out, err = inspect(kind, FILES / "refuse" / name)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert f"{name} line {line}:" in err
    assert cause in err


def test_the_flag_that_a_refusal_names_settles_it(inspect):
    _, out, _ = inspect("prices", FILES / "refuse" / "day-or-month.csv", "--dates", "mdy", "--json")
    assert json.loads(out)["times"] == ["2025-01-02", "2025-01-03", "2025-01-04"]


def test_weights(inspect):
    path = FILES / "weights" / "one-row.csv"
    assert json.loads(inspect("weights", path, "--json")[1])["weights"] == {"AAA": 0.6, "BBB": -0.25}
    assert inspect("weights", path)[1].startswith("2 assets. Net weight 0.35, gross 0.85.")


@pytest.mark.parametrize(
    ("text", "kind", "summary"),
    [
        ("a\n0.01\n-0.02", "returns", "1 track, 2 bars."),
        ("entry,exit,return\n2025-03-13,2025-03-14,0.01", "trades", "1 trade from 2025-03-13 to 2025-03-14."),
        ('[{"agent_id": "a", "runs": [{"returns": [0.01]}]}]', "submissions", "1 submission"),
    ],
)
def test_each_kind_of_returns(inspect, tmp_path, text, kind, summary):
    path = saved(tmp_path, text)
    assert json.loads(inspect("returns", path, "--json")[1])["kind"] == kind
    assert inspect("returns", path)[1].startswith(summary)


def test_a_name_cannot_steer_the_terminal(inspect, tmp_path):
    status, out, _ = inspect("weights", saved(tmp_path, "asset,weight\n\x1b[31m[bold]A,0.5"))
    assert (status, "\x1b" in out, "[bold]A" in out) == (0, False, True)


def test_history_that_was_released_is_compared(world, cli, tmp_path):
    world.release(1)
    arguments = ("inspect", "prices", tmp_path / "new.csv", "--league", world.public, "--json")
    write_prices(tmp_path / "new.csv", world.prices)
    assert cli(*arguments).json["warnings"] == []
    world.prices["BBB"][date(2024, 1, 9)] *= 1.01
    write_prices(tmp_path / "new.csv", world.prices)
    (warning,) = cli(*arguments).json["warnings"]
    assert "BBB" in warning
    assert "was released" in warning
