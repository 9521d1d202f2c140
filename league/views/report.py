"""A board outside any site: as one file that needs no other, and in a notebook."""

from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

from league.config.paths import spare_keys
from league.errors import BadInput
from league.views.charts import Charts
from league.views.figures import DIAGNOSTICS
from league.views.render import asset, render, script, style
from league.views.rows import Row, Tracks
from ledger.disk import write_atomic

_WITH_CHARTS = 20
_NOTEBOOK_ROWS = 50


class Shown(Protocol):
    """A `Board`. The templates read its other members."""

    @property
    def rows(self) -> tuple[Row, ...]: ...

    @property
    def tracks(self) -> Tracks | None: ...

    @property
    def diagnostics(self) -> Mapping[str, Any] | None: ...


def report(board: Shown, path: str | PathLike[str] | None = None) -> str:
    inline = {"style": style(), "script": script()}
    allowed = {name: b64encode(sha256(text.encode()).digest()).decode() for name, text in inline.items()}
    measured = board.diagnostics["entries"].values() if board.diagnostics else ()
    page = render(
        "report.html",
        board=board,
        charts=Charts(board.tracks),
        inline=inline,
        allowed=allowed,
        opened=next((row for row in board.rows if not row.extra.get("baseline")), None),
        charted=_WITH_CHARTS,
        diagnostics=[each for each in DIAGNOSTICS if any(own[each.name] is not None for own in measured)],
    )
    if path is not None:
        if Path(path).is_dir():
            raise BadInput(f"{path} is a folder. Give a file for the report, such as report.html.")
        spare_keys(Path(path))
        write_atomic(Path(path), page.encode(errors="replace"))
    return page


def notebook_view(board: Shown) -> str:
    """A fragment with no script, whose style reaches nothing outside it."""
    styles = {"colours": asset("colours.css"), "rules": asset("board.css")}
    return render("notebook.html", board=board, charts=Charts(board.tracks), most=_NOTEBOOK_ROWS, **styles)
