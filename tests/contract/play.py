"""Runs every command with --json, in the current folder. Each outside service is a double on loopback."""

import io
import json
import os
import shlex
import shutil
import subprocess
from contextlib import redirect_stdout
from datetime import timedelta
from pathlib import Path

import pytest

import league
from cli.help import commands
from cli.main import main
from tests.benchmarks.rush import LEAGUE
from tests.contract.processes import end
from tests.docs.reference import root
from tests.league.lab.kit import double
from tests.league.runner.kit import bubblewrap
from tests.outside import ROOT
from tests.services.drand import chain_json, drand_relay
from tests.services.internet import internet
from tests.services.settings import use_services
from tests.services.witness import witness_double
from tests.world import OPENING, after, before, deadline, made_up_prices, season_file, write_prices

_HEAD = 'assets = ["AAA", "BBB", "CCC"]\nclose = "16:00 UTC"\n'
_FILES = {
    "spring.toml": f'name = "spring"\n{_HEAD}[schedule]\nstart = 2024-01-05\nevery = "7d"\nrounds = 4\n',
    "held.toml": f'name = "held"\nkind = "held-out"\n{_HEAD}[entries]\nclose = {deadline(1).isoformat()}\n'
    "[code]\nevery = 10\n",
    "notes.md": "A strategy.\n",
    "weights.csv": "asset,weight\nAAA,0.5\n",
    "other.csv": "asset,weight\nBBB,0.5\n",
    "forecasts.csv": "ID,Rank1,Rank2,Rank3,Rank4,Rank5,Decision\nAAA,0.2,0.2,0.2,0.2,0.2,0.5\n",
    "trades.csv": "entry_time,exit_time,return\n2024-01-02,2024-01-03,0.01\n2024-01-04,2024-01-05,-0.02\n",
    "runs.json": '[{"agent_id": "a", "runs": [{"returns": [0.01, -0.02, 0.005], "confidences": [0.6], '
    '"outcomes": [true], "cost": 1}], "in_sample_trials": 1}]',
}
_STRATEGY = """```python
import backtrader as bt
class TradingStrategy(bt.Strategy):
    def next(self):
        self.buy()
```"""


def _run(script, status=0):
    names = sorted(dict(commands(root())), key=len, reverse=True)
    for line in map(str.strip, script.strip().splitlines()):
        with redirect_stdout(io.StringIO()) as printed:
            assert main([*shlex.split(line), "--json"]) == status, f"{line}\n{printed.getvalue()}"
        name = "an error" if status > 1 else next(name for name in names if line.startswith(name))
        yield name, json.loads(printed.getvalue())


def _at(moment):
    return f"--at {moment.isoformat()}"


def _reading():
    """The golden league has every kind of record, and of row."""
    yield from _run("""
        verify golden/league/public --receipt golden/receipts --policy golden/test.policy --season spring \
            --prices golden/prices.csv --entry ada --rerun
        board golden/league --season spring --diagnostics
        board golden/league --season contest
        log golden/league
        explain golden/league ada --season spring
        explain golden/league ada --season spring --round 2
        export golden/league --sqlite golden.sqlite --csv tables
        key show golden/league
        key show golden/league --key golden/di.key
        follow golden/league/public mirror
        restore golden/league/public golden/league/private restored
        policy my.policy
        key show golden/league --key golden/ada.key --challenge "Pay 1234, k3v9q"
    """)
    yield from _run('verify golden/league/public --prices golden/prices.csv --close "00:00 UTC"', status=1)
    signed = league.key_show("golden/league", key="golden/ada.key", challenge="k3v9q").details["signed"]
    yield from _run(
        f"verify golden/league/public --season spring --entry ada --challenge k3v9q --signed {signed}"
    )


def _reading_rules_2():
    """The second golden league has every ruling, and private seasons."""
    public, keys = "second/league/public", "--view-key second/fund.view.key --view-key second/sequel.view.key"
    yield from _run(f"""
        verify {public} {keys} --season spring --policy second/test.policy --prices second/prices.csv
        verify {public} --season sequel --entry ada
        log {public}
        status {public} --entrant di
        board {public} --season spring
        explain {public} eve --season spring
        explain {public} bo --season spring
        explain {public} ada --season sequel {keys}
        export {public} {keys} --sqlite second.sqlite
    """)


def _research():
    for name, document in _run("demo --entrants 4 --rounds 4 demo --serve"):
        end(document["practice_pid"])
        yield name, document
    yield from _run("""
        inspect prices prices.csv
        inspect prices prices.csv --realism
        inspect weights forecasts.csv
        inspect returns prices.csv --units prices
        inspect returns trades.csv
        inspect returns runs.json
        score runs.json --periods-per-year 252
        score prices.csv --units prices --benchmark CCC --diagnostics
        check prices.csv --units prices --entry AAA --trials 3 --preset falsify
        check prices.csv --units prices --entry AAA --trials 3 --cash-rate 4% --factors prices.csv \
            --factor-units prices --column factor=BBB
        score prices.csv --units prices --factors prices.csv --factor-units prices --column factor=BBB
        audit --runs 10 --only smoothed-returns
    """)


