"""The rules for an operator's rulings. None reaches back into a round whose deadline has passed."""

from league.errors import Corrupt, Refused, suggest
from league.protocol import calendar
from league.protocol.events import AddAsset, AmendRounds, Cancel, Disqualify, RenameAsset, RetireAsset, Ruling
from league.protocol.rules.data import restated
from league.protocol.season import Rules
from league.protocol.state import Changes, Season, put
from league.protocol.turn import Turn
from league.protocol.values import show_time


def rule(turn: Turn, event: Ruling) -> Changes:
    season, rules = turn.state.season(event.season)
    act = event.ruling
    if isinstance(act, Disqualify):
        entry = turn.state.entry(season.name, act.entry)
        if entry.ruled_out is not None:
            raise Refused(f"record {entry.ruled_out} disqualified {entry.name} already.")
        return put(entry._replace(ruled_out=turn.record.number), restated(season))
    if calendar.all_released(season, rules):
        raise Refused(f"season {season.name} is over, and only a disqualification can still be ruled.")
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
    return _rename(act, rules) if isinstance(act, RenameAsset) else _retire(turn, act, season, rules)


def _rename(act: RenameAsset, rules: Rules) -> Changes:
    """The old name stays as an alias."""

    def renamed(asset: str) -> str:
        return act.to if asset == act.asset else asset

    aliases = {
        alias: renamed(to) for alias, to in rules.aliases.items() if (alias, to) != (act.to, act.asset)
    }
    return put(
        _amended(rules, assets=tuple(map(renamed, rules.assets)), aliases=aliases | {act.asset: act.to})
    )


def _retire(turn: Turn, act: RetireAsset, season: Season, rules: Rules) -> Changes:
    place = rules.assets.index(act.asset)
    if place in dict(season.retired):
        raise Refused(f"{act.asset} is retired already.")
    return put(season._replace(retired=(*season.retired, (place, _first_open(turn, season, rules)))))


def _first_open(turn: Turn, season: Season, rules: Rules) -> int:
    return calendar.next_open_round(season, rules, turn.record.time) or len(rules.rounds) + 1


def _amend_rounds(turn: Turn, act: AmendRounds, season: Season, rules: Rules) -> Changes:
    now, old = turn.record.time, rules.rounds
    first_open = _first_open(turn, season, rules)
    if not first_open <= act.first <= len(old) + 1:
        raise Refused(f"only rounds whose deadline is ahead can be amended: from round {first_open} on.")
    if act.rounds and act.rounds[0].deadline <= now:
        raise Refused(
            f"round {act.first} would have its deadline in the past, {show_time(act.rounds[0].deadline)}."
        )
    if rules.reveal.drand and act.rounds and act.first <= len(old):
        raise Refused(
            "decisions are timelocked to their rounds' ends, so rounds can be added or cut, not moved."
        )
    new = (*old[: act.first - 1], *act.rounds)
    rules = _amended(rules, rounds=new)
    # Whoever may choose when to stop, having seen returns, voids a fixed-horizon test.
    if now >= old[0].start and (len(new), new[-1].end) != (len(old), old[-1].end):
        season = season._replace(no_awards="length-changed")
    return put(rules, season)


def _amended(rules: Rules, **changes: object) -> Rules:
    try:
        return Rules.parse({name: getattr(rules, name) for name in Rules.model_fields} | changes)
    except Corrupt as error:
        raise Refused(f"season {rules.name} cannot be amended so: {error}.") from None
