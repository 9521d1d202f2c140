"""The `audit` command, which plays known cheats against this installation."""

from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

import league
from cli.command import command
from cli.output import console, say
from cli.tables import new_table, print_table

if TYPE_CHECKING:
    from league.cheats.findings import Audit, CheatResult

app = Typer()


def _share(count: int, runs: int) -> str:
    return f"{count:,}/{runs:,} {count / runs:4.0%}"


def _show_findings(findings: "list[CheatResult]") -> None:
    """Cheats, or controls."""
    from rich.text import Text

    control = findings[0].control
    numbers = ("Admitted", "At least") if control else ("Got through", "At most", "Naive judge")
    table = new_table("Control" if control else "Cheat", "Result", *numbers, right=numbers)
    stories = []
    for each in findings:
        good, bad = ("admitted", "SHUT OUT") if control else ("held", "GOT IN")
        counts = [_share(each.admitted, each.runs), f"{each.limit:,}"]
        story = each.plays
        if not control:
            counts.append(_share(each.naive_admitted or 0, each.runs))
            story += f"\nDefence: {each.defence}. Naive judge: {each.naive_judge}."
        stories.append(story)
        result = Text(good, style="green") if each.ok else Text(bad, style="bold red")
        table.add_row(each.name, result, *counts)
    for column in table.columns:
        column.no_wrap = True
    say()
    print_table(table, stories)


def show_audit(report: "Audit") -> None:
    screen = console()
    title = f"Known cheats against this installation's {report.preset} preset, with seed {report.seed}"
    screen.print(title, style="bold")
    for control in (False, True):
        if findings := [each for each in report.findings if each.control == control]:
            _show_findings(findings)
    say()
    screen.print(report.summary, style="bold" if report.ok else "bold red")
    screen.print(
        "Luck may carry a statistical cheat through up to 5% of the time, and the others never. Limits allow"
        " for sampling error, and tighten with --runs. Prices: ECB rates (Source: European Central Bank).",
        style="dim",
    )


@command(app, "audit", example="audit --only escalate-then-stop --runs 200", show=show_audit)
def audit(
    runs: Annotated[int, Option(metavar="N", help="Attempts at each cheat. More give tighter limits.")] = 40,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same counts.")] = 0,
    only: Annotated[list[str] | None, Option(metavar="NAME", help="Play just this cheat or control.")] = None,
    preset: Annotated[str, Option(metavar="NAME", help="The gates: standard or calibrated.")] = "standard",
) -> "Audit":
    """Play known cheats against the league and its judge. Exit with 1 if one gets through."""
    return league.audit(runs=runs, seed=seed, only=only or (), preset=preset)
