"""All of a season's rules, in plain words for someone who is about to enter it."""

import math
from decimal import Decimal
from typing import NamedTuple

from league.protocol import calendar
from league.protocol.season import Rules
from league.protocol.state import League, Season
from league.protocol.values import counted, format_decimal
from league.reader.terms import cancellation, procedure_in_words, terms_in_words
from league.site.agenda import is_cut_off
from league.tables.bar_rate import TRADING_DAYS
from league.views.prose import duration, in_utc

MISSED = {
    "drift": "keeps what it holds, and does not trade",
    "repeat": "trades back to its last weights",
    "flat": "holds only cash for that round",
}
"""What an entry does in a round with no decision."""

_FAST_YEAR = 200_000
"""Bars a year. Round the clock, that is one in less than three minutes."""

_SEALS = {
    "self": "Only the entrant can open a sealed decision, and so must come back to reveal it.",
    "operator": "The operator can open a sealed decision at any time, even before its deadline.",
    "drand": "A decision is timelocked with the drand network. Anyone can open it once its reveal is due.",
}
_HOLDING = {
    "drift": "Within a round nothing is traded, so weights move with prices.",
    "rebalance": "At every bar, the portfolio trades back to the weights that were decided.",
}
_FILLS = {
    "close": "Orders trade at the closing price with which the round starts.",
    "open": "Orders trade at the first opening price after the round starts.",
}
_GAPS = {
    "wait": "An order for an asset that has no price waits until it has one.",
    "carry": "An order for an asset that has no price trades at its last known price.",
}
_RANKS = {
    "dsr_z": "the deflated Sharpe ratio (DSR), as a z-score: return for the risk taken, allowing for luck",
    "dsr": "the deflated Sharpe ratio (DSR): return for the risk taken, allowing for luck",
    "sharpe": "the Sharpe ratio: return for the risk taken",
    "total_return": "total return, after costs",
    "log_e_value": "the e-value: the evidence of skill so far",
    "m6_rank": "the mean of two ranks: by information ratio (IR), and by the accuracy of forecasts (RPS)",
}
_COSTS = {
    "fee_bps": "a fee of {} of the value traded",
    "spread_bps": "half of a spread of {} on the value traded",
    "impact_bps": "market impact of {}, scaled by the size of the trade",
    "borrow_bps": "{} a year on short positions",
    "financing_bps": "{} a year on borrowed cash",
}
GATES = {
    "sample": "Is there enough data to judge?",
    "deflation": "Is the Sharpe ratio more than the luck of all that were tried?",
    "skill": "Is the Sharpe ratio more than the luck of all that were tried, at a stated error rate?",
    "sizing": "Does the gain remain when the size of each bet is taken out?",
    "reliability": "Did it gain in every part of the season?",
    "folds": "Did it gain even in its worst periods taken together?",
    "significance": "Is the mean return more than noise?",
    "interval": "Is a confidence interval for the mean return wholly above 0?",
    "exposure": "Did it earn more than its exposure to the benchmark explains?",
    "control": "Did it beat always being long, or always being short?",
    "pbo": "Is the search that chose it unlikely to have overfitted?",
    "incumbent": "Did it beat the strategy that it would replace?",
    "growth": "Are its worst periods tolerable?",
    "tail": "Are its worst bars tolerable?",
    "activity": "Did it take positions of a real size?",
    "process": "Did it follow the league's procedure?",
    "mandate": "Did it keep to the limits on weights and drawdown?",
}
"""The question that each gate asks."""


class Asset(NamedTuple):
    name: str
    notes: list[str]
    is_retired: bool


def rules_in_words(league: League, season: Season, rules: Rules, decides: bool) -> dict[str, dict[str, str]]:
    """By topic, and then by heading. `decides` says whether the season takes sealed decisions.

    `assets_of` and the schedule give the rest.
    """
    terms = {
        heading: f"{words[:1].upper()}{words[1:]}."
        for heading, words in (terms_in_words(rules) | procedure_in_words(rules)).items()
    }
    terms["Bars a year"] = f"{Decimal(rules.periods_per_year):,f}."

    def shared(*headings: str) -> dict[str, str]:
        return {heading: terms[heading] for heading in headings if heading in terms}

    topics = {
        "Entering": _entering(league, season, rules, decides),
        "Deciding": _deciding(season, rules, decides),
        "Seals and reveals": shared("Privacy") | _revealing(rules, decides),
        "Trading": _trading(rules) | shared("Markets", "Close", "Bars a year"),
        "Judging": _judging(rules) | shared("Benchmark", "Gates", "Boards"),
        "Code": _code(rules) if rules.entries.kinds != "sealed" else {},
        "Changes": shared("Version", "Disputes", "Recovery"),
    }
    return {topic: facts for topic, facts in topics.items() if facts}


