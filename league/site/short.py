"""Short pages, which stand for a large league's old ones, and lead to the same thing in the app.

A link names the records that the app must read. `league/app/ui/read/load.ts` reads it.
"""

from collections.abc import Sequence
from urllib.parse import urlencode

from league.site.rounds import Turn
from league.views.charts import DETAILED_ROWS

FULL_RECORDS = 20_000
"""The log's pages are short from this record on."""
FULL_ENTRIES = DETAILED_ROWS
"""A season with more entries has short pages for earlier rounds, and for all but its latest boards."""
FULL_BOARDS = 25
"""So many of its boards hold more than the 5,000 rows that `verify` reads unasked. Earlier releases' `verify`
fails a board's page that it reads and that has no rows."""
EXPORT = ("export", "--csv tables")


def log_link(first: int) -> str:
    return _link({"from": first})


def board_link(opened_in: int, record: int) -> str:
    return _link({"rules": opened_in, "board": record})


def rounds_link(
    opened_in: int, entry: str, turns: Sequence[Turn], names: Sequence[str], first_names: Sequence[str]
) -> str:
    """It gives only those of the assets' `names` that are not in the rules with which the season opened."""
    changed = {
        f"asset{place}": name
        for place, name in enumerate(names)
        if place >= len(first_names) or name != first_names[place]
    }
    return _link({"rules": opened_in, "entry": entry, "rounds": "-".join(map(_turn, turns)), **changed})


def _turn(turn: Turn) -> str:
    """The round, the records of its commitment and its reveal, and its revisions if there were several."""
    parts = (turn.number, turn.committed, turn.revealed, turn.revisions if turn.revisions > 1 else None)
    return ".".join(str(each or "") for each in parts).rstrip(".")


def _link(values: dict[str, object]) -> str:
    return f"#read&{urlencode(values)}"