def _a_season(witness):
    yield from _run(f"""
        init fx --origin example.org/fx --rehearsal --invited {_at(OPENING)}
        open fx spring.toml --dry-run
        open fx spring.toml
        keygen ada.key --name ada
    """)
    yield from _run(f"""
        invite fx {shlex.quote(league.key_show(key="ada.key").details["card"])}
        commit strategy fx notes.md --key ada.key
    """)
    shutil.copytree("fx", "twin")
    yield from _run(f"""
        commit decision twin other.csv --key ada.key --receipt twin.tlog-proof
        commit decision fx/public weights.csv --key ada.key --out outbox/ {_at(before(1))}
        status fx --outbox outbox
        accept fx outbox
        reveal data fx prices.csv --dry-run {_at(after(1))}
        reveal data fx prices.csv {_at(after(1))}
        reveal decision fx --key ada.key
        reveal strategy fx notes.md --key ada.key
        publish fx
        correct fx corrected.csv --round 1 --reason "A close was wrong."
        withdraw fx --key ada.key
        rule fx --retire-asset CCC --reason Delisted. --dry-run
        rule fx --retire-asset CCC --reason Delisted.
        key rotate fx --key ada.key
        key rotate fx
        key finish fx
        tick fx --inbox outbox
    """)
    yield from _run("verify fx --receipt twin.tlog-proof --proof fork.json", status=1)
    yield from _run("publish nowhere", status=2)
    use_services(Path("fx"), [witness])
    yield from _run("check-fork fork.json\nanchor fx")


def _a_private_season():
    league.init("fund", origin="example.org/fund", rehearsal=True, at=OPENING)
    league.open_season("fund", season_file(rules=2, private=True))
    league.commit_strategy("fund", "notes.md", key="ada.key")
    league.commit_decision("fund", "weights.csv", key="ada.key")
    for number in (1, 2):
        league.reveal_data("fund", "prices.csv", at=after(number))
        league.publish("fund")
    yield from _run("""
        key view fund --through 1 --out first.key
        verify fund/public --view-key first.key --prices prices.csv
        board fund/public --view-key first.key
        explain fund/public ada --view-key first.key
        rule fund --publish-key 2 --reason "It is public."
    """)


def _a_new_league():
    with internet():  # It has no source, so the assets go unchecked.
        yield from _run("new solo record --url example.org/record --source ecb --assets USD")


def _serving():
    command = [*LEAGUE, "serve", "twin", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            said = server.stdout.readline()
        finally:
            server.terminate()
    yield "serve", json.loads(said)


def _code(model, drand):
    for folder in ("held", "locked"):
        league.init(folder, origin=f"example.org/{folder}", rehearsal=True, at=OPENING)
    league.open_season("locked", season_file(reveal={"seal": "drand", "chain": chain_json(drand.chain)}))
    league.keygen("bo.key", name="bo")
    model.script = [_STRATEGY, "VERDICT: PASS", '{"A1": 0.1}']
    yield from _run(f"""
        generate lab/tasks.json --limit 1 --prices prices.csv
        validate lab/echo.py
        backtest lab/echo.py --prices prices.csv --baselines --diagnostics
        search lab/echo.py --prices prices.csv --budget 2 --journal journal
        model new analyst
        commit strategy locked analyst --key bo.key
        model decide locked analyst --key bo.key --prices prices.csv --models lab/models.toml {_at(before(1))}
        reveal timelocked locked --relay {drand.url} {_at(after(1))}
        open held held.toml
        commit data held prices.csv --dry-run
        commit data held prices.csv
        commit strategy held analyst --key bo.key
        enter held --key bo.key --entry evolved --journal journal
        withdraw held --key bo.key --entry evolved
        reveal strategy held analyst --key bo.key --entry bo {_at(deadline(1))}
        reveal data held
        run held --models lab/models.toml
        traces held
        traces held --chat
        traces lab/entrant-schema.jsonl
        traces held --scan notes.md
        mcp . --league held --key bo.key
    """)
    yield from _run("traces held --scan prices.csv", status=1)
    yield from _run("validate broken.py", status=1)


def play():
    """Each command's name and document."""
    bubblewrap()
    for name, text in (_FILES | {"broken.py": "def (\n"}).items():
        Path(name).write_text(text)
    shutil.copytree(ROOT / "fixtures/golden/1", "golden")
    shutil.copytree(ROOT / "fixtures/golden/2", "second")
    shutil.copytree(ROOT / "fixtures/lab", "lab")
    prices = made_up_prices(days=150)
    write_prices(Path("prices.csv"), prices)
    prices["AAA"][before(1).date() + timedelta(days=3)] += 1
    write_prices(Path("corrected.csv"), prices)
    with (
        witness_double() as witness,
        drand_relay(time=2**40) as drand,
        double() as model,
        pytest.MonkeyPatch.context() as patch,
    ):
        for name in [name for name in os.environ if name.startswith(("GENERATOR_", "JUDGE_"))]:
            patch.delenv(name)
        patch.setenv("GENERATOR_BASE_URL", model.url)
        patch.setenv("GENERATOR_MODEL", "double")
        seasons = (*_a_season(witness), *_a_private_season(), *_a_new_league())
        return [*_reading(), *_reading_rules_2(), *_research(), *seasons, *_serving(), *_code(model, drand)]
