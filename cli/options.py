"""The arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

League = Annotated[str, Argument(metavar="LEAGUE", help="A league's folder, its public folder, or its URL.")]
Folder = Annotated[str, Argument(metavar="DIR", help="The operator's folder.")]
PriceFiles = Annotated[
    list[str], Argument(metavar="FILE...", help="Price files. Name a one-asset file as NAME=FILE.")
]

Json = Annotated[bool, Option("--json", help="Print one JSON document, errors too.")]
At = Annotated[
    str | None, Option(metavar="INSTANT", help="In a rehearsal, the time, such as 2024-01-05T09:00:00Z.")
]
Key = Annotated[Path, Option(metavar="FILE", help="Your key file.")]
Season = Annotated[str | None, Option(metavar="NAME", help="The season, if there is a choice.")]
Entry = Annotated[str | None, Option(metavar="NAME", help="The entry, if there is a choice.")]
Reason = Annotated[str, Option(metavar="TEXT", help="Why. It is published with the record.")]
Html = Annotated[Path | None, Option(metavar="FILE", help="Also write a report, as one page with charts.")]
Diagnostics = Annotated[bool, Option("--diagnostics", help="Add statistics that decide nothing.")]
Year = Annotated[
    float | None, Option(metavar="N", help="Bars in a year. By default from the dates, and else 252.")
]
DryRun = Annotated[bool, Option("--dry-run", help="Check and show it, and write nothing.")]
ViewKeys = Annotated[
    list[Path] | None,
    Option("--view-key", metavar="FILE", help="A viewing key, which opens a private season. One for each."),
]
Passphrase = Annotated[
    bool,
    Option(
        "--passphrase", help="Lock the key files with a passphrase: asked for, or from LEAGUE_PASSPHRASE."
    ),
]
Receipt = Annotated[
    str | None,
    Option(metavar="FILE", help="Where to keep the receipt. By default, in a folder beside the key file."),
]
Out = Annotated[
    str | None, Option(metavar="FILE", help="Write the signed statement here, for the operator to accept.")
]

FILES = "Reading files"
READING = {
    "column": Annotated[
        list[str] | None,
        Option(
            metavar="[ROLE=]NAME",
            help="The column of prices, weights or returns, or of a role such as time. Repeatable.",
            rich_help_panel=FILES,
        ),
    ],
    "dates": Annotated[
        Literal["dmy", "mdy"] | None, Option(help="Whether day or month is first.", rich_help_panel=FILES)
    ],
    "decimal": Annotated[
        Literal["point", "comma"] | None, Option(help="The decimal mark.", rich_help_panel=FILES)
    ],
    "units": Annotated[
        Literal["fraction", "percent", "prices"] | None,
        Option(help="What bare weights or returns are.", rich_help_panel=FILES),
    ],
    "timezone": Annotated[
        str | None, Option(metavar="ZONE", help="The zone of times that name none.", rich_help_panel=FILES)
    ],
    "stamps": Annotated[
        Literal["open", "close"] | None,
        Option(help="Which end of a bar its time names.", rich_help_panel=FILES),
    ],
    "encoding": Annotated[
        str | None, Option(metavar="NAME", help="The text encoding.", rich_help_panel=FILES)
    ],
    "sheet": Annotated[
        str | None, Option(metavar="NAME", help="The sheet of a workbook.", rich_help_panel=FILES)
    ],
}
"""The flags that a command gets in place of its `reading` parameter."""