def assets_of(season: Season, rules: Rules) -> list[Asset]:
    notes: list[list[str]] = [[] for _ in rules.assets]
    places, retired = {name: place for place, name in enumerate(rules.assets)}, dict(season.retired)
    for place, first in retired.items():
        is_ahead = first <= len(rules.rounds)
        notes[place].append(f"retired from round {first}" if is_ahead else "retired")
    for place, first in season.added:
        notes[place].append(f"added from round {first}")
    for alias, name in rules.aliases.items():
        notes[places[name]].append(f"also called {alias}")
    for market, own in rules.markets.items() if len(rules.markets) > 1 else ():
        for place in (place for place in own if place < len(notes)):
            notes[place].append(market)
    return [Asset(name, notes[place], place in retired) for place, name in enumerate(rules.assets)]


def pace_note(rules: Rules) -> str:
    """Empty, unless bars are so short that figures at a yearly rate would look like a fault."""
    year = float(rules.periods_per_year)
    if year < _FAST_YEAR:
        return ""
    return (
        f"This season counts {year:,.0f} bars a year, where daily prices have {TRADING_DAYS}. So Sharpe "
        f"ratios and volatility are about {math.sqrt(year / TRADING_DAYS):.0f} times what the same returns "
        "would give as daily bars, and the percentages on the chart of luck are that many times smaller. "
        "Each entry's return is its real one."
    )


def _percent(share: str, places: int = 2) -> str:
    return f"{format_decimal(Decimal(share).scaleb(places))}%"


def _entering(league: League, season: Season, rules: Rules, decides: bool) -> dict[str, str]:
    entries, sealed = rules.entries, "weights that you seal before each deadline"
    kinds = {"sealed": sealed, "code": "code that the league runs", "both": f"either {sealed}, or code"}
    closes = f"{in_utc(calendar.entries_close(rules))}."
    return {
        "Who": "Anyone." if league.admission == "open" else "Only those whom the operator has invited.",
        "Until": "The season was cancelled, which closed entries." if is_cut_off(season, rules) else closes,
        "Late entries": (
            "Allowed until entries close. A late entry counts as holding cash before it joined."
            if entries.late
            else "None"
            + (", unless a ruling admits one." if rules.version > 1 and not rules.held_out else ".")
        ),
        "An entry is": f"{kinds[entries.kinds if decides else 'code'].capitalize()}.",
        "Places": f"At most {counted(entries.max, 'entry', 'entries')}, and {entries.per_entrant:,} for each "
        "entrant.",
        "Leaving": "An entry that is withdrawn holds cash from the next open round. It stays on the board, "
        "and cannot be eligible.",
    }


def _deciding(season: Season, rules: Rules, decides: bool) -> dict[str, str]:
    mandate, rounds = rules.mandate, rules.rounds
    least = f"at least {_percent(mandate.min_gross)} and " if mandate.min_gross != "0" else ""
    limits = [
        f"Long and short weights together must come to {least}at most {_percent(mandate.max_gross)} of the "
        "portfolio.",
        mandate.max_weight and f"No asset may have more than {_percent(mandate.max_weight)}.",
        mandate.max_drawdown
        and f"The portfolio may not fall more than {_percent(mandate.max_drawdown)} from its peak.",
        "An entry that breaks the mandate is disqualified.",
    ]
    span = "They are cut from the prices, once those are revealed."
    if rounds:
        span = f"{len(rounds):,}, from {in_utc(rounds[0].start)} to {in_utc(rounds[-1].end)}."
    if season.no_awards == "cancelled":
        span += f" The season was {cancellation(season, rules)}."
    facts = {
        "Kind": "Held-out: played on past prices that the operator held back."
        if rules.held_out
        else "Forward: each decision is due before its round starts.",
        "Rounds": span,
    }
    if decides:
        facts["A decision"] = (
            "The share of the portfolio to hold in each asset. A negative weight is a short position, and "
            "the rest is cash. It can be replaced until its deadline."
        )
        facts["Deadlines"] = f"{_lead(rules)} A decision counts only if it is in the log before then."
    return facts | {
        "Missed round": f"An entry with no decision {MISSED[rules.missed]}. That breaks no rule.",
        "Mandate": " ".join(filter(None, limits)),
    }


