"""Targets for what operators and verifiers are given: settings, keys, side data and prices."""

import json
from datetime import date
from functools import cache
from unittest.mock import Mock, patch

import numpy as np
from nacl.public import SealedBox
from nacl.secret import Aead

import league
from league.config.amendment import read_amendment
from league.config.settings import SETTINGS, settings_faults
from league.config.view_keys import check_fits, read_view_keys
from league.errors import BadInput
from league.operator.side_data import read_items, side_between
from league.protocol.decisions import read_decision
from league.protocol.sealed import escrowed_secrets
from league.protocol.season import Rules
from league.protocol.side import SideData, check_side
from league.protocol.view_keys import EncryptedPrices, RoundPrices
from league.runner.side import read_side
from league.runner.text_masks import TextMask
from league.sources import child
from league.sources.bars import Download
from league.sources.catalogue import parse_source
from league.sources.fetch import fetch_prices
from league.store.notes import Held, read_note
from league.store.parcel import Parcel
from league.store.parcel_file import format_parcel_file, parse_parcel_file
from league.verifier.holder import _read_proof
from league.verifier.sightings import SIGHTINGS, read_sightings
from ledger import codec
from ledger.hashing import derive
from ledger.limits import MAX_TIME
from ledger.note import NoteKey, to_base64
from ledger.records import Signed
from ledger.request import Client, Reply
from ledger.sources import Folder
from tests.fuzz.kit import Target, as_file, as_json, pick, scratch
from tests.fuzz.stories import HALF, KEY, NONCE, SALT, SECRET, SIGNERS, START, Fold, prices, rules, story
from tests.services.ecb import _message
from tests.world import World


@cache
def _rules():
    return Rules.parse(rules(rules=2, aliases={"Acme Corp": "AAA"}, mandate={"max_weight": 0.5}))


@cache
def _private():
    return Fold().play(story("private"))


def view_keys(data):
    (held,) = read_view_keys(as_file(data))
    check_fits(held, _private().state)
    assert held.key == KEY.up_to(held.key.through), "a false key fits"


def _view_key_seeds():
    place = f'version = 1\nleague = "{_private().id.hex()}"\nseason = "s"\n'
    return [f'{place}through = {n}\nsecret = "{KEY.up_to(n).secret.hex()}"\n'.encode() for n in (1, 3)]


def boxes(data):
    """A private season's ciphertexts: as they come, and with any text under a true tag."""
    part, raw = pick(("box", "padded", "escrow", "decision"), data)
    if part == "escrow":
        return [each.unseal(raw[80:], NONCE) for each in escrowed_secrets([KEY.escrow_key(3)], raw[:80])]
    if part == "decision":
        return read_decision(raw, _rules())
    box = raw if part == "box" else Aead(derive("round-cipher-key", KEY.secret)).encrypt(raw)
    blob = EncryptedPrices.parse({"season": "s", "round": 3, "box": bytes(box)})
    return RoundPrices.decode(KEY.decrypt(3, blob.box)).room


def _box_seeds():
    plain = codec.encode({"prices": prices(0, 2), "start": 0, "stale": [0, 1], "retired": [1]})
    escrow = SealedBox(KEY.escrow_key(3).public_key).encrypt(SECRET.key) + SECRET.seal(b"\0" + HALF, NONCE)
    return [b"\0" + KEY.encrypt(3, plain, 16), b"\1" + plain + b"\x80\0", b"\2" + escrow, b"\3\0" + HALF]


def side_data(data):
    """From the operator's file into the log, and through a mask to code."""
    path, own = as_file(data), _rules()
    items = read_side(path, own.assets, own.aliases, daily=True)
    aliases = own.aliases | {name: item.asset for item in items for name in item.names}
    mask = TextMask({"AAA": "BCDFG", "BBB": "HJKLM"}, aliases, 10**8)
    for item in items:
        mask.mask(item.news or "")
    if side := side_between(read_items(path, own), None, MAX_TIME):
        assert SideData.decode(side.encode()) == side
        check_side(side, len(own.assets), None, START)


_SIDE = [
    b'{"time": "2024-01-02T09:00:00+01:00", "asset": "AAA", "news": "Acme Corp 14 rose $3.5 on 2024-01-02"}\n'
    b'{"time": "2024-01-03", "fundamentals": {"pe": 12.5}}\n',
    b'{"asset": "BBB", "names": ["B & Co.", "USD"]}\n{"time": "2024-01-03", "news": "USDJPY, b co, 5 May"}',
]


def settings(data):
    as_file(data, SETTINGS)
    if faults := list(settings_faults(scratch(), ["s"])):
        raise BadInput(faults[0])


