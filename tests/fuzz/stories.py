"""Short leagues as plain data, which a fuzzer edits before they are hashed, signed and folded.

Changing a record's bytes seldom gets past its signature. An edit to a story always reaches the rules.
"""

import struct
from contextlib import suppress
from copy import deepcopy
from functools import cache

from nacl.public import PublicKey, SealedBox

from league.config.season import read_season
from league.errors import LeagueError
from league.protocol.archive import Archive
from league.protocol.boards import format_board, parse_board
from league.protocol.commitments import commit
from league.protocol.decisions import pack
from league.protocol.events import EVENTS, read_event
from league.protocol.opened import opened_state
from league.protocol.projection import project
from league.protocol.sealed import Secret
from league.protocol.state import Season, State
from league.protocol.step import check_contents, private_season_of, step
from league.protocol.view_keys import ViewKey
from ledger.codec import encode
from ledger.errors import Corrupt
from ledger.hashing import ZERO, blob_digest, prefix
from ledger.keys import Signer, key_digest
from ledger.limits import MAX_TIME
from ledger.records import Head, check_link, check_record

DAY, START = 86_400, 1_704_470_400
SALT, NONCE = b"s" * 32, b"n" * 24
SIGNERS = {
    name: Signer(name.encode().ljust(32)) for name in ("operator", "operator2", "amy", "amy2", "bob", "cat")
}
KEY, SECRET, TO_THE_ROUND = ViewKey(3, SALT), Secret(SALT), b"sealed to the round"
HALF = pack([5 * 10**11, -25 * 10**10])
SIDE = {
    "items": [
        {"time": START - DAY, "asset": None, "news": "a", "fundamentals": {}},
        {"time": START, "asset": 1, "news": None, "fundamentals": {"pe": "0.5"}, "names": ["b"]},
    ]
}
EDIT = struct.Struct(">BHBB")
"""Which line of the story, which value in it, what to do, and with what."""

_WORDS = "s t amy bob AAA BBB CCC code sealed host entrant open close carry flat repeat rebalance none equal"
_NUMBERS = ("0", "1", "-1", "0.5", "1000", "10000", "9" * 30, "-" + "9" * 30, f"0.{'0' * 39}1")
SPARES = {
    int: [0, 1, 2, 3, 4, 100, 1_000, -1, START, START + 9 * DAY, MAX_TIME, 2**63 - 1],
    str: [
        *_NUMBERS,
        *_WORDS.split(),
        "both",
        "cat",
        "forward",
        "held-out",
        "operator",
        "m6_rank",
        "log_e_value",
        "",
    ],
    bytes: [b"", ZERO, HALF, pack([10**12]), pack([0, 0]), pack([-(2**63)] * 2), pack([1, 1, 10**11])],
    bool: [False, True],
}
ANYTHING = [None, None, [], {}, b"open", *(each for spares in SPARES.values() for each in spares)]


def rules(**more):
    schedule = {"start": "2024-01-05", "every": "3d", "rounds": 3}
    season = {"name": "s", "assets": ["AAA", "BBB"], "close": "16:00 UTC", "schedule": schedule}
    gates = {"sample": {"min_bars": 2, "min_exposed": 0, "min_effective": 0}}
    gates["significance"] = {"resamples": 100}
    given = {key: value for key, value in (season | {"gates": gates} | more).items() if value is not None}
    return read_season(given).to_map()


def prices(first, last, assets=("AAA", "BBB")):
    days = range(first, last + 1)
    close = [[str(100 + (day * day + 7 * place) % 11) for place in range(len(assets))] for day in days]
    small = [["0.001"] * len(assets) for _ in days]
    return {
        "assets": list(assets),
        "times": [START + day * DAY for day in days],
        "close": close,
        "before": [None] * len(assets),
        "columns": {"open": close, "volume": close, "spread": small, "carry": small},
    }


def line(day, signer, kind, **body):
    return {"time": START + day * DAY, "signer": signer, "kind": kind, "body": body}


def _opening(season):
    """A `commitment` holds what is committed to, and a blob's field the blob's value."""
    keys = {"next_key": key_digest(SIGNERS["operator2"].public), "seal_key": SALT}
    created = {"origin": "example.org/fuzz", "nonce": NONCE, "admission": "open", "rehearsal": True}
    return [
        line(-3, "operator", "league-created", **created, **keys),
        line(-3, "amy", "entrant-joined", name="amy", next_key=key_digest(SIGNERS["amy2"].public)),
        line(-3, "operator", "entrant-invited", name="bob", key=SIGNERS["bob"].public, next_key=SALT),
        line(-3, "bob", "trials-recorded", number=0, trials=3, lineage=b"tried"),
        line(-3, "operator", "season-opened", season="s", rules=season),
    ]


