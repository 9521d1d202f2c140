"""`league new`. In a terminal, it asks for what its flags leave open."""

import sys
from collections.abc import Callable
from typing import Annotated

from typer import Argument, Option, Typer, prompt

import league
from cli.command import command
from cli.output import complain

app = Typer()

_URLS = {
    "solo": "https://example.org/record",
    "club": "https://OWNER.github.io/NAME",
    "contest": "https://league.example.org",
}
_ASSETS = {"ecb": "USD,JPY,GBP", "yahoo": "SPY,TLT,GLD"}


def _ask(flag: str, question: str, example: str, check: Callable[[str], object] = str) -> str:
    if not (sys.stdin and sys.stdin.isatty()):
        raise league.BadInput(f"{question} Say so with {flag}, as in {flag} {example}.")
    while True:
        try:
            check(answer := str(prompt(f"{question} For example, {example}", err=True)).strip())
            return answer
        except league.BadInput as error:
            complain("error", str(error))


def _check_sources(answer: str) -> None:
    from league.sources import parse_source

    for name in answer.split(","):
        parse_source(name)


@command(app, "new", example="new solo record --url example.org/record --source ecb --assets USD,JPY")
def new(
    kind: Annotated[
        str,
        Argument(metavar="KIND", help="solo for your own record, club for a group on GitHub, or contest."),
    ],
    folder: Annotated[str, Argument(metavar="DIR", help="The operator's folder, to be made.")],
    url: Annotated[
        str | None, Option("--url", metavar="URL", help="Where the league will be served.")
    ] = None,
    source: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="ecb, yahoo or a crypto exchange. A second one checks the first."),
    ] = None,
    assets: Annotated[
        list[str] | None, Option(metavar="A,B", help="The assets, by their names at the source.")
    ] = None,
    market: Annotated[
        list[str] | None, Option(metavar="CODE", help="For yahoo, where they trade: XNYS, or ASSET=XLON.")
    ] = None,
    private: Annotated[
        bool | None,
        Option("--private/--public", help="By default it is private, unless its prices may be republished."),
    ] = None,
    push: Annotated[
        str | None, Option(metavar="PLACE", help="A folder or a git repository that gets the public files.")
    ] = None,
    season: Annotated[str | None, Option(metavar="NAME", help="The season's name.")] = None,
    start: Annotated[str | None, Option(metavar="DATE", help="The first round's day.")] = None,
    every: Annotated[
        str | None, Option(metavar="TIME", help="The length of a round: 1bd, 7d or 1mo.")
    ] = None,
    rounds: Annotated[int | None, Option(metavar="N", help="How many rounds.")] = None,
    draft: Annotated[
        bool, Option("--draft", help="Write the files, and leave the season to edit and open.")
    ] = False,
) -> "league.Outcome":
    """Start a league in one step: write its season, settings, keys and timer, and open it."""
    if kind not in _URLS:
        raise league.BadInput(f'"{kind}" is no kind of league. Choose solo, club or contest.')
    url = url or _ask("--url", "At what address will the league be served?", _URLS[kind])
    source = source or [
        _ask(
            "--source",
            "Where do prices come from: ecb for currencies, yahoo for stocks, or a crypto exchange?",
            "kraken",
            _check_sources,
        )
    ]
    first = source[0].split(",")[0].strip().lower()
    assets = assets or [_ask("--assets", "Which assets can be held?", _ASSETS.get(first, "BTC/USD,ETH/USD"))]
    if first == "yahoo" and not market:
        market = [_ask("--market", "On which exchange do they trade: XNYS, XLON, XTKS or another?", "XNYS")]
    return league.new(
        kind,
        folder,
        url=url,
        assets=assets,
        source=source,
        market=market or (),
        private=private,
        push=push,
        season=season,
        start=start,
        every=every,
        rounds=rounds,
        draft=draft,
    )
