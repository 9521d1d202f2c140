"""Each parser as a plain function of bytes, with inputs that it accepts for a fuzzer to start from."""

import gzip
import io
import json
import warnings
import zipfile
from contextlib import suppress
from functools import cache, partial

import numpy as np

from league.backtests.dated_weights import read_dated_weights
from league.config.keys import Keys, passphrase, read_keys
from league.config.season import read_season
from league.errors import EntrantFault, LeagueError
from league.protocol.bars import bars_of
from league.protocol.bundle import Bundle
from league.protocol.decisions import RunDecisions
from league.protocol.prices import Prices
from league.protocol.season import Rules
from league.protocol.side import SideData
from league.protocol.view_keys import EncryptedPrices
from league.reader.replay import check_signed
from league.reader.trace import Trace
from league.research.inspector import inspect_prices, inspect_returns, inspect_weights
from league.runner import driver
from league.runner.dialects import Bars, Observations
from league.runner.orders import Portfolio
from league.runner.price_feed import PriceFeed
from league.runner.view import View
from league.tables.prices import read_prices
from league.verifier.forks import check_fork, fixed_roots, parse_claim
from ledger import codec, merkle
from ledger.anchors.policy_file import STARTER, parse_policy
from ledger.checkpoint import parse_checkpoint, sign_checkpoint
from ledger.note import NoteKey, to_base64
from ledger.published import check_tree, read_records
from ledger.receipt import make_receipt
from ledger.tiles import format_bundle
from tests.fuzz import models, operating
from tests.fuzz.kit import FIXTURES, READINGS, Target, as_file, pick, scratch
from tests.fuzz.stories import HALF, SALT, SIDE, SIGNERS, STORIES, Fold, edited, prices, rules, story

FILES = FIXTURES / "files"
ORIGIN = "example.org/fuzz"
MODELS = (Rules, Prices, Bundle, RunDecisions, SideData, Trace, EncryptedPrices)


def attempt(name, data):
    """Whether a target accepts these bytes. Any warning, and any error but a refusal, is raised."""
    with warnings.catch_warnings(action="error"), suppress(LeagueError, EntrantFault):
        TARGETS[name].parse(data)
        return True
    return False


@cache
def _league(lines=None):
    return Fold().play(story("forward")[:lines])


def _claims(records, index=2):
    """A checkpoint of these records, and a receipt under it."""
    tree = merkle.Tree()
    for raw in records:
        tree.add(merkle.leaf_hash(raw))
    head = sign_checkpoint(ORIGIN, tree.size, merkle.root(tree.hashes, tree.size), [SIGNERS["operator"]])
    return head, make_receipt(tree.hashes, index, records[index], head)


def events(data):
    name, edits = pick(tuple(STORIES), data)
    fold = Fold().play(edited(story(name), edits))
    # A season that the rules let in must have a board: here even a refusal is a fault.
    try:
        assert fold.boards() == fold.cold().boards(), "a cache changed a board"
    except LeagueError as error:
        raise AssertionError("an accepted season has no board") from error


def records(data):
    """A record against the state before its index: as it is, and with its body signed afresh."""
    match codec.decode(data):
        case {"index": int(index), "time": time, "statement": {"kind": kind, "body": body}}:
            index %= len(_league().records)
            before, fold = _league(index), Fold()
            fold.values |= before.values
            fold.blobs, fold.id, fold.head = _league().blobs, before.id, before.head
            with suppress(LeagueError):
                return fold.take(data)
            return fold.take(fold.record(story("forward")[index]["signer"], kind, body, time))
    return Fold().take(data)


def blobs(data):
    model, raw = pick(MODELS, data)
    assert model.decode(raw).encode() == raw, "a value was coerced"


def _blob_seeds():
    values = [rules(benchmark="AAA", aliases={"A": "AAA"}), prices(0, 2), {"files": {"a/b": b"c"}}]
    said = {"calls": [{"round": 1, "request": "1", "answer": "2"}], "remarks": [], "notes": ["a"]}
    said |= {"through": 1, "sandbox": "", "fault": None, "leaks": [], "printed": "", "reading": 2}
    values += [{"weights": [HALF, None]}, SIDE, said]
    values += [
        {"season": "s", "round": 1, "box": SALT * 2},
        rules(rules=2, private=True, market="ECB", close=None),
    ]
    return [bytes([place]) + codec.encode(value) for place, value in enumerate(values)]


def notes(data):
    checkpoint = parse_checkpoint(data)
    assert checkpoint.note.encode() == data
    check_signed(_league(5).state.league, checkpoint, "checkpoint")


class _Published(dict):
    def read(self, path, limit):
        return self.get(path)

    def names(self, folder):
        return []


def tiles(data):
    """Three leaves' hashes, and then their bundle."""
    source, tree = _Published({"tile/0/000.p/3": data[:96], "tile/entries/000.p/3": data[96:]}), merkle.Tree()
    assert [record.raw for record in read_records(source, 3, tree)] == _league(3).records
    check_tree(source, _claims(_league(3).records)[0], tree)


