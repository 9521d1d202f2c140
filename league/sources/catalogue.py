"""Which sources there are, and what may be done with their prices."""

from dataclasses import dataclass
from difflib import get_close_matches
from importlib.util import find_spec
from pkgutil import iter_modules

from league.config import markets
from league.errors import BadInput, Unavailable, install, suggest


@dataclass(frozen=True)
class Source:
    """Where daily prices come from.

    Attributes:
        name: "ecb", "yahoo", or ccxt's id of an exchange.
        market: "ECB" or "24/7". None for Yahoo, whose symbols trade on many markets.
        extra: The pip extra that it needs, if any.
        may_republish: Whether its prices may stand in a public log.
        terms: A sentence on that, with any credit that is owed.
    """

    name: str
    market: str | None
    extra: str | None
    may_republish: bool
    terms: str


# https://www.ecb.europa.eu/services/disclaimer/html/index.en.html
ECB = Source(
    "ecb",
    markets.ECB,
    None,
    True,
    "The ECB's rates may be republished if the European Central Bank is cited as the source, and any change "
    "to them, such as inverting a rate, is stated.",
)
# https://help.yahoo.com/kb/SLN2310.html
YAHOO = Source("yahoo", None, "yahoo", False, "Yahoo forbids redistributing what Yahoo Finance provides.")
# https://www.coinbase.com/legal/market_data
_COINBASE = (
    "Coinbase forbids passing its market data, or works derived from it, to anyone outside your organization "
    "without its written consent."
)
_USUAL_EXCHANGES = ("kraken", "coinbaseexchange")


def parse_source(text: str) -> Source:
    """The source of this name, in any case.

    Raises:
        BadInput: There is no such source.
        Unavailable: It may be an exchange, but ccxt is not installed to say so.
    """
    name, exchanges = text.strip().lower(), _exchanges()
    for source in (ECB, YAHOO):
        if name == source.name:
            return source
    if name in (*_USUAL_EXCHANGES, *exchanges):
        unknown = f"No permission to republish the prices of {name} is known, so read its terms first."
        return Source(
            name, markets.ALWAYS, "crypto", False, _COINBASE if name.startswith("coinbase") else unknown
        )
    known = [ECB.name, YAHOO.name, *_USUAL_EXCHANGES, *exchanges]
    if not exchanges and not get_close_matches(name, known):
        raise Unavailable(
            f'"{text}" is neither ecb nor yahoo, and a crypto exchange needs an extra. {install("crypto")}.'
        )
    raise BadInput(f'"{text}" is no price source. {suggest(name, known)}')


def _exchanges() -> list[str]:
    """ccxt has one module for each exchange. Listing them saves the second that importing it takes."""
    spec = find_spec("ccxt")
    folders = spec.submodule_search_locations if spec else None
    return [module.name for module in iter_modules(folders or []) if not module.ispkg]
