"""Changes one thing in a value, in the ways most likely to get past its schema and reach a rule."""

from collections import defaultdict

from ledger.codec import decode, encode
from ledger.keys import key_digest
from tests.fuzz.stories import ANYTHING, DAY, SALT, SIGNERS, SPARES

_FILES = ("a", "A/b.py", "a/b.py/c", "a//b", "a./b", "a ", "a:b", "é" * 100, "é" * 100 + "e", "\x85", "")
_LIKELY = {
    "version": [1, 2, 3],
    "scorer": [1, 2],
    "kind": ["forward", "held-out"],
    "seal": ["self", "operator", "drand"],
    "recovery": ["none", "operator"],
    "admission": ["invited"],
    "name": ["AMY", "S"],
    "entry": ["AMY", "bob"],
    "aliases": [{"AAA": "BBB"}, {"__proto__": "AAA"}, {"x": "y"}, {"\ufeff": "AAA"}, {"😀" * 64: "AAA"}],
    "benchmark": [["1"] * 4, []],
    "markets": [{"XNYS": [2**63 - 1]}, {}],
    "files": [{"a/b.py": b"", path: b""} for path in _FILES],
    "key": [bytes(32), b"\1" + bytes(31), bytes.fromhex("03" + "00" * 31)],
    "next_key": [key_digest(each.public) for each in SIGNERS.values()],
    "side": [None],
    "price": [None, "0"],
    "salt": [SALT],
    "constructor": [None],
    "__proto__": [{}],
}
_OPTIONAL = ("constructor", "__proto__", "side", "price", "disputes", "markets", "round_keys", "kinds")


class Garbler:
    def __init__(self, draw):
        self.draw = draw
        self.seen = defaultdict(list, {key: list(values) for key, values in _LIKELY.items()})

    def note(self, value):
        """A value that was seen under a key may be put under that key elsewhere."""
        for key, each in value.items() if isinstance(value, dict) else ():
            self.seen[key].append(each)
            self.note(each)

    def garbled(self, value):
        """Every depth is as likely as any other, so that a large table does not take all the changes."""
        holder = whole = decode(encode(value))
        key = self.draw.choice(_keys(holder))
        while _keys(holder[key]) and self.draw.random() < 0.75:
            holder = holder[key]
            key = self.draw.choice(_keys(holder))
        self.change(holder, key)
        return whole

    def change(self, holder, key):
        choose, old = self.draw.choice, holder[key]
        match self.draw.randrange(10):
            case 0:
                del holder[key]
            case 1 if isinstance(holder, list):
                holder.append(old if choose([True, False]) else holder.pop(key))
            case 1:
                added = choose(_OPTIONAL)
                holder[added] = choose(self.seen[added] or [None])
            case 2:
                holder[key] = choose([None, choose(ANYTHING)])
            case 3 | 4 | 5 if type(old) is int:
                holder[key] = max(min(old + choose([1, -1, 1, -1, DAY, -DAY]), 2**63 - 1), -(2**63))
            case 3 if type(old) is bytes and old:
                at = self.draw.randrange(len(old))
                holder[key] = old[:at] + choose([b"", b"\n", bytes([old[at] ^ 1])]) + old[at + 1 :]
            case 3 | 4 | 5 | 6 | 7 if self.seen.get(key):
                holder[key] = choose(self.seen[key])
            case _:
                holder[key] = choose(SPARES.get(type(old), ANYTHING))


def _keys(value):
    if isinstance(value, dict):
        return list(value)
    return range(len(value)) if isinstance(value, list) else ()