def _lead(rules: Rules) -> str:
    leads = {each.start - each.deadline for each in rules.rounds}
    if len(leads) > 1 or rules.held_out:
        return "The schedule gives each one."
    return f"{duration(leads.pop())} before each round starts."


def _revealing(rules: Rules, decides: bool) -> dict[str, str]:
    reveal = rules.reveal
    seal = _SEALS[reveal.seal] + (f" The chain is {reveal.chain.hash.hex()}." if reveal.chain else "")
    event = "the prices are revealed" if rules.held_out else "its round ends"
    when = f"{duration(reveal.after)} after {event}" if reveal.after else f"as soon as {event}"
    if rules.private:
        return {
            "Seal": seal,
            "Reveals": f"There are none: a viewing key opens decisions. One can be scored {when}.",
        }
    helped = "" if reveal.seal == "self" else " The operator can make it for you."
    owed = f"A decision's reveal is due {when}.{helped}" if decides else f"A round is scored {when}."
    return {
        **({"Seal": seal} if decides else {}),
        "Reveals": f"{owed} An entry that owes a reveal has no position.",
        "Grace": f"The last chance to reveal ends {grace_in_words(rules)}. An entry that still owes a reveal "
        "then is disqualified, so hiding a loss never pays.",
    }


def grace_in_words(rules: Rules) -> str:
    since = "the season's last prices are released"
    if rules.reveal.after:
        since += ", or after its last reveal falls due if that is later"
    return f"{duration(rules.reveal.grace)} after {since}"


def _trading(rules: Rules) -> dict[str, str]:
    costs = [_COSTS[name].format(_percent(cost, -2)) for name, cost in rules.costs if cost != "0"]
    longest = (
        "A gap may be of any length."
        if rules.max_gap is None
        else f"A gap may last at most {counted(rules.max_gap, 'bar')}."
    )
    return {
        **({"Prices": rules.source} if rules.source else {}),
        "Fills": _FILLS[rules.fill],
        "Holding": _HOLDING[rules.holding],
        "Gaps": f"{_GAPS[rules.gaps]} {longest}",
        "Costs": f"An entry pays {'; '.join(costs)}." if costs else "None.",
        "Cash rate": f"Cash earns {_percent(rules.cash_rate)} a year.",
    }


def _judging(rules: Rules) -> dict[str, str]:
    first = "" if rules.rank == "m6_rank" else " On the final board, eligible entries come first."
    return {
        "Ranking": f"By {_RANKS[rules.rank]}.{first}",
        "Eligible": "An entry that passes every hard gate on the final board. A position alone does not "
        "show skill.",
    }


def _code(rules: Rules) -> dict[str, str]:
    code = rules.code
    due = "when entries close" if rules.held_out else "when its first round can be scored"
    longer = f" It may ask for up to {code.history:,}." if code.history > code.warmup else ""
    facts = {
        "Reveal": f"Code is committed on entering, and is run once it is revealed. That falls due {due}.",
        "Warm-up": f"It sees {counted(code.warmup, 'bar')} up to its first decision.{longer}",
        "Runs": f"It is run with {counted(code.seeds, 'random seed')}, in {counted(code.windows, 'window')} "
        "of rounds. Each window starts a fresh process, and positions are "
        + ("closed at its end, with the usual costs." if code.liquidate else "kept at its end."),
        "Masks": "Names, dates and price levels are "
        + ("disguised." if code.mask else "shown to it as they are."),
        "Limits": f"{code.memory_mb:,} MB of memory, and {duration(code.timeout)} to answer, of which each "
        "answer earns back a thirtieth.",
    }
    if rules.held_out:
        facts["Timing"] = (
            f"It trades {counted(code.lag, 'bar')} after the last one that it has seen. Without a schedule, "
            f"a round is {counted(code.every, 'bar')}."
        )
    return facts
