"""Blobs by digest, parsed on demand. What is remembered here saves work and never changes an answer."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING, TypeVar

from league.protocol.boards import SignedBoard, parse_board
from league.protocol.decisions import Breach, RunDecisions
from league.protocol.prices import Prices
from league.protocol.state import Release
from league.protocol.view_keys import EncryptedPrices, RoundPrices, ViewKey
from ledger.codec import Wire
from ledger.errors import Corrupt
from ledger.tiles import blob_path

if TYPE_CHECKING:
    from scoring.scorers import Memo
    from scoring.v1.board import Row
    from scoring.v1.inputs import Bars, Decision

W = TypeVar("W", bound=Wire)

_ENCRYPTED = b"\xa3cbox"
"""How `EncryptedPrices` start: a map of three keys, of which the first is `box`."""


class Archive:
    def __init__(
        self, load: Callable[[bytes], bytes], recall: Callable[[str], Memo | None] = lambda _: None
    ) -> None:
        """`load` gives the bytes that have a digest, or raises. `recall` reads a season's score cache."""
        self._recall = recall
        self.keys: Mapping[str, ViewKey] = {}
        self.keyless = self
        """The archive with which to decide whether a record is valid."""
        self.opened: dict[tuple[str, str], list[Decision | Breach | None]] = {}
        """By season and entry, the private decisions that have been opened."""
        self.score_caches: dict[str, Memo] = {}
        self.rows_alone: dict[str, tuple[object, dict[str, Row]]] = {}
        """By season: its rows with no e-value carried in, after all that they were scored from."""
        self.rounds: dict[tuple[str, int], tuple[list[Release], list[Bars]]] = {}
        """By season and number of assets: the releases that were last scored, and their bars."""
        self.load = lru_cache(4)(load)
        self.prices = lru_cache(4)(self._prices)
        self.board = lru_cache(16)(self._board)
        self.run = cache(self._run)
        self.table = cache(self._table)
        self.bars = cache(self._bars)
        self.round_prices = lru_cache(4)(self._round_prices)
        self.round_facts = cache(self._round_facts)

    def with_keys(self, keys: Mapping[str, ViewKey]) -> Archive:
        """An archive that also opens these private seasons. The keys must fit their rules."""
        if not keys:
            return self.keyless
        archive = Archive(self.load)
        archive.keys, archive.keyless = keys, self.keyless
        return archive

    def opens(self, season: str) -> int:
        """The last round of a private season for which there is a key."""
        return self.keys[season].through if season in self.keys else 0

    def read(self, model: type[W], digest: bytes) -> W:
        raw = self.load(digest)
        try:
            return model.decode(raw)
        except Corrupt as error:
            raise Corrupt(f"{blob_path(digest)}: {error}") from None

    def _prices(self, digest: bytes) -> Prices:
        if self.keys and self.load(digest).startswith(_ENCRYPTED):
            return self.round_prices(digest).prices
        return self.read(Prices, digest)

    def _round_prices(self, digest: bytes) -> RoundPrices:
        blob = self.read(EncryptedPrices, digest)
        try:
            return RoundPrices.decode(self.keys[blob.season].decrypt(blob.round, blob.box))
        except Corrupt as error:
            raise Corrupt(f"{blob_path(digest)}: {error}") from None

    def _round_facts(self, digest: bytes) -> tuple[int, int, int, tuple[int, ...], tuple[int, ...]]:
        """A private round's first row, last row, last time, gaps and retired assets."""
        held = self.round_prices(digest)
        return held.start, len(held.prices.times) - 1, held.prices.times[-1], held.stale, held.retired

    def _run(self, digest: bytes) -> RunDecisions:
        return self.read(RunDecisions, digest)

    def _board(self, digest: bytes) -> SignedBoard:
        return parse_board(self.load(digest))

    # NumPy is imported only from here on, so that a commit does not wait for it.

    def _table(self, digest: bytes, assets: int) -> Bars:
        from league.protocol.bars import bars_of

        return bars_of(digest, self.prices(digest), assets)

    def _bars(self, digest: bytes, assets: int, rows: tuple[int, int], retired: tuple[int, ...]) -> Bars:
        from league.protocol.bars import part

        return part(self.table(digest, assets), *rows, retired)

    def score_cache(self, season: str) -> Memo:
        from scoring.scorers import Memo

        # An operator saves the caches of its keyless archive, and those must hold no secret.
        if self.keys and season.partition("~")[0] not in self.keys:
            return self.keyless.score_cache(season)
        if season not in self.score_caches:
            self.score_caches[season] = self._recall(season) or Memo()
        return self.score_caches[season]
