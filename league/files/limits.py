"""The most that a reader takes. Past these it refuses at once, before it fills the memory."""

MAX_FILE_BYTES = 256 * 2**20
"""A file, or all that an archive or a workbook expands to."""
MAX_WEIGHTS_BYTES = 8 * 2**20
MAX_ROWS = 5_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 50_000_000
"""Times by assets, once a table is laid out: 400 MB of doubles."""
MAX_MEMBERS = 5_000
"""Files in one archive."""
MAX_TITLE_ROWS = 50
"""Rows with something in them above the data."""
MAX_WARNINGS = 20
