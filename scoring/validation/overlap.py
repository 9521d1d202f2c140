"""Trades that are open at the same time are not separate evidence."""

import numpy as np

from scoring.v1.exact import Floats
from scoring.validation.folds import Indexes

_ROUNDING = 1e-6


def uniqueness(entries: Indexes, exits: Indexes) -> Floats:
    """Each trade's mean share of the time that it was open (Lopez de Prado 2018): 1 if it was alone.

    A trade is open from its entry up to its exit, and for at least one unit of time.
    """
    exits = np.maximum(exits, entries + 1)
    edges, places = np.unique(np.concatenate([entries, exits]), return_inverse=True)
    first, last = np.split(places, 2)
    together = np.cumsum(np.bincount(places, np.repeat([1.0, -1.0], len(entries))))[:-1]
    owned = np.concatenate([[0.0], np.cumsum(np.diff(edges) / np.maximum(together, 1.0))])
    shares: Floats = (owned[last] - owned[first]) / (exits - entries)
    return shares


def bundle(returns: Floats, shares: Floats) -> Floats:
    """Trades in order of entry, added up into bundles that each hold a `uniqueness` of about 1.

    Every trade has the same stake, which lets the largest bundle use all the capital. A mean per bundle
    would shrink the trades in crowded bundles, and those are often the losers that stayed open.
    """
    bundles = (np.cumsum(shares) - shares + _ROUNDING).astype(np.int64)
    sums: Floats = np.bincount(bundles, returns) / np.bincount(bundles).max()
    return sums
