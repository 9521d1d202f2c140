"""The files that a new league starts with."""

import json
import shlex
import sys
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from league.config.markets import ALWAYS, ECB
from league.config.settings import SETTINGS
from league.protocol.season import Rules
from league.starter.plan import Plan

SEASON, LINK, REQUIREMENTS, OWN_KEY = "season.toml", "link.txt", "requirements.txt", "me.key"

AUTHORITIES = {
    "Sigstore": "https://timestamp.sigstore.dev/api/v1/timestamp",
    "DigiCert": "http://timestamp.digicert.com",
    "GlobalSign": "http://timestamp.globalsign.com/tsa/r6advanced1",
}
"""`verify --policy public` trusts each one's root."""
RELAYS = tuple(
    f"https://{host}" for host in ("api.drand.sh", "api2.drand.sh", "api3.drand.sh", "drand.cloudflare.com")
)

_TEMPLATES = {
    "solo": {"crontab": "crontab"},
    "contest": {"crontab": "crontab", "league.service": "league.service"},
    "club": {
        ".github/workflows/league.yml": "league.yml",
        "push.sh": "push.sh",
        REQUIREMENTS: REQUIREMENTS,
        "settings.toml": "settings.toml",
    },
}
"""By kind, each file with its template. A club's job finds its settings in the repository."""
_ECB_CREDIT = "ECB reference rates, as euros per unit or as cross rates. Source: European Central Bank"


def season_file(plan: Plan, board_every: int = 1) -> str:
    credit = _ECB_CREDIT if plan.sources[0].market == ECB else plan.sources[0].name
    return _render(SEASON, plan=plan, credit=credit, board_every=board_every)


def file_names(plan: Plan) -> list[str]:
    return [SEASON, LINK, *_TEMPLATES[plan.kind], SETTINGS]


def other_files(plan: Plan, rules: Rules, folder: Path, league_id: str) -> dict[str, str]:
    """All but the season file."""
    needed = {each.extra for each in plan.sources} | {
        "markets" for code in rules.markets if code not in (ALWAYS, ECB)
    }
    extras = ",".join(sorted(filter(None, needed)))
    values = {
        "plan": plan,
        "league_id": league_id,
        "folder": str(folder.resolve()),
        "command": shlex.join([sys.executable, "-m", "league"]),
        "authorities": AUTHORITIES,
        "relays": RELAYS,
        "installed_from": installed_from(),
        "extras": f"[{extras}]" if extras else "",
    }
    templates = _TEMPLATES[plan.kind] | {SETTINGS: "settings.toml"}
    return {LINK: f"{plan.url}#id={league_id}\n"} | {
        name: _render(each, **values) for name, each in templates.items()
    }


def installed_from() -> str | None:
    """The commit that pip installed, as it recorded it (PEP 610), if another machine could fetch that."""
    with suppress(PackageNotFoundError, KeyError):
        origin = json.loads(distribution("forward-league").read_text("direct_url.json") or "{}")
        if not origin["url"].startswith("file:"):
            return f"{origin['vcs_info']['vcs']}+{origin['url']}@{origin['vcs_info']['commit_id']}"
    return None


def _render(template: str, **values: Any) -> str:
    """A workflow has a use of its own for double braces."""
    templates = Environment(
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        loader=PackageLoader("league.starter"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {
        "toml": lambda value: json.dumps(value, ensure_ascii=False),
        "shell": shlex.quote,
        "cron": lambda text: text.replace("%", r"\%"),
        "unit": lambda text: text.replace("\\", "\\\\").replace("%", "%%").replace("$", "$$"),
    }
    return templates.get_template(template).render(values)
