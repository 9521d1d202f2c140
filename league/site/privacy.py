"""What a page says of a private season's board. The site has only the keys that rulings have published."""

from typing import NamedTuple

from league.protocol.opened import private_seasons
from league.protocol.state import PublishedKey
from league.reader.private import is_claimed
from league.reader.replay import Snapshot
from league.site.pages import Signing


class Privacy(NamedTuple):
    claimed: bool = False
    opened: int | None = None
    """For a board that published keys recompute: the latest ruling that published one."""


def privacy_of(snapshot: Snapshot, season: str, signing: Signing | None) -> Privacy:
    state = snapshot.state
    if signing is None or not state.season(season)[1].private:
        return Privacy()
    if is_claimed(snapshot, snapshot.archive.board(bytes.fromhex(signing.digest))):
        return Privacy(claimed=True)
    keys = (state.get(PublishedKey, name) for name in private_seasons(state))
    return Privacy(opened=max((each.record for each in keys if each), default=None))
