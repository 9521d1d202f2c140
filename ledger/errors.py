"""What can go wrong, by cause. A message names the place, the cause and the remedy, on one line."""


class LeagueError(Exception):
    """The base of every error that is raised on purpose."""


class Refused(LeagueError):
    """The answer is no: the rules forbid it, or the evidence does not hold."""


class Corrupt(Refused):
    """Bytes that claim to be part of a log are not. `index` is the first bad record, where one applies."""

    def __init__(self, reason: str, index: int | None = None) -> None:
        super().__init__(reason)
        self.index = index


class BadInput(LeagueError, ValueError):
    """An argument or a file cannot be read, or could be read in two ways."""


class Unavailable(LeagueError):
    """Something outside failed: the network, the disk, a sandbox. Trying again may work."""


def install(extra: str) -> str:
    """The remedy for a missing extra. The package is installed from its source, and not by name."""
    return f"Run `pip install '.[{extra}]'` in forward-league's folder"
