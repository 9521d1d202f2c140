"""An operator opens a season, and makes rulings in it."""

from typing import Any

from league.config.season import SeasonSource, read_rounds, read_season
from league.config.times import When, parse_close, show_duration
from league.errors import BadInput, Corrupt
from league.operator.season_warnings import opening_warnings, ruling_warnings
from league.outcome import Outcome
from league.protocol import calendar
from league.protocol.events import Ruling, SeasonOpened
from league.protocol.season import Rules
from league.protocol.state import Entry, Season, State
from league.protocol.values import counted, reason_text, show_time
from league.reader.location import Location
from league.reader.selection import choose_season
from league.reader.terms import terms_in_words
from league.store.access import writing_to
from league.store.writer import Writer
from league.tables.bar_rate import YEAR
from ledger.hashing import blob_digest
from ledger.records import check_record

_FIELD_SIZES = (1, 20, 100)


def open_season(
    folder: Location, season: SeasonSource, *, dry_run: bool = False, at: When | None = None
) -> Outcome:
    """Open a season, which fixes its rules in the log.

    Args:
        folder: The operator's folder, or the value of a `batch`.
        season: A season file in TOML, or a mapping of the same shape.
        dry_run: Check the rules and list every round's times, but write nothing.
        at: The time to record, in a rehearsal only: an aware datetime, ISO 8601 text or Unix seconds.

    Returns:
        An outcome whose `details` hold the `schedule`, and the Sharpe ratio that an entry will need. Its
        `warnings` say what verifiers may hold against these rules.

    Raises:
        BadInput: The folder is not an operator's, or the season cannot be read.
        Refused: The league's rules forbid it, as when the name is taken or the first deadline has passed.
        Unavailable: The operator's folder is busy or cannot be written.
    """
    rules = read_season(season)
    blob = rules.encode()
    event = SeasonOpened(season=rules.name, rules=blob_digest(blob))
    details = _plan(rules)
    with writing_to(folder, at) as (writer, now):
        existing = writer.state.get(Season, rules.name.lower())
        if existing and not dry_run and _body(writer, existing.record) == event.model_dump():
            message = f"Season {rules.name} is open already, with these rules. Nothing changed."
            return Outcome(message, changed=False, season=rules.name, index=existing.record, details=details)
        with writer.undoing(dry_run):
            index = writer.record(event, now, [blob])
            warnings = tuple(opening_warnings(writer.state, rules.name, now))
    if dry_run:
        lines = [
            f"Season {rules.name} can open. Nothing was written.",
            *_summary(rules, details),
            *_table(details),
        ]
        return Outcome("\n".join(lines), changed=False, season=rules.name, warnings=warnings, details=details)
    lines = [f"Opened season {rules.name}.", *_summary(rules, details)]
    return Outcome("\n".join(lines), season=rules.name, index=index, warnings=warnings, details=details)


def _body(writer: Writer, index: int) -> dict[str, Any]:
    return check_record(next(writer.log.records(index, index + 1))).statement.body


def _plan(rules: Rules) -> dict[str, Any]:
    from scoring.v1.deflation import sharpe_needed

    periods = float(rules.periods_per_year)
    bars = round((rules.rounds[-1].end - rules.rounds[0].start) / YEAR * periods) if rules.rounds else None
    level = next((gate.settings["min_dsr"] for gate in rules.gates if gate.name == "deflation"), None)
    sizes = _FIELD_SIZES if bars and bars > 2 and level and 0 < float(level) < 1 else ()
    needed = {str(size): sharpe_needed(bars or 0, periods, size, float(level or 0)) for size in sizes}
    return {
        "entries_close": show_time(calendar.entries_close(rules)),
        "schedule": [
            {
                "round": number,
                "deadline": show_time(calendar.deadline(rules, number)),
                "start": show_time(each.start),
                "end": show_time(each.end),
            }
            for number, each in enumerate(rules.rounds, 1)
        ],
        "bars": bars,
        "sharpe_needed": {size: value for size, value in needed.items() if value < float("inf")},
    }


def _summary(rules: Rules, plan: dict[str, Any]) -> list[str]:
    rounds = "rounds cut from its held-out data"
    if rules.rounds:
        span = f"from {plan['schedule'][0]['start']} to {plan['schedule'][-1]['end']}"
        rounds = f"{counted(len(rules.rounds), 'round')} {span}"
    lines = [
        f"{counted(len(rules.assets), 'asset')}, {rounds}, at {rules.periods_per_year} bars a year.",
        " ".join(
            f"{name}: {words}." for name, words in terms_in_words(rules).items() if name != "Bars a year"
        ),
        f"Entries close at {plan['entries_close']}. Reveals are owed {show_duration(rules.reveal.after)} "
        f"after each round, with a last grace of {show_duration(rules.reveal.grace)}.",
    ]
    if plan["sharpe_needed"]:
        needs = ", ".join(
            f"{value:.2f} " + ("if alone" if size == "1" else f"among {size} entries")
            for size, value in plan["sharpe_needed"].items()
        )
        lines.append(
            f"On about {plan['bars']:,} bars, an entry needs an annual Sharpe ratio of at least {needs}."
        )
    return lines


