"""A user's script, run against an installed copy, beside her own `scoring.py`, `ledger.py` and `cli.py`."""

import sys
from contextlib import closing
from pathlib import Path

import cli
import league
import ledger
import scoring

assert all(module.MINE for module in (cli, ledger, scoring))
strategy, prices = sys.argv[1:]

returns = {"up": [0.01, 0.02, -0.01] * 20, "down": [-0.01, -0.02, 0.01] * 20}
assert league.score(returns, periods_per_year=252).rows[0].entry == "up"
assert league.verify("demo/public").to_json()["site"]["app"] == "same"
assert league.backtest(strategy, prices).row("momentum")

# Worker processes and the score cache find classes by their modules' names. Only a large league uses either.
from league._ledger import parallel_checks  # noqa: E402
from league.store import score_cache  # noqa: E402
from league.store.writer import Writer  # noqa: E402

parallel_checks.PARALLEL_FROM = score_cache._WORTH_KEEPING = 0
assert league.verify("demo/public").ok
league.follow("demo/public", "mirror")
with closing(Writer(Path("demo"))) as writer:
    assert score_cache.load_sums(Path("mirror"), writer.log, league.board("demo").season)
