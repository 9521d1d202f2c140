"""What `league new` tells its operator."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from league.config.keys import next_key_path
from league.config.settings import SETTINGS
from league.protocol.values import listed
from league.starter import files
from league.starter.plan import Plan
from league.store.folder import OPERATOR_KEY


def notes(plan: Plan) -> Iterator[str]:
    first = plan.sources[0]
    if not plan.private:
        yield f"The league publishes its prices. {first.terms}"
    elif not first.may_republish:
        yield f"It is private because of its prices. {first.terms} With permission, you can use --public."
    if plan.private and plan.kind != "solo":
        yield "In a private season you can read every decision before its deadline, so you should not enter."
    yield (
        f"`league tick` will contact {' and '.join(each.name for each in plan.sources)} for prices, three "
        f"public authorities for timestamps ({listed(files.AUTHORITIES)}), and drand's public relays. "
        f"{SETTINGS} names them all."
    )


def next_steps(plan: Plan, path: Path, is_open: bool) -> Iterator[str]:
    def typed(name: str = "") -> str:
        return shlex.quote(str(path / name))

    keys = [OPERATOR_KEY, *([files.OWN_KEY] if plan.kind == "solo" else [])]
    spares = " and ".join(str(next_key_path(path / each)) for each in keys)
    yield f"Move {spares} offline. Nothing else can replace a lost key."
    if plan.kind == "club":
        yield from _on_github(plan, path)
    if not is_open:
        yield f"Edit {path / files.SEASON}, and then open it: league open {typed()} {typed(files.SEASON)}"
    if plan.kind == "club":
        yield f"Upload the league: league tick {typed()}"
        return
    if plan.kind == "contest":
        yield f"Start the server, by hand or with {path / 'league.service'}: league serve {typed()}"
        yield f"Have a reverse proxy pass {plan.url} on to its port, 8080."
    else:
        yield f"Have your host serve {plan.push or path / 'public'} at {plan.url}."
    yield f"Start the timer: (crontab -l; cat {typed('crontab')}) | crontab -"
    if plan.kind == "solo":
        enter = f"league commit strategy {typed()} FILE --key {typed(files.OWN_KEY)}"
        yield f"Describe your strategy in a file, and enter: {enter}"


def _on_github(plan: Plan, path: Path) -> Iterator[str]:
    if not files.installed_from():
        yield f"In {path / files.REQUIREMENTS}, say where the job gets forward-league, and `git add` it."
    yield (
        f"On GitHub, create {plan.repository}, which is empty, and {plan.repository}-inbox, which is public "
        "and has a README. Let members write to the inbox alone."
    )
    yield (
        f"In the settings of {plan.repository}, choose GitHub Actions as the source of Pages, and add the "
        f"text of {path / OPERATOR_KEY} as the secret LEAGUE_KEY."
    )
