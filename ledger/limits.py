"""Bounds on what a log may hold. They are part of the format: past one, a log does not verify."""

MAX_RECORD_BYTES = 65_535
"""An entry bundle gives each record's length in 16 bits."""

MAX_BLOB_BYTES = 128 * 2**20
MAX_NESTING = 16

MAX_VALUES = 8_000_000
MAX_CONTAINERS = 2_000_000
"""Of one encoding. A byte can stand for a value that takes 70 in memory, so its size alone is no bound."""

MAX_TIME = 253_402_300_799
"""The last second of the year 9999."""

MAX_NOTE_BYTES = 128 * 2**10
"""Room for the 16 post-quantum signatures that a signed note's reader must accept."""

MAX_PROOF_BYTES = 2 * MAX_NOTE_BYTES
