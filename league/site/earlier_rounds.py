"""The pages of the rounds that an entry's own page no longer has room for."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from league.protocol.state import Season
from league.reader.replay import Snapshot
from league.site import paths, short
from league.site.agenda import opening_rules
from league.site.pages import Pages, digest_of
from league.site.rounds import Rounds


@dataclass
class EarlierRounds:
    snapshot: Snapshot
    pages: Pages
    season: Season
    is_large: bool
    make: Callable[..., None]
    _shared: dict[range, str] = field(default_factory=dict)
    """By block, a digest of what every entry's page of it changes with."""

    def write(self, rounds: Rounds, blocks: list[range]) -> None:
        entry = rounds.entry
        for block in blocks:
            if block not in self._shared:
                opened = min(rounds.opened, block[-1])
                self._shared[block] = digest_of(rounds.names(block), opened, self.is_large)
            path = paths.rounds_page(entry.season, entry.name, block.start)
            turned = rounds.is_closed(block) or rounds.turns(block)
            if not self.pages.is_due(path, self._shared[block], turned):
                continue
            if self.is_large and (values := self._short_page(rounds, block)):
                self.make(path, "short.html", **values)
            else:
                self.make(path, "rounds.html", entry=entry, weights=rounds.tables(block), numbers=block)

    def _short_page(self, rounds: Rounds, block: range) -> dict[str, Any] | None:
        """None unless each weight is in a public reveal that counted, under one set of names."""
        entry, ((_, names), *renamed) = rounds.entry, rounds.names(block)
        if entry.decides == "code" or rounds.rules.private or renamed:
            return None
        turns = rounds.turns(block)
        if not turns or any(turn.revealed and not turn.weights for turn in turns):
            return None
        return {
            "title": f"Rounds {block.start} to {block[-1]}",
            "parent": (paths.entry_page(entry.season, entry.name), f"{entry.season} / {entry.name}"),
            "what": "these weights",
            "link": short.rounds_link(self.season.record, entry.name, turns, names, self._first_names),
            "command": short.EXPORT,
        }

    @cached_property
    def _first_names(self) -> tuple[str, ...]:
        return tuple(opening_rules(self.snapshot, self.season).assets)
