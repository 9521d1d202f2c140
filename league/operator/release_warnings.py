"""What verifiers will hold against a season's prices, said when the operator records them.

Most of it shows only over many rounds, and then holds for all that follow. So the latest rounds are looked at
before a release and after it, and only what is new is said.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from league.config.times import DAY
from league.protocol.bars import bars_of, joined_times, part
from league.protocol.prices import Prices, cut
from league.protocol.season import Round, Rules
from league.protocol.state import Release
from league.protocol.values import counted, listed, show_time
from league.reader.yardstick import shown_rate
from league.store.writer import Writer
from league.tables.bar_rate import TELLING, step
from league.tables.daily_bars import by_date
from league.tables.warnings import is_coarse
from scoring.v1.inputs import Bars
from scoring.v1.risk import WARM_UP, WINDOW

_ROUNDS_READ = 64
"""So that a release late in a long season costs no more than an early one."""
_NEARLY_A_WEEK = 5.5 * DAY

Doubts = dict[str, str]
"""Warnings by their kind. A kind is news once, however its figures change."""


@contextmanager
def new_doubts(writer: Writer, name: str, first: int, last: int) -> Iterator[list[str]]:
    """The list is filled when the block ends, which releases or corrects these rounds."""
    released, news = writer.state.season(name)[0].released, list[str]()
    known = _released_doubts(writer, name, first, min(last, released))
    yield news
    news += [says for kind, says in _released_doubts(writer, name, first, last).items() if kind not in known]


def held_out_doubts(rules: Rules, prices: Prices) -> list[str]:
    """`rules` have their rounds."""
    table, rows = bars_of(b"", prices, len(rules.assets)), cut(prices.times, rules.rounds, 1)
    history, scored = part(table, 0, rows[0][0]), part(table, rows[0][0], rows[-1][1])
    return list(_doubts(rules, rules.rounds, [history], [scored]).values())


def _released_doubts(writer: Writer, name: str, first: int, last: int) -> Doubts:
    if not last:
        return {}
    log = writer.opened(name)
    rules = log.state.season(name)[1]
    start = 1 if last == len(rules.rounds) else max(min(first, last - _ROUNDS_READ + 1), 1)
    opening, *releases = (log.state.need(Release, name, n) for n in (1, *range(start, last + 1)))
    assets, earlier = len(rules.assets), opening.rows[0]
    history = [log.archive.bars(opening.digest, assets, (0, earlier), ())] if start == 1 else []
    scored = [log.archive.bars(each.digest, assets, each.rows, each.retired) for each in releases]
    doubts = _doubts(rules, rules.rounds[start - 1 : last], history, scored)
    if earlier < WINDOW:
        doubts["history"] = (
            f"These prices have {counted(earlier, 'bar')} before round 1, and the scorer measures risk on "
            f"{WINDOW}. Verifiers use theirs, and a row that looks better on yours gets a `flattering-rules` "
            "caution. Start the file earlier. After a release, give it to `league correct --round 1`."
        )
    if earlier < rules.code.history:
        doubts["warm-up"] = (
            f"These prices have {counted(earlier, 'bar')} before round 1, and the season promises code "
            f"{rules.code.history:,}. Verifiers run it on theirs, and it may then decide differently. Before "
            "any run, give a file that starts earlier to `league correct --round 1`."
        )
    return doubts


def _doubts(rules: Rules, rounds: Sequence[Round], history: Sequence[Bars], scored: Sequence[Bars]) -> Doubts:
    is_whole = len(rounds) == len(rules.rounds)
    found = {
        "rate": _wrong_rate(rules, joined_times(scored), joined_times([*history, *scored]), is_whole),
        "rounding": _rounding(rules, [*history, *scored]),
        "stamps": _off_the_close(rules, rounds, joined_times(scored)),
        "carry": _unchecked("carry", scored, "Give total-return prices in its place."),
        "spread": _unchecked("spread", scored, "The season's `costs.spread_bps` needs no such trust."),
    }
    return {kind: says for kind, says in found.items() if says}


def _wrong_rate(rules: Rules, scored: list[int], with_history: list[int], is_whole: bool) -> str | None:
    times = scored if is_whole or (len(scored) > 2 and _shows_its_rate(scored)) else with_history
    claimed = float(rules.periods_per_year)
    if not (is_whole or _shows_its_rate(times)) or (shown := shown_rate(times, claimed)) == claimed:
        return None
    factor = math.sqrt(max(claimed / shown, shown / claimed))
    other_prices = "" if rules.held_out else f"release prices with {claimed:,.10g} bars a year, or else "
    return (
        f"Season {rules.name} counts {claimed:,.10g} bars a year, and these dates show {shown:,.10g}. So "
        f"each Sharpe ratio is signed {factor:.2f} times too {'large' if claimed > shown else 'small'}. "
        f"Verifiers go by the dates. To mend it, {other_prices}cancel the season and open one with "
        f"`periods_per_year = {shown:.10g}`."
    )


def _shows_its_rate(times: list[int]) -> bool:
    """Over a few daily or shorter bars, a holiday or a night would distort the count."""
    is_long = len(times) >= TELLING and times[-1] - times[0] >= 7 * DAY
    return is_long or step(np.array(times, "datetime64[s]")) > _NEARLY_A_WEEK


def _rounding(rules: Rules, spans: Sequence[Bars]) -> str | None:
    """Downloads differ in scale and digits. So no move spans two, and only the latest digits count."""
    moves = np.concatenate([np.diff(np.log(span.close), axis=0) for span in spans])
    latest = np.concatenate([span.close[1:] for span in spans])[-WARM_UP:]
    coarse = [
        asset
        for asset, prices, own in zip(rules.assets, latest.T, moves.T, strict=True)
        if np.isfinite(prices).sum() >= TELLING
        and is_coarse(prices[np.isfinite(prices)], own[np.isfinite(own)])
    ]
    if not coarse:
        return None
    return (
        f"The prices of {listed(coarse)} are rounded coarsely enough to move a result. Verifiers score on "
        "their own prices, and allow nothing for your rounding. Give more digits."
    )


def _off_the_close(rules: Rules, rounds: Sequence[Round], times: list[int]) -> str | None:
    closes = by_date(times, rules, [rounds[0].start, *(each.end for each in rounds)])
    if not (off := np.flatnonzero(closes != times).tolist()):
        return None
    return (
        f"Daily bars are stamped away from the season's close, {rules.close}: one is at "
        f"{show_time(times[off[0]])}, not {show_time(int(closes[off[0]]))}. Verifiers match daily bars by "
        "date, so their rounds may hold other bars than yours. Give dates without times, or check the zone."
    )


def _unchecked(column: str, spans: Sequence[Bars], remedy: str) -> str | None:
    cells = (span.columns[column] for span in spans if column in span.columns)
    # A carry of 0 changes nothing. A spread of 0 replaces the season's.
    if not any(np.nan_to_num(each).any() if column == "carry" else np.isfinite(each).any() for each in cells):
        return None
    return (
        f"These prices have a {column} column, which a verifier whose prices lack it cannot check. A row "
        f"that looks better for it is then not confirmed. {remedy}"
    )
