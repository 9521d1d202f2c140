"""`generate` on prices from a source."""

import json

import pytest

import league
from league.lab.tasks import Task, download_markets
from tests.league.sources.kit import daily, rows
from tests.services.ecb import ecb_double
from tests.services.internet import internet
from tests.services.yahoo import yahoo_double

BUYS = "import backtrader as bt\nclass TradingStrategy(bt.Strategy):\n    def next(self):\n        self.buy()"


@pytest.fixture
def net():
    with internet() as net:
        yield net


def task_file(folder, *tasks):
    listed = [{"id": number, "reformulated_task": "Buy.", **each} for number, each in enumerate(tasks)]
    (file := folder / "tasks.json").write_text(json.dumps(listed))
    return file


def test_each_task_gets_its_own_symbol_and_days_or_else_the_first_and_those_given(net):
    ecb_double(net, {"USD": daily("2024-01-08", 4), "JPY": daily("2024-01-09", 3)})
    given = [
        {"yf_symbol": "USD", "ticker": "JPY", "start": "2024-01-10"},
        {"ticker": "JPY"},
        {"end": "2024-01-08"},
    ]
    tasks = [Task(id=number, reformulated_task="Buy.", **each) for number, each in enumerate(given)]
    markets = download_markets(tasks, "ecb", "2024-01-08", "2024-01-10")
    assert {task: (table.assets, rows(table)) for task, table in markets.items()} == {
        0: (("USD",), {"2024-01-10": [102.0]}),
        1: (("JPY",), {"2024-01-09": [100.0], "2024-01-10": [101.0]}),
        2: (("USD",), {"2024-01-08": [100.0]}),
    }


def test_a_task_has_no_row_for_a_day_on_which_only_another_tasks_symbol_traded(net):
    ecb_double(net, {"USD": daily("2024-01-08", 3), "JPY": {"2024-01-08": 5.0, "2024-01-10": 5.0}})
    tasks = [Task(id=code, reformulated_task="Buy.", ticker=code) for code in ("USD", "JPY")]
    markets = download_markets(tasks, "ecb", None, "2024-01-31")
    assert list(rows(markets["JPY"])) == ["2024-01-08", "2024-01-10"]


@pytest.mark.usefixtures("sandboxed")
def test_the_command_tries_code_on_downloaded_prices(net, model, cli, tmp_path):
    yahoo_double(net, {"SPY": daily("2024-01-08", 12)})
    model.script = [f"```python\n{BUYS}\n```"]
    flags = "--source yahoo --from 2024-01-01 --to 2024-01-31 --no-judge --json"
    ran = cli("generate", task_file(tmp_path, {"yf_symbol": "SPY"}), *flags.split())
    (result,) = json.loads(ran.out)["results"]
    assert (result["asset"], result["stages"]["trade"]) == ("SPY", "pass")


@pytest.mark.parametrize(
    ("task", "words"), [({"ticker": "XXX"}, "no prices .* for XXX"), ({}, "no task has one")]
)
def test_a_missing_symbol_stops_it_before_any_model_is_asked(net, model, tmp_path, task, words):
    ecb_double(net, {"USD": daily("2024-01-08", 4)})
    with pytest.raises(league.BadInput, match=words):
        league.generate(task_file(tmp_path, task), source="ecb", end="2024-01-31")
    assert model.requests == []
