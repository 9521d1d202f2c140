"""`python -m league` is the `league` command."""

import sys
from importlib.metadata import distribution

if __name__ == "__main__":
    (command,) = distribution("forward-league").entry_points.select(group="console_scripts")
    sys.exit(command.load()())
