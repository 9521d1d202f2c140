"""An operator's commands."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import league
from cli import options
from cli.command import command
from cli.entrant import receipt_place
from cli.groups import commit, key, reveal

app = Typer()

Side = Annotated[
    Path | None, Option(metavar="FILE", help="News and fundamentals for code, as JSON lines. Needs rules 2.")
]


@command(app, "init", example="init fx --origin example.org/fx")
def init(
    folder: Annotated[str, Argument(metavar="DIR", help="The operator's folder, to be made.")],
    origin: Annotated[
        str, Option(metavar="NAME", help="The league's name for ever, such as example.org/fx.")
    ],
    invited: Annotated[bool, Option("--invited", help="Take only entrants whom you invite.")] = False,
    rehearsal: Annotated[
        bool, Option("--rehearsal", help="Take the time from --at. Every board says so.")
    ] = False,
    passphrase: options.Passphrase = False,
    at: options.At = None,
) -> "league.Outcome":
    """Found a league, and make the operator's keys."""
    return league.init(
        folder, origin=origin, invited=invited, rehearsal=rehearsal, passphrase=passphrase, at=at
    )


@command(app, "open", example="open fx season.toml --dry-run")
def open_season(
    folder: options.Folder,
    season: Annotated[Path, Argument(metavar="SEASON.toml", help="The season file.")],
    dry_run: options.DryRun = False,
    at: options.At = None,
) -> "league.Outcome":
    """Open a season, and fix its rules in the log."""
    return league.open_season(folder, season, dry_run=dry_run, at=at)


@command(app, "invite", example="invite fx ada.card")
def invite(
    folder: options.Folder,
    card: Annotated[
        str, Argument(metavar="CARD", help="The card that the entrant's `key show` printed, or a file of it.")
    ],
    at: options.At = None,
) -> "league.Outcome":
    """Add an entrant to the league: in an invited one, or to take over an entry."""
    return league.invite(folder, card, at=at)


@command(commit, "data", example="commit data fx held-out.csv")
def commit_data(
    folder: options.Folder,
    files: options.PriceFiles,
    side: Side = None,
    season: options.Season = None,
    dry_run: options.DryRun = False,
    at: options.At = None,
    *,
    reading: "league.Reading",
) -> "league.Outcome":
    """Commit a held-out season to its prices, before anyone enters."""
    return league.commit_data(
        folder, files, side=side, season=season, dry_run=dry_run, reading=reading, at=at
    )


@command(reveal, "data", example="reveal data fx prices.csv")
def reveal_data(
    folder: options.Folder,
    files: Annotated[
        list[str] | None, Argument(metavar="FILE...", help="Price files. Held-out data needs none.")
    ] = None,
    side: Side = None,
    season: options.Season = None,
    dry_run: options.DryRun = False,
    at: options.At = None,
    *,
    reading: "league.Reading",
) -> "league.Outcome":
    """Release prices for every finished round that lacks them, or a held-out set."""
    return league.reveal_data(
        folder, files or None, side=side, season=season, dry_run=dry_run, reading=reading, at=at
    )


@command(app, "publish", example="publish fx")
def publish(folder: options.Folder, season: options.Season = None, at: options.At = None) -> "league.Outcome":
    """Score, sign the boards, and write DIR/public."""
    return league.publish(folder, season=season, at=at)


@command(app, "correct", example='correct fx prices.csv --round 3 --reason "The vendor mended a close."')
def correct(
    folder: options.Folder,
    round: Annotated[list[int], Option(metavar="R", help="The round, or each of several in a row.")],
    reason: options.Reason,
    files: Annotated[
        list[str] | None, Argument(metavar="FILE...", help="Price files. Name a one-asset file as NAME=FILE.")
    ] = None,
    source: Annotated[
        str | None, Option(metavar="NAME", help="In place of files, download the prices from this source.")
    ] = None,
    season: options.Season = None,
    dry_run: options.DryRun = False,
    at: options.At = None,
    *,
    reading: "league.Reading",
) -> "league.Outcome":
    """Replace a round's prices. Earlier boards stay, and the next one restates them."""
    return league.correct(
        folder,
        files or None,
        round=round,
        reason=reason,
        source=source,
        season=season,
        dry_run=dry_run,
        reading=reading,
        at=at,
    )


