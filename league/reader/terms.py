"""The rules that decide what a season's figures mean, in words."""

from league.config.times import show_duration
from league.protocol.decisions import unpack
from league.protocol.season import Rules
from league.protocol.state import Season
from league.protocol.values import counted, listed
from scoring.v1.inputs import Decision
from scoring.words import departures

_KINDS = {"sealed": "sealed decisions only", "code": "code only", "both": "sealed decisions or code"}
_RECOVERY = {
    "none": "none: an entry never changes hands",
    "operator": "the operator may hand an entry to another entrant, and it then cannot be eligible",
}
_PRIVATE = "private: prices and decisions are encrypted, and boards are rounded to four decimals"


def terms_in_words(rules: Rules) -> dict[str, str]:
    """By heading."""
    costs = [f"{name.removesuffix('_bps')} {cost} bp" for name, cost in rules.costs if cost != "0"]
    changed = departures(rules.judging)
    return {
        **({"Markets": ", ".join(rules.markets)} if rules.markets else {}),
        "Close": rules.close,
        "Bars a year": rules.periods_per_year,
        "Cash rate": f"{100 * float(rules.cash_rate):g}%",
        "Costs": ", ".join(costs) or "none",
        "Benchmark": _benchmark(rules),
        "Gates": f"the {rules.preset} preset" + (f", modified ({'; '.join(changed)})" if changed else ""),
    }


def procedure_in_words(rules: Rules) -> dict[str, str]:
    """By heading, the rules that say how a season is run."""
    if rules.version == 1:
        return {"Version": "rules 1, under which a correction or ruling can replace a board at any time"}
    most, each = rules.entries.max, rules.entries.per_entrant
    every = "round" if rules.board_every == 1 else counted(rules.board_every, "round")
    return {
        "Version": f"rules {rules.version}",
        "Entries": f"{_KINDS[rules.entries.kinds]}; at most {most:,}, and {each:,} for each entrant",
        "Boards": f"one is due every {every}",
        "Disputes": f"a final board must stand for {show_duration(rules.disputes)} to settle the season",
        "Recovery": _RECOVERY[rules.recovery],
    } | ({"Privacy": _PRIVATE} if rules.private else {})


def asset_changes(season: Season, rules: Rules) -> list[str]:
    """A sentence for each rename and each stated last price of rules 2."""
    names, renames = list(rules.assets), []
    for place, first, before in reversed(season.renamed):
        renames.append(f"{before} is named {names[place]} from round {first} on.")
        names[place] = before
    return renames[::-1] + [
        f"{rules.assets[place]} is retired. If its prices stopped, holders get the stated last price, "
        f"{price}."
        for place, price in season.last_prices
    ]


def cancellation(season: Season, rules: Rules) -> str:
    """Such as `cancelled after round 6 of 12`. Empty for a season that was not."""
    if season.no_awards != "cancelled":
        return ""
    if not season.released:
        return "cancelled before any round was scored"
    return f"cancelled after round {season.released:,} of {len(rules.rounds):,}"


def unheld_notes(season: Season, rules: Rules, number: int, decision: Decision) -> list[str]:
    """A sentence for each retired asset to which this decision gives weight."""
    weights = unpack(decision.weights)
    return [
        f"{rules.assets[place]} is retired from round {first} on, so any weight on it stays in cash."
        for place, first in season.retired
        if first <= number and any(weights[place : place + 1])
    ]


def rules_sentence(rules: Rules) -> str:
    return " ".join(f"{heading}: {words}." for heading, words in terms_in_words(rules).items())


def _benchmark(rules: Rules) -> str:
    if isinstance(rules.benchmark, str):
        return "equal parts of every asset" if rules.benchmark == "equal" else "none"
    held = zip(rules.assets, rules.benchmark, strict=False)
    return (
        listed([asset if weight == "1" else f"{weight} {asset}" for asset, weight in held if weight != "0"])
        or "none"
    )
