"""A board as people and programs read it: plain numbers and plain words. None of this is signed."""

from __future__ import annotations

import pickle
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from importlib import import_module
from os import PathLike
from typing import Any

from league.errors import Unavailable, suggest
from league.protocol.values import listed
from league.views.caution import Caution
from league.views.rows import Row, Tracks, row_view
from scoring.v1 import board as signed
from scoring.v1.inputs import Judging
from scoring.words import departures, every_gate

_NAMED = 10
_RANKS = {
    "dsr": "deflated Sharpe ratio (DSR)",
    "dsr_z": "deflated Sharpe ratio (DSR)",
    "m6_rank": "the mean of the ranks by IR and by RPS",
}


@dataclass(frozen=True)
class Board:
    """A ranked table of entries. It has a length, iterates over its rows, and takes `name in board`.

    Attributes:
        season: The season's name. None for returns that were judged outside a league.
        final: Whether the verdicts are final. Until then no row can be eligible.
        through_round: The last round that the figures cover.
        rows: By position and then by name. Rows without a position come last.
        preset: The name of the set of gates that judged the rows.
        rank: The figure that orders the rows.
        rounds: The number of rounds in the season.
        round: Set where the figures are those of one round alone.
        league_id: The league's id in hex.
        rehearsal: Whether the league's times were set by hand, and so prove nothing.
        record: The index of the record that signed this board. None if it is not signed.
        digest: The digest of the board's bytes in hex, which is what the operator signs.
        restates: The digest of the board that this one replaces, after a correction or a ruling.
        notes: What to keep in mind when reading the board. It includes what each caution and departure says.
        diagnostics: Statistics that decide nothing, if they were asked for.
        cautions: Reasons not to take the board at its word.
        departures: Each way in which its gates differ from those of the preset that it names.
        claimed: Whether it is a private season's, and no key at hand could recompute it.
        tracks: Each entry's returns bar by bar. Without them, a report has no curves.
    """

    season: str | None
    final: bool
    through_round: int | None
    rows: tuple[Row, ...]
    preset: str
    rank: str
    rounds: int | None = None
    round: int | None = None
    league_id: str | None = None
    rehearsal: bool = False
    record: int | None = None
    digest: str | None = None
    restates: str | None = None
    notes: tuple[str, ...] = ()
    diagnostics: Mapping[str, Any] | None = None
    tracks: Tracks | None = field(default=None, repr=False, compare=False)
    cautions: tuple[Caution, ...] = ()
    departures: tuple[str, ...] = ()
    claimed: bool = False
    _passed: str = field(default="every hard gate", repr=False, compare=False)
    _cancelled: str = field(default="", repr=False, compare=False)

    @property
    def title(self) -> str:
        """One line that says which board this is, and whether it is signed."""
        if self.season is None:
            return f"Supplied returns, judged by the {self._preset_name}"
        if self.round is not None:
            return f"{self.season}: round {self.round} alone"
        signed = "not signed" if self.record is None else f"signed in record {self.record}"
        claimed = "claimed " if self.claimed and self.record is not None else ""
        stage = "final" if self.final else "provisional"
        board = f"{claimed}{stage} board through round {self.through_round}"
        if self._cancelled:
            return f"{self.season}, {self._cancelled}: {board}, {signed}"
        return f"{self.season}: {board} of {self.rounds}, {signed}"

    @property
    def _preset_name(self) -> str:
        return f"modified {self.preset} preset" if self.departures else f"{self.preset} preset"

    @property
    def summary(self) -> str:
        """`ranking`, `skill` and `marks` as one paragraph."""
        if not self.rows:
            return self.skill
        return " ".join(filter(None, (self.ranking, self.skill, self.marks)))

    @property
    def ranking(self) -> str:
        """A sentence that says what orders the rows."""
        return f"Ranked by {_RANKS.get(self.rank, self.rank.replace('_', ' '))}."

    @property
    def skill(self) -> str:
        """A sentence that says who has shown skill, which is not the same as who leads."""
        if not self.rows:
            return "There are no entries."
        if not self.final:
            return "Only the final board can show skill."
        if not (eligible := [row.entry for row in self.rows if row.eligible]):
            return "Nobody has shown skill: a position is a place in the contest, and no more."
        opening = "Claimed to be eligible, and to have" if self.claimed else "Eligible, having"
        return f"{opening} passed {self._passed}: {listed(eligible, _NAMED)}."

    @property
    def marks(self) -> str:
        """A sentence that explains the mark on a discovery. Empty if no row has one."""
        is_marked = any(row.discovery for row in self.rows)
        return "A * marks an e-value that is a discovery at 5%." if is_marked else ""

    def __str__(self) -> str:
        return "\n".join([self.title, self.summary, *self.notes])

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __contains__(self, entry: object) -> bool:
        return any(entry in (row.entry, row) for row in self.rows)

    def __bool__(self) -> bool:
        """A board with no rows is still a board."""
        return True

    def row(self, entry: str) -> Row:
        """The row of the entry with this name. It raises `KeyError` if there is none."""
        rows = {row.entry: row for row in self.rows}
        if entry not in rows:
            raise KeyError(f'the board has no entry "{entry}". {suggest(str(entry), rows)}')
        return rows[entry]

    def to_json(self) -> dict[str, Any]:
        """The board as a JSON document, without its tracks."""
        rows = tuple(vars(row) | {"gates": tuple(map(vars, row.gates))} for row in self.rows)
        document = asdict(replace(self, tracks=None, rows=(), diagnostics=None))
        del document["tracks"], document["_passed"], document["_cancelled"]
        # A deep copy, many times quicker than that of `asdict`.
        large: dict[str, Any] = pickle.loads(pickle.dumps({"rows": rows, "diagnostics": self.diagnostics}))
        return document | large

    def to_pandas(self) -> Any:
        """A DataFrame by entry, with a column for each figure and a `gate_NAME` for each gate's status.

        A board that is only claimed has a `claimed` column first.
        """
        pandas = import_pandas()
        first = ("entry", "entrant", "position", "verdict", "eligible", "provenance", "trials", "bars")
        figures = list(dict.fromkeys(name for row in self.rows for name in row.figures))
        gates = list(dict.fromkeys(f"gate_{gate.name}" for row in self.rows for gate in row.gates))
        records = [
            {**vars(row), **row.figures, **{f"gate_{gate.name}": gate.status for gate in row.gates}}
            for row in self.rows
        ]
        frame = pandas.DataFrame(records, columns=[*first, *figures, "discovery", *gates, "reason"])
        if self.claimed:
            frame.insert(1, "claimed", value=True)
        return frame.astype({"position": "Int64"} | dict.fromkeys(figures, "float64")).set_index("entry")

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """A report in one page that needs no other file. It is also written to `path`, if that is given."""
        from league.views.report import report

        return report(self, path)

    def _repr_html_(self) -> str:
        from league.views.report import notebook_view

        return notebook_view(self)


def import_pandas() -> Any:
    try:
        return import_module("pandas")
    except ImportError:
        raise Unavailable("to_pandas needs pandas. Install it with `pip install pandas`.") from None


def board_view(rows: Sequence[signed.Row], judging: Judging, **about: Any) -> Board:
    """Scored rows as a `Board`. `about` gives its other fields, which default to no season."""
    viewed = tuple(row_view(row, judging) for row in rows)
    plain = Board(None, True, None, viewed, judging.preset, judging.rank, departures=departures(judging))
    board = replace(plain, **about)
    said = (
        [f"The {board.preset} preset was modified: {'; '.join(board.departures)}."]
        if board.departures
        else []
    )
    notes = (*(caution.says for caution in board.cautions), *said, *board.notes)
    return replace(board, notes=notes, _passed=every_gate(judging))
