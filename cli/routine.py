"""Commands for running a league without a server: `tick`, `accept`, `status` and `restore`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

import league
from cli import options
from cli.command import command
from cli.output import complain, say, warn
from cli.tables import new_table, print_table
from league.errors import escaped

if TYPE_CHECKING:
    from league.auditor.status import Progress, Status
    from league.operator.inbox import Intake
    from league.operator.tick_report import Tick

app = Typer()


def _show_tick(report: "Tick") -> None:
    for step in report.steps:
        warn(*step.warnings)
        if step.status != "failed":
            say(f"{step.name}: {step.message}")
    for step in report.steps:
        if step.status == "failed":
            complain("error", f"{step.name}: {step.message}")


@command(app, "tick", example="tick fx --inbox inbox", show=_show_tick)
def tick(
    folder: options.Folder,
    inbox: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Take the parcels in this folder. No file in it is changed."),
    ] = None,
    release: Annotated[
        str | None,
        Option(metavar="SEASON/ROUND", help="Release the held prices up to this round as they are."),
    ] = None,
    today: Annotated[
        str | None, Option(metavar="DATE", help="Today's date, to confirm the clock after a long absence.")
    ] = None,
    at: options.At = None,
) -> "Tick":
    """Do all that is due: inbox, prices, seals, code, boards, push and anchors. It is made for cron."""
    return league.tick(folder, inbox=inbox, release=release, today=today, at=at)


def _show_intake(intake: "Intake") -> None:
    for answer in intake.files:
        if answer.status == "accepted":
            done = "is" if answer.new else "was already"
            say(f"{answer.file} {done} record {answer.index}. Its receipt is public/{answer.published}")
        else:
            complain("error", f"{answer.file}: {answer.reason}")
    say(intake.message)


@command(app, "accept", example="accept fx ada.parcel", show=_show_intake)
def accept(
    folder: options.Folder,
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Files made with --out, or folders of them.")
    ],
    at: options.At = None,
) -> "Intake":
    """Append parcels that entrants sent, and publish a receipt or a reason for each."""
    return league.accept(folder, files, at=at)


def _season_line(season: "Progress") -> str:
    private = "private, " if season.private else ""
    line = f"{season.season}: {private}{season.phase}; entries: {season.entries:,}"
    if season.rounds:
        line += f"; prices for {season.released:,} of {season.rounds:,} rounds"
    if season.next_round:
        line += f"; round {season.next_round} closes at {season.next_deadline}"
    return line


def _show_seasons(status: "Status") -> None:
    from league.protocol.values import show_rounds

    say(f"{status.origin}{', a rehearsal,' if status.rehearsal else ''} at {status.time}")
    for season in status.seasons:
        say(_season_line(season))
        for rounds, lack in ((season.unanchored, "an anchor"), (season.unwitnessed, "a witness")):
            if rounds:
                say(f"{season.season}: {show_rounds(rounds)} started without {lack}.")
    for note in status.notes:
        say(note)


def _show_status(status: "Status") -> None:
    _show_seasons(status)
    say()
    if status.duties:
        table = new_table("Who", "Season", "What", "From", "Before", "Command")
        for duty in status.duties:
            who = duty.entrant or "(operator)"
            who += f" ({duty.entry})" if duty.entry not in (None, duty.entrant) else ""
            since = "now" if duty.state == "due" else duty.since or ""
            table.add_row(*map(escaped, (who, duty.season, duty.says, since, duty.by or "", duty.command)))
        print_table(table)
        for duty in status.duties:
            if duty.held:
                until = f" until {duty.by}" if duty.by else ""
                say(f"\nThe prices of {duty.season} are held{until}. {duty.held}")
    else:
        say(f"{status.entrant} owes nothing." if status.entrant else "Nothing is owed.")
    if status.parcels:
        say()
    for parcel in status.parcels:
        say(f"{parcel.file}: {parcel.status}: {parcel.says}")


@command(app, "status", example="status fx --key ada.key", show=_show_status)
def status(
    place: options.League,
    key: Annotated[Path | None, Option(metavar="FILE", help="Only what this key's owner owes.")] = None,
    entrant: Annotated[str | None, Option(metavar="NAME", help="Only what this entrant owes.")] = None,
    season: Annotated[str | None, Option(metavar="NAME", help="Only this season.")] = None,
    outbox: Annotated[
        Path | None, Option(metavar="FOLDER", help="Also say what became of the parcels in this folder.")
    ] = None,
    at: options.At = None,
) -> "Status":
    """Say what the operator and each entrant owe, and by when."""
    return league.status(place, key=key, entrant=entrant, season=season, outbox=outbox, at=at)


@command(app, "restore", example="restore backup/public backup/private fx --receipt latest.tlog-proof")
def restore(
    public: Annotated[str, Argument(metavar="PUBLIC", help="The published league: a folder or a URL.")],
    private: Annotated[Path, Argument(metavar="PRIVATE", help="The folder with the operator's key.")],
    folder: Annotated[Path, Argument(metavar="DIR", help="The operator's folder to make or mend.")],
    receipt: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A receipt that the copy must agree with."),
    ] = None,
    league_id: Annotated[str | None, Option("--id", metavar="ID", help="The league's id.")] = None,
) -> "league.Outcome":
    """Rebuild an operator's folder from public/ and private/. A stale copy is refused."""
    return league.restore(public, private, folder, receipt=receipt or (), league_id=league_id)
