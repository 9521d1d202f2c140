"""Tells from a run's words whether it stopped for want of something that a machine can install."""

import re
from collections.abc import Sequence

from league.config.program import Program
from league.errors import Unavailable
from league.runner.sandbox.bubblewrap import NUMERICAL

_LACKS = re.compile(
    r"ModuleNotFoundError: No module named '(\w{1,100})'|\(cannot start ([\w.+-]{1,100}): No such file"
)


def lacked(reason: str) -> str | None:
    """The top-level module or the interpreter that a fault's reason says is missing."""
    found = _LACKS.search(reason)
    return found and (found[1] or found[2])


def left_out(there: str, here: str, program: Program) -> list[str]:
    """Libraries that a program mentions, and that one sandbox's contents name but another's do not.

    Code may catch a failed import, and then only decide differently.
    """
    named = (name for name in NUMERICAL if f", {name} " in there and f", {name} " not in here)
    used = (name for name in named if any(name.encode() in each for each in program.files.values()))
    return list(used) if here.startswith("Python") else []


def needing(entry: str, names: Sequence[str], there: str) -> Unavailable:
    """`there` is what the operator says that the sandbox held."""
    said = f" The operator says that it ran with {there}." if there else ""
    # A name that the code chose could lead to a stranger's package.
    is_known = set(names) <= set(NUMERICAL)
    remedy = f"Run `pip install {' '.join(names)}`" if is_known else "If you trust that, install it"
    return Unavailable(
        f"{entry} is not verified, because its code needs {' and '.join(names)}, which the sandbox here "
        f"lacks.{said} {remedy} where the league is installed, or add it to the sandbox's image."
    )
