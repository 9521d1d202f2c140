"""A search's best candidate enters a season, with every trial that the league has not yet been told of."""

import json
from dataclasses import replace

from league.config.keys import KeySource, read_keys
from league.config.paths import File
from league.config.times import When
from league.entrant.dispatch import run_action
from league.entrant.identity import Author, author_of
from league.entrant.strategies import enter
from league.entrant.transport import Transport
from league.errors import BadInput, suggest
from league.lab.journal import Carried, Journal, Winner, open_journal
from league.lab.searching import winner_folder
from league.outcome import Outcome
from league.protocol.bundle import Bundle
from league.protocol.events import TrialsRecorded
from league.protocol.state import Entrant
from league.protocol.values import counted
from league.reader.location import Location
from league.store.parcel import Parcel
from ledger.hashing import blob_digest


def enter_winner(
    league: Location,
    search: str | None = None,
    *,
    key: KeySource,
    entry: str | None = None,
    season: str | None = None,
    journal: File | None = None,
    at: When | None = None,
    receipt: File | None = None,
    out: File | None = None,
) -> Outcome:
    """Enter a search's best candidate as code that the league runs, and record your trials with it.

    Args:
        league: The operator's folder or a server's URL. With `out`, a published folder or its URL will do.
        search: The search's id. By default, the last to finish.
        key: Your key file.
        entry: The new entry's name. By default, your own.
        season: The season's name. It may be left out if only one fits.
        journal: The folder where trials are counted. By default `LEAGUE_JOURNAL`, or one in your home folder.
        at: The time to record, in a rehearsal only: an aware datetime, ISO 8601 text or Unix seconds.
        receipt: A file or folder in which to save the receipt. Without it, none is saved.
        out: A file or folder to write a parcel to, for the operator to accept. Nothing is submitted.

    Returns:
        An outcome whose `details` hold the new `trials` that were recorded, and the `folder` to reveal.

    Raises:
        BadInput: The journal has no such finished search, the key cannot be read, or a season must be named.
        Refused: Entries have closed, the name is taken, or the league needs an invitation.
        Unavailable: The league cannot be reached or written to.
    """
    keys = read_keys(key)
    with open_journal(journal) as opened:
        winner = _choose(opened, search)
        bundle = Bundle.decode(winner.bundle)
        folder = winner_folder(opened, winner.search, winner.name, bundle)

        def action(transport: Transport) -> Outcome:
            author = author_of(transport.state, keys, may_join=True)
            count, parcel = _unrecorded_trials(opened, author)
            outcome = enter(transport, author, bundle, entry=entry, season=season, code=True, first=parcel)
            recorded = count if outcome.changed else 0
            details = {"search": winner.search, "folder": str(folder), "trials": recorded}
            told = f" It is {winner.name}, in {folder}. Recorded {counted(count, 'new trial')} with it."
            return replace(
                outcome,
                message=outcome.message + (told if outcome.changed else ""),
                warnings=() if winner.crowned else (f"search {winner.search} did not crown {winner.name}",),
                details={**outcome.details, **details},
            )

        return run_action(league, action, at, out, receipt)


def _choose(journal: Journal, search: str | None) -> Winner:
    winners = {winner.search: winner for winner in journal.winners()}
    if not winners:
        raise BadInput(f"the journal in {journal.folder} has no finished search. Run `league search` first.")
    if search is not None and search not in winners:
        raise BadInput(f'the journal has no finished search "{search}". {suggest(search, winners)}')
    return winners[search or list(winners)[-1]]


def _unrecorded_trials(journal: Journal, author: Author) -> tuple[int, Parcel]:
    """The lineage is public, so it holds no code, and no digest from which a literal could be guessed."""
    entrant = author.entrant
    taken = [each for each in journal.carried(author.league, entrant.name) if _was_taken(each, entrant)]
    rows = journal.lineage(max((each.through for each in taken), default=0))
    if not rows:
        return 0, Parcel(statements=(), blobs=())
    names = ("search", "number", "parent", "status")
    lineage = "".join(json.dumps(dict(zip(names, row[1:], strict=True))) + "\n" for row in rows).encode()
    event = TrialsRecorded(number=entrant.searches, trials=len(rows), lineage=blob_digest(lineage))
    journal.carry(author.league, entrant.name, Carried(event.number, entrant.trials + len(rows), rows[-1][0]))
    return len(rows), Parcel(statements=(author.sign(event),), blobs=(lineage,))


def _was_taken(carried: Carried, entrant: Entrant) -> bool:
    """The league's own counts say so, which holds across a crash, a refusal or a parcel that was lost."""
    if entrant.searches == carried.number + 1:
        return entrant.trials == carried.total
    return entrant.searches > carried.number and entrant.trials > carried.total
