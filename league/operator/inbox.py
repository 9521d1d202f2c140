"""The operator takes parcels that came as files, and publishes a receipt or a reason for each.

No file is moved or changed. The log itself says which have been taken, so any may be offered again.
"""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from league.config.paths import Files, paths_of
from league.config.times import When
from league.entrant.latecomers import admitted_part
from league.errors import BadInput, LeagueError, Refused, Unavailable, cause_of
from league.operator.site import show_news
from league.outcome import Fallible
from league.protocol.values import counted, show_time
from league.reader.location import Location
from league.store import parcel_file
from league.store.access import open_writer
from league.store.parcel import Parcel
from league.store.writer import Writer
from ledger.disk import write_atomic
from ledger.display import one_line

MAX_NEW_REFUSALS = 200
"""That one run publishes. A flood of junk delays the answers to itself, and no parcel that is good."""

_DEPTH = 3
_PASSES = 3
_LONGEST_REASON = 600
_COMPANION = re.compile(
    r"(readme|licen[cs]e|copying|contributing|codeowners)(\.(md|txt|rst))?|thumbs\.db|desktop\.ini",
    re.IGNORECASE,
)
_PARCEL_HEADER = re.compile(rb"forward-league parcel \d")


@dataclass(frozen=True)
class Answer:
    file: str
    id: str
    status: Literal["accepted", "refused", "unreadable"]
    new: bool = True
    """False if an earlier run gave this answer."""
    index: int | None = None
    """Of the last record that holds it."""
    reason: str | None = None
    published: str | None = None
    """The receipt or the refusal, below `public/`."""
    part: int | None = None
    """Of a refused parcel, the last record that this run made of a part of it."""


@dataclass(frozen=True)
class Intake(Fallible):
    """What `accept` did with each file. It is true only if every file was accepted.

    Attributes:
        league_id: The league's id in hex.
        files: For each `file`: its `status`, whether that is `new`, and its record's `index` or else a
            `reason`.
        warnings: What went wrong besides, such as a page of the site that could not be written.
    """

    league_id: str
    files: tuple[Answer, ...]
    warnings: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        """Whether every file was accepted, now or earlier."""
        return all(answer.status == "accepted" for answer in self.files)

    @property
    def exit_status(self) -> int:
        """The command's exit status: 2 if a file is unreadable, or else 1 if one was refused, or else 0."""
        return 2 if any(answer.status == "unreadable" for answer in self.files) else int(not self.ok)

    @property
    def changed(self) -> bool:
        """Whether this call added anything to the log."""
        return any(each.part or (each.new and each.status == "accepted") for each in self.files)

    @property
    def message(self) -> str:
        """How many files were accepted and refused, in plain words."""
        new = Counter(answer.status == "accepted" for answer in self.files if answer.new)
        old = len(self.files) - new.total()
        said = (
            f"Accepted {counted(new[True], 'file')} and refused {new[False]:,}." if new else "Nothing is new."
        )
        said += f" {counted(old, 'file')} had an answer already." if old else ""
        return said + "".join(f"\nWarning: {each}" for each in self.warnings)

    def to_json(self) -> dict[str, Any]:
        """The document that `league accept --json` prints."""
        return {"ok": self.ok, "changed": self.changed, "message": self.message} | asdict(self)

    def _fault(self) -> LeagueError | None:
        said = "; ".join(f"{each.file}: {each.reason}" for each in self.files if each.status != "accepted")
        return None if self.ok else (BadInput if self.exit_status == 2 else Refused)(said)


def accept(folder: Location, files: Files, *, at: When | None = None) -> Intake:
    """Append entrants' parcel files to the log, and publish a receipt or a reason for each.

    Each parcel enters atomically, whatever the others do. It is in time if it is appended before its
    deadline, whenever it was written or sent. A refused parcel is tried again whenever it is offered, so a
    ruling can let it in. Only an admitted latecomer's parcel is split: its entry is taken without the
    decisions that are too late.

    Args:
        folder: The operator's folder.
        files: Parcel files, or folders of them. None is moved or changed.
        at: The time to record, in a rehearsal only: an aware datetime, ISO 8601 text or Unix seconds.

    Returns:
        The answer to each file. A file that is refused or unreadable makes the result false, and is no error.

    Raises:
        BadInput: The folder is not an operator's, or a path does not exist.
        Refused: `at` is given outside a rehearsal, or is before the last record.
        Unavailable: The folder is busy or cannot be written, or the push of `public/` failed.
    """
    named = paths_of(files)
    for path in named:
        if not os.path.lexists(path):
            raise BadInput(f"there is no {path}. Check the path.")
    paths = list(
        dict.fromkeys(file for path in named for file in _files(path.resolve() if path.is_dir() else path))
    )
    with open_writer(folder) as writer:
        with writer.reading():
            writer.now(at)
            answers, waiting = _sort_out(writer, paths)
        with writer.publisher.deferring():
            with writer.writing():
                now = writer.now(at)
                if waiting:
                    writer.not_before_head(now)  # A wrong --at is the operator's fault, and no parcel's.
                answers |= _judge_all(writer, waiting, now)
            # A refusal also speaks of the log, so it waits for the push as a receipt does.
            writer.published()
        # The pages are pushed with the receipts.
        is_taken = any(answer.index or answer.part for answer in answers.values())
        warnings = show_news(writer, push=False) if is_taken else ()
        given = _publish_answers(writer, [answers[path] for path in paths], now)
        return Intake(writer.state.league.id.hex(), given, warnings)


