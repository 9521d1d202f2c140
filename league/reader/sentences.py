"""One plain sentence for each record. It needs no other record, so it can name an entry but not its owner."""

from collections.abc import Callable
from typing import Any

from league.protocol import events
from league.protocol.values import counted, show_rounds, show_time
from ledger.records import Record


def describe(record: Record) -> str:
    """What a record says. Reasons and asset names are their authors' text: escape it where it is shown."""
    event = events.read_event(record.statement)
    return SENTENCES[type(event)](event)


def _creation(event: events.LeagueCreated) -> str:
    kind = "rehearsal league" if event.rehearsal else "league"
    who = "anyone" if event.admission == "open" else "invited entrants"
    return f"The {kind} {event.origin} was created, open to {who}."


def _decision(event: events.DecisionCommitted) -> str:
    revised = f" (revision {event.revision})" if event.revision > 1 else ""
    return f"{event.entry} committed its decision for round {event.round} of {event.season}{revised}."


def _prices(event: events.DataRevealed | events.DataCorrected) -> str:
    return f"the prices for {show_rounds(range(event.first, event.last + 1))} of {event.season}"


def _release(event: events.DataRevealed) -> str:
    return f"The operator released {_prices(event)}{', with side data' if event.side else ''}."


def _because(deed: str, reason: str) -> str:
    """The reason is quoted, so that nobody takes it for this program's words."""
    return f'{deed}: "{reason}".' if reason else f"{deed}."


def _rotation(event: events.KeyRotated) -> str:
    rotated = f"{event.entrant or 'The operator'} rotated to a new key"
    if event.compromised_after is None:
        return f"{rotated}."
    return f"{rotated}, and says that the old one was stolen after record {event.compromised_after}."


def _entry(event: events.StrategyCommitted) -> str:
    how = "as code" if event.decides == "code" else "with sealed decisions"
    trials = f", declaring {counted(event.trials, 'trial')}" if event.trials else ""
    earlier = event.continues
    continues = f"; it continues {earlier.entry} of {earlier.season}" if earlier else ""
    return f"{event.entry} entered {event.season} {how}{trials}{continues}."


def _run(event: events.RunRecorded) -> str:
    run = f"{event.entry} in {event.season} with seed {event.seed}"
    if event.fault is None:
        return f"The operator ran {run}, and recorded its decisions."
    return _because(f"The run of {run} failed, through the {event.fault}'s fault", event.reason)


def _act(act: events.Act, season: str) -> str:
    match act:
        case events.Disqualify():
            return f"disqualified {act.entry} from {season}"
        case events.AddAsset():
            return f"added the asset {act.asset} to {season}"
        case events.RenameAsset():
            return f"renamed the asset {act.asset} of {season} to {act.to}"
        case events.RetireAsset():
            price = (
                "" if act.price is None else f", at a last price of {act.price} if its prices have stopped"
            )
            return f"retired the asset {act.asset} from {season}{price}"
        case events.AmendRounds(rounds=()):
            return f"cut season {season} short, so that it ends with round {act.first - 1}"
        case events.AmendRounds():
            rounds = counted(len(act.rounds), "round")
            return f"replaced the calendar of {season} from round {act.first} on with {rounds}"
        case events.Cancel():
            return f"cancelled season {season}"
        case events.PublishKey():
            return f"published the viewing key of {season} through round {act.through}"
    return _remedy(act, season)


def _remedy(act: events.Remedy, season: str) -> str:
    match act:
        case events.Admit():
            return f"admitted {act.entrant} to {season} as a latecomer"
        case events.Reinstate():
            return f"reinstated {act.entry} in {season}"
        case events.ExtendGrace():
            return f"extended the grace for reveals in {season} to {show_time(act.until)}"
        case events.HandOver():
            return f"handed the entry {act.entry} of {season} to {act.to}"


SENTENCES: dict[type[events.Event], Callable[[Any], str]] = {
    events.LeagueCreated: _creation,
    events.KeyRotated: _rotation,
    events.EntrantInvited: lambda event: f"The operator invited {event.name}.",
    events.EntrantJoined: lambda event: f"{event.name} joined the league.",
    events.SeasonOpened: lambda event: f"Season {event.season} opened, and its rules were fixed.",
    events.SeasonSettled: lambda event: (
        f"Season {event.season} is settled, and takes no more corrections or rulings."
    ),
    events.StrategyCommitted: _entry,
    events.StrategyRevealed: lambda event: f"The strategy of {event.entry} in {event.season} was revealed.",
    events.TrialsRecorded: lambda event: f"An entrant recorded a search of {counted(event.trials, 'trial')}.",
    events.EntryWithdrawn: lambda event: f"{event.entry} withdrew from {event.season}.",
    events.DecisionCommitted: _decision,
    events.DecisionRevealed: lambda event: (
        f"The decision of {event.entry} for round {event.round} of {event.season} was revealed."
    ),
    events.DataCommitted: lambda event: f"The operator committed to the held-out prices of {event.season}.",
    events.DataRevealed: _release,
    events.DataCorrected: lambda event: _because(f"The operator corrected {_prices(event)}", event.reason),
    events.RunRecorded: _run,
    events.Ruling: lambda event: _because(f"The operator {_act(event.ruling, event.season)}", event.reason),
    events.AnchorRecorded: lambda event: (
        f"The operator recorded a {event.method} for the checkpoint of {counted(event.size, 'record')}."
    ),
    events.BoardPublished: lambda event: f"The operator published a board for {event.season}.",
}
