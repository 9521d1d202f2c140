"""The rules for prices: a round's come from one download, join earlier ones, and are not from the future.

In a private season, only a reader with the round's key can hold its prices to these rules.
"""

from collections.abc import Sequence
from itertools import pairwise

from league.errors import Refused
from league.protocol import calendar
from league.protocol.archive import Archive
from league.protocol.commitments import commit, data_content, data_context
from league.protocol.events import DataCommitted, DataCorrected, DataRevealed
from league.protocol.prices import Prices, cut, rounds_of
from league.protocol.rules.decisions import check_round
from league.protocol.rules.seasons import check_unsettled, restated
from league.protocol.season import Rules, version_fault
from league.protocol.side import SideData, check_side
from league.protocol.state import Changes, Commitment, Published, Release, Season, State, put
from league.protocol.turn import Turn
from league.protocol.values import show_time
from league.protocol.view_keys import EncryptedPrices


def commit_data(turn: Turn, event: DataCommitted) -> Changes:
    season, rules = turn.state.season(event.season)
    if not rules.held_out:
        raise Refused(f'season {season.name} is forward. Only one with kind = "held-out" commits to data.')
    if season.data:
        raise Refused(f"record {season.data.record} committed season {season.name} to other data already.")
    return put(season._replace(data=Commitment(turn.record.number, event.commitment, event.nonce)))


def reveal_data(turn: Turn, event: DataRevealed) -> Changes:
    season, rules = turn.state.season(event.season)
    if season.no_awards == "cancelled":
        raise Refused(f"season {season.name} was cancelled.")
    if event.first != season.released + 1 or event.last < event.first:
        raise Refused(f"the next release of season {season.name} starts with round {season.released + 1}.")
    if fault := version_fault(event, rules.version):
        raise Refused(f"{fault} in a release.")
    if rules.private and event.side is not None:
        raise Refused("side data is for code, and a private season has none.")
    if rules.held_out:
        changes = _reveal_held_out(turn, event, season, rules)
    elif event.salt is None:
        changes = _release(turn, event, season, rules)
    else:
        raise Refused("only held-out data has a salt.")
    if event.side is not None:
        previous = turn.state.get(Release, season.name, event.first - 1)
        side, until = turn.archive.read(SideData, event.side), turn.archive.prices(event.prices).times[-1]
        check_side(side, len(rules.assets), previous.end if previous else None, until)
        key = (Release, season.name, event.first)
        changes[key] = changes[key]._replace(side=Published(turn.record.number, event.side))
    if rules.private:  # To release a round is to open its decisions, for whoever has its key.
        entries = (each for each in turn.state.entries(season.name) if event.last in each.pending)
        changes |= put(*(each.awaiting({*each.pending} - {event.last}) for each in entries))
    return changes | put(season._replace(released=event.last, released_at=turn.record.time))


def correct_data(turn: Turn, event: DataCorrected) -> Changes:
    season, rules = turn.state.season(event.season)
    check_correctable(season, rules, event.first, event.last, turn.record.time)
    changes = _release(turn, event, season, rules)
    old, new = turn.state.need(Release, season.name, event.last), changes[Release, season.name, event.last]
    same_gaps = all(bool(was) == bool(now) for was, now in zip(old.stale, new.stale, strict=False))
    # Private rounds are corrected one at a time, so `check_joins` holds them together at the next board.
    if event.last < season.released and not rules.private and not (old.end == new.end and same_gaps):
        raise _moved_start(event.last + 1)
    for key, release in changes.items():
        changes[key] = release._replace(side=turn.state.need(*key).side)
    # Each private board tells something of the weights, so none is called for that would say the same.
    if rules.private and season.board and turn.archive.board(season.board.digest).through_round < event.first:
        return changes
    return changes | put(restated(season))


def _moved_start(number: int) -> Refused:
    return Refused(f"this changes the bar on which round {number} starts. Correct that round with it.")


def check_joins(state: State, archive: Archive, season: Season, through: int) -> None:
    """Each opened round up to `through` must still start where a corrected round before it ends."""
    releases = state.releases(season.name, through)
    for number, (previous, this) in enumerate(pairwise(releases), 2):
        if previous.record > this.record:
            try:
                _join(
                    archive.prices(this.digest), this.rows[0], previous, may_lack_prices(season, number - 1)
                )
            except Refused:
                raise _moved_start(number) from None