def _tile_seeds():
    return [b"".join(map(merkle.leaf_hash, _league(3).records)) + format_bundle(_league(3).records)]


def proofs(data):
    return check_fork(as_file(data)) if data.startswith(b"{") else fixed_roots(parse_claim(data))


def _proof_seeds():
    log = _league().records
    receipt, other = _claims(log[:5])[1].encode(), _claims([*log[:2], b"other"])[0].note.encode()
    proof = {"format": "forward-league/fork-proof@v1", "keys": [to_base64(log[0]), to_base64(log[-1])]}
    return [receipt, json.dumps(proof | {"claims": [receipt.decode(), other.decode()]}).encode()]


def policies(data):
    # A file of roots is outside the input, and could be any file on the machine.
    if b"/" not in b"".join(line for line in data.split(b"\n") if b"#@" in line):
        parse_policy(data, scratch() / "policy")


def _policy_seeds():
    log, one, two = (
        NoteKey(name, SIGNERS[name].public, 1 if name == "operator" else 4)
        for name in ("operator", "amy", "bob")
    )
    lines = f"log {log}\nwitness a {one} https://example.org\nwitness b {two}\ngroup g any a b\nquorum g\n"
    return [STARTER, lines.encode()]


def keys(data):
    with passphrase("words"):
        return read_keys(as_file(data)).working.signers


def _key_seeds():
    secret = Keys(name="amy", seed=SALT, previous=SALT, seals=(SALT,), next_key=SALT, next_seed=None)
    start = f'version = 1\n#argon2id_salt = "{to_base64(SALT[:16])}"\n'
    return [f'{start}secret = "{to_base64(secret.encode())}"\n'.encode()]


def seasons(data):
    read = read_season(as_file(data))
    assert Rules.decode(read.encode()) == read


SEASON = b'name = "s"\nassets = ["AAA", "BBB"]\nclose = "16:00 America/New_York"\n'
_SEASONS = [
    b'cash_rate = "2%"\nbenchmark = {AAA = 0.5}\naliases = {A = "AAA"}\nmax_gap = "none"\n'
    b'[schedule]\nstart = 2024-01-05\nevery = "1bd"\nrounds = 3\ndeadline = "1d2h"\n'
    b'[gates]\ndeflation = 0.9\nrank = "dsr"\nsample = {min_bars = 5, hard = false}\n',
    b'periods_per_year = 1e2\n[[rounds]]\ndeadline = "2h"\nstart = 2024-01-05T09:00:00Z\nend = "2024-02-05"\n'
    b'[reveal]\nseal = "drand"\nafter = "1d"\n[costs]\nfee_bps = 1.5\n[mandate]\nmax_weight = 0.25\n',
    b'kind = "held-out"\npreset = "m6"\n[entries]\nclose = 2024-01-05T09:00:00\n[code]\ntimeout = "5s"\n',
    b'[schedule]\nstart = 2024-01-31T09:00:00+01:00\nevery = "1mo"\nrounds = 2\n',
    b'rules = 2\nprivate = true\ndisputes = "3d"\nrecovery = "operator"\nboard_every = 4\n'
    b'market = {ECB = ["AAA"], "24/7" = ["BBB"]}\n[schedule]\nstart = 2024-01-05\nevery = "1bd"\nrounds = 2\n'
    b'[gates]\nskill = 0.01\nexposure = {deflate = "corrected"}\n[code]\nhistory = 5\n',
]


def _table(inspect, data):
    reading, content = pick(READINGS, data)
    json.dumps(inspect(as_file(content), reading=reading).to_json(), allow_nan=False)


def _table_seeds(folder, *more):
    found = [b"".join(path.read_bytes().splitlines(True)[:8]) for path in sorted((FILES / folder).glob("*"))]
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(zipfile.ZipInfo("a.csv"), more[0])
    return [b"\0" + each for each in (*found, *more, gzip.compress(more[0], mtime=0), packed.getvalue())]


_PRICES = (
    b"time,AAA\n2024-01-05T09:00:00Z,1.5\n2024-01-05T10:00:00+00:00,1e2\n",
    b'{"AAA": {"2024-01-05": 1.5, "2024-01-06": 2}}',
    b'{"date": ["2024-01-05", "2024-01-06"], "AAA": [1.5, null]}',
    b'[{"date": "5 Jan 2024", "symbol": "AAA", "close": "$1,200.50", "volume": "1.2M"}]',
)
_WEIGHTS = (
    b"ID,Rank1,Rank2,Rank3,Rank4,Rank5,Decision\nAAA,0.2,0.2,0.2,0.2,0.2,1e-1\n",
    b'{"AAA": {"weight": 0.5, "forecast": [0.2, 0.2, 0.2, 0.2, 0.2]}}',
    b'[{"asset": "AAA", "weight": 0.5, "side": "long"}]',
    b"asset,weight\nAAA,25%\nBBB,(5%)\nTotal,20%\n",
)
_RETURNS = (
    b"date,a,b\n2024-01-05,0.01,-1%\n2024-01-06,-1e-2,2%\n",
    b"bar,strategy,logreturn\n1,a,0.01\n2,a,-0.02\n1,b,0.03\n",
    b"entry_time,exit_time,side,entry_price,exit_price\n2024-01-05,2024-01-08,long,10,10.5\n",
    b'[{"agent_id":"a","runs":[{"returns":[0.01,-0.02],"trace":{"events":[{"event":"lifecycle"}]}}]}]',
    b'{"a": [0.01, -0.02], "b": [0.0, 0.01]}',
    b"[[0.01, -0.02], [0.0, 0.01]]",
    b"0.01\n-0.02\n",
)


