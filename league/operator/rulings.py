"""An operator makes a ruling."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from itertools import compress
from typing import Any

from league.config.amendment import read_amendment
from league.config.markets import parse_market
from league.config.season import SeasonSource
from league.config.settings import SETTINGS
from league.config.times import When, parse_instant
from league.config.toml import number
from league.errors import BadInput, Corrupt
from league.operator.season_warnings import ruling_warnings
from league.operator.view_keys import key_through
from league.outcome import Outcome
from league.protocol import calendar
from league.protocol.events import Ruling
from league.protocol.projection import released_rounds
from league.protocol.season import Rules
from league.protocol.state import Entry, PublishedKey, Season, State
from league.protocol.values import NAME_RULE, counted, is_name, listed, reason_text
from league.reader.location import Location
from league.reader.selection import choose_season
from league.store.access import writing_to
from league.store.writer import Writer
from league.tables.grid import quote
from scoring.v1.inputs import Bars

Act = dict[str, Any]

_FOR_A_LIST = "For several, use --add-assets A,B, or a list in Python."


def rule(
    folder: Location,
    *,
    reason: str,
    season: str | None = None,
    disqualify: str | None = None,
    add_asset: str | Sequence[str] | None = None,
    rename_asset: tuple[str, str] | None = None,
    retire_asset: str | None = None,
    amend_rounds: SeasonSource | None = None,
    cancel: bool = False,
    last_price: float | str | None = None,
    admit: str | None = None,
    reinstate: str | None = None,
    extend_grace: When | None = None,
    hand_over: tuple[str, str] | None = None,
    publish_key: int | date | str | None = None,
    dry_run: bool = False,
    at: When | None = None,
) -> Outcome:
    """Record one of the operator's rulings, with its reason. Give exactly one act.

    Args:
        folder: The operator's folder, or the value of a `batch`.
        reason: Why, for everyone to read in the log.
        season: The season's name. It may be left out if only one fits.
        disqualify: An entry to disqualify.
        add_asset: An asset to add to the season, or a list of them. Each gets a record, or none does.
            Those that the season has are skipped. Text is one name, even if it has a comma.
        rename_asset: An asset's name, and its new one.
        retire_asset: An asset to take out of later rounds.
        amend_rounds: A file or a mapping that holds the complete new schedule.
        cancel: Cancel the season, so that nobody can be eligible.
        last_price: With `retire_asset`, what a holder gets if its prices have stopped. It may be 0. Give
            another later to correct it. This and the next four need rules 2.
        admit: An entrant who may make one entry although entries have closed.
        reinstate: An entry whose disqualification by a ruling is undone.
        extend_grace: The time until which everyone may still reveal.
        hand_over: An entry whose keys are lost, and the entrant who decides for it from the next open round.
        publish_key: In a private season, a round or a date. All prices and decisions up to it become public.
        dry_run: Check the ruling and give its warnings, but write nothing.
        at: The time to record, in a rehearsal only: an aware datetime, ISO 8601 text or Unix seconds.

    Returns:
        An outcome with the last record's `index`, and `warnings` about what verifiers will see. `changed` is
        false if the ruling was in force already.

    Raises:
        BadInput: Not exactly one act is given, a season must be named, or an argument cannot be read.
        Refused: The league's rules forbid the ruling, or there is no such season, entry or asset.
        Unavailable: The operator's folder is busy or cannot be written.
    """
    asked = _only_act(
        {
            "disqualify": {"entry": disqualify},
            "add-asset": {"assets": _names(add_asset)},
            "rename-asset": dict(zip(("asset", "to"), rename_asset or (None,), strict=False)),
            "retire-asset": {"asset": retire_asset},
            "amend-rounds": {"rounds": amend_rounds},
            "cancel": {"act": "cancel" if cancel else None},
            "admit": {"entrant": admit},
            "reinstate": {"entry": reinstate},
            "extend-grace": {"until": None if extend_grace is None else parse_instant(extend_grace)},
            "hand-over": dict(zip(("entry", "to"), hand_over or (None,), strict=False)),
            "publish-key": {"through": publish_key},
        }
    )
    if last_price is not None:
        asked["price"] = _price(last_price, asked)
    with writing_to(folder, at) as (writer, now), writer.undoing(dry_run):
        state = writer.state
        chosen, rules = choose_season(state, season, lambda each, its: _fits(state, each, its, asked, now))
        acts = [_completed(writer, chosen, rules, each) for each in _one_by_one(asked)]
        events = [_event(chosen, act, reason) for act in acts]
        new = [not _is_in_force(state, chosen, rules, act) for act in acts]
        if not any(new):
            return Outcome("That is so already. Nothing changed.", changed=False, season=chosen.name)
        unchecked = _check_added(writer, rules, list(compress(asked.get("assets", ()), new)), now)
        signer, first = writer.signers()[0], writer.log.head().size
        for event in compress(events, new):
            index = writer.record(event, now, signer=signer)
        records = range(first, index + 1)
        warnings = tuple(ruling_warnings(writer.snapshot(), chosen, event.ruling, records)) + unchecked
        if "assets" in asked:
            warnings += tuple(_comma_warning(compress(asked["assets"], new)))
        effect = (
            _additions(asked["assets"], new) if len(acts) > 1 else _effect(writer, chosen.name, acts[0], now)
        )
    rulings = "the ruling" if len(records) == 1 else counted(len(records), "ruling")
    what = f"{rulings} ({asked['act']}) in season {chosen.name}.{effect}"
    if dry_run:
        message = f"Would record {what} Nothing was written."
        return Outcome(message, changed=False, season=chosen.name, warnings=warnings)
    return Outcome(f"Recorded {what}", season=chosen.name, index=index, warnings=warnings)


def _check_added(writer: Writer, rules: Rules, assets: list[str], now: int) -> tuple[str, ...]:
    """An asset that a named source lacks would stop every release."""
    if not assets or not (writer.folder / SETTINGS).exists():
        return ()
    from league.operator.asset_names import check_assets
    from league.operator.price_feed import read_feed

    try:
        feed = read_feed(writer.folder, rules.name, writer.state.league.seasons)
    except BadInput:  # A fault in the settings stops only the work that needs them.
        return ()
    sources = feed.sources if feed else ()
    markets = list(map(parse_market, rules.markets)) if sources else []
    remedy = "The deadlines of this season do not allow for its market, so it needs another season."
    return tuple(
        each for one in sources for each in check_assets(one, assets, lambda _: markets, remedy, now)
    )


def _only_act(acts: dict[str, Act]) -> Act:
    given = [
        {"act": name, **parts}
        for name, parts in acts.items()
        if all(each is not None for each in parts.values())
    ]
    if len(given) != 1:
        *others, last = (f"--{name}" for name in acts)
        raise BadInput(f"give exactly one of {', '.join(others)} and {last}.")
    if (name := given[0].get("entrant")) is not None and not is_name(name):
        raise BadInput(f'--admit takes an entrant\'s name, and "{name}" is none: {NAME_RULE}.')
    return given[0]


def _names(assets: str | Sequence[str] | None) -> list[str] | None:
    if assets is None:
        return None
    if not (names := [assets] if isinstance(assets, str) else list(dict.fromkeys(assets))):
        raise BadInput("the list of assets to add is empty. Name at least one.")
    return names


def _one_by_one(act: Act) -> list[Act]:
    """A record adds one asset."""
    return [{"act": act["act"], "asset": name} for name in act["assets"]] if "assets" in act else [act]


def _event(season: Season, act: Act, reason: str) -> Ruling:
    try:
        return Ruling.parse({"season": season.name, "ruling": act, "reason": reason_text(reason)})
    except Corrupt as error:
        if act["act"] != "add-asset":
            raise BadInput(f"this ruling cannot be recorded: {error}.") from None
        name = str(act["asset"])
        remedy = f" {_FOR_A_LIST}" if "," in name else ""
        raise BadInput(f"{quote(name)} cannot be added: {error}.{remedy}") from None


def _comma_warning(names: Iterable[str]) -> Iterator[str]:
    if name := next((name for name in names if "," in name), None):
        yield f"{quote(name)} is taken as one asset, since a name may have a comma. {_FOR_A_LIST}"


def _additions(names: Sequence[str], new: Sequence[bool]) -> str:
    skipped = [name for name, is_new in zip(names, new, strict=True) if not is_new]
    said = f" Skipped {len(skipped):,} that it has already: {listed(skipped)}." if skipped else ""
    return f" New: {listed(list(compress(names, new)))}.{said}"


def _price(given: float | str, act: Act) -> str:
    if act["act"] != "retire-asset":
        raise BadInput("--last-price goes with --retire-asset.")
    with suppress(BadInput):
        if "%" not in str(given) and not (price := number(given)).startswith("-"):
            return price
    raise BadInput(f'--last-price is "{str(given)[:40]}". Give a price, such as 12.5, or 0.')


def _fits(state: State, season: Season, rules: Rules, act: Act, now: int) -> object:
    if "entry" in act:
        return state.get(Entry, season.name, act["entry"].lower()) and not calendar.is_settled(
            season, rules, now
        )
    if "through" in act:
        return rules.private and season.released
    if "until" in act:
        return not calendar.grace_is_over(season, rules, now)
    return not calendar.all_released(season, rules)


def _completed(writer: Writer, season: Season, rules: Rules, act: Act) -> Act:
    if "entry" in act:
        writer.state.entry(season.name, act["entry"])
    if act["act"] == "retire-asset" and rules.version > 1:
        return {"price": None} | act
    if act["act"] == "publish-key":
        key = key_through(writer, season, rules, act["through"])
        return act | {"through": key.through, "secret": key.secret}
    if act["act"] != "amend-rounds":
        return act
    opened = writer.archive.read(Rules, writer.snapshot().record(season.record).statement.body["rules"])
    rounds = read_amendment(act["rounds"], opened, rules)
    kept = next(
        (place for place, (old, new) in enumerate(zip(rules.rounds, rounds, strict=False)) if old != new),
        min(len(rounds), len(rules.rounds)),
    )
    return act | {"first": kept + 1, "rounds": rounds[kept:]}


def _is_in_force(state: State, season: Season, rules: Rules, act: Act) -> bool:
    entry = state.entry(season.name, act["entry"]) if "entry" in act else None
    match act, entry:
        case {"act": "disqualify"}, Entry(ruled_out=record):
            return record is not None
        case {"act": "hand-over", "to": to}, Entry(entrant=owner, handovers=handovers):
            return bool(handovers) and owner == to
        case {"act": "add-asset", "asset": asset}, _:
            return asset in rules.assets
        case {"act": "rename-asset", "asset": asset, "to": to}, _:
            return bool(rules.aliases.get(asset) == to)
        case {"act": "retire-asset", "asset": asset}, _:
            places = (place for place, _ in season.retired if rules.assets[place] == asset)
            return any(act.get("price") in (None, dict(season.last_prices).get(place)) for place in places)
        case {"act": "amend-rounds", "first": first, "rounds": rounds}, _:
            return not (rounds or rules.held_out) and first > len(rules.rounds)
        case {"act": "admit", "entrant": name}, _:
            return name.lower() in season.admitted
        case {"act": "extend-grace", "until": until}, _:
            return bool(season.grace_until == until)
        case {"act": "publish-key", "through": through}, _:
            return (known := state.get(PublishedKey, season.name)) is not None and through <= known.through
    return act["act"] == "cancel" and season.no_awards == "cancelled"


def _effect(writer: Writer, name: str, act: Act, now: int) -> str:
    """What somebody must now be told."""
    season, rules = writer.state.season(name)
    number = calendar.next_open_round(season, rules, now)
    match act:
        case {"act": "admit", "entrant": entrant}:
            return (
                f" {entrant} may now make one entry, which starts in the next open round. That is round "
                f"{number} now."
            )
        case {"act": "hand-over", "entry": entry, "to": to}:
            return f" {to} decides for {entry} from round {number} on."
        case {"act": "publish-key", "through": through}:
            return f" With it, anyone can read every price and decision through round {through}, for good."
        case {"act": "rename-asset", "to": to} if rules.version > 1 and number:
            return f" It is {to} from round {number} on."
        case {"act": "retire-asset", "asset": asset, "price": str(price)}:
            log = writer.opened(name)
            rounds = released_rounds(log.state, log.archive, rules, season.released)
            return _payment(season, rounds, rules.assets.index(asset), price)
    return ""


def _payment(season: Season, rounds: Sequence[Bars], place: int, price: str) -> str:
    """The move that a last price makes, so that a slip in it shows."""
    priced = (close for bars in reversed(rounds) for close in bars.close[::-1, place] if close > 0)
    last = next(priced, None)
    move = (
        f", which is {float(price) / last - 1:+.1%} from its last released price of {last:.8g}"
        if last
        else ""
    )
    named = dict(season.retired)[place]
    return (
        f" Holders get {price}{move}, on the first bar without a price. If it has a real price at the end of "
        f"round {named - 1}, they get that instead."
    )
