"""The tables of an export. SQLite keeps the comments, so `.schema` shows them too."""

TABLES = """
CREATE TABLE league (
    league_id TEXT PRIMARY KEY, origin TEXT, admission TEXT, rehearsal INTEGER,
    size INTEGER, head TEXT -- How many records were exported, and the hash of the last.
);
CREATE TABLE records (
    record INTEGER PRIMARY KEY, time TEXT, kind TEXT,
    author TEXT, -- operator, entrant, or anyone for a reveal, which is not signed.
    entrant TEXT REFERENCES entrants, key TEXT REFERENCES keys,
    flagged INTEGER, -- Signed after the point at which the key was reported stolen.
    season TEXT REFERENCES seasons, entry TEXT, first_round INTEGER, last_round INTEGER,
    says TEXT, body TEXT, hash TEXT,
    FOREIGN KEY (season, entry) REFERENCES entries
);
CREATE TABLE entrants (entrant TEXT PRIMARY KEY, record INTEGER REFERENCES records, recorded_trials INTEGER);
CREATE TABLE keys (
    key TEXT PRIMARY KEY,
    entrant TEXT REFERENCES entrants, -- Null for the operator.
    since INTEGER REFERENCES records, retired INTEGER REFERENCES records,
    compromised_after INTEGER REFERENCES records
);
CREATE TABLE seasons (
    season TEXT PRIMARY KEY, record INTEGER REFERENCES records, kind TEXT, preset TEXT, source TEXT,
    periods_per_year REAL, rounds INTEGER, released INTEGER, no_awards TEXT,
    board INTEGER REFERENCES boards, -- The latest.
    rules TEXT, -- As amended, in JSON, without the rounds and their keys.
    version INTEGER, grace_ends TEXT,
    settles_at TEXT, settled INTEGER REFERENCES records, -- By the operator's clock, which proves nothing.
    private INTEGER,
    opened INTEGER -- The last round with prices and weights here. In a private season, keys decide that.
);
CREATE TABLE assets (
    season TEXT REFERENCES seasons,
    asset TEXT, -- Its present name, which every table uses.
    place INTEGER, retired_from INTEGER,
    last_price REAL, -- As a ruling stated it. It counts only if the asset's prices stopped.
    PRIMARY KEY (season, asset)
);
CREATE TABLE asset_names ( -- Under rules 2, the name of a renamed asset in each round.
    season TEXT, round INTEGER, asset TEXT, name TEXT,
    PRIMARY KEY (season, round, asset),
    FOREIGN KEY (season, round) REFERENCES rounds, FOREIGN KEY (season, asset) REFERENCES assets
) WITHOUT ROWID;
CREATE TABLE rounds (
    season TEXT REFERENCES seasons, round INTEGER, deadline TEXT, starts TEXT, ends TEXT,
    release INTEGER REFERENCES releases, -- The one in force.
    first_bar TEXT, last_bar TEXT,
    PRIMARY KEY (season, round)
);
CREATE TABLE entries (
    season TEXT REFERENCES seasons, entry TEXT, entrant TEXT REFERENCES entrants,
    record INTEGER REFERENCES records, decides TEXT, own_trials INTEGER, first_round INTEGER,
    strategy_revealed INTEGER REFERENCES records, withdrawn INTEGER REFERENCES records,
    ruled_out INTEGER REFERENCES records, continues_season TEXT, continues_entry TEXT,
    set_aside INTEGER, -- Ruled out under rules 2, so that it has no slot and holds up no board.
    reveals_end TEXT, -- When grace ends for this entry, if that is known.
    PRIMARY KEY (season, entry), FOREIGN KEY (continues_season, continues_entry) REFERENCES entries
);
CREATE TABLE owners ( -- Whose each entry was. `entries` has only the present owner.
    record INTEGER PRIMARY KEY REFERENCES records, -- That entered it, or handed it over.
    season TEXT, entry TEXT, entrant TEXT REFERENCES entrants, first_round INTEGER,
    last_round INTEGER, -- Null for the present owner.
    FOREIGN KEY (season, entry) REFERENCES entries
);
CREATE TABLE commitments (
    record INTEGER PRIMARY KEY REFERENCES records, season TEXT, entry TEXT, round INTEGER, revision INTEGER,
    fate TEXT, -- counted, replaced or voided.
    FOREIGN KEY (season, entry) REFERENCES entries
);
CREATE TABLE decisions (
    season TEXT, entry TEXT, round INTEGER,
    seed INTEGER, -- 0 for a sealed entry.
    status TEXT, committed INTEGER REFERENCES commitments, revealed INTEGER REFERENCES records,
    PRIMARY KEY (season, entry, round, seed),
    FOREIGN KEY (season, entry) REFERENCES entries, FOREIGN KEY (season, round) REFERENCES rounds
) WITHOUT ROWID;
CREATE TABLE weights ( -- Of the decisions that count. Zeros are left out.
    season TEXT, entry TEXT, round INTEGER, seed INTEGER, asset TEXT, weight REAL,
    PRIMARY KEY (season, entry, round, seed, asset),
    FOREIGN KEY (season, entry, round, seed) REFERENCES decisions,
    FOREIGN KEY (season, asset) REFERENCES assets
) WITHOUT ROWID;
CREATE TABLE releases (
    record INTEGER PRIMARY KEY REFERENCES records, season TEXT REFERENCES seasons,
    first_round INTEGER, last_round INTEGER,
    correction TEXT -- The reason, if it is one.
);
CREATE TABLE prices ( -- Of every release, replaced or not. A null close is a gap.
    release INTEGER REFERENCES releases, season TEXT, time TEXT, asset TEXT,
    close REAL, open REAL, high REAL, low REAL, volume REAL, spread REAL, carry REAL,
    PRIMARY KEY (release, time, asset), FOREIGN KEY (season, asset) REFERENCES assets
) WITHOUT ROWID;
CREATE TABLE bars (
    season TEXT, time TEXT, round INTEGER, benchmark REAL,
    PRIMARY KEY (season, time), FOREIGN KEY (season, round) REFERENCES rounds
) WITHOUT ROWID;
CREATE TABLE returns ( -- As the exported records project, signed or not. Seeds are averaged.
    season TEXT, entry TEXT, time TEXT, round INTEGER,
    net REAL, -- After costs, in excess of cash.
    costs REAL, turnover REAL, gross REAL,
    u REAL, -- The return over its ex-ante risk.
    equity REAL,
    PRIMARY KEY (season, entry, time),
    FOREIGN KEY (season, entry) REFERENCES entries, FOREIGN KEY (season, time) REFERENCES bars
) WITHOUT ROWID;
CREATE TABLE boards (
    record INTEGER PRIMARY KEY REFERENCES records, season TEXT REFERENCES seasons,
    through_round INTEGER, final INTEGER, digest TEXT, restates TEXT,
    claimed INTEGER -- Of a private season, and past the keys that were given. Its rows are not checked.
);
CREATE TABLE rows (
    board INTEGER REFERENCES boards, season TEXT, entry TEXT, position INTEGER, verdict TEXT,
    provenance TEXT, trials INTEGER, bars INTEGER,
    total_return REAL, sharpe REAL, psr REAL, dsr REAL, dsr_z REAL, max_drawdown REAL, e_value REAL,
    log_e_value REAL, mean_return REAL, m6_ir REAL, rps REAL, m6_rank REAL, reason TEXT,
    PRIMARY KEY (board, entry), FOREIGN KEY (season, entry) REFERENCES entries
) WITHOUT ROWID;
CREATE TABLE gates (
    board INTEGER, entry TEXT, gate TEXT, status TEXT, value REAL, threshold REAL, code TEXT, reason TEXT,
    PRIMARY KEY (board, entry, gate), FOREIGN KEY (board, entry) REFERENCES rows
) WITHOUT ROWID;
CREATE TABLE rulings (
    record INTEGER PRIMARY KEY REFERENCES records, season TEXT REFERENCES seasons,
    act TEXT, entry TEXT, asset TEXT, reason TEXT,
    entrant TEXT, -- Who was admitted, and may never have joined, or who was handed the entry.
    last_price REAL, grace_until TEXT,
    FOREIGN KEY (season, entry) REFERENCES entries
);
"""

