"""An explanation in a terminal, 80 columns wide. Every sum is shown with its parts."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

from cli.output import say
from cli.tables import percent
from league.errors import escaped

if TYPE_CHECKING:
    from league.auditor.explanation import Account, Decided, Explanation, RoundStory

WIDTH = 80
_ASSETS_SHOWN = 6
_CELL_WIDTHS = (9, 14, 14, 11, 12)
_GLUE = "\N{NO-BREAK SPACE}"
_FATES = {"counted": "", "replaced": ", then replaced", "voided": ", then voided"}
_OTHER_FIGURES = {
    "psr": ("PSR", "the chance of a Sharpe ratio above 0, were this the only try"),
    "e_value": ("e-value", "what bettors on its return per unit of risk made of 1"),
    "m6_ir": ("M6 IR", "the sum of its log returns over their deviation"),
    "rps": ("RPS", "the ranked probability score of its forecasts"),
}


def wrapped(text: str, first: str = "", rest: str | None = None) -> None:
    """`first` goes before the first line, and `rest`, or else as many spaces, before the others."""
    indent = " " * len(first) if rest is None else rest
    wrapper = textwrap.TextWrapper(WIDTH, first, indent, break_on_hyphens=False)
    say(wrapper.fill(escaped(text)).replace(_GLUE, " "))


def show_explanation(told: Explanation) -> None:
    revealed = f"revealed in record {told.strategy_revealed}" if told.strategy_revealed else "not revealed"
    owner = "" if told.entrant == told.entered_by else f" and now {told.entrant}'s"
    wrapped(f"{told.entry}, entered by {told.entered_by}{owner}, as of record {told.as_of}")
    wrapped(told.board)
    wrapped(f"Rules: record {told.rules_record}. Strategy: record {told.strategy_record}, {revealed}.")
    for name, words in told.terms.items():
        heading = name.replace("_", " ").capitalize()
        wrapped(words, f"  {heading:<13}")
    signers = {commit.entrant for story in told.rounds for commit in story.commits}
    has_several = len({told.entrant, told.entered_by, *signers}) > 1
    for story in told.rounds:
        _round(story, in_full=told.round is not None, signed=has_several)
    if told.round is None:
        if told.total:
            _heading(f"The season, {_span(told.total)}")
            _account(told.total, "Total return", None)
        _figures(told)
        _trials(told)
        _gates(told)
    say()
    cautions = {caution.says for caution in told.cautions}
    for note in told.notes:
        wrapped(f"Caution: {note}" if note in cautions else note)
    if told.round is None and told.total:
        wrapped("A contribution is a share of the equity at the start. --round R goes bar by bar.")


def _heading(text: str) -> None:
    say()
    wrapped(text)
    say("-" * min(len(text), WIDTH))


def _span(account: Account) -> str:
    if account.start[:10] == account.end[:10]:
        return f"{account.start} to {account.end[11:]}"
    return f"{account.start[:10]} to {account.end[:10]}"


def _percent(value: float, places: int = 4) -> str:
    return percent(value, places)


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.6g}"


def _records(indexes: Sequence[int]) -> str:
    return f"record{'s' if len(indexes) > 1 else ''} {', '.join(map(str, indexes))}"


def _round(story: RoundStory, *, in_full: bool, signed: bool) -> None:
    """`signed` is whether to say who signed each commitment."""
    account, most = story.account, None if in_full else _ASSETS_SHOWN
    when = _span(account) if account else f"not scored yet (deadline {story.deadline})"
    _heading(f"Round {story.round}, {when}")
    for commit in story.commits:
        stolen = ", by a key that was reported stolen" if commit.flagged else ""
        by = f" by {commit.entrant}" if signed else ""
        wrapped(
            f"Committed{by} in record {commit.record} at {commit.time}{stolen}{_FATES[commit.fate]}.", "  "
        )
    for decided in story.decisions:
        wrapped(_decided(decided, most), "  ", "    ")
    if (prices := story.prices) and prices.correction:
        corrects = f'which corrects {_records(prices.replaces)}: "{prices.correction}"'
        wrapped(f"Prices: record {prices.record}, {corrects}.", "  ", "    ")
    elif prices:
        say(f"  Prices: record {prices.record}.")
    for note in story.notes:
        wrapped(note, "  ", "    ")
    for bar in story.bars:
        say(f"\n  The bar that closed at {bar.end}")
        _account(bar, "Return of the bar", None)
    if account:
        if story.bars:
            say("\n  The whole round")
        _account(account, f"Return of the round (equity is now {_figure(story.equity)})", most)


def _decided(decided: Decided, most: int | None) -> str:
    seed = "" if decided.seed is None else f"seed {decided.seed}: "
    record = "" if decided.record is None else f" (record {decided.record})"
    text = f"{seed}{decided.says}{record}".capitalize()
    if decided.weights is None:
        return f"{text}."
    largest = sorted(decided.weights.items(), key=lambda each: -abs(each[1]))
    scaled = " They exceeded a limit by under a millionth, and were scaled down." if decided.scaled else ""
    return f"{text}: {weights_text(largest[:most], len(largest))}.{scaled}"


def weights_text(shown: Sequence[tuple[str, float]], count: int) -> str:
    listed = ", ".join(f"{asset}{_GLUE}{weight:+.6g}" for asset, weight in shown) or "all in cash"
    return listed + (f" and {count - len(shown):,} more" if count > len(shown) else "")


def _line(label: str, *cells: str) -> None:
    """The cells stand at the right, so that a label may take the room of those that it lacks."""
    widths = _CELL_WIDTHS[-len(cells) :]
    numbers = "".join(f" {cell}".rjust(width) for cell, width in zip(cells, widths, strict=True))
    label, room = escaped(label), WIDTH - 2 - len(numbers)
    if len(label) > room:
        wrapped(label, "  ")
        label = ""
    say(f"  {label:<{max(room, 0)}}{numbers}")


def _account(account: Account, total: str, most: int | None) -> None:
    shares = sorted(account.assets, key=lambda share: -abs(share.contribution))
    shown = shares if most is None or len(shares) <= most + 1 else shares[:most]
    priced = any(share.end_price is not None for share in shares)
    if shares:
        _line("Asset", *(["Weight", "From", "To"] if priced else []), "Move", "Adds")
    for share in shown:
        prices = ["-" if each is None else f"{each:.8g}" for each in (share.start_price, share.end_price)]
        held = [_percent(share.weight, 2), *prices] if priced else []
        _line(share.asset, *held, _percent(share.move), _percent(share.contribution))
    if rest := shares[len(shown) :]:
        _line(f"{len(rest):,} other assets", _percent(sum(share.contribution for share in rest)))
    if account.trading_cost:
        _line(f"Costs of trading {account.turnover:.1%} of equity", _percent(-account.trading_cost))
    if account.holding_cost:
        _line("Costs of borrowing", _percent(-account.holding_cost))
    if account.cut_off:
        _line("Beyond ruin, or beyond the cap on a return", _percent(account.cut_off))
    _line(total, f"= {_percent(account.net)}")


def _term(name: str, value: str, how: str) -> None:
    wrapped(how, f"  {name:<15}{value:>12}  ")


def _figures(told: Explanation) -> None:
    figures, terms = told.row.figures, told.deflation
    _heading("The figures")
    _term("Total return", _percent(figures["total_return"] or 0), "the rounds' returns, compounded")
    fall = f"from {told.fall.peak} to {told.fall.trough}" if told.fall else "it never fell"
    _term("Max drawdown", f"{figures['max_drawdown'] or 0:.4%}", fall)
    if terms is None:
        _term("Sharpe", "-", "it has too few bars, or its return never varies")
    else:
        _term("Mean", _percent(terms.mean, 6), f"of {terms.bars:,} bars")
        _term("Deviation", f"{terms.deviation:.6%}", "of the same")
        _term("Sharpe a bar", _figure(terms.sharpe), "mean / deviation")
        _term("Sharpe", _figure(figures["sharpe"]), f"that x sqrt({told.periods_per_year:g} bars a year)")
        _term(
            "Best of N", _figure(terms.expected_maximum), f"expected of {told.row.trials:,} standard normals"
        )
        _term("Spread", _figure(terms.spread), "of skill-less Sharpe ratios")
        _term("Luck a bar", _figure(terms.luck), "best of N x spread")
        shape = f"skew {terms.skew:.3g}, kurtosis {terms.kurtosis:.3g}"
        worth = f"{terms.bars / terms.dependence:,.1f} independent bars"
        _term("Standard error", _figure(terms.standard_error), f"from {shape} and {worth}")
        _term("z", _figure(figures["dsr_z"]), "(Sharpe a bar - luck a bar) / standard error")
        _term("DSR", _figure(figures["dsr"]), "the normal probability below z")
        if skill := next((gate for gate in told.row.gates if gate.name == "skill"), None):
            _term(
                "Skill z", _figure(skill.value), "Sharpe a bar / its standard error, with no luck taken off"
            )
            _term(
                "Skill needs",
                _figure(skill.threshold),
                "what the best of N seldom reaches by luck, raised for a short track",
            )
    for name, (label, how) in _OTHER_FIGURES.items():
        if figures.get(name) is not None:
            _term(label, _figure(figures[name]), how)


def _trials(told: Explanation) -> None:
    trials = told.trials
    whose = "its entrant's" if told.entrant == told.entered_by else f"{told.entered_by}'s"
    _heading("Where N comes from")
    _term("Entries", f"{trials.entries:,}", f"in {told.season}")
    if trials.floor > trials.entries:
        _term("Floor", f"{trials.floor - trials.entries:,}", f"the season counts at least {trials.floor:,}")
    elsewhere = f": {_records(trials.elsewhere)}" if trials.elsewhere else ""
    _term("Elsewhere", f"{len(trials.elsewhere):,}", f"{whose} earlier entries{elsewhere}")
    searches = f": {_records(trials.searches)}" if trials.searches else ""
    _term("Recorded", f"{trials.recorded:,}", f"trials in {whose} searches{searches}")
    _term("Declared", f"{trials.declared:,}", f"in record {told.strategy_record}")
    _term("N", f"= {told.row.trials:,}", "the sum")


def _gates(told: Explanation) -> None:
    row = told.row
    _heading("The gates")
    say(f"  {'Gate':<14}{'Status':<14}{'Value':>14}{'Threshold':>14}")
    for gate in row.gates:
        say(f"  {gate.name:<14}{gate.status:<14}{_figure(gate.value):>14}{_figure(gate.threshold):>14}")
        wrapped(gate.reason, "      ")
    say()
    place = f"in position {row.position}" if row.position else "with no position"
    wrapped(f"Verdict: {row.verdict_words}, {place}. {row.reason}")
