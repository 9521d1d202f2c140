"""Commands that search for strategies, and that have models write them."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

import league
from cli import backtest, options, runner
from cli.command import command
from cli.entrant import receipt_place
from cli.output import complain, say, warn
from cli.tables import new_table, print_table, show_board
from league.errors import escaped

if TYPE_CHECKING:
    from league.lab.generating import Generated
    from league.lab.searching import Searched

app = Typer()

_ROWS_SHOWN = 10
_STAGES = ("compile", "backtest", "trade", "judge")

Journal = Annotated[
    str | None,
    Option(
        metavar="DIR", help="Where trials are counted. By default LEAGUE_JOURNAL, or in your home folder."
    ),
]
MaxTokens = Annotated[
    int | None,
    Option(metavar="N", help="The longest reply. By default 4096.", rich_help_panel=runner.MODELS),
]
Patience = Annotated[
    float, Option(metavar="SECONDS", help="How long to wait for a reply.", rich_help_panel=runner.MODELS)
]


def _show_search(found: "Searched") -> None:
    warn(*found.warnings)
    rows = found.board.rows
    notes = found.board.notes
    if len(rows) > _ROWS_SHOWN:
        notes = (f"These are the best {_ROWS_SHOWN} of {len(rows):,}. --json has all.", *notes)
    show_board(replace(found.board, rows=rows[:_ROWS_SHOWN], notes=notes))
    say()
    for line in found.summary:
        say(line)


def _show_generated(made: "Generated") -> None:
    warn(*made.warnings)
    for result in made.results:
        if result.error:
            complain("error", f"task {result.id}: {result.error}")
    tasks = new_table("Task", "Difficulty", "Prices", "Turns", "Result", right=("Turns",))
    for result in made.results:
        best = result.best
        if result.error or best.passed == len(_STAGES):
            said = "not answered" if result.error else "passed every stage"
        else:
            stage = f"failed {_STAGES[best.passed]}" if best.judged else "not judged"
            said = f"{stage}: {' '.join(best.reason.split())[:120]}"
        cells = (result.id, result.difficulty, result.asset, len(result.attempts), said)
        tasks.add_row(*(escaped(str(cell)) for cell in cells))
    print_table(tasks)
    headings = ("Tasks", *(stage.title() for stage in _STAGES), "Not judged")
    rates = new_table("Difficulty", *headings, right=headings)
    for level, each in [*made.by_difficulty.items(), ("all", made.overall)]:
        shares = (f"{each[stage]:.0%}" for stage in _STAGES)
        rates.add_row(escaped(level), str(each["tasks"]), *shares, str(each["not_judged"]))
    say()
    print_table(rates)
    say(f"\nWritten by {made.model}. It took {made.tokens_in:,} tokens in and {made.tokens_out:,} out.")
    say(made.note)


@command(app, "search", example="search momentum.py --prices prices.csv --budget 200", show=_show_search)
def search(
    program: Annotated[str, Argument(metavar="SEED", help="A strategy with evolve blocks.")],
    prices: backtest.Prices,
    budget: Annotated[int, Option(metavar="N", help="Exactly how many trials, the seed among them.")],
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same search.")] = 0,
    evolver: Annotated[
        Literal["literals", "model"], Option(help="Change numbers, or ask the GENERATOR model.")
    ] = "literals",
    holdout: Annotated[float, Option(metavar="SHARE", help="The last bars, kept from the search.")] = 0.25,
    journal: Journal = None,
    season: backtest.SeasonFile = None,
    preset: backtest.Preset = None,
    warmup: backtest.Warmup = None,
    lag: backtest.Lag = None,
    every: backtest.Every = None,
    fee_bps: backtest.Fee = None,
    periods_per_year: options.Year = None,
    max_tokens: MaxTokens = None,
    patience: Patience = 300,
    record: runner.Record = None,
    replay: runner.Replay = None,
    sandbox: runner.Sandbox = None,
    image: runner.Image = None,
    install: runner.Install = False,
    workers: runner.Workers = None,
    scheduler: runner.Scheduler = None,
    *,
    reading: "league.Reading",
) -> "Searched":
    """Evolve a strategy, and judge the best against every trial that you have made. It resumes."""
    return league.search(
        program,
        prices,
        budget=budget,
        seed=seed,
        evolver=evolver,
        holdout=holdout,
        journal=journal,
        season=season,
        preset=preset,
        warmup=warmup,
        lag=lag,
        every=every,
        fee_bps=fee_bps,
        periods_per_year=periods_per_year,
        max_tokens=max_tokens,
        patience=patience,
        record=record,
        replay=replay,
        sandbox=sandbox,
        image=image,
        install=install,
        workers=workers,
        scheduler=scheduler,
        reading=reading,
    )


@command(app, "enter", example="enter fx --key ada.key --entry ada-evolved")
def enter(
    place: options.League,
    key: options.Key,
    search: Annotated[str | None, Option(metavar="ID", help="By default, the last to finish.")] = None,
    entry: Annotated[str | None, Option(metavar="NAME", help="Its name. By default, your own.")] = None,
    season: options.Season = None,
    journal: Journal = None,
    receipt: options.Receipt = None,
    out: options.Out = None,
    at: options.At = None,
) -> "league.Outcome":
    """Enter a search's best candidate in a season, and record your trials with it."""
    kept = receipt_place(receipt, key)
    return league.enter_winner(
        place, search, key=key, entry=entry, season=season, journal=journal, at=at, receipt=kept, out=out
    )


@command(app, "generate", example="generate tasks.json --turns 3", show=_show_generated)
def generate(
    tasks: Annotated[str, Argument(metavar="TASKS", help="A JSON list in QuantCode-Bench's format.")],
    prices: Annotated[
        list[str] | None, Option(metavar="FILE", help="A file, or SYMBOL=FILE. By default, made-up prices.")
    ] = None,
    source: backtest.Source = None,
    start: backtest.Start = None,
    end: backtest.End = None,
    turns: Annotated[
        int, Option("--turns", "--max-turns", metavar="N", help="Attempts at a task, up to 10.")
    ] = 1,
    limit: Annotated[int | None, Option(metavar="N", help="Only the first tasks.")] = None,
    judge: Annotated[bool | None, Option(help="Ask a model whether the code fits its task.")] = None,
    max_tokens: MaxTokens = None,
    patience: Patience = 300,
    record: runner.Record = None,
    replay: runner.Replay = None,
    sandbox: runner.Sandbox = None,
    image: runner.Image = None,
    *,
    reading: "league.Reading",
) -> "Generated":
    """Have a model write strategies. Set `GENERATOR_BASE_URL`, `GENERATOR_MODEL` and `GENERATOR_API_KEY`."""
    return league.generate(
        tasks,
        prices,
        source=source,
        start=start,
        end=end,
        turns=turns,
        limit=limit,
        judge=judge,
        max_tokens=max_tokens,
        patience=patience,
        record=record,
        replay=replay,
        sandbox=sandbox,
        image=image,
        reading=reading,
    )
