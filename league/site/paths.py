"""Where each page is, below the published folder. Links and `verify` rely on these paths for ever."""

import re

HOME = "index.html"
LOG = "log/index.html"
APP = "app.html"
ABOUT = "about.json"
RECORDS_PER_PAGE = 200

_RESERVED = re.compile("index|con|prn|aux|nul|com[0-9]|lpt[0-9]")
"""A folder's own page, and the devices of Windows."""


def slug(name: str) -> str:
    """A file name that is safe on every system and in a URL. Names that differ beyond case stay apart."""
    plain = name.lower().replace("_", "__").replace(".", "_-")
    return f"{plain}_" if _RESERVED.fullmatch(plain) else plain


def season_folder(season: str) -> str:
    return f"seasons/{slug(season)}/"


def season_page(season: str) -> str:
    return f"{season_folder(season)}index.html"


def schedule_page(season: str) -> str:
    return f"{season_folder(season)}schedule.html"


def calendar_file(season: str) -> str:
    return f"{season_folder(season)}deadlines.ics"


def correction_page(season: str, record: int) -> str:
    return f"{season_folder(season)}corrections/{record}.html"


def boards_page(season: str) -> str:
    return f"{season_folder(season)}boards/index.html"


def board_page(season: str, record: int) -> str:
    return f"{season_folder(season)}boards/{record}.html"


def entry_page(season: str, entry: str) -> str:
    return f"{season_folder(season)}entries/{slug(entry)}.html"


def strategy_page(season: str, entry: str) -> str:
    return f"{season_folder(season)}strategies/{slug(entry)}.html"


def entrant_page(entrant: str) -> str:
    return f"entrants/{slug(entrant)}.html"


def rounds_page(season: str, entry: str, first: int) -> str:
    return f"{season_folder(season)}rounds/{slug(entry)}/{first}.html"


def badge(season: str, entry: str) -> str:
    return f"{season_folder(season)}badges/{slug(entry)}.svg"


def log_page(record: int) -> str:
    """The page that holds a record. It is named for its first one."""
    return f"log/{record - record % RECORDS_PER_PAGE}.html"


def record_link(record: int) -> str:
    return f"{log_page(record)}#r{record}"


def is_personal(path: str) -> bool:
    """Whether it is one entrant's or one entry's."""
    return path.startswith("entrants/") or path.split("/")[2:3] in (["entries"], ["badges"])


def root_from(page: str) -> str:
    """What turns one of these paths into a link on `page`."""
    return "../" * page.count("/")
