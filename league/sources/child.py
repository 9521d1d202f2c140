"""Runs yfinance or ccxt in a process of its own.

Neither bounds a whole download, and only a process can be stopped at a deadline. yfinance also keeps its
settings, cookies and replies in globals, which would go stale, and which the caller's own code may be using.
"""

import os
import pickle
import subprocess
import sys
from importlib.util import find_spec
from tempfile import TemporaryDirectory

from league.errors import LeagueError, Unavailable, install
from league.sources.bars import Download, Query
from league.sources.catalogue import YAHOO
from ledger.display import one_line


def download(query: Query) -> Download:
    library, extra = ("yfinance", "yahoo") if query.source == YAHOO.name else ("ccxt", "crypto")
    if not find_spec(library):
        raise Unavailable(f"this source needs an extra. {install(extra)}.")
    environment = dict(os.environ)
    # ccxt connects through requests, which does not read SSL_CERT_FILE.
    if bundle := environment.get("CURL_CA_BUNDLE") or environment.get("SSL_CERT_FILE"):
        environment.setdefault("REQUESTS_CA_BUNDLE", bundle)
    with TemporaryDirectory(prefix="league-prices-", ignore_cleanup_errors=True) as scratch:
        try:
            ran = subprocess.run(
                [sys.executable, "-P", "-m", "league.sources.child_main", scratch],
                input=pickle.dumps(query),
                capture_output=True,
                env=environment,
                timeout=query.timeout,
            )
        except subprocess.TimeoutExpired:
            raise Unavailable(f"it did not answer within {query.timeout:g} seconds. Try later.") from None
    if ran.returncode:
        said = ran.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        cause = one_line(said or f"status {ran.returncode}")
        raise Unavailable(f"{library} stopped ({cause}). {install(extra)} again.")
    answer: Download | LeagueError = pickle.loads(ran.stdout)
    if isinstance(answer, LeagueError):
        raise answer
    return answer
