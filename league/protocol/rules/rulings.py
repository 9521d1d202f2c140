"""The rules for an operator's rulings. None reaches back into a round whose deadline has passed."""

from league.errors import Corrupt, Refused, suggest
from league.protocol import calendar
from league.protocol.events import (
    AddAsset,
    AmendRounds,
    Cancel,
    Disqualify,
    PublishKey,
    Remedy,
    RenameAsset,
    ResultAct,
    RetireAsset,
    Ruling,
)
from league.protocol.rules.data import lacks_last_price
from league.protocol.rules.remedies import apply_remedy
from league.protocol.rules.seasons import check_unsettled, restated
from league.protocol.season import Rules, version_fault
from league.protocol.state import Changes, PublishedKey, Release, Season, put
from league.protocol.turn import Turn
from league.protocol.values import show_time
from league.protocol.view_keys import ViewKey
from ledger.limits import MAX_TIME


def rule(turn: Turn, event: Ruling) -> Changes:
    season, rules = turn.state.season(event.season)
    act = event.ruling
    # It changes no result. So it restates no board, and may come after the season is settled.
    if isinstance(act, PublishKey):
        return _publish_key(turn, act, season, rules)
    check_unsettled(season, rules, turn.record.time)
    if rules.version == 1:
        if isinstance(act, Remedy) or version_fault(act, 1):
            raise Refused(f"this ruling needs rules 2, and season {season.name} was opened under rules 1.")
        return _apply(turn, act, restated(season) if isinstance(act, Disqualify) else season, rules)
    if fault := version_fault(act, rules.version):
        raise Refused(f"{fault} in this ruling.")
    season = restated(season)._replace(last_ruling=turn.record.number)
    return put(season) | _apply(turn, act, season, rules)


def check_viewable(season: Season, rules: Rules, through: int) -> None:
    """A key to a round that is not released would open decisions that are still in play."""
    if not rules.private:
        raise Refused(f"season {season.name} is not private, so anyone can read it without a viewing key.")
    if not 1 <= through <= season.released:
        remedy = f"Give a round from 1 to {season.released}" if season.released else "Release some first"
        raise Refused(
            f"round {through} of {season.name} has no prices, and a viewing key opens only rounds that have "
            f"them. {remedy}."
        )


def _publish_key(turn: Turn, act: PublishKey, season: Season, rules: Rules) -> Changes:
    check_viewable(season, rules, act.through)
    if (known := turn.state.get(PublishedKey, season.name)) and act.through <= known.through:
        raise Refused(f"record {known.record} published the key through round {known.through} already.")
    if not ViewKey(act.through, act.secret).fits(rules.round_keys):
        raise Refused(f"this is not the viewing key of season {season.name} through round {act.through}.")
    return {(PublishedKey, season.name): PublishedKey(turn.record.number, act.through, act.secret)}


def _apply(turn: Turn, act: ResultAct, season: Season, rules: Rules) -> Changes:
    if isinstance(act, Disqualify):
        return _disqualify(turn, act, season, rules)
    if isinstance(act, Remedy):
        return apply_remedy(turn, act, season, rules)
    # Prices may stop in the last round, and a last price may be wrong.
    if calendar.all_released(season, rules) and not (isinstance(act, RetireAsset) and act.price):
        raise Refused(f"season {season.name} is over, so its assets and rounds stay as they are.")
    if isinstance(act, Cancel):
        return put(season._replace(no_awards="cancelled", released_at=turn.record.time))
    if rules.held_out:
        raise Refused(
            "a held-out season's assets and rounds are fixed with its data. Cancel it and open another."
        )
    if isinstance(act, AmendRounds):
        return _amend_rounds(turn, act, season, rules)
    if isinstance(act, AddAsset):
        added = (*season.added, (len(rules.assets), _first_open(turn, season, rules)))
        return put(_amended(rules, assets=(*rules.assets, act.asset)), season._replace(added=added))
    if act.asset not in rules.assets:
        raise Refused(f'season {season.name} has no asset "{act.asset}". {suggest(act.asset, rules.assets)}')
    if isinstance(act, RenameAsset):
        return _rename(turn, act, season, rules)
    return _retire(turn, act, season, rules)


