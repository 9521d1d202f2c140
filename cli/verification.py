"""A verifier's report in a terminal. Its first and last lines say whether the record can be believed."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from cli.output import console, say
from cli.tables import FIGURES, VERDICT_STYLES, new_table, print_table
from league.errors import escaped

if TYPE_CHECKING:
    import league

_CHECK_STYLES = {"fail": "bold red", "unchecked": "dim"} | dict.fromkeys(
    ("unpinned", "operator", "timestamped", "partial", "claimed", "differs"), "yellow"
)
_STYLES = {"confirmed": "bold green", "unconfirmed": "bold yellow", "contradicted": "bold red"}
_SHOWN = ("total_return", "sharpe", "e_value")
_ROWS, _SEASONS = 10, 3
_VERDICTS = {
    "eligible": "it passed the tests of skill that the rules set",
    "ineligible": "it failed a test of skill, so its result could be luck",
    "inconclusive": "there is too little evidence to tell skill from luck",
    "provisional": "skill is judged only when the season ends",
    "disqualified": "it broke a rule, or the operator ruled it out",
}
_SETTLING = {
    "settled": "The season is settled, so this cannot change.",
    "unproved": "Do not pay on it yet: your evidence does not show that the season is settled.",
    "open": "Do not pay on it yet: the season is not settled, so this can still change.",
}
_FIGURES = (
    "Sharpe is the return for each unit of risk. An e-value of 20 or more is strong evidence that a gain is "
    "no accident, although a rising market can give one, and it counts no trials."
)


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
        records = f"{'records' if report.flagged[1:] else 'record'} {', '.join(map(str, report.flagged))}"
        say(f"\nSigned by a key after it was reported stolen: {records}.")
    if brief:
        return
    if report.comparisons:
        _show_comparisons(report.comparisons)
    _section(
        "Your evidence disagrees with the log",
        [(each.code, each.says) for each in report.contradictions],
        "red",
    )
    _section(
        "Whether the result can still change", [(each.status, each.says) for each in report.settlements], ""
    )
    _section("Cautions", [(each.code, each.says) for each in report.cautions], "yellow")
    if report.assurance == "confirmed":
        _section("Even so, nothing proves", [("-", f"{each}.") for each in report.not_proved], "")
    elif word == "Unconfirmed" and not report.rehearsal:
        for title, hers in (("What else stands in the way", False), ("What you must still supply", True)):
            wanted = [
                (each.flag or each.code, each.says) for each in report.missing if bool(each.flag) == hers
            ]
            _section(title, wanted, "cyan")
    say()
    # In a file or a pipe the answer stays one line, so that `tail -1` gives all of it.
    last = escaped(f"{word}: {_last_words(report, word)}")
    console().print(last, style=style, soft_wrap=not console().is_terminal)


def _failed(report: "league.Verification") -> list[str]:
    return [check for check, status in report.checks.items() if status == "fail" and check != "assurance"]


def _answer(report: "league.Verification") -> tuple[str, str]:
    if report.assurance == "contradicted":
        return "CONTRADICTED", "Your own evidence shows that this record is not true."
    if report.assurance == "confirmed":
        reach = "".join(
            f" In {each.signed.season}, that holds through round {each.signed.through_round}, and no further."
            for each in report.comparisons
            if each.later
        )
        return "Confirmed", f"Your own prices and witnesses give the same result as the signed board.{reach}"
    if _failed(report):
        return "NOT VERIFIED", "A check failed."
    if report.checks["boards"] in ("claimed", "partial"):
        whose = "figures" if report.checks["boards"] == "claimed" else "later figures"
        return "Unconfirmed", f"Its signatures are right, but a private season's {whose} are only claimed."
    return "Unconfirmed", "Its signatures and arithmetic are right, but that does not make it true."


def _confirmed(report: "league.Verification") -> Iterator[str]:
    """What a payer needs: how far it holds, and what it says of the leader."""
    last = report.comparisons[-1]
    yield (
        f"up to {last.until[:10]}, the signed figures are what these decisions earn on your prices, and each "
        "came before its price."
    )
    yield from (
        f"The latest board of {each.signed.season}, through round {each.later.through_round}, is past your "
        "key, and only claimed."
        for each in report.comparisons
        if each.later
    )
    if last.unscored:
        yield f"Later rounds have ended ({last.unscored:,}), and may have gone differently."
    row = next(row for row in last.signed if row.entry in last.entries and row.entry not in last.unproved)
    is_whole = len(last.entries) == len(last.signed)
    place = " is first, and" if is_whole and row.position == 1 and len(last.signed) > 1 else ""
    verdict = f"is {row.verdict}" if row.verdict_words == row.verdict else f'is marked "{row.verdict_words}"'
    yield f"In season {last.signed.season}, {row.entry}{place} {verdict}: {_VERDICTS[row.verdict]}."
    if not is_whole:
        yield "Its rivals were not judged, so this does not show who won. For that, leave out --entry."
    if last.unproved:
        yield f"Unranked entries whose figures are not confirmed: {len(last.unproved):,}."
    if not last.later:
        yield from (
            _SETTLING[each.status] for each in report.settlements if each.season == last.signed.season
        )
    if report.checks.get("holder") == "pass":
        yield "Whoever signed your challenge holds its key."
    if not report.ok:
        yield "Some prices differ from yours, which exits 1 unless you give --strict."


def _last_words(report: "league.Verification", word: str) -> str:
    if report.assurance == "confirmed":
        return " ".join(_confirmed(report))
    if word == "NOT VERIFIED" and _failed(report) == ["holder"]:
        return "do not pay this claimant, who has not proved that she holds the entry's key."
    if word != "Unconfirmed":
        failed = f" The {' and '.join(_failed(report))} check failed." if word == "NOT VERIFIED" else ""
        return f"do not rely on this record.{failed}"
    if report.rehearsal:
        return "this league can never be confirmed, because it is a rehearsal."
    flags = list(dict.fromkeys(each.flag for each in report.missing if each.flag))
    codes = list(dict.fromkeys(each.code for each in report.cautions))
    heed = f" Cautions: {', '.join(codes)}." if codes else ""
    supply = f" Still to supply: {', '.join(flags)}." if flags else ""
    return f"do not rely on this record yet.{heed}{supply}"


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


def _show_comparisons(comparisons: "Sequence[league.Comparison]") -> None:
    if earlier := [each.signed.season or "" for each in comparisons[:-_SEASONS]]:
        say(f"\nAlso judged, and listed by --json: {', '.join(earlier)}.")
    for comparison in comparisons[-_SEASONS:]:
        _show_comparison(comparison)
    say()
    console().print(_key(comparisons[-_SEASONS:]))


def _show_comparison(comparison: "league.Comparison") -> None:
    from rich.text import Text

    signed, own, judged = comparison.signed, comparison.own, set(comparison.entries)
    say()
    console().print(escaped(f"{signed.title}. It runs to {comparison.until[:10]}."), style="bold")
    headings = [FIGURES[name][0] for name in _SHOWN]
    table = new_table("Entry", "Board", "#", "Verdict", *headings, right=("#", *headings))
    rows, later = [row for row in signed if row.entry in judged], comparison.later
    others = (("yours", own), (f"claimed to round {later and later.through_round}", later))
    for shown in rows[:_ROWS]:
        lines = [("claimed" if signed.claimed else "signed", shown)]
        lines += [(whose, board.row(shown.entry)) for whose, board in others if board]
        for whose, row in lines:
            hidden = row.entry in comparison.unproved
            cells = [
                "-" if hidden or (value := row.figures.get(name)) is None else FIGURES[name][1](value)
                for name in _SHOWN
            ]
            name = escaped(row.entry) if row is shown else ""
            verdict = Text(
                row.verdict_words + (" *" if row.discovery else ""), style=VERDICT_STYLES.get(row.verdict, "")
            )
            table.add_row(name, whose, str(row.position or "-"), verdict, *cells)
    say()
    print_table(table)
    notes = [
        f"And {len(rows) - _ROWS:,} more, which --json lists." if len(rows) > _ROWS else "",
        f"Yours is on your prices, by the plain {own.preset} preset. The tolerance for a return is "
        f"{comparison.tolerance:.2%}."
        if own
        else "",
        f"The season's own rules. {comparison.rules}",
        f"Rounds that were witnessed before their prices: {comparison.witnessed:,} of {comparison.rounds:,}.",
        f"Later rounds that have ended, and are on no board yet: {comparison.unscored:,}."
        if comparison.unscored
        else "",
        *comparison.notes,
    ]
    say()
    for line in filter(None, notes):
        console().print(escaped(line))


def _key(comparisons: "Sequence[league.Comparison]") -> str:
    """What the tables' words mean."""
    boards = [board for each in comparisons for board in (each.signed, each.own) if board]
    verdicts = {
        row.verdict: row.verdict_words
        for each in comparisons
        for board in (each.signed, each.own or ())
        for row in board
        if row.entry in each.entries
    }
    meanings = [
        f'"{verdicts[word].capitalize()}" means that {meaning}.'
        for word, meaning in _VERDICTS.items()
        if word in verdicts
    ]
    meanings.append(_FIGURES)
    if any(row.discovery for board in boards for row in board):
        meanings.append("A * marks one that is still strong when all the league's entries are counted.")
    return " ".join(meanings)