def _enter(day, signer, entry, decides, season="s", continues=None):
    body = {"commitment": {"files": {"a/b.py": b"pass"}}, "nonce": NONCE, "trials": 1, "continues": continues}
    return line(day, signer, "strategy-committed", season=season, entry=entry, decides=decides, **body)


def _decide(day, signer, number, revision=1):
    content = b"\1" + HALF + pack([2 * 10**11] * 10)
    body = {"revision": revision, "commitment": content, "nonce": NONCE, "sealed": b"", "escrow": None}
    return line(day, signer, "decision-committed", season="s", entry="amy", round=number, **body)


def _reveal(day, number):
    return line(day, None, "decision-revealed", season="s", entry="amy", round=number, salt=SALT)


def _run(day, rounds, fault=None):
    body = {"decisions": None if fault else {"weights": [HALF] * rounds}, "trace": None, "reason": ""}
    return line(day, "operator", "run-recorded", season="s", entry="bob", seed=0, fault=fault, **body)


def _rule(day, act, **ruling):
    return line(day, "operator", "ruling", season="s", ruling={"act": act, **ruling}, reason="why")


def _forward():
    last = {"deadline": START + 5 * DAY, "start": START + 6 * DAY, "end": START + 9 * DAY}
    later = rules(name="t", schedule={"start": "2024-02-05", "every": "3d", "rounds": 1})
    release, assets = {"season": "s", "first": 1, "last": 1, "prices": prices(-2, 3)}, ("AAA", "DDD", "CCC")
    rotation = {"next_key": SALT, "compromised_after": 7}
    return [
        *_opening(rules()),
        _enter(-2, "amy", "amy", "sealed"),
        _enter(-2, "bob", "bob", "code"),
        _decide(-1, "amy", 1),
        _decide(-1, "amy", 2),
        line(1, "amy2", "key-rotated", entrant="amy", seal_key=None, **rotation),
        _decide(1, "amy2", 2, revision=2),
        _rule(1, "amend-rounds", first=3, rounds=[last]),
        line(4, "operator", "data-revealed", salt=None, **release),
        line(4, None, "strategy-revealed", season="s", entry="bob", salt=SALT),
        _reveal(4, 1),
        _run(4, 1),
        line(4, "operator", "data-corrected", reason="why", **release),
        line(4, "amy2", "entry-withdrawn", season="s", entry="amy", round=3),
        _rule(4, "add-asset", asset="CCC"),
        _rule(4, "rename-asset", asset="BBB", to="DDD"),
        _rule(4, "retire-asset", asset="AAA"),
        line(
            9,
            "operator",
            "data-revealed",
            season="s",
            first=2,
            last=3,
            prices=prices(3, 9, assets),
            salt=None,
        ),
        _reveal(9, 2),
        _run(9, 0, "host"),
        _run(9, 2),
        line(9, "operator", "board-published", season="s"),
        line(9, "operator", "season-opened", season="t", rules=later),
        _enter(9, "amy2", "amy", "sealed", "t", {"season": "s", "entry": "amy"}),
        line(9, "operator", "ruling", season="t", ruling={"act": "cancel"}, reason="why"),
        line(9, "operator", "anchor-recorded", size=3, method="timestamp", evidence=b""),
        line(9, "operator2", "key-rotated", entrant=None, seal_key=SALT, **rotation),
    ]


def _held_out():
    code = {"warmup": 2, "every": 3, "windows": 2, "liquidate": True}
    season = rules(kind="held-out", schedule=None, entries={"close": "2024-01-05"}, code=code, preset="m6")
    return [
        *_opening(season),
        line(-3, "operator", "data-committed", season="s", commitment=prices(-12, -1), nonce=NONCE),
        _enter(-2, "bob", "bob", "code"),
        _enter(-2, "amy", "amy", "code"),
        line(1, "operator", "data-revealed", season="s", first=1, last=3, salt=SALT),
        line(1, None, "strategy-revealed", season="s", entry="bob", salt=SALT),
        _run(1, 3),
        _rule(9, "disqualify", entry="amy"),
    ]


def _release(day, first, last, table, kind="data-revealed", **more):
    more = more or {"salt": None, "side": None}
    return line(day, "operator", kind, season="s", first=first, last=last, prices=table, **more)


