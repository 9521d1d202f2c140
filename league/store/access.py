"""Opens a league: an operator's folder to write to, or a league of any kind to read."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from league.config.times import When
from league.config.view_keys import HeldKey
from league.errors import BadInput
from league.reader.location import Location, address
from league.reader.private import open_private
from league.reader.replay import Snapshot, read_published
from league.store.folder import is_operators_folder
from league.store.writer import Writer


@contextmanager
def open_writer(place: Location) -> Iterator[Writer]:
    if isinstance(place, Writer):
        yield place
        return
    found = address(place)
    if found.is_url:
        raise BadInput(f"{found.where} is a URL, and this needs the operator's own folder.")
    with closing(Writer(Path(found.where))) as writer:
        if found.pinned:
            with writer.reading():
                found.check_id(writer.state.league.id)
        yield writer


@contextmanager
def writing_to(place: Location, at: When | None) -> Iterator[tuple[Writer, int]]:
    """An operator's folder, open for writing, and the time."""
    with open_writer(place) as writer, writer.writing():
        yield writer, writer.now(at)


@contextmanager
def batch(folder: Location) -> Iterator[Writer]:
    """Make many calls on an operator's folder as one transaction, published once, at the end.

    An error that leaves the `with` block undoes them all. Calls inside give no receipts and write no site,
    since nothing is published yet.

    Args:
        folder: The operator's folder.

    Yields:
        A value to pass to those calls in place of the folder.

    Raises:
        BadInput: The folder is not an operator's.
        Refused: The folder's `#id=` is another league's.
        Unavailable: The operator's folder is busy or cannot be written.
    """
    with open_writer(folder) as writer, writer.writing():
        yield writer


@contextmanager
def read_league(place: Location, as_of: int | None = None) -> Iterator[Snapshot]:
    """An operator's folder is read from its store. Any other league must verify before it is shown."""
    asked = address(place)
    if is_operators_folder(asked) and as_of is None:
        with open_writer(place) as writer, writer.reading():
            yield writer.snapshot()
    else:
        with read_published(asked, as_of) as replayed:
            yield replayed


@contextmanager
def view_league(place: Location, as_of: int | None, held: Sequence[HeldKey]) -> Iterator[Snapshot]:
    """The same, with its private seasons opened as far as these keys and the published ones go."""
    with read_league(place, as_of) as snapshot:
        yield open_private(snapshot, held)
