"""The call behind `league mcp`."""

import logging
from collections.abc import Sequence
from pathlib import Path

from league.config.paths import File
from league.lab.mcp.setup import set_up


def serve_mcp(
    folder: File, *, leagues: Sequence[str] = (), key: File | None = None, policy: str | None = None
) -> None:
    """Answer one MCP client on standard input and output, until it leaves.

    Args:
        folder: The only folder whose files the model may use.
        leagues: The URLs or folders that the model may read, and play in.
        key: Your key file. It adds the tools that enter, decide and reveal. One inside `folder` gets a
            warning in the log.
        policy: A file that says whom the model's `verify` trusts about time, or "public".

    Returns:
        Nothing, once the client has left.

    Raises:
        BadInput: The folder, a league, the key or the policy cannot be used.
        Unavailable: The `mcp` extra is not installed.
    """
    setup = set_up(Path(folder), leagues, Path(key) if key else None, policy)
    for warning in setup.warnings:
        logging.getLogger(__name__).warning("%s", warning)
    from league.lab.mcp.server import serve  # It needs the extra, which `set_up` has found.

    serve(setup)
