"""The operator opens the decisions that were sealed to it, or to a drand round, once they are due."""

from league.outcome import Outcome
from league.protocol.state import Slot
from league.protocol.values import counted
from league.roles.decisions import owed
from league.roles.escrow import operators_secrets
from league.roles.office import Office
from league.roles.parcel import Parcel, statement
from league.roles.sealing import open_sealed


def open_escrowed(office: Office, now: int) -> Outcome:
    """Inside `writing`. A seal that does not open leaves its reveal owed."""
    state, statements, warnings = office.state, [], []
    for name in state.league.seasons:
        if state.season(name)[1].reveal.seal == "self":
            continue
        for entry, number in owed(state, list(state.entries(name)), now):
            sealed = state.need(Slot, name, entry.name, number).sealed[-1]
            secrets = operators_secrets(office.keys, sealed.escrow or b"")
            if event := open_sealed(state.league.id, entry, number, sealed, secrets):
                statements.append(statement(state.league.id, event))
            else:
                warnings.append(
                    f"{entry.name}'s seal for round {number} does not open, so it still owes that reveal"
                )
    office.append(Parcel(statements=tuple(statements), blobs=()), now)
    return Outcome(
        f"Opened {counted(len(statements), 'sealed decision')}.",
        changed=bool(statements),
        warnings=tuple(warnings),
    )
