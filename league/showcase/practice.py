"""A practice league that the demo's reader can enter. It runs on the real clock, and replays past prices.

`start` runs this module as a process of its own, which outlives the demo. That process answers with one
line of JSON, and from then on writes only to a file in its folder.
"""

import json
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import league
from league.config.settings import SETTINGS
from league.config.times import DAY
from league.errors import BadInput, LeagueError, Unavailable
from league.protocol.values import as_datetime
from league.showcase.field import CREDIT, Player, buy_and_hold, by_asset, coin_flips, ecb_prices, momentum
from league.showcase.season import enter
from league.site.app import NOT_BUILT, shipped_app
from league.site.paths import APP

LIFETIME = 3_600
ROUND = 120
BARS = 5
"""To a round. Each replays one trading day."""
ROUNDS = LIFETIME // ROUND - 2
"""One round's time goes to entering, and one to reading the final board."""
NOTICE = 5
SEASON = "practice"
OUTPUT = "practice.log"
SOURCE = (
    "A replay for practice: each round of two minutes plays five past trading days, whose prices anyone can "
    f"look up. {CREDIT}"
)
DESCRIPTION = (
    "Trade currencies with pretend money, on a replay of the European Central Bank's past exchange rates. "
    "Your cash is in euros, so holding USD gains when the dollar rises against the euro. "
    "A new round starts every two minutes, and replays one week."
)

_HISTORY = 80
_PAUSE = 3
_PLAYERS = (Player("momentum", momentum), Player("buy-and-hold", buy_and_hold), Player("coins", coin_flips))


class Started(NamedTuple):
    says: str
    """What the reader should know of it, or why there is none."""
    link: str | None = None
    pid: int | None = None


class Practice:
    """The operator and the built-in players."""

    def __init__(self, folder: Path) -> None:
        # Deadlines fall on whole minutes.
        self.folder, self.start = folder, int(time.time()) // 60 * 60 + ROUND + NOTICE
        self._days = list(ecb_prices().values())[-(_HISTORY + BARS * ROUNDS + 1) :]
        self._rng, self._decided, self._released = random.Random(), 0, 0
        league.init(folder, origin="example.org/practice")
        (folder / SETTINGS).write_text(
            f'[site]\ntitle = "Practice league"\ndescription = "{DESCRIPTION}"\n', "utf-8"
        )
        schedule = {"start": as_datetime(self.start), "every": f"{ROUND}s", "deadline": f"{NOTICE}s"}
        season = {
            "name": SEASON,
            "rules": 2,
            "assets": list(self._days[0]),
            "close": "00:00 UTC",
            "source": SOURCE,
            # Verifiers go by the bars' times. At 252, they would find that the rules flatter every loser.
            "periods_per_year": 365 * DAY * BARS // ROUND,
            "schedule": schedule | {"rounds": ROUNDS},
            "entries": {"late": True},
            "reveal": {"seal": "operator"},
            "costs": {"fee_bps": 1},
        }
        self._keys = enter(folder, season, _PLAYERS)

    def advance(self) -> None:
        """Do all that is due by now."""
        elapsed = int(time.time()) - self.start
        ended, next_open = min(elapsed // ROUND, ROUNDS), (elapsed + NOTICE) // ROUND + 2
        if ended > self._released:
            league.reveal_data(self.folder, self._prices(ended))
            self._released = ended
        if self._decided < next_open <= ROUNDS:
            self._decide(next_open)
            self._decided = next_open
        if error := league.tick(self.folder).error:
            raise Unavailable(error)

    def _prices(self, through: int) -> dict[str, dict[object, float]]:
        bars = {
            as_datetime(self.start + (place - _HISTORY) * ROUND // BARS): day
            for place, day in enumerate(self._days[: _HISTORY + BARS * through + 1])
        }
        return by_asset(bars)

    def _decide(self, number: int) -> None:
        """The players see no more than the reader can: the prices that have been released."""
        seen = self._days[: _HISTORY + BARS * self._released + 1]
        for player in _PLAYERS:
            if weights := player.strategy(seen, number, self._rng):
                league.commit_decision(self.folder, weights, key=self._keys[player.name], round=number)


def start(parent: Path) -> Started:
    """In a new folder under `parent`. It raises nothing, since the demo stands without it."""
    try:
        link, pid = _spawn(Path(tempfile.mkdtemp(prefix="practice-", dir=parent)).resolve())
    except (LeagueError, OSError) as error:
        return Started(f"There is no practice league to enter, because {str(error).rstrip('.')}.")
    stop = f"taskkill /F /PID {pid}" if sys.platform == "win32" else f"kill {pid}"
    says = (
        "A practice league is now running, on this machine only. Each round takes two minutes and replays a "
        "past week of the ECB's prices, so you see your standing within a few minutes of entering.\n"
        f"It stops by itself after an hour. To stop it sooner, end process {pid}: {stop}"
    )
    if shipped_app() is None:
        return Started(f"{says}\nIt takes only the command line's entries: {NOT_BUILT}.", link, pid)
    return Started(says, link.replace("#", f"/{APP}#"), pid)


def _spawn(folder: Path) -> tuple[str, int]:
    with (folder / OUTPUT).open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(folder / "league")],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=output,
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )
    # A caller that lives on would otherwise keep the ended process in the system's table.
    threading.Thread(target=process.wait, daemon=True).start()
    assert process.stdout
    try:
        with process.stdout:
            answer = json.loads(process.stdout.readline() or "{}")
    except BaseException:
        process.kill()
        raise
    if "link" not in answer:
        raise Unavailable(answer.get("error", f"its process ended at once. {folder / OUTPUT} says why"))
    return answer["link"], process.pid


def run(folder: Path, pause: Callable[[float], None] = time.sleep) -> None:
    ends = time.time() + LIFETIME
    try:
        practice = Practice(folder)
        practice.advance()
        server = league.serve(folder, warn=_note)
    except LeagueError as error:
        _answer(error=str(error))
        return
    with server:
        _answer(link=server.link)
        while time.time() < ends:
            try:
                practice.advance()
            except BadInput:  # Its folder has been removed.
                raise
            except LeagueError as error:
                _note(str(error))
            pause(_PAUSE)


def _answer(**answer: str) -> None:
    print(json.dumps(answer), flush=True)  # noqa: T201


def _note(line: str) -> None:
    print(line, file=sys.stderr, flush=True)  # noqa: T201


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    run(Path(sys.argv[1]))
