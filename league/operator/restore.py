"""Rebuilds an operator's folder from `public/` and `private/`, unless something shows the copy to be stale.

To write on a stale copy would fork the log. So no log is written, and no store is replaced, until the copy
has verified and all the evidence at hand agrees with it.
"""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from functools import cache, partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from league.config.keys import is_locked, next_key_path, read_keys, write_keys
from league.config.paths import File, Files, paths_of
from league.config.settings import SETTINGS
from league.errors import BadInput, Corrupt, LeagueError, Refused, Unavailable
from league.operator.anchors import check_witnesses
from league.operator.held_out import held_out_copy
from league.operator.init import adopt_draft, draft_writer, prepare_folder, remove_draft
from league.outcome import Outcome
from league.protocol.events import needs
from league.protocol.opened import published_keys
from league.protocol.state import State
from league.protocol.values import counted, show_time
from league.reader.location import PUBLIC, Address, address
from league.reader.private import fault_in_words, find_faults
from league.reader.replay import Replayed, must_verify, replay
from league.store.database import Database
from league.store.faults import note_faults
from league.store.folder import LOCK, LOCK_SECONDS, OPERATOR_KEY, PRIVATE, STORE, has_store
from league.store.parcel_file import RECEIPTS
from league.store.publisher import LAST_PUBLISHED, Publisher, last_published, note_published
from league.store.season_keys import find_keys
from league.store.writer import Writer
from league.verifier.history import check_history
from ledger import merkle
from ledger.checkpoint import parse_checkpoint
from ledger.disk import make_folder, write_atomic
from ledger.limits import MAX_PROOF_BYTES
from ledger.merkle import WIDTH
from ledger.published import read_blob
from ledger.publisher import LOG_FOLDERS, drop_unfinished, write_log
from ledger.records import Record
from ledger.sources import Folder, Source
from ledger.store import Admission
from ledger.tiles import CHECKPOINT, level_tiles

_KEY = Path(OPERATOR_KEY).name
_NEWEST = "Nothing was restored. Use the newest copy, such as the one on the host."


def restore(
    public: File,
    private: File,
    folder: File,
    *,
    receipt: Files = (),
    league_id: str | None = None,
) -> Outcome:
    """Rebuild an operator's folder from a published copy of the league and the operator's private files.

    To write on a stale copy would fork the log. So the copy is verified first, and compared with the receipts
    and checkpoints at hand and with the witnesses in the settings. Nothing is pushed. If the store in
    `folder` is whole, files of the log that its `public/` has lost are written again.

    Args:
        public: The published folder or its URL. It may be the `public/` of `folder` itself.
        private: The folder that holds the operator's key or next key. It may be the `private/` of `folder`.
        folder: Where to rebuild the league. It is made if it does not exist.
        receipt: One or more receipt files, which the copy must agree with.
        league_id: The id that the league must have, as 64 hex digits.

    Returns:
        An outcome with the league's id, and the number of records as `size` in `details`. Its `changed` is
        false if `folder` had all of them already.

    Raises:
        BadInput: A path holds no league or no key, the settings or a receipt cannot be read, or `folder` lies
            inside `public` or `private`.
        Refused: The copy does not verify, is stale or forked, or is another league's; the key is not its
            current one; or a private file in `folder` differs from the one in `private`.
        Unavailable: The copy cannot be read or fetched, or came from a host's cache.
    """
    asked, kept, path = address(public, league_id), Path(private), Path(folder)
    given = paths_of(receipt)
    if not kept.is_dir():
        raise BadInput(f"{kept} is not a folder. Name the one that holds {_KEY}.")
    mended = _mend_public(path) if Path(asked.where).resolve() in _own_places(path) else []
    with ExitStack() as stack:
        source = stack.enter_context(closing(asked.source()))
        _check_room(path, source, kept)
        if not path.exists():
            make_folder(path)
            stack.callback(_remove_if_unused, path)
        stack.enter_context(FileLock(path / LOCK, timeout=LOCK_SECONDS))
        stack.callback(remove_draft, path)
        with closing(draft_writer(path)) as writer:
            copy = _rebuild(writer, source, asked)
            warnings = _check_fresh(copy, path, kept, given)
            key = _find_key(copy.state, kept)
            size = _size_if_agreeing(path, copy)
            if size is not None and size >= copy.head.size:
                _copy_private(kept, key, path)
                if not (writer.public / CHECKPOINT).exists():
                    _copy_public(writer, copy)
                elif not (mended or _mend_from_store(path)):
                    return _outcome(
                        copy, f"{path} has all of this already. Nothing changed.", warnings, False
                    )
                return _outcome(copy, f"Restored {writer.public}. The store was whole.", warnings, True)
            warnings += _check_witnesses(copy, path, kept)
            _copy_private(kept, key, path)
            if size is None:
                warnings.append(_set_store_aside(path))
            warnings += _copy_public(writer, copy) + _lacking(writer, copy.state) + _faulty(writer, copy)
            if key.name != _KEY:
                warnings.append(f"{path / PRIVATE / key.name} is a copy of the next key. Keep only {key}")
            # The folder's own checkpoint may not have been pushed, so its own note stands.
            if not (_is_in_place(source, path) and last_published(writer.private)):
                note_published(writer.private, copy.checkpoint)
        adopt_draft(path)
    held = f"{counted(copy.head.size, 'record')}, up to {show_time(copy.head.time)}"
    return _outcome(copy, f"Restored {copy.state.league.origin} in {path}: {held}.", warnings, True)