def _files(path: Path, depth: int = _DEPTH) -> Iterator[Path]:
    """Hidden names are left alone: they are git's, or those of files that are still arriving."""
    if path.is_symlink() or not path.is_dir() or not depth or not os.access(path, os.R_OK | os.X_OK):
        yield path
        return
    for inner in sorted(path.iterdir()):
        if not inner.name.startswith(".") and not _is_companion(inner):
            yield from _files(inner, depth - 1)


def _is_companion(path: Path) -> bool:
    """A file that shared folders usually have, such as a README, unless a parcel has been put in it."""
    if _COMPANION.fullmatch(path.name):
        with suppress(BadInput, OSError):
            return not _PARCEL_HEADER.search(parcel_file.read_plain(path))
    return False


def _read(path: Path) -> Parcel | Answer:
    raw = os.fsencode(path.name)
    try:
        raw = parcel_file.read_plain(path)
        return parcel_file.parse_parcel_file(raw)
    except (BadInput, OSError) as error:
        reason = f"it cannot be read: {error.strerror}." if isinstance(error, OSError) else str(error)
        return Answer(
            str(path), parcel_file.file_id(raw), "unreadable", reason=one_line(reason, _LONGEST_REASON)
        )


def _sort_out(writer: Writer, paths: Sequence[Path]) -> tuple[dict[Path, Answer], list[tuple[Path, str]]]:
    """The answers that need no writing, and the other files in their turn. No parcel is kept in memory."""
    answers, waiting = {}, []
    for path in paths:
        parcel = _read(path)
        if isinstance(parcel, Answer):
            answers[path] = parcel
            continue
        parcel_id = parcel_file.parcel_id(parcel)
        found = [writer.log.find(signed.statement) for signed in parcel.statements]
        if None in found:
            waiting.append((parcel_file.turn_of(parcel), path, parcel_id))
        else:
            answers[path] = Answer(
                str(path), parcel_id, "accepted", new=False, index=max(filter(None, found))
            )
    return answers, [(path, parcel_id) for _, path, parcel_id in sorted(waiting, key=lambda each: each[0])]


def _judge_all(writer: Writer, waiting: list[tuple[Path, str]], now: int) -> dict[Path, Answer]:
    """A parcel may need one that comes later in the turn, so those refused are tried again."""
    answers: dict[Path, Answer] = {}
    start = writer.log.head().size
    for _ in range(_PASSES):
        size = writer.log.head().size
        answers |= {path: _judge(writer, path, parcel_id, now, start) for path, parcel_id in waiting}
        refused = [(path, parcel_id) for path, parcel_id in waiting if answers[path].status == "refused"]
        if len(refused) == len(waiting) and writer.log.head().size == size:
            break
        waiting = refused
    return answers


def _judge(writer: Writer, path: Path, parcel_id: str, now: int, start: int) -> Answer:
    """`start` is the size of the log before this run."""
    parcel, size = _read(path), writer.log.head().size
    if isinstance(parcel, Answer):
        return parcel
    try:
        # Or else a sender could swap a file after the clock was read, and so after a deadline.
        if parcel_file.parcel_id(parcel) != parcel_id:
            raise Refused("the file changed while it was being taken. The next run takes it as it is then.")
        if part := admitted_part(writer.state, parcel, now):
            writer.append(part, now)
        index = max(writer.append(parcel, now))
    except Unavailable:
        raise
    except Exception as error:  # Even a parcel that finds a fault in this program must not hold up the rest.
        reason = cause_of(error)
        last = max(writer.log.find(signed.statement) or 0 for signed in parcel.statements)
        if last >= start:
            reason = f"a part of it was accepted, up to record {last}. The rest was not: {reason}"
        said = one_line(reason, _LONGEST_REASON)
        return Answer(str(path), parcel_id, "refused", reason=said, part=last if last >= start else None)
    return Answer(str(path), parcel_id, "accepted", new=index >= size, index=index)


def _publish_answers(writer: Writer, answers: Sequence[Answer], now: int) -> tuple[Answer, ...]:
    """The first answer stands, unless a parcel that was refused, or a part of it, has since been accepted."""
    given, writes, room = [], {}, MAX_NEW_REFUSALS
    for answer in sorted(answers, key=lambda each: each.status == "unreadable"):
        receipt, refusal = parcel_file.receipt_path(answer.id), parcel_file.refusal_path(answer.id)
        path = refusal if answer.index is None else receipt
        if (writer.public / path).exists() and not answer.part:
            given.append(replace(answer, new=answer.new and answer.index is not None, published=path))
        elif answer.index is not None or (room := room - 1) >= 0:
            writes[path] = answer
            given.append(replace(answer, published=path))
        else:
            given.append(answer)
    if writes:
        with writer.locked():
            for path, answer in writes.items():
                (writer.public / parcel_file.refusal_path(answer.id)).unlink(missing_ok=True)
                write_atomic(writer.public / path, _text_of(writer, answer, now), scratch=writer.folder)
    return tuple(given)


def _text_of(writer: Writer, answer: Answer, now: int) -> bytes:
    if answer.index is not None:
        receipt = writer.receipt(answer.index)
        assert receipt is not None
        return receipt.encode()
    name = one_line(Path(answer.file).name, _LONGEST_REASON)
    return f"Refused at {show_time(now)}: {answer.reason}\nFile: {name}\n".encode()
