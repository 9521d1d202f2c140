"""Bounds and quotas that the rules enforce. They are part of the format."""

MAX_ASSETS = 5_000
MAX_ROUNDS = 100_000
MAX_MARKETS = 20
MAX_ENTRIES = 50_000
MAX_REVISIONS = 100
"""Of one entry's decision for one round. Voided ones do not count, or a thief could use them up."""

MAX_SEALED_BYTES = 60_000
"""Of a sealed decision: weights for 5,000 assets, or weights and forecasts for 1,240."""

MAX_TRIALS = 10**12
MAX_REASON = 2_000
MAX_BUNDLE_FILES = 1_000
MAX_PATH_BYTES = 200
MAX_BUNDLE_BYTES = 16 * 2**20

MAX_SIDE_BYTES = 16 * 2**20
"""Of the items of side data in one release. One that is for every asset counts once for each."""

ENTRANT_BLOB_BYTES = 256 * 2**20
"""Of all the strategies and search records that one entrant adds to a league."""

ENTRANT_ROTATIONS = 1_000
ENTRANT_SEARCHES = 10_000

HOST_FAULTS = 3
"""After this many in a row, a run is given up and the season may end without it."""