def _outcome(copy: Replayed, message: str, warnings: list[str], changed: bool) -> Outcome:
    league, details = copy.state.league.id.hex(), {"size": copy.head.size}
    return Outcome(
        f"{message}\nLeague id: {league}", changed, league, warnings=tuple(warnings), details=details
    )


def _is_in_place(source: Source, path: Path) -> bool:
    return isinstance(source, Folder) and source.root.resolve() == (path / PUBLIC).resolve()


def _own_places(path: Path) -> tuple[Path, Path]:
    return path.resolve(), (path / PUBLIC).resolve()


def _mend_public(path: Path) -> list[str]:
    if not has_store(path):
        return []
    with FileLock(path / LOCK, timeout=LOCK_SECONDS):
        return _mend_from_store(path)


def _mend_from_store(path: Path) -> list[str]:
    """The files of the log that were written again. A store that is damaged or stale mends nothing."""
    with suppress(LeagueError), closing(Database(path)) as database, database.transaction():
        database.refresh()
        publisher = Publisher(path, database.log)
        publisher.mend_unsigned(database.state.league)
        return publisher.mended
    return []


def _check_room(path: Path, source: Source, kept: Path) -> None:
    if path.exists() and not path.is_dir():
        raise BadInput(f"{path} is a file. Name a folder.")
    if isinstance(source, Folder) and path.resolve().is_relative_to(source.root.resolve()):
        raise BadInput(f"{path} lies in the published folder, where anyone could read the key. Name another.")
    if path.resolve().is_relative_to(kept.resolve()):
        raise BadInput(f"{path} lies in {kept}, all of which is copied. Give the key a folder of its own.")
    for file in _plain_files(kept):
        there = path / PRIVATE / file.relative_to(kept)
        if file.name != LAST_PUBLISHED and there.exists() and there.read_bytes() != file.read_bytes():
            raise Refused(
                f"{there} is not {file}, and is never overwritten. Move it, or name another folder."
            )


def _rebuild(writer: Writer, source: Source, asked: Address) -> Replayed:
    def keep(record: Record, _: State) -> None:
        blobs = {digest: read_blob(source, digest) for digest in needs(record.statement)}
        writer.log.keep(record, Admission({}, blobs))

    with must_verify(asked.where), writer.transaction():
        copy = replay(source, asked, observe=keep)
        writer.take_state(copy.values)
    return copy


