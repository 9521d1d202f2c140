"""The rules that decide what a season's figures mean, in words."""

from league.protocol.season import Rules
from league.protocol.values import listed
from scoring.words import departures


def terms_in_words(rules: Rules) -> dict[str, str]:
    """By heading."""
    costs = [f"{name.removesuffix('_bps')} {cost} bp" for name, cost in rules.costs if cost != "0"]
    changed = departures(rules.judging)
    return {
        "Close": rules.close,
        "Bars a year": rules.periods_per_year,
        "Cash rate": f"{100 * float(rules.cash_rate):g}%",
        "Costs": ", ".join(costs) or "none",
        "Benchmark": _benchmark(rules),
        "Gates": f"the {rules.preset} preset" + (f", modified ({'; '.join(changed)})" if changed else ""),
    }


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