def _disqualify(turn: Turn, act: Disqualify, season: Season, rules: Rules) -> Changes:
    entry = turn.state.entry(season.name, act.entry)
    if entry.ruled_out is not None:
        raise Refused(f"record {entry.ruled_out} disqualified {entry.name} already.")
    entry = entry._replace(ruled_out=turn.record.number)
    if rules.version == 1:
        return put(entry, season)
    # Its code cannot be revealed while it is set aside, so its grace waits for it.
    if entry.runs and not entry.bundle and not calendar.is_too_late(season, rules, entry, turn.record.time):
        entry = entry._replace(reveal_until=MAX_TIME)
    return put(entry._replace(set_aside=True), season._replace(set_aside=season.set_aside + 1))


def _rename(turn: Turn, act: RenameAsset, season: Season, rules: Rules) -> Changes:
    """The old name stays as an alias."""

    def renamed(asset: str) -> str:
        return act.to if asset == act.asset else asset

    aliases = {
        alias: renamed(to) for alias, to in rules.aliases.items() if (alias, to) != (act.to, act.asset)
    }
    changes = put(
        _amended(rules, assets=tuple(map(renamed, rules.assets)), aliases=aliases | {act.asset: act.to})
    )
    if rules.version == 1:
        return changes
    since = (rules.assets.index(act.asset), _first_open(turn, season, rules), act.asset)
    return changes | put(season._replace(renamed=(*season.renamed, since)))


def _retire(turn: Turn, act: RetireAsset, season: Season, rules: Rules) -> Changes:
    """To retire an asset again states or corrects its last price, and changes nothing else."""
    place, prices = rules.assets.index(act.asset), dict(season.last_prices)
    if place not in dict(season.retired):
        season = season._replace(retired=(*season.retired, (place, _first_open(turn, season, rules))))
    elif act.price in (None, prices.get(place)):
        raise Refused(f"{act.asset} is retired already.")
    if act.price is not None:
        return put(season._replace(last_prices=tuple((prices | {place: act.price}).items())))
    latest = turn.state.get(Release, season.name, season.released)
    if rules.version > 1 and latest and any(latest.stale[place : place + 1]):
        raise lacks_last_price(act.asset)
    return put(season)


def _first_open(turn: Turn, season: Season, rules: Rules) -> int:
    return calendar.next_open_round(season, rules, turn.record.time) or len(rules.rounds) + 1


def _amend_rounds(turn: Turn, act: AmendRounds, season: Season, rules: Rules) -> Changes:
    now, old = turn.record.time, rules.rounds
    first_open = _first_open(turn, season, rules)
    if not first_open <= act.first <= len(old) + 1:
        raise Refused(
            f"only rounds whose deadline is ahead can be amended: from round {first_open} on. Give the "
            "earlier ones as they were. A list of [[rounds]] can give each its own times."
        )
    if act.rounds and act.rounds[0].deadline <= now:
        raise Refused(
            f"round {act.first} would have its deadline in the past, {show_time(act.rounds[0].deadline)}."
        )
    if rules.reveal.drand and act.rounds and act.first <= len(old):
        raise Refused(
            "decisions are timelocked to their rounds' ends, so rounds can be added or cut, not moved."
        )
    new = (*old[: act.first - 1], *act.rounds)
    if rules.private and len(new) > len(old):
        raise Refused(
            "a private season's keys were fixed when it opened, so rounds can be cut or moved, not added. "
            "Open another private season, whose entries can continue these."
        )
    rules = _amended(rules, rounds=new)
    # Whoever may choose when to stop, having seen returns, voids a fixed-horizon test.
    if now >= old[0].start and (len(new), new[-1].end) != (len(old), old[-1].end):
        season = season._replace(no_awards="length-changed")
    return put(rules, season)


def _amended(rules: Rules, **changes: object) -> Rules:
    try:
        return Rules.parse({name: getattr(rules, name) for name in rules.model_fields_set} | changes)
    except Corrupt as error:
        raise Refused(f"season {rules.name} cannot be amended so: {error}.") from None
