"""Prints tables and boards in a terminal."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from cli.output import console, say
from league.errors import escaped

if TYPE_CHECKING:
    from rich.table import Table

    import league

VERDICT_STYLES = {
    "eligible": "bold green",
    "disqualified": "red",
    "inconclusive": "yellow",
    "provisional": "cyan",
}
_ROOM_FOR_REASONS = 130
"""In a narrower terminal, each reason goes on a line below its row."""


def _short(value: float) -> str:
    return f"{value:.2f}" if abs(value) < 1_000 else f"{value:.1e}"


def percent(share: float, places: int = 1) -> str:
    """A return, in percent at any size."""
    from league.views.figures import plain

    return f"{share + 0.0:+.{places}%}" if abs(share) < 10 else plain(share, "+.0%")


FIGURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "m6_ir": ("IR", "{:.3f}".format),
    "rps": ("RPS", "{:.5f}".format),
    "total_return": ("Return", percent),
    "sharpe": ("Sharpe", _short),
    "dsr": ("DSR", "{:.2f}".format),
    "max_drawdown": ("Max DD", "{:.1%}".format),
    "e_value": ("e-value", _short),
}


def new_table(*headings: str, right: tuple[str, ...] = ()) -> "Table":
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        table.add_column(heading, justify="right" if heading in right else "left", overflow="fold")
    return table


def print_table(table: "Table", below: list[str] | None = None) -> None:
    """Print without trailing spaces. `below` has a line to put under each row, whose cells must not wrap."""
    from rich.padding import Padding
    from rich.text import Text

    screen = console()
    with screen.capture() as captured:
        screen.print(table)
    lines = [Text.from_ansi(line) for line in captured.get().splitlines()]
    under = [""] * (len(lines) - len(below or [])) + (below or [])
    for line, extra in zip(lines, under, strict=True):
        line.rstrip()
        screen.print(line, soft_wrap=True)
        if extra:
            screen.print(Padding(Text(extra, style="dim"), (0, 0, 0, 5), expand=False))


def show_board(board: "league.Board") -> None:
    from rich.text import Text

    console().print(escaped(board.title), style="bold")
    if board.rows:
        figures = {
            name: shown for name, shown in FIGURES.items() if any(name in row.figures for row in board.rows)
        }
        numbers = tuple(heading for heading, _ in figures.values())
        roomy = console().width >= _ROOM_FOR_REASONS
        why = ["Why"] if roomy else []
        table = new_table("#", "Entry", "Verdict", *numbers, *why, right=("#", *numbers))
        for column in table.columns[: 3 + len(numbers)]:
            column.no_wrap, column.overflow = True, "ellipsis"
        for row in board.rows:
            cells = [
                "-" if (value := row.figures.get(name)) is None else form(value)
                for name, (_, form) in figures.items()
            ]
            if roomy:
                cells.append(escaped(row.reason))
            table.add_row(
                "-" if row.position is None else str(row.position),
                escaped(row.entry) + (" *" if row.discovery else ""),
                Text(row.verdict_words, style=VERDICT_STYLES.get(row.verdict, "")),
                *cells,
            )
        say()
        print_table(table, None if roomy else [escaped(row.reason) for row in board.rows])
    say()
    cautions = {caution.says for caution in board.cautions}
    for line in (board.summary, *board.notes):
        console().print(
            escaped(f"Caution: {line}" if line in cautions else line),
            style="yellow" if line in cautions else None,
        )
