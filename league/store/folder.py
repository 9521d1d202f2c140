"""What an operator's folder holds.

log.sqlite   the store          private/   keys, and data that is not revealed yet
public/      the published log  cache/     what speeds up the next board or push; safe to delete
faults.json  only if `restore` found a private season to be false
"""

from pathlib import Path

from league.reader.location import Address

STORE = "log.sqlite"
PRIVATE = "private"
CACHE = "cache"
OPERATOR_KEY = f"{PRIVATE}/operator.key"
FAULTS = "faults.json"
LOCK = ".lock"
LOCK_SECONDS = 300


def has_store(folder: Path) -> bool:
    return (folder / STORE).is_file()


def is_operators_folder(address: Address) -> bool:
    return not address.is_url and has_store(Path(address.where))
