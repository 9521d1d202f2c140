"""Prints judged returns: their gates, their fit to factors and their diagnostics."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import league
from cli.output import console, say
from cli.tables import new_table, print_table, show_board
from league.errors import escaped

if TYPE_CHECKING:
    from league.research import Checked

_STATUS_STYLES = {"pass": "green", "fail": "bold red", "inconclusive": "yellow"}
_LISTED = 8

Figures = Mapping[str, Any]


def show_scored(board: "league.Board") -> None:
    """Any board, with the falsify protocol's verdicts and its diagnostics if it has them."""
    show_board(board)
    verdicts: dict[str, list[str]] = {}
    for row in board.rows:
        if verdict := row.extra.get("falsify_verdict"):
            verdicts.setdefault(verdict, []).append(row.entry)
    if verdicts:
        say()
        _pairs([(verdict, _names(entries)) for verdict, entries in verdicts.items()])
    if factors := getattr(board, "factors", None):
        say()
        _show_factors(board, factors)
    _show_diagnostics(board)


def show_checked(board: "Checked") -> None:
    from rich.text import Text

    from league.views.figures import plain

    (row,), figures = board.rows, board.figures
    verdict = f"{board.falsify_verdict} ({row.verdict_words})" if board.falsify_verdict else row.verdict_words
    console().print(escaped(f"{row.entry}: {verdict}"), style="bold green" if row.eligible else "bold")
    console().print(escaped(row.reason))
    say()
    gain = plain(figures["total_return"] or 0.0, "+.1%") + (" over cash" if board.cash_rate else "")
    _pairs(
        [
            (
                "Sample",
                f"{row.bars:,} bar{'' if row.bars == 1 else 's'}, at {board.periods_per_year:,g} a year",
            ),
            ("Return", _fill(f"{gain}, with a drawdown of {{max_drawdown:.1%}}", figures)),
            ("Sharpe", _fill("{sharpe:.2f} a year", figures)),
            ("PSR", _fill("{psr:.3f}, before counting trials", figures)),
            ("DSR", _fill(f"{{dsr:.3f}}, as the best of {row.trials:,}", figures)),
        ]
    )
    table = new_table(
        "Gate", "Status", f"Under the {'modified ' if board.departures else ''}{board.preset} preset"
    )
    table.columns[0].no_wrap = table.columns[1].no_wrap = True
    for gate in row.gates:
        name = f"{gate.name} (soft)" if gate.name in board.soft_gates else gate.name
        table.add_row(
            name, Text(gate.status, style=_STATUS_STYLES.get(gate.status, "")), escaped(gate.reason)
        )
    say()
    print_table(table)
    say()
    if board.factors:
        _show_factors(board, board.factors)
        say()
    if board.diagnostics:
        own = board.diagnostics["entries"][row.entry]
        lines = [(label, _fill(template, own)) for label, template in _OWN_LINES.items()]
        _heading("Diagnostics, which decide nothing")
        _pairs([(label, text) for label, text in lines if text != "-"])
        say()
    for note in board.notes:
        console().print(escaped(note), style="dim")


_OWN_LINES = {
    "Sharpe, 95%": "{sharpe_low:.2f} to {sharpe_high:.2f}",
    "Effective bars": "{effective_bars:,.0f}",
    "Bars needed": "{min_track_bars:,.0f} to show a Sharpe ratio above 0, before counting trials",
    "Volatility": "{volatility:.1%} a year, with skew {skew:z.2f} and kurtosis {kurtosis:.1f}",
    "Sortino": "{sortino:.2f}",
    "Shortfall": "{expected_shortfall:.2%} lost on average over the worst 5% of bars",
    "Rolling Sharpe": "{rolling_sharpe_min:.2f} to {rolling_sharpe_max:.2f} over {rolling_window:,} bars",
    "Decay": "Sharpe by halves {first_half_sharpe:.2f}, then {second_half_sharpe:.2f} (z {decay_z:z.1f})",
    "Alpha": "{alpha:+z.1%} a year (t {alpha_t:.2f}), with beta {beta:z.2f}",
}
_OWN_COLUMNS = {
    "Sharpe, 95%": _OWN_LINES["Sharpe, 95%"],
    "Sortino": "{sortino:.2f}",
    "ES 5%": "{expected_shortfall:.2%}",
    "Decay z": "{decay_z:z.1f}",
    "Max-t p": "{step_down_p:.3f}",
    "Alpha": "{alpha:+z.1%}",
    "Beta": "{beta:z.2f}",
    "Turnover": "{turnover:.1f}",
    "Costs": "{costs:.2%}",
}


def _show_diagnostics(board: "league.Board") -> None:
    if not board.diagnostics:
        return
    entries, field = board.diagnostics["entries"], board.diagnostics["field"]
    names = [row.entry for row in board.rows if row.entry in entries]
    columns = {label: [_fill(form, entries[name]) for name in names] for label, form in _OWN_COLUMNS.items()}
    columns = {label: cells for label, cells in columns.items() if set(cells) - {"-"}}
    table = new_table("Entry", *columns, right=tuple(columns))
    for name, *cells in zip(names, *columns.values(), strict=True):
        table.add_row(escaped(name), *cells)
    say()
    _heading("Diagnostics, which decide nothing")
    print_table(table)
    say()
    if not field["compared"]:
        say("The tracks share too few bars, or vary too little, to be compared.")
        return
    _pairs(
        [
            ("Compared", _fill("{compared:,} tracks on {bars:,} bars, in {resamples:,} resamples", field)),
            ("Skill here means", f"a mean return above {field['against']}"),
            ("Reality Check", _fill("p {reality_check_p:.3f}", field)),
            ("SPA", _fill("p {spa_p:.3f} (from {spa_lower_p:.3f} to {spa_upper_p:.3f})", field)),
            ("Step-down keeps", _names(field["step_down"])),
            ("PBO", _fill("{pbo:.2f}", field)),
            ("Clones", _listed(field["clone_groups"], _names, "; ")),
            ("Tie groups", _listed(field["tie_groups"], _names, " > ")),
        ]
    )


def _show_factors(board: "league.Board", factors: Figures) -> None:
    from league.views.factors import ABOUT_FACTORS, factor_table

    headings, rows = factor_table(factors, board.rows)
    table = new_table("Entry", *map(escaped, headings), right=tuple(map(escaped, headings)))
    for row in rows:
        table.add_row(*map(escaped, row))
    _heading("Alpha against the factors, which decides nothing")
    print_table(table)
    say()
    console().print(ABOUT_FACTORS)


def _fill(template: str, figures: Figures) -> str:
    """A dash if any figure that the template names is undefined."""
    try:
        return template.format_map({name: value for name, value in figures.items() if value is not None})
    except KeyError:
        return "-"


def _listed(items: list[Any], form: Callable[[Any], str], between: str) -> str:
    more = f" and {len(items) - _LISTED:,} more" if len(items) > _LISTED else ""
    return between.join(map(form, items[:_LISTED])) + more if items else "none"


def _names(names: list[str]) -> str:
    return _listed(names, str, ", ")


def _heading(text: str) -> None:
    console().print(text, style="bold")
    say()


def _pairs(pairs: list[tuple[str, str]]) -> None:
    from rich.table import Table

    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for label, text in pairs:
        table.add_row(label, escaped(text))
    print_table(table)
