"""Shows what is public of a key, or signs somebody's challenge to prove that one holds it."""

from typing import Any

from league.config.keys import Keys, read_keys
from league.config.paths import File
from league.entrant.identity import author_of, entrant_of
from league.entrant.keygen import card
from league.errors import BadInput, Refused
from league.outcome import Outcome
from league.protocol.challenge import HolderProof, challenge_message, read_challenge
from league.protocol.state import KeyEra, State
from league.reader.location import Location
from league.store.access import read_league
from ledger.note import NoteKey


def key_show(
    league: Location | None = None, *, key: File | None = None, challenge: str | None = None
) -> Outcome:
    """Show what is public of a key, and its history in a league. Give a league, a key file, or both.

    Args:
        league: A league's folder or URL. Alone, it gives the operator's keys.
        key: An entrant's key file.
        challenge: Words to sign with `key`, which proves to a verifier of `league` that you hold it.

    Returns:
        An outcome whose `details` hold the public `key`, a key file's `card`, and a league's list of `keys`.
        With `challenge`, its message is the proof, and `details` hold that as `signed`.

    Raises:
        BadInput: An argument is missing, the challenge is empty, the key cannot be read, or there is no
            league at that path.
        Refused: The league does not verify, has another id, or does not know this key. A key that is no
            longer in force cannot answer a challenge.
        Unavailable: The league cannot be fetched.
    """
    if challenge is not None:
        if league is None or key is None:
            raise BadInput("--challenge needs both a league and an entrant's key file, named with --key.")
        return _prove_holding(league, key, challenge)
    if league is None and key is None:
        raise BadInput("name a league, or a key file with --key.")
    lines: list[str] = []
    details: dict[str, Any] = {}
    keys = None if key is None else read_keys(key)
    if keys:
        details = {"name": keys.name, "key": keys.signer.public.hex(), "card": card(keys)}
        lines = [
            f"{key} is the {'next' if keys.next_seed else 'working'} key of {keys.name}.",
            "To be invited, send the operator this card:",
            card(keys),
        ]
    if league is not None:
        with read_league(league) as snapshot:
            more, history = _history(snapshot.state, keys)
        lines, details = lines + more, history | details
    return Outcome("\n".join(lines), changed=False, details=details)


def _history(state: State, keys: Keys | None) -> tuple[list[str], dict[str, Any]]:
    league = state.league
    owner = league if keys is None else entrant_of(state, keys)
    eras = [
        {"key": era.key.hex(), "since": era.since, "compromised_after": era.compromised_after}
        for era in owner.keys
    ]
    details = {
        "league_id": league.id.hex(),
        "key": eras[-1]["key"],
        "keys": eras,
        "next_key": owner.next_key.hex(),
    }
    lines = [f"Keys of {keys.name if keys else 'the operator'} in {league.origin}:"]
    lines += [
        f"  {era.key.hex()}  {_span(era, later)}"
        for era, later in zip(owner.keys, [*owner.keys[1:], None], strict=True)
    ]
    if keys is None:
        details["verifier_key"] = str(NoteKey(league.origin, league.keys[-1].key))
        lines.append(f"For witnesses: {details['verifier_key']}")
    return lines, details


def _span(era: KeyEra, later: KeyEra | None) -> str:
    stolen = "" if era.compromised_after is None else f", stolen after record {era.compromised_after}"
    return (
        f"records {era.since} to {later.since - 1}{stolen}" if later else f"in force from record {era.since}"
    )


def _prove_holding(league: Location, key: File, challenge: str) -> Outcome:
    words, keys = read_challenge(challenge), read_keys(key)
    with read_league(league) as snapshot:
        author = author_of(snapshot.state, keys)
    name, era, signer = author.entrant.name, author.entrant.keys[-1], author.signer
    if signer.public != era.key:
        raise Refused(
            f"{key} is no longer in force: record {era.since} gave {name} a new key. Sign with that one."
        )
    proof = str(HolderProof(signer.public, signer.sign(challenge_message(author.league, name, words))))
    details = {"name": name, "key": signer.public.hex(), "challenge": words, "signed": proof}
    return Outcome(proof, changed=False, league_id=author.league.hex(), details=details)
