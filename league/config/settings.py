"""An operator's own settings. They are no part of the log, and without them nothing is run or contacted."""

from pathlib import Path

from league.config.toml import Table, read_toml

SETTINGS = "private/settings.toml"
_TABLES = ("publish", "prices", "tick", "anchor", "drand", "serve")


def read_settings(folder: Path, table: str) -> Table:
    """One table, empty if it is not there. Whoever reads it checks its keys."""
    path = folder / SETTINGS
    top = read_toml(path) if path.exists() else Table({}, str(path))
    top.check_keys({"": _TABLES})
    return top.table(table)