def _rules_2():
    """BBB is renamed from round 2 on, and the prices of AAA stop in round 3."""
    settings = {"rules": 2, "disputes": "2d", "recovery": "operator", "reveal": {"seal": "operator"}}
    later = rules(name="t", rules=2, schedule={"start": "2024-02-05", "every": "3d", "rounds": 1})
    delisted = prices(3, 9, ("AAA", "DDD"))
    delisted["close"] = [[None if day > 4 else row[0], row[1]] for day, row in enumerate(delisted["close"])]
    delisted["columns"] = {}
    decisions = [_decide(-1, "amy", 1), _decide(1, "amy", 2)]
    for each in decisions:
        each["body"]["escrow"] = b"sealed to the operator"
    return [
        *_opening(rules(**settings, entries={"kinds": "both"})),
        _enter(-2, "amy", "amy", "sealed"),
        _enter(-2, "bob", "bob", "code"),
        *decisions,
        line(1, "cat", "entrant-joined", name="cat", next_key=SALT),
        _rule(1, "admit", entrant="cat"),
        _enter(1, "cat", "cat", "sealed"),
        _rule(1, "rename-asset", asset="BBB", to="DDD"),
        _rule(1, "disqualify", entry="bob"),
        _release(4, 1, 1, prices(-2, 3), salt=None, side=SIDE),
        _reveal(4, 1),
        _release(4, 1, 1, prices(-1, 3), "data-corrected", reason="why"),
        _rule(4, "hand-over", entry="cat", to="bob"),
        _rule(4, "reinstate", entry="bob"),
        _rule(9, "retire-asset", asset="AAA", price="0"),
        _release(9, 2, 3, delisted),
        _rule(9, "retire-asset", asset="AAA", price="50.5"),
        _rule(9, "extend-grace", until=START + 20 * DAY),
        _reveal(9, 2),
        line(9, None, "strategy-revealed", season="s", entry="bob", salt=SALT),
        _run(9, 3),
        line(9, "operator", "board-published", season="s"),
        line(9, "operator", "season-opened", season="t", rules=later),
        _enter(9, "amy", "amy", "sealed", "t", {"season": "s", "entry": "amy"}),
        line(11, "operator", "season-settled", season="s"),
        line(11, "operator", "board-published", season="t"),
    ]


def _encrypted(day, number, table, kind="data-revealed", *, retired=(), **more):
    """A `box` holds what is encrypted."""
    start, stale = table["times"].index(START + 3 * (number - 1) * DAY), [0] * len(table["assets"])
    box = {"prices": table, "start": start, "stale": stale, "retired": list(retired)}
    return _release(day, number, number, {"season": "s", "round": number, "box": box}, kind, **more)


def _private():
    """Round 1 is corrected with an asset that round 2 was released without."""
    season = rules(rules=2, reveal={"seal": "operator"}, entries={"kinds": "sealed"})
    season["round_keys"] = [KEY.public_key(number) for number in (1, 2, 3)]
    decisions, wider = [_decide(-1, "amy", number) for number in (1, 2, 3)], ("AAA", "BBB", "CCC")
    for each in decisions:
        each["body"]["escrow"] = TO_THE_ROUND
    return [
        *_opening(season),
        _enter(-2, "amy", "amy", "sealed"),
        _enter(-2, "bob", "bob", "sealed"),
        *decisions,
        _encrypted(4, 1, prices(-2, 3)),
        line(4, "operator", "board-published", season="s"),
        _encrypted(6, 2, prices(3, 6)),
        _rule(6, "add-asset", asset="CCC"),
        _encrypted(6, 1, prices(-1, 3, wider), "data-corrected", retired=[2], reason="why"),
        _rule(6, "publish-key", through=1, secret=KEY.up_to(1).secret),
        _encrypted(9, 3, prices(6, 9, wider), retired=[2]),
        line(9, "operator", "board-published", season="s"),
    ]


STORIES = {"forward": _forward, "held-out": _held_out, "rules 2": _rules_2, "private": _private}


@cache
def _written(name):
    return STORIES[name]()


def story(name):
    return _unshared(_written(name))


def _unshared(value):
    if isinstance(value, dict):
        return {key: _unshared(each) for key, each in value.items()}
    return list(map(_unshared, value)) if isinstance(value, list | tuple) else value


def _places(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])