def _settings_seeds():
    witness = NoteKey("w", SIGNERS["amy"].public, 4)
    return [
        b'[site]\ntitle = "a"\n[site.names]\namy = "Amy"\n[publish]\npush = ["a"]\ntimeout = "2m"\n',
        b'[prices]\nsource = ["ecb"]\ntolerance = "0.5%"\ndates = "dmy"\n[prices.s]\nwait = "1h"\n',
        b'[tick]\nrun = true\nworkers = 2\nboard_wait = "1d"\n[serve]\nproxies = ["::1"]\nconnections = 5\n'
        b'[clock]\nmax_jump = "3d"\n[notify]\ncommand = "a"\nrepeat = "1d"\n',
        f'[anchor]\nwitnesses = [{{key = "{witness}", url = "https://a.example"}}]\n'
        '[drand]\nrelay = "https://b.example"\n'.encode(),
    ]


def amendments(data):
    return read_amendment(as_file(data), _rules(), _rules())


_AMENDMENTS = [
    b'name = "s"\nbenchmark = "equal"\n[schedule]\nstart = 2024-01-05\nevery = "3d"\nrounds = 4\n[costs]\n'
    b"fee_bps = 0\n",
    b'rules = 2\n[[rounds]]\ndeadline = "2h"\nstart = 2024-01-05\nend = "2024-02-05"\n[mandate]\n'
    b"max_weight = 0.5\n",
]


@cache
def _world():
    (root := scratch() / "world").mkdir()
    return World(root, season=False, invited=True)


def _sightings(data):
    as_file(data, SIGHTINGS).chmod(0o600)
    return read_sightings(scratch())


def messages(data):
    """Short texts that are pasted or left in a folder."""
    read, raw = pick(
        (
            lambda raw: league.invite(_world().folder, as_file(raw)),
            lambda raw: _read_proof(as_file(raw)),
            _sightings,
            lambda raw: read_note(Folder(scratch()), as_file(raw).name, Held),
            parse_parcel_file,
        ),
        data,
    )
    return read(raw)


def _message_seeds():
    hold = {"round": 1, "says": "a", "until": None, "last_round": 1, "first_seen": {"a": 5}, "sealed": "00"}
    joined = codec.decode(_private().records[1])
    signed = Signed.parse({key: joined[key] for key in ("statement", "signature")})
    texts = [
        f"league-card:amy:{to_base64(SIGNERS['amy'].public + SALT)}",
        f"> league-holder:{to_base64(SALT * 3)}",
        f"{START} 3 {to_base64(SALT)}\n",
        json.dumps({"seasons": {"s": hold}}),
        format_parcel_file(Parcel(statements=(signed,), blobs=(b"a",))).decode(),
    ]
    return [bytes([place]) + text.encode() for place, text in enumerate(texts)]


def _fetched(source, assets):
    table = fetch_prices(parse_source(source), assets, date(2024, 1, 4), date(2024, 1, 5), now=2 * START)
    assert not np.isinf(table.close).any(), "a price is infinite"


def ecb(data):
    with patch.object(Client, "request", return_value=Reply(200, {}, data)):
        _fetched("ecb", ["USD", "EUR/JPY", "USD/JPY"])


def _ecb_seeds():
    days = [date(2024, 1, 4), date(2024, 1, 5)]
    rates = {"USD": dict.fromkeys(days, 1.1), "JPY": {days[1]: 160.5}}
    return [json.dumps(_message(rates, days)).encode()]


def candles(data):
    """As ccxt gives them, in this process. No exchange is made, so none is asked."""
    from league.sources import exchanges

    exchange = Mock(has={"fetchOHLCV": True}, timeframes=["1d"])
    exchange.load_markets.return_value, exchange.feature_value.return_value = ["A/B"], 2
    exchange.market.return_value, exchange.fetch_ohlcv.return_value = {"active": True}, as_json(data)
    with (
        patch.object(exchanges, "_connect", return_value=exchange),
        patch.object(child, "download", lambda query: Download(exchanges.download(query), {})),
    ):
        _fetched("kraken", ["A/B"])


TARGETS = {
    "view-keys": Target(view_keys, _view_key_seeds),
    "boxes": Target(boxes, _box_seeds),
    "side-data": Target(side_data, lambda: _SIDE),
    "settings": Target(settings, _settings_seeds),
    "amendments": Target(amendments, lambda: _AMENDMENTS),
    "messages": Target(messages, _message_seeds),
    "ecb": Target(ecb, _ecb_seeds),
    "candles": Target(
        candles, lambda: [b"[[1704326400000, 1, 2, 0.5, 1.5, 10], [1704412800000, 1.5, 2, 1, 2, null]]"]
    ),
}
