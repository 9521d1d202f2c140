"""Signs somebody's challenge, to prove that one holds an entrant's key."""

from league.config.keys import read_keys
from league.config.paths import File
from league.entrant.identity import author_of
from league.errors import Refused
from league.outcome import Outcome
from league.protocol.challenge import HolderProof, challenge_message, read_challenge
from league.reader.location import Location
from league.store.access import read_league


def prove_holding(league: Location, key: File, challenge: str) -> Outcome:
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
