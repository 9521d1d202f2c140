"""Plays the catalogue of cheats, and says whether any got through."""

from collections.abc import Iterable

import numpy as np

from league.cheats.catalogue import CATALOGUE
from league.cheats.findings import Audit, find
from league.errors import BadInput, suggest
from league.progress import tracked
from league.research.arguments import integer

MIN_RUNS, MAX_RUNS = 10, 100_000


def audit(*, runs: int = 40, seed: int = 0, only: Iterable[str] | str = ()) -> Audit:
    """Play known cheats, and honest controls, against this installation. `ok` says whether all is well.

    `runs` is the number of attempts at each cheat that luck may let through. More make the limits tighter.
    `only` names the ones to play. Each has dice of its own, so it gives the same result alone.
    """
    runs, seed = integer("runs", runs, MIN_RUNS, MAX_RUNS), integer("seed", seed, 0)
    known = [claim.name for claim in CATALOGUE]
    wanted = [only] if isinstance(only, str) else list(only) or known
    for name in wanted:
        if name not in known:
            raise BadInput(f"There is no cheat or control called {name!r:.60}. {suggest(str(name), known)}")
    claims = [claim for claim in CATALOGUE if claim.name in wanted]
    findings = (
        find(claim, CATALOGUE[claim](np.random.default_rng([seed, *claim.name.encode()]), runs))
        for claim in tracked(claims, len(claims), "Playing cheats")
    )
    return Audit(seed, runs, tuple(findings))
