"""The browser app, which is one file. It is built from `league/app/` when the package is installed."""

from functools import cache
from pathlib import Path

FILE = Path(__file__).with_name("app.html")
NOT_BUILT = (
    "this installation has no browser app, because npm's registry could not be reached when it was "
    "installed. To get the app, install forward-league again where npm works"
)


@cache
def shipped_app() -> bytes | None:
    """The same bytes for every league of a release."""
    return FILE.read_bytes() if FILE.is_file() else None
