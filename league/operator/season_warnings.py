"""What verifiers will hold against a season's rules or a ruling, said when the operator records them."""

import math
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from league.config.markets import EARLY_CLOSES, MOST_EARLY, TradingDays
from league.config.season import DOUBTFUL_RATE, as_percent, usual_periods
from league.config.times import DAY, Close, parse_close
from league.errors import Refused
from league.protocol import calendar
from league.protocol.events import Act, Admit, Cancel, HandOver, Reinstate, RetireAsset
from league.protocol.projection import terms
from league.protocol.rounds import unrevealed, unscored_rounds
from league.protocol.rules.entries import check_allowance, check_slot
from league.protocol.season import Rules
from league.protocol.state import Entrant, Season, State
from league.protocol.values import as_datetime, listed, show_rounds, show_span
from league.reader.cautions import has_short_grace, masks_could_hint, overlapping, ruling_cautions
from league.reader.chains import is_stale, latest_board
from league.reader.replay import Snapshot
from league.reader.yardstick import SAME_RATE, rule_departures
from league.tables.bar_rate import SATURDAY, YEAR
from league.tables.daily_bars import nearest_close
from scoring.rulebooks import RULEBOOKS
from scoring.v1.inputs import GateRule, Judging
from scoring.v2.presets import PRESETS

_ROUNDS_A_BAR = 1.5
"""A round every day, on a market that rests at weekends, is just within this."""
_HIGH_LEVERAGE = 10
"""Beyond this, a percent was probably written where a fraction belongs."""
_MONTH, _NEARLY = YEAR / 12, 0.8

FIRST_UNDER_RULES_2 = (
    "This is the league's first season under rules 2. A forward-league that knows only rules 1 cannot read "
    "the league at all once it is open, so entrants and verifiers who have one must upgrade."
)


def opening_warnings(state: State, name: str, now: int) -> Iterator[str]:
    """Of a season that `state` holds already."""
    rules = state.season(name)[1]
    if rules.version > 1 and all(
        state.season(each)[1].version == 1 for each in state.league.seasons if each != name
    ):
        yield FIRST_UNDER_RULES_2
    preset = RULEBOOKS[rules.scorer].default
    base = "standard" if rules.preset == "standard" else preset  # It asks for no less than `calibrated`.
    if loose := rule_departures(terms(rules), _without_stricter(rules.judging, base), base):
        yield (
            f"Verifiers judge by the {preset} preset, and in this season {'; '.join(loose)}. A row "
            "that looks better for that gets a `flattering-rules` caution."
        )
    if rate := float(rules.cash_rate):
        hint = f" {as_percent(rules.cash_rate)}" if abs(rate) > DOUBTFUL_RATE else ""
        yield (
            f"The cash rate is {rate:.2%} a year.{hint} Unless verifiers give their own, they also score the "
            f"season at 0, and a row that looks better at {rate:.2%} gets a `flattering-rules` caution."
        )
    yield from _likely_percents(rules)
    yield from _bars_a_year(rules)
    yield from _early_closes(rules)
    if rules.private:
        yield from _telling_boards(rules)
    elif has_short_grace(rules):
        yield (
            "The grace for reveals is under a day. If that disqualifies anyone, the season gets a "
            "`flattering-rules` caution."
        )
    if rules.held_out:
        yield "You know a held-out season's prices, so it gets a `held-out` caution and is never confirmed."
    if masks_could_hint(rules):
        yield (
            "In a forward season, masked names follow from your prices and could carry a hint. So entries "
            "that are code get a `side-data` caution. Remove `mask` under [code] to avoid it."
        )
    rivals = [
        other.name
        for other in overlapping(state, name)
        if other.entries
        or (not other.no_awards and now < calendar.entries_close(state.season(other.name)[1]))
    ]
    if rivals:
        yield (
            f"This season overlaps {listed(rivals)}. Verifiers count the entries of overlapping seasons as "
            "tries, and a row that is then not eligible gets an `other-trials` caution."
        )


def _likely_percents(rules: Rules) -> Iterator[str]:
    gross, largest = rules.mandate.max_gross, rules.mandate.max_weight
    if float(gross) > _HIGH_LEVERAGE:
        yield f"mandate.max_gross = {gross} allows positions of {gross} times the equity. {as_percent(gross)}"
    if largest and float(largest) > max(float(gross), 1):
        yield f"mandate.max_weight = {largest} exceeds max_gross, and limits nothing. {as_percent(largest)}"
    weights = rules.benchmark if isinstance(rules.benchmark, tuple) else ()
    if (total := sum(abs(float(each)) for each in weights)) > _HIGH_LEVERAGE:
        example = max(weights, key=float)
        yield f"The benchmark's weights add up to {total:g} times the equity. {as_percent(example)}"


def monthly_boards(rules: Rules) -> int:
    """The `board_every` that gives about one a month."""
    each = (rules.rounds[-1].end - rules.rounds[0].start) / len(rules.rounds)
    return min(max(round(_MONTH / each), 1), len(rules.rounds))


def _telling_boards(rules: Rules) -> Iterator[str]:
    if rules.board_every < (monthly := monthly_boards(rules)) * _NEARLY:
        yield (
            "Boards are public, and the change from one to the next tells something of the weights in "
            f"between. For about one board a month, set `board_every = {monthly}`."
        )


def _without_stricter(judging: Judging, preset: str) -> Judging:
    """The preset, with only those of these changes that might let a row through."""
    usual, gates = PRESETS[preset], {rule.name: rule for rule in judging.gates}
    kept = [_looser_part(gates[rule.name], rule) for rule in usual.gates if rule.name in gates]
    return replace(judging, gates=tuple(kept), rank=usual.rank)


