"""The e-value that an entry carries on from the entry that it continues."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from league.protocol import calendar
from league.protocol.archive import Archive
from league.protocol.opened import opened_rounds
from league.protocol.rounds import unscored_rounds
from league.protocol.season import Rules
from league.protocol.state import Entry, Season, State
from scoring.v1.board import FIGURE_LIMIT, Row
from scoring.v1.inputs import SeasonInput


def predecessors(state: State, entry: Entry) -> Iterator[Entry]:
    """The entries whose evidence this one carries, latest first."""
    while entry.continues:
        yield (entry := state.entry(*entry.continues))


def shut_seasons(state: State, archive: Archive, entry: Entry) -> dict[str, int]:
    """The private seasons behind this entry that this reader cannot wholly open, with their last releases."""
    seasons = (state.season(each.season) for each in predecessors(state, entry))
    return {
        its.name: its.released for its, rules in seasons if opened_rounds(archive, its, rules) < its.released
    }


def shares_bars(earlier: Rules, later: Rules) -> bool:
    return earlier.rounds[-1].end > later.rounds[0].start


def standing_log_e(season: Season, entry: Entry, row: Row) -> int:
    """A row's log e-value, as evidence."""
    log_e = row.figures["log_e_value"] or 0
    return min(log_e, 0) if _keeps_only_a_loss(season, entry, row) else log_e


def _keeps_only_a_loss(season: Season, entry: Entry, row: Row) -> bool:
    """The operator must not profit by ending a record, or by taking one over.

    It sees prices before it releases them, so it could stop a season just ahead of a friend's loss.
    """
    return season.no_awards == "cancelled" or row.verdict == "disqualified" or bool(entry.handovers)


@dataclass
class Carried:
    """At one record and one time."""

    state: State
    archive: Archive
    time: int
    input_alone: Callable[[str], SeasonInput]
    """What the scorer is given for a season, with nothing carried into it."""
    _rows: dict[str, dict[str, Row]] = field(default_factory=dict)

    def log_e(self, entry: Entry) -> int:
        if entry.continues is None:
            return 0
        if self.state.season(entry.season)[1].version == 1:
            return self._as_signed(self.state.entry(*entry.continues), entry)
        if shut_seasons(self.state, self.archive, entry):
            return -FIGURE_LIMIT
        chain, carried = [entry, *predecessors(self.state, entry)], 0
        while len(chain) > 1:
            carried = self._at_head(chain.pop(), chain[-1], carried)
        return carried

    def _as_signed(self, earlier: Entry, later: Entry) -> int:
        """Unless its board is final and on other bars, it can only harm."""
        season = self.state.season(earlier.season)[0]
        if season.board is None:
            return 0
        board = self.archive.board(season.board.digest)
        log_e = next(
            (standing_log_e(season, earlier, row) for row in board.rows if row.entry == earlier.name), 0
        )
        return log_e if board.final and not self._overlap(earlier, later) else min(log_e, 0)

    def _at_head(self, earlier: Entry, later: Entry, carried: int) -> int:
        """A round that was never scored may have lost everything, so it leaves an e-value of 0."""
        from scoring.v1.evalue import carry

        season, rules = self.state.season(earlier.season)
        if unscored_rounds(season, rules, earlier, calendar.through_round(season, rules, self.time)):
            return -FIGURE_LIMIT
        if season.name not in self._rows:
            self._rows[season.name] = self._score(season, rules)
        row = self._rows[season.name][earlier.name]
        log_e = carry(row.figures["log_e_value"] or 0, carried)
        return (
            min(log_e, 0)
            if _keeps_only_a_loss(season, earlier, row) or self._overlap(earlier, later)
            else log_e
        )

    def _overlap(self, earlier: Entry, later: Entry) -> bool:
        return shares_bars(self.state.season(earlier.season)[1], self.state.season(later.season)[1])

    def _score(self, season: Season, rules: Rules) -> dict[str, Row]:
        """Every board of a long chain asks this of each earlier season, and those seldom change."""
        from scoring.scorers import SCORERS

        name, entries = season.name, list(self.state.entries(season.name))
        through = calendar.through_round(season, rules, self.time)
        releases = self.state.releases(name, through)
        basis = (
            season,
            rules,
            releases,
            entries,
            [calendar.is_too_late(season, rules, each, self.time) for each in entries],
        )
        known, rows = self.archive.rows_alone.get(name, (None, {}))
        if known != basis:
            # The gates that a final board adds bear on no e-value, and disqualify nobody.
            given = replace(self.input_alone(name), final=False)
            rows = {row.entry: row for row in SCORERS[rules.scorer](given, self.archive.score_cache(name))}
            self.archive.rows_alone[name] = basis, rows
        return rows
