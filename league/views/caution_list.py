"""Cautions as pages show them: a short label for each kind, and no sentence twice."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from league.protocol.values import show_span
from league.views.caution import Caution, Code

CUSTOM_RULES = "custom rules"
OUT_OF_DATE = "out of date"
LABELS: Mapping[Code, str] = {
    "claimed": "claimed",
    "stale-board": OUT_OF_DATE,
    "overdue": OUT_OF_DATE,
    "flattering-rules": CUSTOM_RULES,
    "other-trials": "other trials",
    "broken-chain": "broken chain",
    "ruling": "ruling",
    "side-data": "side data",
    "held-out": "held-out",
    "rehearsal": "rehearsal",
}
"""In the order in which they are shown."""


class Paragraph(NamedTuple):
    text: str
    records: tuple[int, ...]

    def around_records(self) -> tuple[str, str, str]:
        """The text before the words that name its records, those words, and the rest. It may have none."""
        if self.records:
            words = f"ecords {show_span(self.records)}" if self.records[1:] else f"ecord {self.records[0]}"
            if found := re.search(rf"\b[Rr]{re.escape(words)}\b", self.text.partition('"')[0]):
                return self.text[: found.start()], found[0], self.text[found.end() :]
        return self.text, "", ""


def labels(cautions: Iterable[Caution], departures: Sequence[str] = ()) -> list[str]:
    """A modified preset is labelled even if it flatters nobody, and so is no caution."""
    held = {LABELS[each.code] for each in cautions} | ({CUSTOM_RULES} if departures else set())
    return [label for label in dict.fromkeys(LABELS.values()) if label in held]


def by_label(cautions: Sequence[Caution]) -> dict[str, list[Paragraph]]:
    """Cautions of one kind share sentences, which only the first of them keeps."""
    grouped: dict[str, list[Paragraph]] = {label: [] for label in labels(cautions)}
    said: set[str] = set()
    for caution in cautions:
        # From its first quotation mark on, a caution gives the operator's words, which stay whole.
        ours, mark, quoted = caution.says.partition('"')
        sentences = re.split(r"(?<=\.) ", ours)
        sentences[-1] += mark + quoted
        if new := [each for each in sentences if each not in said]:
            grouped[LABELS[caution.code]].append(Paragraph(" ".join(new), caution.records))
        said.update(new)
    return grouped
