"""One plain sentence for each record. It needs no other record, so it can name an entry but not its owner."""

from league.protocol import events
from league.protocol.values import counted, show_rounds
from ledger.records import Record


def describe(record: Record) -> str:
    """What a record says. Reasons and asset names are their authors' text: escape it where it is shown."""
    return sentence(events.read_event(record.statement))


def sentence(event: events.Event) -> str:
    match event:
        case events.LeagueCreated():
            kind = "rehearsal league" if event.rehearsal else "league"
            who = "anyone" if event.admission == "open" else "invited entrants"
            return f"The {kind} {event.origin} was created, open to {who}."
        case events.KeyRotated():
            return _rotation(event)
        case events.EntrantInvited():
            return f"The operator invited {event.name}."
        case events.EntrantJoined():
            return f"{event.name} joined the league."
        case events.SeasonOpened():
            return f"Season {event.season} opened, and its rules were fixed."
        case events.StrategyCommitted():
            return _entry(event)
        case events.StrategyRevealed():
            return f"The strategy of {event.entry} in {event.season} was revealed."
        case events.TrialsRecorded():
            return f"An entrant recorded a search of {counted(event.trials, 'trial')}."
        case events.EntryWithdrawn():
            return f"{event.entry} withdrew from {event.season}."
        case events.DecisionCommitted():
            revised = f" (revision {event.revision})" if event.revision > 1 else ""
            return f"{event.entry} committed its decision for round {event.round} of {event.season}{revised}."
        case events.DecisionRevealed():
            return f"The decision of {event.entry} for round {event.round} of {event.season} was revealed."
        case events.DataCommitted():
            return f"The operator committed to the held-out prices of {event.season}."
        case events.DataRevealed():
            return f"The operator released the prices for {_rounds(event)} of {event.season}."
        case events.DataCorrected():
            corrected = f"The operator corrected the prices for {_rounds(event)} of {event.season}"
            return _because(corrected, event.reason)
        case events.RunRecorded():
            return _run(event)
        case events.Ruling():
            return _because(f"The operator {_act(event.ruling, event.season)}", event.reason)
        case events.AnchorRecorded():
            covered = counted(event.size, "record")
            return f"The operator recorded a {event.method} for the checkpoint of {covered}."
        case events.BoardPublished():
            return f"The operator published a board for {event.season}."
    raise AssertionError(f"{event.kind} has no sentence")


def _rounds(event: events.DataRevealed | events.DataCorrected) -> str:
    return show_rounds(range(event.first, event.last + 1))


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
            return f"retired the asset {act.asset} from {season}"
        case events.AmendRounds():
            rounds = counted(len(act.rounds), "round")
            return f"replaced the calendar of {season} from round {act.first} on with {rounds}"
        case events.Cancel():
            return f"cancelled season {season}"