def _check_fresh(copy: Replayed, path: Path, kept: Path, given: Sequence[File]) -> list[str]:
    """What was given must agree with the copy. A receipt that is only found may be damaged or foreign."""
    if copy.source.is_cached:
        raise Unavailable(
            "the host answered from a cache, so this copy may be stale. Nothing was restored. Try later, or "
            "download the host's own files and name that folder."
        )
    warnings = []
    try:
        if given:
            check_history(copy, (), given, proof=path)
        for file in _disagreeing(copy, _evidence(copy.source, path, kept)):
            try:
                check_history(copy, file, proof=path)
            except BadInput as useless:
                if file.suffix != ".tlog-proof":
                    raise Refused(str(useless)) from None
                warnings.append(str(useless))
    except Refused as error:
        raise Refused(f"{error} {_NEWEST}") from None
    *_, last = level_tiles(0, copy.head.size)
    if copy.source.read(last.path, WIDTH * merkle.HASH_BYTES) is None:
        raise Refused(
            f"this copy is stale: {last.path} is gone, which happens only once a later checkpoint is out. "
            f"{_NEWEST}"
        )
    return warnings


def _evidence(source: Source, path: Path, kept: Path) -> Iterator[Path]:
    folders = [kept, path / PRIVATE, path / PUBLIC / RECEIPTS]
    if isinstance(source, Folder):
        folders.append(source.root / RECEIPTS)
    for folder in dict.fromkeys(each.resolve() for each in folders):
        yield from (file for file in _plain_files(folder) if file.suffix == ".tlog-proof")
    # The folder's own checkpoint may have failed to be pushed. Its note says what has really left.
    left = path / PRIVATE / LAST_PUBLISHED
    yield from filter(
        Path.is_file, (kept / LAST_PUBLISHED, left if left.exists() else path / PUBLIC / CHECKPOINT)
    )


def _disagreeing(copy: Replayed, files: Iterator[Path]) -> Iterator[Path]:
    """Years of receipts are quick to go through, since one that names a root of this log needs no more."""
    root_at = cache(partial(merkle.root, copy.hashes))
    for file in files:
        with suppress(Corrupt), file.open("rb") as opened:
            raw = opened.read(MAX_PROOF_BYTES)
            seen = parse_checkpoint(raw.partition(b"\n\n")[2] if file.suffix == ".tlog-proof" else raw)
            if seen.size <= copy.head.size and root_at(seen.size) == seen.root:
                continue
        yield file


def _check_witnesses(copy: Replayed, path: Path, kept: Path) -> list[str]:
    """The settings are read from a scratch folder, so that a refusal leaves no key behind."""
    with TemporaryDirectory(prefix="league-") as scratch:
        for folder in (path / PRIVATE, kept):
            if (settings := folder / Path(SETTINGS).name).is_file():
                write_atomic(Path(scratch) / SETTINGS, settings.read_bytes(), secret=True)
        try:
            return list(check_witnesses(Path(scratch), copy.checkpoint, copy.hashes, copy))
        except BadInput as error:
            raise BadInput(str(error).replace(str(Path(scratch) / PRIVATE), str(kept))) from None


def _find_key(state: State, kept: Path) -> Path:
    """The next key's file holds the working key too."""
    files = [file for file in (kept / _KEY, next_key_path(kept / _KEY)) if file.is_file()]
    if not files:
        raise BadInput(f"{kept} holds neither {_KEY} nor {next_key_path(Path(_KEY))}. Put one of them there.")
    era, keys = state.league.keys[-1], read_keys(files[0])
    if era.key not in keys.signers:
        retired = any(old.key in keys.signers for old in state.league.keys)
        raise Refused(
            f"{files[0]} is {'retired' if retired else 'no key of this copy'}. Use the key that record "
            f"{era.since} brought in, or the next key that was written with it."
        )
    return files[0]