@command(app, "rule", example='rule fx --retire-asset RUB --reason "No longer quoted."')
def rule(
    folder: options.Folder,
    reason: options.Reason,
    disqualify: Annotated[str | None, Option(metavar="ENTRY", help="Disqualify an entry.")] = None,
    add_asset: Annotated[list[str] | None, Option(metavar="ASSET", help="Add an asset.")] = None,
    add_assets: Annotated[
        list[str] | None, Option(metavar="A,B,...", help="Add assets, with commas or line breaks between.")
    ] = None,
    rename_asset: Annotated[
        tuple[str, str] | None, Option(metavar="OLD NEW", help="Rename an asset. The old name still works.")
    ] = None,
    retire_asset: Annotated[
        str | None, Option(metavar="ASSET", help="Turn holdings of an asset to cash.")
    ] = None,
    amend_rounds: Annotated[
        Path | None, Option(metavar="SEASON.toml", help="Take this schedule, for rounds that are still open.")
    ] = None,
    cancel: Annotated[bool, Option("--cancel", help="End the season now, with no awards.")] = False,
    last_price: Annotated[
        str | None,
        Option(metavar="PRICE", help="What a retired asset pays if its prices have stopped. It may be 0."),
    ] = None,
    admit: Annotated[str | None, Option(metavar="ENTRANT", help="Let a latecomer make one entry.")] = None,
    reinstate: Annotated[
        str | None, Option(metavar="ENTRY", help="Undo a disqualification by ruling.")
    ] = None,
    extend_grace: Annotated[
        str | None, Option(metavar="TIME", help="Let everyone reveal until then.")
    ] = None,
    hand_over: Annotated[
        tuple[str, str] | None,
        Option(metavar="ENTRY ENTRANT", help="Give an entry whose keys are lost to a new entrant."),
    ] = None,
    publish_key: Annotated[
        str | None,
        Option(metavar="ROUND", help="Make a private season public for good, up to this round or date."),
    ] = None,
    season: options.Season = None,
    dry_run: options.DryRun = False,
    at: options.At = None,
) -> "league.Outcome":
    """Record one ruling, with its reason: on an entrant, an entry, an asset, the schedule or the season."""
    if add_assets:
        names = (name.strip() for name in re.split(r"[,\r\n]", ",".join(add_assets)))
        add_asset = [*(add_asset or ()), *filter(None, names)]
    return league.rule(
        folder,
        reason=reason,
        season=season,
        disqualify=disqualify,
        add_asset=add_asset,
        rename_asset=rename_asset,
        retire_asset=retire_asset,
        amend_rounds=amend_rounds,
        cancel=cancel,
        last_price=last_price,
        admit=admit,
        reinstate=reinstate,
        extend_grace=extend_grace,
        hand_over=hand_over,
        publish_key=publish_key,
        dry_run=dry_run,
        at=at,
    )


OwnKey = Annotated[
    Path | None, Option("--key", metavar="FILE", help="An entrant's key file. By default, the operator's.")
]


@command(key, "rotate", example="key rotate fx --next-key /media/usb/operator.next.key")
def key_rotate(
    place: options.League,
    own: OwnKey = None,
    next_key: Annotated[
        Path | None, Option(metavar="FILE", help="The next key, if it has been moved.")
    ] = None,
    compromised_after: Annotated[
        int | None, Option(metavar="INDEX", help="After a theft, the last record before it.")
    ] = None,
    passphrase: options.Passphrase = False,
    receipt: options.Receipt = None,
    out: options.Out = None,
    at: options.At = None,
) -> "league.Outcome":
    """Put the next key to work: as planned, or after a loss or a theft."""
    return league.key_rotate(
        place,
        key=own,
        next_key=next_key,
        compromised_after=compromised_after,
        passphrase=passphrase,
        at=at,
        receipt=receipt_place(receipt, own) if own else receipt,
        out=out,
    )


@command(key, "finish", example="key finish fx")
def key_finish(folder: options.Folder) -> "league.Outcome":
    """End a planned handover: the operator's old key stops signing checkpoints."""
    return league.key_finish(folder)


@command(key, "view", example="key view fund --through 21 --out allocator.key")
def key_view(
    folder: options.Folder,
    through: Annotated[
        str, Option(metavar="ROUND", help="The last round to open, or a date such as 2027-03-31.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="Where to write the key.")],
    season: options.Season = None,
) -> "league.Outcome":
    """Write a viewing key, which opens a private season up to one round and no further."""
    return league.key_view(folder, through=through, out=out, season=season)


@command(key, "show", example="key show --key ada.key")
def key_show(
    place: Annotated[
        str | None, Argument(metavar="LEAGUE", help="A league, for the key's history in it.")
    ] = None,
    own: OwnKey = None,
    challenge: Annotated[
        str | None, Option(metavar="TEXT", help="Sign these words, to prove that you hold the entrant's key.")
    ] = None,
) -> "league.Outcome":
    """Show what is public of a key, and its history. Or prove that you hold it."""
    return league.key_show(place, key=own, challenge=challenge)
