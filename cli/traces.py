"""The command that shows what code asked of models, and scans files for leaks."""

from typing import Annotated

from typer import Argument, Option, Typer

import league
from cli import options
from cli.command import command
from cli.output import complain, print_json, say, warn
from league.errors import Corrupt
from league.keywords import with_flags

app = Typer()


def _show(found: "league.Traces | league.LeakScan") -> None:
    if isinstance(found, league.LeakScan):
        say(str(found))
        return
    if not (found.lines or found.notes):
        warn("no run recorded here has a call to a model, or a remark.")
    for line in found.lines:
        print_json(line, indent=None)
    for note in found.notes:
        complain("note", note)
    if (scan := found.scan) is not None:
        for leak in scan.leaks:
            warn(leak.says)
        for note in (*scan.notes, scan.summary):
            complain("note", note)


@command(app, "traces", example="traces fx/public --entry ada-analyst --chat", show=_show)
def traces(
    place: Annotated[
        list[str] | None,
        Argument(metavar="LEAGUE", help="A league. Or one or more recordings of calls, or their folder."),
    ] = None,
    season: options.Season = None,
    entry: options.Entry = None,
    chat: Annotated[
        bool, Option("--chat", help="Print conversations, in the format for fine-tuning.")
    ] = False,
    scan: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Only scan this file for leaks, and exit 1 on a finding. Repeatable."),
    ] = None,
    prices: Annotated[
        list[str] | None, Option(metavar="FILE", help="Scan for these prices, not a season's. Repeatable.")
    ] = None,
    masked: Annotated[
        bool, Option("--masked", help="Those prices were masked: look for names, and allow returns.")
    ] = False,
    *,
    reading: "league.Reading",
) -> "league.Traces | league.LeakScan":
    """Print the calls that code made to models, and its remarks, as JSON lines. Or scan a file for leaks."""
    places, given = place or [], prices or None
    if not scan:
        found = league.traces(
            places, season=season, entry=entry, prices=given, masked=masked, reading=reading
        )
        return found.chat() if chat else found
    if chat or entry:
        raise league.BadInput("--scan reads files and exports nothing. Leave out --chat and --entry.")
    if len(places) > 1 or (places and given):
        raise league.BadInput(
            "the scan compares with one league, or with --prices FILE. Put --scan before each file to scan."
        )
    try:
        return league.scan_leaks(scan, *places, season=season, prices=given, masked=masked, reading=reading)
    except (league.Refused, Corrupt) as error:  # Their exit status is that of a finding.
        raise league.BadInput(with_flags(error)) from None
