"""The process that `child` starts. It reads a pickled query, and writes the bars or an error, pickled."""

import faulthandler
import pickle
import sys
from contextlib import redirect_stdout

from league.errors import LeagueError
from league.sources.bars import Download, Query
from league.sources.catalogue import YAHOO

_GRACE_SECONDS = 10


def _answer(query: Query, scratch: str) -> Download | LeagueError:
    # This ends the process even if its parent has been killed.
    faulthandler.dump_traceback_later(query.timeout + _GRACE_SECONDS, exit=True)
    try:
        if query.source == YAHOO.name:
            from league.sources import yahoo

            return yahoo.download(query, scratch)
        from league.sources import exchanges

        return Download(exchanges.download(query), {})
    except LeagueError as error:
        return error


if __name__ == "__main__":
    with redirect_stdout(sys.stderr):
        answer = _answer(pickle.load(sys.stdin.buffer), sys.argv[1])
    pickle.dump(answer, sys.stdout.buffer)