INDEXES = {
    "records": ["kind, time", "time", "season, entry, first_round", "entrant", "key"],
    "keys": ["entrant"],
    "entries": ["entrant"],
    "owners": ["season, entry", "entrant"],
    "rounds": ["release"],
    "commitments": ["season, entry, round"],
    "decisions": ["status", "season, round"],
    "weights": ["season, asset, round"],
    "releases": ["season"],
    "prices": ["season, asset, time"],
    "returns": ["season, time"],
    "boards": ["season"],
    "rows": ["season, entry"],
    "gates": ["gate, status"],
    "rulings": ["season, entry"],
}

VIEWS = {
    "standings": """
        SELECT entries.entrant, rows.*, boards.claimed FROM seasons
        JOIN boards ON boards.record = seasons.board
        JOIN rows ON rows.board = seasons.board
        JOIN entries ON (entries.season, entries.entry) = (rows.season, rows.entry)
        ORDER BY seasons.record, position IS NULL, position, rows.entry""",
    "unmet_gates": """
        SELECT season, gates.* FROM seasons JOIN gates USING (board) WHERE status != 'pass'""",
    "prices_in_force": """
        SELECT round, prices.* FROM rounds
        JOIN prices ON prices.release = rounds.release AND time BETWEEN first_bar AND last_bar""",
    "round_returns": """
        SELECT returns.season, returns.entry, returns.round,
            returns.equity / coalesce(earlier.equity, 1) - 1 AS net, returns.equity
        FROM rounds
        JOIN returns
            ON (returns.season, returns.time, returns.round) = (rounds.season, last_bar, rounds.round)
        LEFT JOIN returns AS earlier
            ON (earlier.season, earlier.entry, earlier.time) = (returns.season, returns.entry, first_bar)""",
    "weights_as_named": """
        SELECT weights.*, coalesce(name, asset) AS name
        FROM weights LEFT JOIN asset_names USING (season, round, asset)""",
    "interventions": """
        SELECT record, time, kind, season, entrant, says FROM records
        WHERE kind IN ('ruling', 'data-corrected', 'key-rotated') ORDER BY record""",
}