def layouts(data):
    """Tables by year, of trades, or in Parquet, which each reader may take."""
    inspect, rest = pick((inspect_prices, inspect_returns), data)
    _table(inspect, rest)


def _layout_seeds():
    import pyarrow as arrow
    from pyarrow import feather, parquet

    found = [
        b"".join(path.read_bytes().splitlines(True)[:12]) for path in sorted(FILES.glob("misread/*.[cj]s*"))
    ]
    for write in (parquet.write_table, feather.write_feather):
        write(arrow.table({"date": ["2024-01-05", "2024-01-08"], "AAA": [1.5, 2]}), packed := io.BytesIO())
        found.append(packed.getvalue())
    tried = (bytes([reader, 0]) + each for each in found for reader in (0, 1))
    return [seed for seed in tried if attempt("layouts", seed)]


@cache
def _market():
    return read_prices(
        {asset: {f"2024-01-{day:02}": day for day in range(2, 12)} for asset in ("AAA", "BBB")}
    )


def dated_weights(data):
    reading, content = pick(READINGS, data)
    found = read_dated_weights(as_file(content), "weights", _market(), {"A": "AAA"}, reading, reading.stamps)
    assert np.isfinite(found.weights).all()


_DATED_WEIGHTS = [
    b"\0date,AAA,BBB,cash\n2024-01-03,0.5,-0.25,0.75\n2024-01-05,,0.1,0.9\n",
    b"\0date,asset,weight\n2024-01-03,A,0.5\n2024-01-03,BBB,0.25\n2024-01-05,AAA,0\n",
    b'\0[{"date": "2024-01-03", "AAA": 0.5}, {"date": "2024-01-05", "AAA": 0.25}]',
]


@cache
def _feed():
    table = bars_of(SALT, Prices.parse(prices(-2, 9)), 2)
    return PriceFeed(Rules.parse(rules()), (table,), (2, 5, 8, 11), SALT)


def replies(data):
    """A program's answer in either dialect, followed into the weights that would be recorded."""
    is_agent, line = pick((False, True), data)
    feed, said = _feed(), []
    portfolio = Portfolio(feed, 1)
    given = (feed, View(feed), range(12), portfolio)
    dialect = (
        Observations(*given, 5, lambda text, _: said.append(text)) if is_agent else Bars(*given, said.append)
    )
    intent = dialect.intent(driver._parse(line))
    for _ in range(2):
        portfolio.add(intent)
    RunDecisions(weights=portfolio.finish()).encode()
    assert all(map(str.isprintable, said))


_REPLIES = [
    b'\0{"weights": [0.5, -1e-1]}',
    b'\0{"weights": [0.5, 0], "held": [0.25, 1e5], "hold": false, "notes": ["a"]}',
    b'\1{"orders": [{"symbol": "AAA", "action": "buy", "target_weight": 0.5, "rationale": "a"}],'
    b' "reasoning": "b", "cost": {"cost_usd": 0.1, "tokens_in": 5}}',
]

TARGETS = {
    "events": Target(
        events, lambda: [bytes([kind]) + bytes([1, 0, 0, 2, 128]) * 3 for kind in range(len(STORIES))]
    ),
    "records": Target(records, lambda: _league().records),
    "blobs": Target(blobs, _blob_seeds),
    "notes": Target(
        notes, lambda: [_claims(_league(5).records)[0].note.encode() + "— w AAAAAAA=\n".encode()]
    ),
    "tiles": Target(tiles, _tile_seeds),
    "proofs": Target(proofs, _proof_seeds),
    "policies": Target(policies, _policy_seeds),
    "keys": Target(keys, _key_seeds),
    "seasons": Target(seasons, lambda: [SEASON + rest for rest in _SEASONS]),
    "prices": Target(partial(_table, inspect_prices), partial(_table_seeds, "prices", *_PRICES)),
    "weights": Target(partial(_table, inspect_weights), partial(_table_seeds, "weights", *_WEIGHTS)),
    "returns": Target(partial(_table, inspect_returns), partial(_table_seeds, "returns", *_RETURNS)),
    "layouts": Target(layouts, _layout_seeds),
    "dated-weights": Target(dated_weights, lambda: _DATED_WEIGHTS),
    "replies": Target(replies, lambda: _REPLIES),
    **operating.TARGETS,
    **models.TARGETS,
}
