"""Evolvers propose new versions of a program. They change only what lies inside its evolve blocks."""

import ast
import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from random import Random
from typing import NamedTuple, Protocol

from league.lab.chat import chat_message
from league.lab.journal import Trial
from league.lab.recording import Model

START, END = "# EVOLVE-BLOCK-START", "# EVOLVE-BLOCK-END"
BLOCK = re.compile(rf"^([ \t]*){START}[^\n]*\n(.*?)^[ \t]*{END}", re.M | re.S)

_MEAN_RANK = 2
"""Of a parent, from 0. Ranks are drawn from an exponential distribution."""
_STEPS = (0.2, 0.6, 1.2)
"""Deviations of a literal's logarithm: fine tuning, a stride and a leap."""
_SIGN_FLIPS = 0.15
_TRIALS_SHOWN = 4


class Proposal(NamedTuple):
    """A new version of a program, as an `Evolver` offers it.

    Attributes:
        parent: The number of the trial that it was made from.
        source: The complete source. Only what lies inside its evolve blocks may differ from the first
            trial's.
        flaw: Why it cannot run, if the evolver knows. It counts as a trial all the same.
    """

    parent: int | None
    source: str
    flaw: str | None = None


class Evolver(Protocol):
    """Your own way to search. Give `search` any object with these members as its `evolver`."""

    @property
    def name(self) -> str:
        """Part of a search's identity, so it should change whenever the evolver's behaviour does."""

    def propose(self, earlier: Sequence[Trial], random: Random) -> Proposal:
        """Make the next version of the program.

        Args:
            earlier: The finished trials, with the seed program first.
            random: The only source of randomness to use, so that a search can be repeated.

        Returns:
            The new version.
        """


class LiteralEvolver:
    """Changes the numbers and truth values of a parent that is drawn from near the top."""

    name = "literals"

    def propose(self, earlier: Sequence[Trial], random: Random) -> Proposal:
        parent = _parent(earlier, random)
        source, found = parent.source.encode(), sorted(literals(parent.source), reverse=True)
        # Several change at once, since a better place is often no better along any one axis.
        surely, chance = random.choice(found), min(2 / len(found), 0.5)
        for literal in found:
            if literal is surely or random.random() < chance:
                changed = repr(_changed(literal.value, random)).encode()
                source = source[: literal.start] + changed + source[literal.end :]
        return Proposal(parent.number, source.decode())


@dataclass(frozen=True)
class ModelEvolver:
    """Shows a model the parent and the best results so far, and takes its new blocks."""

    model: Model

    @property
    def name(self) -> str:
        return f"model {self.model.name}"

    def propose(self, earlier: Sequence[Trial], random: Random) -> Proposal:
        parent = _parent(earlier, random)
        wanted = len(blocks(parent.source))
        results = "\n".join(
            f"Sharpe ratio {trial.sharpe:.2f}:\n{_fenced(blocks(trial.source))}"
            for trial in _ranked(earlier)[:_TRIALS_SHOWN]
        )
        prompt = (
            f"Improve this trading strategy. Only the code between {START} and {END} may change.\n"
            f"{_fenced([parent.source])}\nThe best versions of those blocks so far:\n{results or 'none'}\n"
            f"Answer with a new version of each block, in order: {wanted} fenced code blocks and no more."
        )
        reply = self.model.ask([chat_message("user", prompt)], temperature=1, seed=random.getrandbits(31))
        written = blocks(reply.text) or reply.code
        miscount = f"the reply has {len(written)} blocks, not {wanted}" if len(written) != wanted else None
        if flaw := reply.flaw or miscount:
            return Proposal(parent.number, reply.text, flaw)
        return Proposal(parent.number, _with_blocks(parent.source, written))


class Literal(NamedTuple):
    start: int
    end: int
    """In bytes, as `ast` counts."""
    value: float


def blocks(source: str) -> list[str]:
    return [found[2] for found in BLOCK.finditer(source)]


def frame(source: str) -> str:
    """All that an evolver must leave alone."""
    return BLOCK.sub(START, source)


def literals(source: str) -> Iterator[Literal]:
    spans = [[len(source[:at].encode()) for at in found.span(2)] for found in BLOCK.finditer(source)]
    lines = [0, *accumulate(map(len, source.encode().splitlines(keepends=True)))]
    waiting: list[ast.AST] = [ast.parse(source)]
    while waiting:
        match node := waiting.pop():
            case (
                ast.Constant(value=int() | float())
                | ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float()))
            ):
                start = lines[node.lineno - 1] + node.col_offset
                end = lines[(node.end_lineno or node.lineno) - 1] + (node.end_col_offset or 0)
                if any(first <= start < last for first, last in spans):
                    yield Literal(start, end, ast.literal_eval(node))
            case ast.JoinedStr():
                pass  # Before Python 3.12, places inside an f-string are not reliable.
            case _:
                waiting += ast.iter_child_nodes(node)


def _changed(value: float, random: Random) -> float:
    """An integer stays one and keeps its sign, as it is often a length."""
    if isinstance(value, bool):
        return not value
    factor = math.exp(random.gauss(0, random.choice(_STEPS)))
    if isinstance(value, int):
        size = round(abs(value) * factor)
        if size == abs(value):
            size += 1 if factor > 1 else -1
        return max(size, 1) * (-1 if value < 0 else 1)
    sign = -1 if random.random() < _SIGN_FLIPS else 1
    return float(f"{sign * (value or 0.01) * factor:.3g}")


def _ranked(trials: Sequence[Trial]) -> list[Trial]:
    """The best first, and of equals only the latest: copies that trade alike would crowd out the rest."""
    latest = {each.sharpe: each for each in trials if each.sharpe is not None}
    return [latest[sharpe] for sharpe in sorted(latest, reverse=True)]


def _parent(earlier: Sequence[Trial], random: Random) -> Trial:
    ranked = _ranked(earlier) or [each for each in earlier if each.status == "scored"] or earlier[:1]
    return ranked[int(random.expovariate(1 / _MEAN_RANK)) % len(ranked)]


def _fenced(texts: Sequence[str]) -> str:
    return "\n".join(f"```python\n{text.rstrip()}\n```" for text in texts)


def _with_blocks(source: str, written: Sequence[str]) -> str:
    for found, text in reversed(list(zip(BLOCK.finditer(source), written, strict=True))):
        body = textwrap.indent(textwrap.dedent(text).strip("\n"), found[1])
        source = f"{source[: found.start(2)]}{body}\n{source[found.end(2) :]}"
    return source