def check_correctable(season: Season, rules: Rules, first: int, last: int, time: int) -> None:
    check_unsettled(season, rules, time)
    if rules.held_out:
        raise Refused("held-out prices are fixed by their commitment, and cannot be corrected.")
    if not 1 <= first <= last <= season.released:
        raise Refused(
            f"season {season.name} has prices through round {season.released}; only those can be corrected."
        )


def _reveal_held_out(turn: Turn, event: DataRevealed, season: Season, rules: Rules) -> Changes:
    if season.data is None:
        raise Refused(
            f"season {season.name} is held-out, and has no commitment. Run `league commit data` first."
        )
    if turn.record.time < (closes := calendar.hidden_until(season, rules)):
        raise Refused(f"too early: the data of {season.name} stays hidden until {show_time(closes)}.")
    context = data_context(turn.state.league.id, season.name, season.data.nonce)
    content = data_content(event.prices, event.side)
    if event.salt is None or commit(context, event.salt, content) != season.data.digest:
        raise Refused(f"these are not {committed_data(rules)} that record {season.data.record} committed to.")
    prices = turn.archive.prices(event.prices)
    rules = with_rounds(rules, prices)
    if event.last != len(rules.rounds):
        raise Refused(f"held-out data is revealed whole, through round {len(rules.rounds)}.")
    changes = put(rules)
    for number, rows in enumerate(cut(prices.times, rules.rounds, 1), 1):
        end = prices.times[rows[1]]
        changes[Release, season.name, number] = Release(turn.record.number, event.prices, rows, end, (), ())
    return changes


def committed_data(rules: Rules) -> str:
    return "the prices" if rules.version == 1 else "the prices and side data"


def with_rounds(rules: Rules, prices: Prices) -> Rules:
    """A held-out season's rules once its data is known. It raises if the data cannot serve the season."""
    _check_columns(prices, rules, rules.assets)
    rounds = rules.rounds or rounds_of(prices.times, rules.code)
    cut(prices.times, rounds, 1)
    return rules.model_copy(update={"rounds": rounds})


def _release(turn: Turn, event: DataRevealed | DataCorrected, season: Season, rules: Rules) -> Changes:
    check_round(rules, event.last)
    if rules.private:
        releases = [_private_release(turn, event, season, rules)]
    else:
        prices = turn.archive.prices(event.prices)
        releases = releases_of(turn.state, season.name, prices, event.first, event.last, turn.record.time)
    return {
        (Release, season.name, number): release._replace(record=turn.record.number, digest=event.prices)
        for number, release in enumerate(releases, event.first)
    }


def _private_release(
    turn: Turn, event: DataRevealed | DataCorrected, season: Season, rules: Rules
) -> Release:
    blob, number = turn.archive.read(EncryptedPrices, event.prices), event.first
    if (event.last, blob.season, blob.round) != (number, season.name, number):
        raise Refused("a private release or correction covers one round, which its blob must name.")
    if turn.record.time < (end := rules.rounds[number - 1].end):
        raise Refused(f"too early: round {number} ends at {show_time(end)}.")
    if number > turn.archive.opens(season.name):
        return Release(0, b"", (0, 0), end, (), ())
    held = turn.archive.round_prices(event.prices)
    (release,) = releases_of(turn.state, season.name, held.prices, number, number, turn.record.time)
    if (held.start, held.stale, held.retired) != (release.rows[0], release.stale, release.retired):
        raise Refused("the release misstates the first bar, the gaps or the retired assets of its prices.")
    return release


def releases_of(state: State, name: str, prices: Prices, first: int, last: int, time: int) -> list[Release]:
    """Of these rounds, without the record and the digest. It raises if the prices break a rule."""
    season, rules = state.season(name)
    if len(parts := same_names(season, first, last)) > 1:
        raise Refused(
            f"an asset has a new name from round {parts[1][0]} on, so that round starts a new release."
        )
    _check_columns(prices, rules, assets_in(season, rules, first))
    if prices.times[-1] > time:
        raise Refused(f"the bar of {show_time(prices.times[-1])} lies ahead: it is {show_time(time)}.")
    spans = cut(prices.times, rules.rounds[first - 1 : last], first)
    if spans[-1][1] != len(prices.times) - 1:
        raise Refused(f"the release goes on past the bar that ends round {last}.")
    previous = state.get(Release, name, first - 1)
    stale, releases = _join(prices, spans[0][0], previous, may_lack_prices(season, first - 1)), []
    for number, (start, end) in enumerate(spans, first):
        for row in range(start + 1, end + 1):
            stale = [0 if price else count + 1 for price, count in zip(prices.close[row], stale, strict=True)]
            _check_gaps(stale, prices.times[row], rules, may_lack_prices(season, number))
        for place in _not_added_yet(season, number):
            stale[place] = min(stale[place], 1)
        retired = not_held(season, number, prices.close[start : end + 1])
        _check_last_prices(season, rules, number, stale)
        releases.append(Release(0, b"", (start, end), prices.times[end], tuple(stale), retired))
    return releases


