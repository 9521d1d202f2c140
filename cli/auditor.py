"""Commands that only read a league."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

import league
from cli import options
from cli.command import command
from cli.explanation import show_explanation, weights_text, wrapped
from cli.output import print_json, say
from cli.scored import show_scored

if TYPE_CHECKING:
    from league.auditor.explanation import Explanation
    from league.auditor.lines import LogLine

app = Typer()

AsOf = Annotated[int | None, Option(metavar="INDEX", help="Use only the records up to this one.")]
Live = Annotated[bool, Option("--live", help="What the log projects to now, signed or not.")]


@dataclass(frozen=True)
class _Listing:
    lines: "Iterator[LogLine]"
    jsonl: bool

    def to_json(self) -> dict[str, Any]:
        if self.jsonl:
            raise league.BadInput("--json gives one document and --jsonl one per record. Choose one of them.")
        return {"records": [line.to_json() for line in self.lines]}


def _show_listing(listing: _Listing) -> None:
    line = None
    for line in listing.lines:
        if listing.jsonl:
            print_json(line.to_json(), indent=None)
        else:
            _show_line(line)
    if line is None and not listing.jsonl:
        say("No record matches.")


def _show_line(line: "LogLine") -> None:
    authors = {"entrant": f"by {line.entrant}", "operator": "by the operator", "anyone": "unsigned"}
    say(f"{line.index:>7}  {line.time}  {line.kind}, {authors[line.author]}")
    margin = " " * 9
    wrapped(line.says, margin)
    if line.weights is not None:
        wrapped(weights_text(list(line.weights.items()), len(line.weights)), margin)
    if line.flagged:
        wrapped("FLAGGED: its owner says that this key had been stolen by then.", margin)


@command(app, "log", example="log fx/public --entry ada-carry --last 20", show=_show_listing)
def log(
    place: options.League,
    kind: Annotated[
        list[str] | None, Option("--kind", metavar="KIND", help="Only this kind of event, such as ruling.")
    ] = None,
    season: Annotated[str | None, Option(metavar="NAME", help="Only this season's records.")] = None,
    entry: Annotated[str | None, Option(metavar="NAME", help="Only this entry's.")] = None,
    entrant: Annotated[
        str | None, Option(metavar="NAME", help="Only those by or about this entrant.")
    ] = None,
    round: Annotated[int | None, Option(metavar="R", help="Only those about this round.")] = None,
    flagged: Annotated[bool, Option("--flagged", help="Only those that a stolen key signed.")] = False,
    from_index: Annotated[int | None, Option("--from", metavar="INDEX", help="The first record.")] = None,
    to_index: Annotated[int | None, Option("--to", metavar="INDEX", help="The last record.")] = None,
    since: Annotated[str | None, Option(metavar="WHEN", help="The first instant, or day in UTC.")] = None,
    until: Annotated[str | None, Option(metavar="WHEN", help="The last instant, or day in UTC.")] = None,
    last: Annotated[int | None, Option(metavar="N", help="Only the latest so many that match.")] = None,
    jsonl: Annotated[bool, Option("--jsonl", help="Print each record as one line of JSON.")] = False,
) -> _Listing:
    """List a league's records, oldest first, each with its author and what it says."""
    lines = league.log(
        place,
        kind=kind or (),
        season=season,
        entry=entry,
        entrant=entrant,
        round=round,
        flagged=flagged,
        from_index=from_index,
        to_index=to_index,
        since=since,
        until=until,
        last=last,
    )
    return _Listing(lines, jsonl)


@command(app, "explain", example="explain fx/public ada-carry --round 3", show=show_explanation)
def explain(
    place: options.League,
    entry: Annotated[str, Argument(metavar="ENTRY", help="The entry whose row to explain.")],
    season: options.Season = None,
    round: Annotated[int | None, Option(metavar="R", help="Go through this round bar by bar.")] = None,
    as_of: AsOf = None,
    live: Live = False,
    view_key: options.ViewKeys = None,
) -> "Explanation":
    """Follow one row from each weight and price to each figure and gate, with the records behind them."""
    return league.explain(
        place, entry, season=season, round=round, as_of=as_of, live=live, view_key=view_key or ()
    )


@command(app, "export", example="export fx/public --sqlite fx.sqlite")
def export(
    place: options.League,
    sqlite: Annotated[Path | None, Option(metavar="FILE", help="Write one indexed database.")] = None,
    csv: Annotated[Path | None, Option(metavar="DIR", help="Write a CSV file for each table.")] = None,
    as_of: AsOf = None,
    view_key: options.ViewKeys = None,
) -> "league.Outcome":
    """Write a league's records, weights, prices, returns and boards as tables."""
    return league.export(place, sqlite=sqlite, csv=csv, as_of=as_of, view_key=view_key or ())


@command(app, "board", example="board fx/public", show=show_scored)
def board(
    place: options.League,
    season: options.Season = None,
    round: Annotated[int | None, Option(metavar="R", help="Only this round's own figures.")] = None,
    as_of: Annotated[
        int | None, Option(metavar="INDEX", help="What the records up to this one project to.")
    ] = None,
    live: Live = False,
    diagnostics: options.Diagnostics = False,
    view_key: options.ViewKeys = None,
) -> "league.Board":
    """Show a season's latest signed board, and why each row stands where it does."""
    return league.board(
        place,
        season=season,
        round=round,
        as_of=as_of,
        live=live,
        diagnostics=diagnostics,
        view_key=view_key or (),
    )
