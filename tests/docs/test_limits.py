"""docs/limits.md gives every limit, as the code has it."""

import re
from dataclasses import asdict
from pkgutil import resolve_name

import pytest

import league
from league.config.limits import MAX_FILE_BYTES, MAX_TOML_BYTES
from league.config.view_keys import read_view_keys
from league.lab.recording import recorded_lines
from league.lab.tasks import read_tasks
from league.runner.side import read_side
from league.server.limits import Limits
from tests.outside import ROOT

# Each row of the page, by its first cell without links, and the constant that it states.
CONSTANTS = {
    "A record": "ledger.limits.MAX_RECORD_BYTES",
    "A blob": "ledger.limits.MAX_BLOB_BYTES",
    "A checkpoint": "ledger.limits.MAX_NOTE_BYTES",
    "A receipt": "ledger.limits.MAX_PROOF_BYTES",
    "Levels of nesting in a record or blob": "ledger.limits.MAX_NESTING",
    "Values in a record or blob": "ledger.limits.MAX_VALUES",
    "Arrays and maps in a record or blob": "ledger.limits.MAX_CONTAINERS",
    "A time, counted from 1970": "ledger.limits.MAX_TIME",
    "Assets in a season": "league.protocol.limits.MAX_ASSETS",
    "Rounds in a season": "league.protocol.limits.MAX_ROUNDS",
    "Markets in a season": "league.protocol.limits.MAX_MARKETS",
    "Entries in a season": "league.protocol.limits.MAX_ENTRIES",
    "Revisions of one decision": "league.protocol.limits.MAX_REVISIONS",
    "A sealed decision": "league.protocol.limits.MAX_SEALED_BYTES",
    "Side data in one release": "league.protocol.limits.MAX_SIDE_BYTES",
    "Trials in one statement": "league.protocol.limits.MAX_TRIALS",
    "Characters in a reason or other text": "league.protocol.limits.MAX_REASON",
    "A strategy, or the record of a search": "league.protocol.limits.MAX_BUNDLE_BYTES",
    "Files in a strategy": "league.protocol.limits.MAX_BUNDLE_FILES",
    "A file's path in a strategy": "league.protocol.limits.MAX_PATH_BYTES",
    "All of one entrant's strategies and records of searches": "league.protocol.limits.ENTRANT_BLOB_BYTES",
    "Key rotations by one entrant": "league.protocol.limits.ENTRANT_ROTATIONS",
    "Searches that one entrant records": "league.protocol.limits.ENTRANT_SEARCHES",
    "Faults of the host in a row, before a run of code is given up": "league.protocol.limits.HOST_FAULTS",
    "An input file": "league.config.limits.MAX_FILE_BYTES",
    "All that an archive, a workbook or a Parquet file expands to": "league.config.limits.MAX_FILE_BYTES",
    "The output of an operator's own command": "league.config.limits.MAX_FILE_BYTES",
    "A file of weights": "league.config.limits.MAX_WEIGHTS_BYTES",
    "A file of side data, tasks or recorded calls": "league.config.limits.MAX_FILE_BYTES",
    "A season file, settings, a rate card, a viewing key, or any other TOML file": (
        "league.config.limits.MAX_TOML_BYTES"
    ),
    "Parts of one dotted key in a TOML file, a strategy's too": "league.config.limits.MAX_KEY_PARTS",
    "A trust policy": "ledger.anchors.policy_file.MAX_POLICY_BYTES",
    "Files in an archive": "league.config.limits.MAX_MEMBERS",
    "Rows in a table": "league.config.limits.MAX_ROWS",
    "Columns in a table": "league.config.limits.MAX_COLUMNS",
    "Characters in one row of a text file": "league.config.limits.MAX_ROW_CHARACTERS",
    "Cells in a table": "league.config.limits.MAX_CELLS",
    "Rows of titles above a table": "league.config.limits.MAX_TITLE_ROWS",
    "One return, as a fraction": "league.tables.units.LARGEST_RETURN",
    "Warnings that are shown": "league.config.limits.MAX_WARNINGS",
    "A parcel file": "league.store.parcel_file.MAX_PARCEL_FILE_BYTES",
    "Lines in a parcel file": "league.store.parcel_file.MAX_LINES",
    "New refusals that one `tick` or `accept` publishes": "league.operator.inbox.MAX_NEW_REFUSALS",
    "A parcel sent over HTTP": "league.entrant.remote.wire.MAX_PARCEL_BYTES",
    "The cover of a parcel sent over HTTP": "league.entrant.remote.wire.MAX_COVER_BYTES",
    "Statements in a parcel sent over HTTP": "league.entrant.remote.wire.MAX_STATEMENTS",
    "A question to a league server": "league.entrant.remote.wire.MAX_QUESTION_BYTES",
    "New statements signed by one entrant's key, per minute": "league.server.limits.Limits.key_statements",
    "All other statements from one address, per minute": "league.server.limits.Limits.address_statements",
    "Questions from one address, per minute": "league.server.limits.Limits.address_questions",
    "Bytes from one address, per minute": "league.server.limits.Limits.address_bytes",
    "The start of each parcel, which `address_bytes` does not count": "league.server.limits.SMALL_BYTES",
    "One parcel that the server takes": "league.server.limits.Limits.parcel_bytes",
    "All parcels that are arriving or waiting": "league.server.limits.Limits.buffer_bytes",
    "Open connections": "league.server.limits.Limits.connections",
    "The wait for a request's head, and again for its body": "league.server.limits.Limits.patience",
    "The wait for one file": "ledger.sources.PATIENCE_SECONDS",
    "Data that must arrive to extend a wait by one second": "ledger.sources.SLOWEST_BYTES_PER_SECOND",
    "Redirects for one file": "ledger.sources.MAX_REDIRECTS",
    "Pauses for one file while its host is busy, in all": "ledger.sources.BUSY_SECONDS",
    "The time for which a host's cache excuses an old checkpoint": "league.verifier.history.CACHE_SECONDS",
    "A page of the site that `verify` reads": "league.verifier.site_check._PAGE_BYTES",
    "Extra room in that page for each entry of the largest season": "league.verifier.site_check._ROW_BYTES",
    "A league server's answer": "league.entrant.remote.wire.MAX_ANSWER_BYTES",
    "Questions that one command asks a league server": "league.entrant.remote.client.MAX_QUESTIONS",
    "Retrying a league server that is busy, or whose reply was lost": (
        "league.entrant.remote.calls.GIVE_UP_SECONDS"
    ),
    "The wait for a witness or a timestamp authority": "ledger.request.PATIENCE_SECONDS",
    "A timestamp": "ledger.anchors.timestamp.MAX_TOKEN_BYTES",
    "The reply of a drand relay": "ledger.timelock.beacon.MAX_REPLY_BYTES",
    "The reply of the ECB, as a price source": "league.sources.ecb._MOST_BYTES",
    "A page from a host that is asked for the time": "league.store.time_sources._PAGE_BYTES",
    "The wait for another command on the same operator's folder": "league.store.folder.LOCK_SECONDS",
    "Processes and threads": "league.runner.limits.Limits.processes",
    "Characters in the title, or in a display name": "league.config.settings.MAX_SITE_LINE",
    "Characters in each other text": "league.config.settings.MAX_SITE_TEXT",
    "Rounds in a schedule or a calendar file": "league.site.agenda.MOST_ROUNDS",
    "Prices on a correction's page": "league.site.corrections.MOST_PRICES",
    "Files on a strategy's page": "league.site.strategies.MOST_FILES",
    "Text shown of one file": "league.site.strategies.FILE_BYTES",
    "Text shown of one strategy": "league.site.strategies.TOTAL_BYTES",
    "Records in a log that the app reads to play or verify": "ledger/log.ts:MAX_RECORDS",
    "All of those records together": "ledger/log.ts:MAX_LOG_BYTES",
    "A strategy that is entered or revealed in the app": "entrant/actions.ts:MAX_STRATEGY_BYTES",
    "Characters of pasted weights": "entrant/paste.ts:MAX_PASTE_LENGTH",
    "A key file that is opened in the app": "entrant/keys.ts:MAX_KEY_FILE_BYTES",
    "A league's `about.json`, when the app reads it": "entrant/connection.ts:MAX_ABOUT_BYTES",
    "The prices, runs and simulated portfolios that it keeps": "protocol/reader.ts:MAX_HELD_BYTES",
    "The blobs that it reads, each time that it reads one": "ledger/blobs.ts:MAX_READ_BYTES",
    "Keys of more than 16,383 characters in one blob": "ledger/cbor.ts:MAX_LONG_KEYS",
    "Characters of a policy that it reads": "ledger/anchors/policy.ts:MAX_POLICY_CHARACTERS",
    "Files in a folder that is chosen in a browser": "ui/places.ts:MAX_FOLDER_FILES",
    "Receipts, checkpoints and viewing keys that are chosen in a browser": "ui/verify/form.tsx:MAX_OWN_FILES",
    "Cautions of one kind that it lists apart": "verifier/cautions.ts:MAX_LISTED",
    "Steps in which it compares seasons, for their cautions": "verifier/cautions.ts:MAX_STEPS",
    "False cosignatures that it checks in full": "verifier/timing/evidence.ts:MAX_FALSE_COSIGNATURES",
    "One line of output": "league.runner.limits.Limits.line_bytes",
    "Printed text, per bar": "league.runner.limits.PRINTED_BYTES",
    "Files in `/tmp`, including the strategy's own": "league.runner.limits.SCRATCH_BYTES",
    "Requests to the host, per bar": "league.runner.limits.ASKS_PER_BAR",
    "Requests to the host and their answers, per run": "league.runner.limits.CALL_BYTES",
    "Pins in a manifest": "league.config.pins.MAX_PINS",
    "The wait for each step of installing them": "league.runner.libraries.INSTALL_SECONDS",
    "`splits` in `league.pbo`": "scoring.v1.overfit.MAX_SPLITS",
    "Splits times observations in `league.cpcv`": "scoring.validation.folds.MAX_INDEXES",
    "`audit --runs`": "league.cheats.api.MAX_RUNS",
    "`demo --entrants`": "league.showcase.story.MAX_ENTRANTS",
    "`demo --rounds`": "league.showcase.season.MAX_ROUNDS",
    "`generate --turns`": "league.lab.generating.MOST_TURNS",
    "Tasks in `league.ablation`": "league.lab.task_results.MAX_TASKS",
    "Calls for one decision of the stock model entry": "league.lab.template.agent.MOST_CALLS",
    "Notes that the stock model entry keeps": "league.lab.template.agent.MOST_NOTES",
    "A pause that a model's server may ask for": "league.lab.refusals.LONGEST_PAUSE",
    "Characters in an answer of `league mcp`": "league.lab.mcp.replies.MAX_CHARACTERS",
    "A program's request to a model": "league.lab.host._REQUEST_BYTES",
    "A model's reply": "league.lab.chat._REPLY_BYTES",
}
UNITS = {"": 1, "bytes": 1, "s": 1, "KiB": 2**10, "MiB": 2**20}
NO_LIMITS = {"BARS_TO_REFILL", "MINUTE", "MOST_NOTES"}
SERVER_SETTINGS = {key: f"league.server.limits.Limits.{key}" for key in asdict(Limits()) if key != "proxies"}