def assets_in(season: Season, rules: Rules, number: int) -> tuple[str, ...]:
    """The names under which a round was decided. Under rules 1, a new name stands for every round."""
    names = list(rules.assets)
    for place, first, before in reversed(season.renamed):
        if number < first:
            names[place] = before
    return tuple(names)


def same_names(season: Season, first: int, last: int) -> list[tuple[int, int]]:
    """These rounds, cut wherever an asset takes a new name. Each part is its first and its last round."""
    starts = sorted({first, *(number for _, number, _ in season.renamed if first < number <= last)})
    return [(start, stop - 1) for start, stop in pairwise([*starts, last + 1])]


def _check_last_prices(season: Season, rules: Rules, number: int, stale: Sequence[int]) -> None:
    for place, named in season.retired if rules.version > 1 else ():
        if stale[place] and number < named and place not in dict(season.last_prices):
            raise lacks_last_price(rules.assets[place])


def lacks_last_price(asset: str) -> Refused:
    return Refused(
        f"the prices of {asset} have stopped, so its retirement must say what a holder gets for it, which "
        f"may be 0. Use `league rule DIR --retire-asset {asset} --last-price PRICE`."
    )


def _check_columns(prices: Prices, rules: Rules, assets: tuple[str, ...]) -> None:
    if prices.assets != assets:
        raise Refused(f"the prices must have the assets of season {rules.name}, in its order.")
    if rules.fill == "open" and "open" not in prices.columns:
        raise Refused(f"season {rules.name} trades at the open, and these prices have no opens.")


def _join(prices: Prices, start: int, previous: Release | None, exempt: set[int]) -> list[int]:
    """Check that a release starts where the last one ended. Gives how long each gap there has lasted."""
    stale = [0 if price else 1 for price in prices.close[start]]
    if previous is None:
        return stale
    if prices.times[0] != previous.end:
        raise Refused(
            f"the release must start with the bar of {show_time(previous.end)}, on which the last one ended."
        )
    # A corrected round has every asset that was added since the release after it.
    for place, count in enumerate(previous.stale[: len(stale)]):
        if bool(count) != bool(stale[place]) and place not in exempt:
            had = "had no price" if count else "had a price"
            raise Refused(
                f"{prices.assets[place]} {had} at {show_time(previous.end)} in the last release, and must "
                "start this one the same way, or a return would be lost or counted twice."
            )
        stale[place] = stale[place] and (count or 1)
    return stale


def _check_gaps(stale: Sequence[int], time: int, rules: Rules, exempt: set[int]) -> None:
    if rules.max_gap is None or max(stale) <= rules.max_gap:
        return
    for place, count in enumerate(stale):
        if count > rules.max_gap and place not in exempt:
            asset = rules.assets[place]
            price = " --last-price PRICE" if rules.version > 1 else ""
            raise Refused(
                f"by {show_time(time)}, {asset} has had no price for {count} bars, and the season allows "
                f"{rules.max_gap}. Supply them, or use `league rule DIR --retire-asset {asset}{price}`."
            )


def may_lack_prices(season: Season, number: int) -> set[int]:
    return {place for place, _ in season.retired} | _not_added_yet(season, number)


def _not_added_yet(season: Season, number: int) -> set[int]:
    """Nobody can hold these, or an operator could add last week's winner for a friend who left room."""
    return {place for place, first in season.added if number < first}


def not_held(season: Season, number: int, rows: Sequence[Sequence[object]]) -> tuple[int, ...]:
    """The assets that nobody can hold in a round, whose rows have a true cell for each price.

    A retirement erases no return: before the round that it named, it waits for the prices to stop.
    """
    retired = (
        place for place, named in season.retired if number >= named or not any(row[place] for row in rows)
    )
    return tuple(sorted({*retired, *_not_added_yet(season, number)}))
