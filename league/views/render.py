"""The templates, and the style and script that go with them. Every value is escaped."""

from collections.abc import MutableMapping
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from league.protocol.values import as_datetime, counted
from league.views import caution_list, charts, factors, figures, luck, prose

HERE = Path(__file__).parent


def render(template: str, **values: Any) -> str:
    return environment().get_template(template).render(values)


@cache
def asset(*names: str) -> str:
    return "\n".join((HERE / "assets" / name).read_text(encoding="utf-8") for name in names)


def style() -> str:
    return asset("colours.css", "page.css", "board.css", "entry.css", "entrant.css", "site.css")


def script() -> str:
    return asset("site.js", "times.js")


@lru_cache(256)
def _day(time: int) -> str:
    date = as_datetime(time)
    return f"{date.day} {date:%b %Y}"


class _Environment(Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Jinja's own ChainMap is slow to copy, and each page copies it many times."""
        return {**self.globals, **(d or {})}


@cache
def environment(*folders: Path) -> Environment:
    """With the templates in `folders`, besides those that are shared."""
    made = _Environment(
        loader=FileSystemLoader([*folders, HERE / "templates"]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    made.filters |= {
        "day": _day,
        "clock": lambda time: f"{as_datetime(time):%H:%M:%S}",
        "counted": counted,
        "figure": figures.show,
        "grouped": "{:,}".format,
        "in_utc": prose.in_utc,
        "linked": prose.linked,
        "prose": prose.prose,
    }
    made.globals |= {
        "ABOUT_FACTORS": factors.ABOUT_FACTORS,
        "factor_table": partial(factors.factor_table, form=figures.show),
        "by_label": caution_list.by_label,
        "columns_of": figures.columns_of,
        "NOTHING": figures.NOTHING,
        "DETAILED_ROWS": charts.DETAILED_ROWS,
        "FOLDED_FROM": charts.FOLDED_FROM,
        "RISK": luck.RISK,
        "short_names": charts.short_names,
        "STRONG_EVIDENCE": charts.STRONG_EVIDENCE,
    }
    return made
