"""What the operator says of a league and of its entrants. It is no part of the log, so it can be erased."""

import json
from contextlib import suppress
from pathlib import Path

from league.config.settings import SiteSettings
from league.protocol.state import Entrant, State
from league.site import paths


def about_file(state: State, site: SiteSettings) -> str:
    """For the app. It has only those who have joined, each under the exact name that the log has."""
    entrants = ((state.get(Entrant, name), shown) for name, shown in sorted(site.names.items()))
    names = {entrant.name: shown for entrant, shown in entrants if entrant}
    return json.dumps(dict(site) | {"names": names}, ensure_ascii=False, indent=2) + "\n"


def last_published(folder: Path) -> SiteSettings:
    with suppress(OSError, ValueError):
        return SiteSettings.model_validate_json((folder / paths.ABOUT).read_bytes())
    return SiteSettings()


def called(site: SiteSettings, entrant: str) -> str:
    """Empty, or a display name in quotes. No signed name has those, so it cannot pass for one."""
    shown = site.names.get(entrant.lower())
    return f"\N{LEFT DOUBLE QUOTATION MARK}{shown}\N{RIGHT DOUBLE QUOTATION MARK}" if shown else ""


def byline(site: SiteSettings, entry: str, entrant: str) -> str:
    """What stands beside an entry's name: its entrant's signed name if that differs, and the display name."""
    return " ".join(filter(None, (entrant if entrant != entry else "", called(site, entrant))))
