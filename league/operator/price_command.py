"""Gets a season's prices from the operator's own command, which `[prices]` in the settings names."""

from pathlib import Path

from league.errors import Unavailable
from league.protocol.season import Rules
from league.store.hooks import Hook, run_hook
from league.tables.season_prices import Wanted

_OUT, SIDE = "out", "side.jsonl"


def run_price_command(command: Hook, folder: Path, scratch: Path, rules: Rules, wanted: Wanted) -> list[Path]:
    """The command prints one table, or writes files into the folder that `LEAGUE_OUT` names.

    Under rules 2, it may also write side data to the file that `LEAGUE_SIDE` names.
    """
    (out := scratch / _OUT).mkdir()
    told = {
        "LEAGUE_SEASON": rules.name,
        "LEAGUE_ASSETS": ",".join(wanted.assets),
        "LEAGUE_FROM": wanted.start.isoformat(),
        "LEAGUE_TO": wanted.end.isoformat(),
        "LEAGUE_OUT": str(out),
    }
    takes_side = rules.version > 1 and not rules.private
    output = run_hook(command, folder, told | ({"LEAGUE_SIDE": str(scratch / SIDE)} if takes_side else {}))
    if files := sorted(out.iterdir()):
        return files
    if not output.strip():
        raise Unavailable("the price command printed nothing, and wrote no file in LEAGUE_OUT.")
    # A table of one asset takes its name from the file.
    printed = scratch / (rules.assets[0] if _is_one_plain_asset(rules) else "output")
    printed.write_bytes(output)
    return [printed]


def without_folder(scratch: Path, text: str) -> str:
    """The temporary folder is gone by the time that anyone reads of it."""
    return text.replace(f"{scratch / _OUT}/", "").replace(f"{scratch}/", "")


def _is_one_plain_asset(rules: Rules) -> bool:
    return len(rules.assets) == 1 and rules.assets[0].replace("-", "").isalnum() and rules.assets[0] != _OUT