def _size_if_agreeing(path: Path, copy: Replayed) -> int | None:
    """The size of the store that is there: 0 for none, and None for one that is damaged or has parted."""
    if not has_store(path):
        return 0
    with suppress(LeagueError), closing(Database(path)) as database:
        store = database.log
        with store.transaction():
            store.rebuild()
        shared = min(size := store.head().size, copy.head.size)
        return size if store.starts_with(shared, merkle.root(copy.hashes, shared)) else None
    return None


def _copy_private(kept: Path, key: Path, path: Path) -> None:
    prepare_folder(path)
    for file in _plain_files(kept):
        if not (there := path / PRIVATE / file.relative_to(kept)).exists():
            write_atomic(there, file.read_bytes(), secret=True)
            there.chmod(file.stat().st_mode & 0o100 | 0o600)
    if not (path / OPERATOR_KEY).exists():
        write_keys(path / OPERATOR_KEY, read_keys(key).working, locked=is_locked(key))


def _set_store_aside(path: Path) -> str:
    aside = next(name for n in count(1) if not (path / (name := f"replaced-{n}.sqlite")).exists())
    for ending in ("-wal", ""):
        with suppress(FileNotFoundError):
            (path / f"{STORE}{ending}").replace(path / f"{aside}{ending}")
    return (
        f"the old store is damaged, or has records that never left, and is now {path / aside}. "
        "What only it holds must be done again"
    )


def _copy_public(writer: Writer, copy: Replayed) -> list[str]:
    source, public = copy.source, writer.public
    if _is_in_place(source, writer.folder):
        dropped = drop_unfinished(writer.log, public)
        said = f"removed {counted(dropped, 'file')} that an unfinished write left ahead of the checkpoint"
        return [said] if dropped else []
    (public / CHECKPOINT).unlink(missing_ok=True)
    for part in filter(Path.exists, (public / name for name in LOG_FOLDERS)):
        shutil.rmtree(part)
    if isinstance(source, Folder):
        for file in _plain_files(source.root, skip=("blobs", CHECKPOINT, ".git", LOCK), links=False):
            name = file.relative_to(source.root)
            # The store gives the log again, but for the partial tiles that earlier checkpoints call for.
            if name.parts[0] not in LOG_FOLDERS or name.parent.suffix == ".p":
                write_atomic(public / name, file.read_bytes(), scratch=writer.folder)
        drop_unfinished(writer.log, public)
    write_log(writer.log, public, copy.checkpoint)
    return []


def _faulty(writer: Writer, copy: Replayed) -> list[str]:
    faults = find_faults(copy, published_keys(copy.state) | find_keys(writer.keys, copy.state))
    note_faults(writer.folder, faults)
    return [
        f"{fault_in_words(name, fault)} If you did not sign that, the key was stolen: rotate it with "
        "--compromised-after, and cancel the season"
        for name, fault in faults.items()
    ]


def _lacking(writer: Writer, state: State) -> list[str]:
    seasons = (state.season(name)[0] for name in state.league.seasons)
    warnings = [
        f"{held_out_copy(writer, season)} is missing, so `league reveal data` will need the original files"
        for season in seasons
        if season.data and not season.released and not held_out_copy(writer, season).is_file()
    ]
    if writer.keys.signer.public != state.league.keys[-1].key:
        warnings.append(
            "the key file is one rotation ahead of this copy. If that rotation was published, the copy is "
            "stale: write nothing, and restore a newer one. If not, run `league key rotate` again"
        )
    return warnings


def _plain_files(folder: Path, skip: Sequence[str] = (), *, links: bool = True) -> Iterator[Path]:
    """A key is often mounted as a link, but a link in a published copy could lead to any secret."""
    for each in sorted(folder.iterdir()) if folder.is_dir() else ():
        if each.name in skip or each.suffix == ".part":
            continue
        if each.is_dir() and not each.is_symlink():
            yield from _plain_files(each, links=links)
        elif each.is_file() and (links or not each.is_symlink()):
            yield each


def _remove_if_unused(path: Path) -> None:
    if {each.name for each in path.iterdir()} <= {LOCK}:
        shutil.rmtree(path, ignore_errors=True)
