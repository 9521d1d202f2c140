"""What can go wrong, by cause. A message names the place, the cause and the remedy, on one line."""


class LeagueError(Exception):
    """The base of `Refused`, `BadInput` and `Unavailable`, which are all the errors raised on purpose."""


class Refused(LeagueError):
    """The answer is no: the rules forbid it, or the evidence does not hold. A command exits with 1."""


class Corrupt(Refused):
    """Bytes that claim to be part of a log are not. `index` is the first bad record, where one applies."""

    def __init__(self, reason: str, index: int | None = None) -> None:
        super().__init__(reason)
        self.index = index


class BadInput(LeagueError, ValueError):
    """An argument or a file cannot be read, or could be read in two ways. A command exits with 2."""


class Unavailable(LeagueError):
    """The network, the disk or a sandbox failed. Trying again may work. A command exits with 3."""


def install(extra: str) -> str:
    """The remedy for a missing extra. The package is installed from its source, and not by name."""
    return f"Run `pip install '.[{extra}]'` in forward-league's folder"
