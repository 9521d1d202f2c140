"""The demo: plays a season on real prices, verifies it, and catches an edited copy and a forged record."""

import re
import shutil
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import league
from league.config.paths import File
from league.errors import BadInput, LeagueError, Refused
from league.outcome import Fallible
from league.protocol.state import Release
from league.showcase import practice
from league.showcase.field import CREDIT, players
from league.showcase.forgery import FORGED, TRUE_PRICES, forge
from league.showcase.season import MAX_ROUNDS, ORIGIN, SEASON, play
from league.store.access import read_league
from league.store.folder import has_store
from league.verifier.verification import Verification
from league.views.board import Board
from ledger.tiles import blob_path
from scoring.words import verdict_in_a_sentence

MAX_ENTRANTS = 5_000


@dataclass(frozen=True)
class Demo(Fallible):
    """What `demo` made. It is true only if the league verified, and both forgeries were caught.

    Attributes:
        folder: The operator's folder, which is left for you to explore.
        board: The season's final board.
        verification: The result of verifying the league.
        edit: What was changed in a copy of the league.
        edited: The result of verifying that copy.
        credit: The source of the prices.
        forged: The result of plainly verifying another league, whose operator released false prices.
        caught: The result of verifying that league against the true prices.
        practice_says: With `serve`, what the practice league is and how to stop it, or why there is none.
        practice_link: Where a browser can enter the practice league, if one was started.
        practice_pid: The id of its process.
    """

    folder: Path
    board: Board
    verification: Verification
    edit: str
    edited: Verification
    credit: str = CREDIT
    forged: Verification = field(kw_only=True)
    caught: Verification = field(kw_only=True)
    practice_says: str | None = field(default=None, kw_only=True)
    practice_link: str | None = field(default=None, kw_only=True)
    practice_pid: int | None = field(default=None, kw_only=True)

    @property
    def forged_public(self) -> Path:
        """The published folder of the league with false prices."""
        return self.folder / FORGED / "public"

    @property
    def true_prices(self) -> Path:
        """The file of prices that contradicts that league."""
        return self.folder / FORGED / TRUE_PRICES

    @property
    def ok(self) -> bool:
        """Whether the league verified, its edited copy did not, and the true prices contradict the false."""
        return self.verification.ok and not self.edited.ok and self.caught.assurance == "contradicted"

    @property
    def lessons(self) -> list[str]:
        """What this board shows about luck and cheating, in plain words."""
        ranked = [row for row in self.board.rows if row.position is not None]
        best = max(ranked, key=lambda row: row.figures["total_return"] or 0)
        gain = f"The best raw return among the ranked is {best.entry}'s {best.figures['total_return']:+.1%}"
        coins = ", and it only tossed coins" if best.entry.startswith("luck") else ""
        lessons = [f"{gain}{coins}. It is {verdict_in_a_sentence(best.verdict)}. {best.reason}"]
        for row in self.board.rows:
            if row.position is None and row.entry == "withholder":
                shown = f"{row.figures['total_return']:+.1%}"
                lessons.append(
                    f"withholder revealed only the rounds that it won, which come to {shown}. That "
                    "disqualifies it."
                )
            elif row.position is None and row.entry == "over-levered":
                lessons.append(
                    "over-levered bet three times the mandate once. That fails its own row, and no other."
                )
        return lessons

    def to_json(self) -> dict[str, Any]:
        """The document that `league demo --json` prints."""
        return {
            "ok": self.ok,
            "league_id": self.verification.league_id,
            "folder": str(self.folder),
            "public": str(self.folder / "public"),
            "credit": self.credit,
            "board": self.board.to_json(),
            "lessons": self.lessons,
            "verify": self.verification.to_json(),
            "edit": self.edit,
            "edited": self.edited.to_json(),
            "forged_public": str(self.forged_public),
            "true_prices": str(self.true_prices),
            "forged": self.forged.to_json(),
            "caught": self.caught.to_json(),
            "practice_says": self.practice_says,
            "practice_link": self.practice_link,
            "practice_pid": self.practice_pid,
        }

    def _fault(self) -> LeagueError | None:
        return None if self.ok else self.verification._fault() or Refused("a forgery was not caught.")


def demo(folder: File | None = None, *, entrants: int = 12, rounds: int = 52, serve: bool = False) -> Demo:
    """Play a season on ECB prices, publish it and verify it. Then catch two forgeries.

    One is a copy with a price changed. The other is a league whose own operator released false prices.

    Args:
        folder: A new or empty folder, or one that holds this same demo. By default, a new temporary one.
        entrants: The number of entrants, from 1 to 5,000.
        rounds: The number of rounds, from 1 to 500.
        serve: Also start a practice league that a browser on this machine can enter. It runs for an hour, in
            a process that outlives the caller. If it cannot start, the result says why, and is still true.

    Returns:
        The league's folder, its board and each verification.

    Raises:
        BadInput: A number is out of range, or the folder holds something else.
    """
    for flag, value, most in (("entrants", entrants, MAX_ENTRANTS), ("rounds", rounds, MAX_ROUNDS)):
        if not 1 <= value <= most:
            raise BadInput(f"--{flag} must be from 1 to {most:,}, not {value:,}.")
    path = Path(tempfile.mkdtemp(prefix="league-demo-") if folder is None else folder)
    if not _holds_this_demo(path, entrants, rounds):
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise BadInput(f"{path} is in use. Name a new or empty folder.")
        path.mkdir(parents=True, exist_ok=True)
        try:
            play(path, players(entrants), rounds)
        except BaseException:
            for made in path.iterdir():
                shutil.rmtree(made) if made.is_dir() else made.unlink()
            raise
    board = league.board(path)
    edit, edited = _edit(path)
    if not (forgery := path / FORGED).exists():
        forge(forgery)
    played = Demo(
        path,
        board,
        league.verify(path / "public", league_id=board.league_id),
        edit,
        edited,
        forged=league.verify(forgery / "public"),
        caught=league.verify(forgery / "public", prices=forgery / TRUE_PRICES),
    )
    if not serve:
        return played
    says, link, pid = practice.start(path)
    return replace(played, practice_says=says, practice_link=link, practice_pid=pid)


def _holds_this_demo(path: Path, entrants: int, rounds: int) -> bool:
    if not has_store(path):
        return False
    with read_league(path) as snapshot:
        if (snapshot.state.league.origin, snapshot.state.league.seasons) != (ORIGIN, (SEASON,)):
            return False
        season, _ = snapshot.state.season(SEASON)
        return (season.entries, season.released) == (entrants, rounds)


def _edit(path: Path) -> tuple[str, Verification]:
    """Change one digit of one price in a copy, and verify that."""
    with read_league(path) as snapshot:
        digest = snapshot.state.need(Release, SEASON, 1).digest
        price = snapshot.archive.prices(digest).close[-1][0] or ""
    forged = re.sub(r"\d$", lambda digit: str(int(digit[0]) % 9 + 1), price)
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch)
        for part in ("tile", "blobs"):
            shutil.copytree(path / "public" / part, copy / part)
        shutil.copy(path / "public/checkpoint", copy)
        blob = copy / blob_path(digest)
        blob.write_bytes(blob.read_bytes().replace(price.encode(), forged.encode(), 1))
        return f"one price changed from {price} to {forged}", league.verify(copy)