def edited(lines, edits):
    """Most edits keep a value's type, since the schema refuses the others at once."""
    for number, place, action, choice in EDIT.iter_unpack(
        edits[: min(len(edits) // EDIT.size, 12) * EDIT.size]
    ):
        chosen = lines[number % len(lines)]
        places = list(_places(chosen["body"]))
        holder, key = places[place % len(places)]
        spares = SPARES.get(type(holder[key]), ANYTHING)
        match action % 12:
            case 0:
                lines.insert(choice % len(lines), deepcopy(chosen))
            case 1 if len(lines) > 1:
                lines.remove(chosen)
            case 2:
                chosen["time"] += (choice - 128) * DAY // 8
            case 3:
                holder[key] = deepcopy(ANYTHING[choice % len(ANYTHING)])
            case 4 if isinstance(holder, list):
                holder[key : key + 1] = [deepcopy(holder[key]) for _ in range(choice % 3)]
            case 5 if type(holder[key]) is int:
                holder[key] += choice - 128
            case 6:
                holder[key] = None
            case _:
                holder[key] = deepcopy(spares[choice % len(spares)])
    return lines


def _sealed(number, context, content):
    return {
        "commitment": commit(context, SECRET.salt, content),
        "sealed": SECRET.seal(content, NONCE),
        "escrow": SealedBox(PublicKey(KEY.public_key(number))).encrypt(SECRET.key),
    }


class Fold:
    """A league in memory, whose writer has the key to a private season."""

    def __init__(self):
        self.values, self.blobs, self.committed, self.records = {}, {}, {}, []
        self.state, self.archive = State(self.values.get), Archive(self._load)
        self.keyed = self.archive.with_keys({"s": KEY})
        self.id, self.head = ZERO, Head()

    def _load(self, digest):
        if digest not in self.blobs:
            raise Corrupt("a blob is missing")
        return self.blobs[digest]

    def _keep(self, value):
        if isinstance(value, dict) and isinstance(value.get("box"), dict) and value["round"] in (1, 2, 3):
            value = value | {"box": KEY.encrypt(value["round"], encode(value["box"]), 64)}
        data = value if isinstance(value, bytes) else encode(value)
        self.blobs[blob_digest(data)] = data
        return blob_digest(data)

    def _filled(self, kind, body, time):
        """The body with its digests, its commitment, and whatever it reveals or projects."""
        blobs = {name: self._keep(body[name]) for name in EVENTS[kind].blob_fields if body.get(name)}
        subject, _, act = kind.partition("-")
        place = [body[key] for key in ("season", "entry", "round") if key in body]
        key = encode([subject, *place])
        if act == "committed":
            digest = self._keep(body["commitment"])
            content = self.blobs[digest] if subject == "decision" else digest
            revision = [body["revision"]] if subject == "decision" else []
            context = encode([subject, self.id, *place, *revision, body["nonce"]])
            self.committed[key] = content
            if body.get("escrow") == TO_THE_ROUND and body["round"] in (1, 2, 3):
                return body | _sealed(body["round"], context, content)
            return body | {"commitment": commit(context, SALT, content)}
        if act == "revealed" and key in self.committed:
            blobs[{"strategy": "bundle", "data": "prices"}.get(subject, subject)] = self.committed[key]
        if subject == "board":
            blobs["board"] = self._keep(self.board(str(body["season"]), time))
        return body | blobs

    def board(self, season, time):
        archive = self.keyed if self.state.season(season)[1].private else self.archive
        raw = format_board(project(opened_state(self.state, archive), season, time, archive))
        assert format_board(parse_board(raw)) == raw
        return raw

    def boards(self):
        seasons = (value.name for value in self.values.values() if isinstance(value, Season))
        return [self.board(name, self.head.time) for name in seasons]

    def cold(self):
        """It forgets all that it has scored."""
        self.archive = Archive(self._load)
        self.keyed = self.archive.with_keys({"s": KEY})
        return self

    def record(self, signer, kind, body, time):
        statement = {"version": 1, "league": self.id, "kind": kind, "body": body}
        statement["key"] = SIGNERS[signer].public if signer else None
        statement["after"] = self.head.hash if str(signer).startswith("operator") else None
        signature = SIGNERS[signer].sign(prefix("statement") + encode(statement)) if signer else None
        place = {"index": self.head.size, "prev": self.head.hash, "time": time}
        return encode(place | {"statement": statement, "signature": signature})

    def take(self, raw):
        record = check_record(raw)
        head = check_link(self.head, record)
        changes = step(self.state, record, self.archive)
        if private_season_of(self.state, record):
            check_contents(self.state, record, self.keyed)
        self.values.update(changes)
        assert read_event(record.statement).encode() == encode(record.statement.body), "a value was coerced"
        self.head, self.id = head, self.state.league.id
        self.records.append(raw)

    def play(self, lines):
        for each in lines:
            with suppress(LeagueError):
                time = max(each["time"], self.head.time)
                body = self._filled(each["kind"], each["body"], time)
                self.take(self.record(each["signer"], each["kind"], body, time))
        return self
