"""A verifier's report in a terminal. Its first and last lines say whether the record can be believed."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cli.output import console, say
from cli.tables import FIGURES, VERDICT_STYLES, new_table, print_table
from league.errors import escaped

if TYPE_CHECKING:
    import league

_CHECK_STYLES = {"fail": "bold red", "unchecked": "dim"} | dict.fromkeys(
    ("unpinned", "operator", "timestamped", "partial", "differs"), "yellow"
)
_STYLES = {"confirmed": "bold green", "unconfirmed": "bold yellow", "contradicted": "bold red"}
_SHOWN = ("total_return", "sharpe", "e_value")
_ROWS = 10
_VERDICTS = {
    "eligible": "passed the tests of skill",
    "ineligible": "failed a test of skill, so its result could be luck",
    "inconclusive": "there is too little evidence to tell skill from luck",
    "provisional": "not judged for skill yet",
    "disqualified": "broke a rule",
}


def show_verification(report: "league.Verification", *, brief: bool = False) -> None:
    """`brief` leaves out the boards, and what is still to supply."""
    from rich.text import Text

    word, meaning = _answer(report)
    style = "bold red" if word == "NOT VERIFIED" else _STYLES[report.assurance]
    console().print(
        escaped(f"{word}: {report.origin}. {meaning}" if report.origin else f"{word}: {meaning}"), style=style
    )
    if report.league_id:
        say(f"League id: {report.league_id}")
    table = new_table("Check", "Answer", "")
    table.columns[0].no_wrap = table.columns[1].no_wrap = True
    for check, status in report.checks.items():
        if check != "assurance":
            table.add_row(
                check, Text(status, style=_CHECK_STYLES.get(status, "green")), escaped(report.says[check])
            )
    say()
    print_table(table)
    if report.flagged:
        say(f"\nSigned by a key after it was reported stolen: records {', '.join(map(str, report.flagged))}.")
    if brief:
        return
    for comparison in report.comparisons:
        _show_comparison(comparison)
    _section(
        "Your evidence disagrees with the log",
        [(each.code, each.says) for each in report.contradictions],
        "red",
    )
    _section("Cautions", [(each.code, each.says) for each in report.cautions], "yellow")
    if report.assurance == "confirmed":
        _section("Even so, nothing proves", [("-", f"{each}.") for each in report.not_proved], "")
    elif word == "Unconfirmed" and not report.rehearsal:
        for title, hers in (("What the league lacks", False), ("What you must still supply", True)):
            wanted = [
                (each.flag or each.code, each.says) for each in report.missing if bool(each.flag) == hers
            ]
            _section(title, wanted, "cyan")
    say()
    console().print(escaped(f"{word}: {_last_words(report, word)}"), style=style)


def _failed(report: "league.Verification") -> list[str]:
    return [check for check, status in report.checks.items() if status == "fail" and check != "assurance"]


def _answer(report: "league.Verification") -> tuple[str, str]:
    if report.assurance == "contradicted":
        return "CONTRADICTED", "Your own evidence shows that this record is not true."
    if report.assurance == "confirmed":
        return "Confirmed", "Your own prices and witnesses give the same result as the signed board."
    if _failed(report):
        return "NOT VERIFIED", "A check failed."
    return "Unconfirmed", "Its signatures and arithmetic are right, but that does not make it true."


def _last_words(report: "league.Verification", word: str) -> str:
    if report.assurance == "confirmed":
        vendors = (
            " Some prices differ from yours, which exits 1 unless you give --strict." if not report.ok else ""
        )
        return (
            "the signed result is what these decisions earn on your prices, and each came before its "
            f"price.{vendors}"
        )
    if word != "Unconfirmed":
        failed = f" The {' and '.join(_failed(report))} check failed." if word == "NOT VERIFIED" else ""
        return f"do not rely on this record.{failed}"
    if report.rehearsal:
        return "this league can never be confirmed, because it is a rehearsal."
    flags = list(dict.fromkeys(each.flag for each in report.missing if each.flag))
    codes = list(dict.fromkeys(each.code for each in report.cautions))
    heed = f" Cautions: {', '.join(codes)}." if codes else ""
    return f"do not rely on this record yet.{heed}" + (
        f" Still to supply: {', '.join(flags)}." if flags else ""
    )


def _section(title: str, lines: Sequence[tuple[str, str]], style: str) -> None:
    from rich.text import Text

    if lines:
        say()
        console().print(f"{title}:", style="bold")
        table = new_table("", "")
        table.show_header, table.columns[0].no_wrap = False, True
        for label, says in lines:
            table.add_row(Text(f"  {label}", style=style), escaped(says))
        print_table(table)


def _show_comparison(comparison: "league.Comparison") -> None:
    from rich.text import Text

    signed, own, judged = comparison.signed, comparison.own, set(comparison.entries)
    say()
    console().print(escaped(f"{signed.title}. It runs to {comparison.until[:10]}."), style="bold")
    headings = [FIGURES[name][0] for name in _SHOWN]
    table = new_table("Entry", "Board", "#", "Verdict", *headings, right=("#", *headings))
    rows = [row for row in signed if row.entry in judged]
    for shown in rows[:_ROWS]:
        for whose, row in (("signed", shown), *([("yours", own.row(shown.entry))] if own else [])):
            # The figures of a row that hides some rounds prove nothing, so they are not shown.
            hidden = any(gate.code in ("reveal-owed", "reveal-withheld") for gate in row.gates)
            cells = [
                "-" if hidden or (value := row.figures.get(name)) is None else FIGURES[name][1](value)
                for name in _SHOWN
            ]
            name = escaped(row.entry) if whose == "signed" else ""
            verdict = Text(
                row.verdict + (" *" if row.discovery else ""), style=VERDICT_STYLES.get(row.verdict, "")
            )
            table.add_row(name, whose, str(row.position or "-"), verdict, *cells)
    say()
    print_table(table)
    verdicts = {row.verdict for board in (signed, own or ()) for row in board if row.entry in judged}
    lines = [
        f"And {len(rows) - _ROWS:,} more, which --json lists." if len(rows) > _ROWS else "",
        " ".join(
            f"{word.capitalize()}: {meaning}." for word, meaning in _VERDICTS.items() if word in verdicts
        ),
        signed.marks,
        f"Yours is on your prices, by the plain {own.preset} preset. Returns agree if they are within "
        f"{comparison.tolerance:.2%}."
        if own
        else "",
        f"The season's own rules. {comparison.rules}",
        f"Rounds that were witnessed before their prices: {comparison.witnessed:,} of {comparison.rounds:,}.",
        *comparison.notes,
    ]
    say()
    for line in filter(None, lines):
        console().print(escaped(line))
