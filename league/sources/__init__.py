"""Daily prices from a source that is given by name: the ECB, Yahoo, or a crypto exchange.

    table = fetch_prices(parse_source("ecb"), ["USD", "JPY"], date(2024, 1, 2), date(2024, 1, 5), now=now)

Importing this package loads no library of a source, and not NumPy.
"""

from league.sources.catalogue import Source, parse_source
from league.sources.fetch import fetch_prices

__all__ = ["Source", "fetch_prices", "parse_source"]
