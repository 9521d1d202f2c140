"""A bare log of numbered notes, with no league in it."""

from ledger.hashing import ZERO, blob_digest
from ledger.records import VERSION, Statement, sign
from ledger.store import Admission, Store, create_store


def new_store(folder):
    folder.mkdir(exist_ok=True)
    create_store(folder / "log.sqlite")
    return Store(folder / "log.sqlite")


def note(number, text=""):
    body = {"number": number, "text": text}
    return sign(Statement(version=VERSION, league=ZERO, kind="note", key=None, after=None, body=body), None)


def add(store, count, text=""):
    """The last of these records brings a blob."""
    with store.transaction():
        for left in reversed(range(count)):
            blob = f"{store.head().size}{text}".encode()
            admission = Admission({}, {} if left else {blob_digest(blob): blob})
            store.append(note(store.head().size, text), 0, lambda _, admission=admission: admission)