PAGE = re.sub(r"\[([^]]+)\]\([^)]+\)", r"\1", (ROOT / "docs/limits.md").read_text("utf-8"))
ROWS = [
    [cell.strip() for cell in line.split("|")[1:-1]]
    for line in PAGE.splitlines()
    if "|" in line and not line.startswith(("| What |", "|---"))
]


def value_of(constant):
    if ":" not in constant:
        return resolve_name(constant)
    file, name = constant.split(":")
    source = (ROOT / "league/app" / file).read_text("utf-8")
    return eval(re.search(rf"const {name} = ([\d_* ]+);", source)[1])


@pytest.mark.parametrize(("what", "limit"), [row[:2] for row in ROWS])
def test_a_number_on_the_page_is_the_codes(what, limit):
    number, _, unit = limit.partition(" ")
    assert float(number.replace(",", "")) * UNITS[unit] == value_of(CONSTANTS[what])


def test_each_row_has_a_constant_and_each_constant_a_row():
    assert sorted(row[0] for row in ROWS) == sorted(CONSTANTS)


def test_each_server_setting_is_named_in_its_row():
    named = {row[2].strip("`"): CONSTANTS[row[0]] for row in ROWS if any(row[2:])}
    assert named == SERVER_SETTINGS


@pytest.mark.parametrize(
    ("read", "limit"),
    [
        (lambda path: read_side(path, ["AAA"], {}, daily=False), MAX_FILE_BYTES),
        (read_tasks, MAX_FILE_BYTES),
        (recorded_lines, MAX_FILE_BYTES),
        (lambda path: league.verify(path, entry="a", challenge="a", signed=path), MAX_FILE_BYTES),
        (lambda path: league.invite(path, path), MAX_FILE_BYTES),
        (read_view_keys, MAX_TOML_BYTES),
        (lambda path: league.model_host(path).__enter__(), MAX_TOML_BYTES),
    ],
    ids=["side data", "tasks", "a recording", "a proof", "a card", "a viewing key", "a rate card"],
)
def test_a_file_past_its_limit_is_refused(tmp_path, read, limit):
    with (path := tmp_path / "large").open("wb") as file:
        file.truncate(limit + 1)
    with pytest.raises(league.BadInput, match=f"more than {limit // 2**20} MiB, the limit"):
        read(path)


def test_no_limit_is_left_off_the_page():
    files = [*ROOT.glob("ledger/**/limits.py"), *ROOT.glob("league/**/limits.py")]
    wanted = {
        ".".join([*file.relative_to(ROOT).with_suffix("").parts, name])
        for file in files
        for name in set(re.findall(r"^([A-Z][A-Z_]+) = ", file.read_text("utf-8"), re.M)) - NO_LIMITS
    }
    assert len(files) >= 5
    assert wanted - set(CONSTANTS.values()) == set()
