"""A verifier's commands."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

import league
from cli import options
from cli.command import command
from cli.runner import Install
from cli.verification import show_verification
from league.errors import BadInput
from league.protocol.limits import MAX_ASSETS

app = Typer()

LeagueId = Annotated[str | None, Option("--id", metavar="ID", help="The id of the league that you mean.")]
Proof = Annotated[
    Path | None,
    Option(metavar="FILE", help="Where to write the proof of a fork. By default, beside what you kept."),
]


def _records(text: str) -> range:
    """An index, or a range with both of its ends."""
    first, dash, last = text.partition("-")
    with suppress(ValueError):
        start, end = int(first), int(last if dash else first)
        if 0 <= end - start < MAX_ASSETS:
            return range(start, end + 1)
    raise BadInput(f'--accept is "{text[:40]}". Give the index of a ruling, or a range of them such as 7-12.')


@command(app, "verify", example="verify fx/public --id LEAGUE_ID", show=show_verification)
def verify(
    place: options.League,
    league_id: LeagueId = None,
    policy: Annotated[
        Path | None,
        Option(metavar="FILE", help="Whom you trust for timing; or `public`, for the public roots."),
    ] = None,
    require: Annotated[
        Literal["operator", "timestamped", "witnessed"] | None,
        Option(help="Fail if any round's timing is weaker."),
    ] = None,
    since: Annotated[
        list[Path] | None,
        Option(
            metavar="CHECKPOINT",
            help="A checkpoint or a copy that you saved. Your own mirror is also a witness.",
        ),
    ] = None,
    receipt: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A receipt, or a folder of them.")
    ] = None,
    proof: Proof = None,
    prices: Annotated[
        list[str] | None, Option(metavar="FILE", help="Prices of your own, on which to score it again.")
    ] = None,
    rerun: Annotated[bool, Option("--rerun", help="Run the entries' code again, in the sandbox.")] = False,
    entry: Annotated[
        str | None, Option(metavar="NAME", help="Judge this entry alone, and describe it.")
    ] = None,
    season: options.Season = None,
    whole_site: Annotated[
        bool, Option("--whole-site", help="Read the page of every earlier board, however many there are.")
    ] = False,
    strict: Annotated[bool, Option("--strict", help="Exit 1 unless the record is confirmed.")] = False,
    close: Annotated[
        list[str] | None,
        Option(
            metavar="TIME",
            help='When your daily prices are really fixed: "16:00 America/New_York", or "ASSET=...".',
        ),
    ] = None,
    market: Annotated[
        list[str] | None,
        Option(metavar="CODE", help="In place of --close, their market: XNYS, ECB, 24/7, or ASSET=XLON."),
    ] = None,
    source: Annotated[
        str | None,
        Option(metavar="NAME", help="In place of --prices, download them: ecb, yahoo or a crypto exchange."),
    ] = None,
    cash_rate: Annotated[
        str | None, Option(metavar="RATE", help="What cash earned a year, such as 4%.")
    ] = None,
    preset: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The gates that you judge by. By default, calibrated, or standard under rules 1.",
        ),
    ] = None,
    tolerance: Annotated[
        str | None, Option(metavar="SHARE", help="How far two returns may differ, a year. By default, 0.25%.")
    ] = None,
    accept: Annotated[
        list[str] | None,
        Option(metavar="INDEX", help="A ruling that you have read, and find fair. Or a range, such as 7-12."),
    ] = None,
    challenge: Annotated[
        str | None, Option(metavar="TEXT", help="Words that you asked the owner of --entry to sign.")
    ] = None,
    signed: Annotated[
        str | None, Option(metavar="PROOF", help="The proof that her `key show` printed, or a file of it.")
    ] = None,
    view_key: options.ViewKeys = None,
    install: Install = False,
    *,
    reading: "league.Reading",
) -> "league.Verification":
    """Check a published league, recompute every board, and say whether the record can be believed."""
    return league.verify(
        place,
        league_id=league_id,
        policy=policy,
        since=since or (),
        receipt=receipt or (),
        proof=proof,
        require=require,
        prices=prices or None,
        rerun=rerun,
        entry=entry,
        season=season,
        whole_site=whole_site,
        strict=strict,
        close=close or (),
        market=market or (),
        source=source,
        cash_rate=cash_rate,
        preset=preset,
        tolerance=tolerance,
        accept=[index for each in accept or () for index in _records(each)],
        challenge=challenge,
        signed=signed,
        view_key=view_key or (),
        reading=reading,
        install=install,
    )


@command(app, "policy", example="policy my.policy")
def policy(path: Annotated[Path, Argument(metavar="FILE", help="Where to write it.")]) -> "league.Outcome":
    """Write a trust policy to start from, and say whom it trusts."""
    return league.write_policy(path)


@command(app, "follow", example="follow https://example.org/fx fx-mirror --id LEAGUE_ID")
def follow(
    url: Annotated[str, Argument(metavar="URL", help="Where the league is published. A folder will do.")],
    folder: Annotated[Path, Argument(metavar="DIR", help="The mirror. It is served from DIR/public.")],
    league_id: LeagueId = None,
    proof: Proof = None,
) -> "league.Outcome":
    """Keep a verified mirror up to date, fetching only what is new. A fork or a rollback is refused."""
    return league.follow(url, folder, league_id=league_id, proof=proof)


@command(app, "check-fork", example="check-fork fork-3f2a9c1b7d40.json --id LEAGUE_ID")
def check_fork(
    proof: Annotated[Path, Argument(metavar="FILE", help="A proof that `verify` or `follow` wrote.")],
    league_id: LeagueId = None,
) -> "league.Outcome":
    """Check, offline, a proof that a league has signed two histories. Exits 0 if it holds."""
    return league.check_fork(proof, league_id=league_id)
