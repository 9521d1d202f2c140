"""What a person may sign at the command line, but a model is stopped from signing by mistake."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from league.auditor.duties import entry_duties, moment_of
from league.config.keys import Keys
from league.config.times import When
from league.config.toml import bundled_toml
from league.entrant.decisions import still_sealed
from league.entrant.identity import entrant_of
from league.entrant.outbox import time_of
from league.entrant.strategies import committed_to, is_run, season_to_enter, why_it_cannot_run
from league.errors import Refused
from league.lab.template import agent
from league.protocol import calendar
from league.protocol.bundle import Bundle
from league.protocol.state import State
from league.protocol.values import shown_time
from league.reader.selection import own_entries
from league.store.access import read_league
from ledger.hashing import blob_digest

_EARLY = "Nothing was published. Wait or, if the user wants everyone to see it now, give `early=true`."


@dataclass(frozen=True)
class Checks:
    state: State
    keys: Keys
    now: int

    def can_run(self, bundle: Bundle, code: bool | None, season: str | None) -> None:
        rules = season_to_enter(self.state, season, self.keys.name, self.now)
        runs = is_run(bundle, rules) if code is None else code
        if rules.entries.kinds == ("sealed" if runs else "code"):
            remedy = (
                "sealed decisions. Give a `description` and no `code`, and then `decide` each round"
                if runs
                else "code. Give a program as `code_text`, and leave out `code`"
            )
            raise Refused(f"season {rules.name} takes only {remedy}.")
        if runs and (error := why_it_cannot_run(bundle, rules) or _slip_in_settings(bundle)):
            raise Refused(
                f"this code cannot run: {error}. Nothing was entered. Give plain source, with no Markdown "
                "around it, and try it with `backtest` first."
            )

    def owed_code(self, season: str | None, entry: str | None) -> list[str]:
        """A warning for each strategy that is due."""
        return [
            f'the code of {each.name} in {each.season} is due. Call `reveal` with `what="strategy"`'
            for each in own_entries(self.state, entrant_of(self.state, self.keys), season, entry)
            for duty in entry_duties(moment_of(self.state, each.season, self.now), each)
            if duty.duty == "reveal-strategy" and duty.state != "upcoming"
        ]

    def decision_is_due(self, number: int, season: str | None, entry: str | None) -> None:
        for each in own_entries(self.state, entrant_of(self.state, self.keys), season, entry):
            its, rules = self.state.season(each.season)
            if number in still_sealed(self.state, each) and not calendar.is_owed(
                its, rules, number, self.now
            ):
                since = shown_time(calendar.owed_from(its, rules, number)) or "the prices are out"
                raise Refused(f"round {number} of {each.name} is not due until {since}. {_EARLY}")

    def strategy_is_due(self, bundle: Bundle, season: str | None, entry: str | None) -> None:
        """One that is never owed may be shown once no round is open, when a copy is of no use."""
        chosen, _ = committed_to(self.state, self.keys, blob_digest(bundle.encode()), season, entry)
        moment = moment_of(self.state, chosen.season, self.now)
        owed = next((each for each in entry_duties(moment, chosen) if each.duty == "reveal-strategy"), None)
        if owed and owed.state == "upcoming":
            raise Refused(f"the code of {chosen.name} is not due until {owed.since}. {_EARLY}")
        if not (owed or chosen.bundle) and calendar.next_open_round(moment.season, moment.rules, self.now):
            raise Refused(f"{chosen.name} owes no strategy, and rivals could still copy it. {_EARLY}")


def _slip_in_settings(bundle: Bundle) -> str | None:
    """Only the settings of the agent that `league model new` writes are known here."""
    if bundle.files.get("agent.py") == Path(agent.__file__).read_bytes():
        try:
            settings = agent.read_settings(bundled_toml(bundle.files.get("model.toml", b"")))
        except (ValueError, RecursionError) as error:
            return f"model.toml: {error}"
        for name, value in settings.items():
            if type(value) is int and value >= 2**63:
                return f"model.toml: {name} is larger than a whole number in TOML may be"
    return None


@contextmanager
def checking(place: str, keys: Keys, at: When | None) -> Iterator[Checks]:
    with read_league(place) as snapshot:
        yield Checks(snapshot.state, keys, time_of(snapshot, at))
