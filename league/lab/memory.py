"""A program's memory in a forward season, where each decision is made by a new process."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from league.config.paths import File
from league.config.text import read_bytes
from league.errors import BadInput
from league.lab.template.agent import MEMORY
from league.protocol.bundle import Bundle
from league.protocol.state import Entry
from league.runner.asks import Ask
from ledger.disk import write_atomic


@dataclass
class Memory:
    """There is a file for each round, and a round reads only what an earlier round of its league wrote."""

    folder: File | None
    league: bytes
    entry: Entry
    round: int
    _new: bytes = b""

    def given_to(self, bundle: Bundle) -> Bundle:
        """With the memory as one more file. A folder's own hidden files are never part of its bundle."""
        content = b"{}" if (latest := self._latest()) is None else _read(latest)
        return bundle.model_copy(update={"files": bundle.files | {MEMORY.name: content}})

    def beside(self, ask: Ask) -> Ask:
        """`ask`, except that the request `{"memory": ...}` is the program's new memory."""

        def answer(request: Any) -> Any:
            if not (isinstance(request, dict) and list(request) == ["memory"]):
                return ask(request)
            self._new = json.dumps(request["memory"]).encode()
            return None

        return answer

    def keep(self, has_decided: bool) -> list[str]:
        """Gives any warning. `has_decided` says whether the entry sealed an earlier round."""
        if not self._new:
            return []
        if not self.folder:
            return ["the entry's memory is not kept for its next round. Give `calls`, a folder for it"]
        write_atomic(self._path(self.round), self._new, secret=True)
        is_lost = has_decided and self._latest() is None
        return [f"{self.folder} had no memory of earlier rounds, so it started afresh"] if is_lost else []

    def _latest(self) -> Path | None:
        earlier = (self._path(number) for number in range(self.round - 1, 0, -1) if self.folder)
        return next((path for path in earlier if path.exists()), None)

    def _path(self, number: int) -> Path:
        name = f"{self.entry.season}.{self.entry.name}.{number}.{self.league.hex()[:16]}.memory"
        return Path(self.folder or "", name)


def _read(path: Path) -> bytes:
    try:
        json.loads(content := read_bytes(path))
    except (ValueError, RecursionError):
        raise BadInput(f"{path} is not the memory that was saved. Restore it, or delete it.") from None
    return content