def _looser_part(rule: GateRule, usual: GateRule) -> GateRule:
    stricter = {key: was for key, was in usual.settings.items() if _is_stricter(key, rule.settings[key], was)}
    return replace(rule, settings={**rule.settings, **stricter})


def _is_stricter(key: str, value: str, usual: str) -> bool:
    """False where that depends on the returns, as with a count of windows."""
    if key == "min_psr":
        return float(value) >= 0.5  # Its usual 0 asks for a gain, which is a PSR above one half.
    if key.startswith("min_"):
        return float(value) > float(usual)
    return (key.startswith("max_") or key == "alpha") and float(value) < float(usual)


def _bars_a_year(rules: Rules) -> Iterator[str]:
    if not rules.rounds:
        return
    claimed, close = float(rules.periods_per_year), parse_close(rules.close)
    days = TradingDays.of(rules)
    likely = max(usual_periods(rules.rounds, close, days), 365 if _may_never_rest(rules, close) else 0)
    # Less than a week does not show how long the market is shut.
    rounds = len(rules.rounds) * YEAR / max(rules.rounds[-1].end - rules.rounds[0].start, 7 * DAY)
    if claimed > likely * (1 + SAME_RATE):
        yield (
            f"The season counts {claimed:,.10g} bars a year, where its schedule and close suggest "
            f"{likely:,}. If so, each Sharpe ratio will be signed {math.sqrt(claimed / likely):.2f} times "
            "too large. It is right only if your prices have that many bars, as hourly ones may."
        )
    elif rounds > claimed * _ROUNDS_A_BAR:
        yield (
            f"The season counts {claimed:,.10g} bars a year, but has {rounds:,.0f} rounds a year, so many "
            "would have no bar. Check `periods_per_year` against your prices."
        )


def _early_closes(rules: Rules) -> Iterator[str]:
    close = parse_close(rules.close)
    code = None if rules.markets or rules.held_out else EARLY_CLOSES.get(str(close))
    at_close = (each for each in rules.rounds if nearest_close(each.start, close)[1] == each.start)
    if code and any(each.start - each.deadline <= MOST_EARLY for each in at_close):
        yield (
            f"{close} is the usual close of {code}, which closes hours early on some days. A deadline on "
            f'such a day would come after its prices. If that is your market, give market = "{code}" in '
            f"place of close{'' if rules.version > 1 else ', with rules = 2'}."
        )


def _may_never_rest(rules: Rules, close: Close) -> bool:
    days = (as_datetime(each.start).astimezone(close.zone).weekday() for each in rules.rounds)
    return close.after_midnight == timedelta(0) or any(day >= SATURDAY for day in days)


def ruling_warnings(snapshot: Snapshot, before: Season, act: Act, records: range) -> Iterator[str]:
    """Of the rulings that these records hold, which were made together. `act` is the last."""
    name, (season, rules) = before.name, snapshot.state.season(before.name)
    if rules.private and isinstance(act, RetireAsset) and act.price:
        yield "A ruling is public, even in a private season, and so is this last price."
    if season.no_awards != before.no_awards:
        yield f"nobody can be eligible in season {name} any more"
    yield from _falls_short(snapshot, season, rules, act)
    if any(ruling_cautions(snapshot, season, rules, [snapshot.record(records[-1])])):
        yield (
            f"Verifiers will see a `ruling` caution, with your reason. To confirm season {name}, each must "
            f"accept it with `league verify --accept {show_span(records)}`."
        )
    entries = snapshot.state.entries(name) if isinstance(act, Cancel) else ()
    if lost := {n for entry in entries for n in unscored_rounds(season, rules, entry, season.released)}:
        yield (
            f"Cancelling leaves {show_rounds(sorted(lost))} decided and never scored, which could hide a "
            "loss. An entry that continues one of this season's gets a `broken-chain` caution, and can be no "
            "discovery."
        )
    yield from stale_board_warning(snapshot, name)


def _falls_short(snapshot: Snapshot, season: Season, rules: Rules, act: Act) -> Iterator[str]:
    """What a remedy does not mend."""
    state = snapshot.state
    if isinstance(act, HandOver):
        yield f"{act.entry} can never be eligible now, and no later entry can continue it."
    if isinstance(act, Admit):
        try:
            check_slot(season, rules)
            if entrant := state.get(Entrant, act.entrant.lower()):
                check_allowance(entrant, rules)
        except Refused as refusal:
            yield f"{act.entrant} cannot enter as things stand: {refusal}"
    if isinstance(act, Reinstate):
        entry = state.entry(season.name, act.entry)
        withheld = unrevealed(entry, season.released)
        if withheld and calendar.is_too_late(season, rules, entry, snapshot.head.time):
            yield (
                f"{entry.name} did not reveal {show_rounds(withheld)} before the grace ended, so the board "
                "still disqualifies it."
            )


def stale_board_warning(snapshot: Snapshot, name: str) -> Iterator[str]:
    season, rules = snapshot.state.season(name)
    if (signed := latest_board(snapshot, season)) and is_stale(season, signed):
        yield (
            f"This puts the signed board of season {name} out of date. Verifiers will see a `stale-board` "
            "caution until you run `league publish`."
        )
        if rules.private and signed.through_round:
            yield (
                "The next board will be public beside the old one. Whoever knows by how much a price was "
                "changed can work out from the two what weight each entry had in it."
            )