def _table(plan: dict[str, Any]) -> list[str]:
    rows = (
        [dict.fromkeys(("round", "deadline", "start", "end")), *plan["schedule"]] if plan["schedule"] else []
    )
    return [
        "  ".join(
            f"{value or key:{'>5' if key == 'round' else '<20'}}" for key, value in row.items()
        ).rstrip()
        for row in rows
    ]


def rule(
    folder: Location,
    *,
    reason: str,
    season: str | None = None,
    disqualify: str | None = None,
    add_asset: str | None = None,
    rename_asset: tuple[str, str] | None = None,
    retire_asset: str | None = None,
    amend_rounds: SeasonSource | None = None,
    cancel: bool = False,
    dry_run: bool = False,
    at: When | None = None,
) -> Outcome:
    """Record one of the operator's rulings, with its reason. Give exactly one act.

    Args:
        folder: The operator's folder, or the value of a `batch`.
        reason: Why, for everyone to read in the log.
        season: The season's name. It may be left out if only one fits.
        disqualify: An entry to disqualify.
        add_asset: An asset to add to the season.
        rename_asset: An asset's name, and its new one.
        retire_asset: An asset to take out of later rounds.
        amend_rounds: A file or a mapping that holds the complete new schedule.
        cancel: Cancel the season, so that nobody can be eligible.
        dry_run: Check the ruling and give its warnings, but write nothing.
        at: The time to record, in a rehearsal only: an aware datetime, ISO 8601 text or Unix seconds.

    Returns:
        An outcome with the record's `index`, and `warnings` about what verifiers will see. `changed` is false
        if the ruling was in force already.

    Raises:
        BadInput: Not exactly one act is given, a season must be named, or an argument cannot be read.
        Refused: The league's rules forbid the ruling, or there is no such season, entry or asset.
        Unavailable: The operator's folder is busy or cannot be written.
    """
    acts = (disqualify, add_asset, rename_asset, retire_asset, amend_rounds, cancel or None)
    if sum(act is not None for act in acts) != 1:
        raise BadInput(
            "give exactly one of --disqualify, --add-asset, --rename-asset, --retire-asset, --amend-rounds "
            "and --cancel."
        )
    with writing_to(folder, at) as (writer, now), writer.undoing(dry_run):
        state = writer.state
        chosen, rules = choose_season(
            state,
            season,
            lambda each, its: (
                state.get(Entry, each.name, disqualify.lower())
                if disqualify
                else not calendar.all_released(each, its)
            ),
        )
        act: dict[str, Any] = {"act": "cancel"}
        if disqualify is not None:
            act = {"act": "disqualify", "entry": state.entry(chosen.name, disqualify).name}
        elif add_asset is not None:
            act = {"act": "add-asset", "asset": add_asset}
        elif rename_asset is not None:
            act = {"act": "rename-asset", "asset": rename_asset[0], "to": rename_asset[1]}
        elif retire_asset is not None:
            act = {"act": "retire-asset", "asset": retire_asset}
        elif amend_rounds is not None:
            act = _amendment(rules, amend_rounds)
        try:
            event = Ruling.parse({"season": chosen.name, "ruling": act, "reason": reason_text(reason)})
        except Corrupt as error:
            raise BadInput(f"this ruling cannot be recorded: {error}.") from None
        if _is_in_force(state, chosen, rules, act):
            return Outcome("That is so already. Nothing changed.", changed=False, season=chosen.name)
        index = writer.record(event, now)
        ended = state.season(chosen.name)[0].no_awards != chosen.no_awards
        warnings: tuple[str, ...] = (
            (f"nobody can be eligible in season {chosen.name} any more",) if ended else ()
        )
        warnings += tuple(ruling_warnings(writer.snapshot(), chosen.name, index, cancels=cancel))
    what = f"the ruling ({act['act']}) in season {chosen.name}."
    if dry_run:
        message = f"Would record {what} Nothing was written."
        return Outcome(message, changed=False, season=chosen.name, warnings=warnings)
    return Outcome(f"Recorded {what}", season=chosen.name, index=index, warnings=warnings)


def _amendment(rules: Rules, source: SeasonSource) -> dict[str, Any]:
    rounds = read_rounds(source, parse_close(rules.close))
    kept = next(
        (place for place, (old, new) in enumerate(zip(rules.rounds, rounds, strict=False)) if old != new),
        min(len(rounds), len(rules.rounds)),
    )
    return {"act": "amend-rounds", "first": kept + 1, "rounds": rounds[kept:]}


def _is_in_force(state: State, season: Season, rules: Rules, act: dict[str, Any]) -> bool:
    match act:
        case {"act": "disqualify", "entry": entry}:
            return state.entry(season.name, entry).ruled_out is not None
        case {"act": "add-asset", "asset": asset}:
            return asset in rules.assets
        case {"act": "rename-asset", "asset": asset, "to": to}:
            return bool(rules.aliases.get(asset) == to)
        case {"act": "retire-asset", "asset": asset}:
            return any(rules.assets[place] == asset for place, _ in season.retired)
        case {"act": "amend-rounds", "first": first, "rounds": rounds}:
            return not rounds and first > len(rules.rounds)
    return season.no_awards == "cancelled"
