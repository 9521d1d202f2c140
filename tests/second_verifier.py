"""A second verifier, written from docs/format.md alone and sharing no code with the first.

It checks the chain, the signatures, the tiles, the blobs' digests, the checkpoint and that each
revealed decision opens its commitment. It does not check who may say what, nor any board.
"""

import base64
import hashlib
from pathlib import Path

import blake3
import cbor2
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

ZERO = bytes(32)
BLOBS = ("rules", "bundle", "lineage", "prices", "decisions", "trace", "board")
UNSIGNED = ("strategy-revealed", "decision-revealed")


def need(condition, what):
    if not condition:
        raise ValueError(what)


def encode(value):
    return cbor2.dumps(value, canonical=True)


def prefix(domain):
    return f"forward-league/1/{domain}\n".encode()


def digest(domain, data):
    return blake3.blake3(prefix(domain) + data).digest()


def root(hashes):
    if len(hashes) == 1:
        return hashes[0]
    left = 1 << (len(hashes) - 1).bit_length() - 1
    return hashlib.sha256(b"\1" + root(hashes[:left]) + root(hashes[left:])).digest()


def tiles(folder, level, count):
    """Each tile that holds some of a level's `count` items, as its bytes and its width."""
    for number in range((count + 255) // 256):
        width = min(256, count - 256 * number)
        *groups, last = f"{number:,}".split(",")
        path = "/".join([f"tile/{level}", *(f"x{group:0>3}" for group in groups), f"{last:0>3}"])
        partial = folder / f"{path}.p/{width}"
        yield (partial if partial.exists() else folder / path).read_bytes(), width


def read_records(folder, size):
    for data, width in tiles(folder, "entries", size):
        for _ in range(width):
            end = 2 + int.from_bytes(data[:2], "big")
            need(len(data) >= end, "a bundle is cut short")
            yield data[2:end]
            data = data[end:]


def check_tree(folder, records):
    """Compare every tile of hashes with the records, and return their root."""
    leaves = [hashlib.sha256(b"\0" + record).digest() for record in records]
    level, hashes = 0, leaves
    while hashes:
        stored = b"".join(data[: 32 * width] for data, width in tiles(folder, level, len(hashes)))
        need(stored == b"".join(hashes), "a tile differs from the records")
        hashes = [root(hashes[at : at + 256]) for at in range(0, len(hashes) - 255, 256)]
        level += 1
    return root(leaves)


def check_chain(records):
    """Return the league id and the statements."""
    league, prev, time, statements = ZERO, ZERO, 0, []
    for index, data in enumerate(records):
        record = cbor2.loads(data)
        statement = record["statement"]
        need(encode(record) == data, "a record is not deterministic CBOR")
        need((record["index"], record["prev"]) == (index, prev), "the chain is broken")
        need(record["time"] >= time, "time runs backward")
        need((statement["version"], statement["league"]) == (1, league), "a foreign statement")
        need(statement["after"] in (None, prev), "a statement is out of its place")
        need((statement["kind"] == "league-created") == (index == 0), "a misplaced creation")
        if statement["kind"] in UNSIGNED:
            need(statement["key"] is None and record["signature"] is None, "a reveal is signed")
        else:
            key = Ed25519PublicKey.from_public_bytes(statement["key"])
            key.verify(record["signature"], prefix("statement") + encode(statement))
        prev, time = digest("record", data), record["time"]
        league = prev if index == 0 else league
        statements.append(statement)
    return league, statements


def check_blobs(folder, statements):
    for statement in statements:
        for named in filter(None, map(statement["body"].get, BLOBS)):
            data = (folder / "blobs" / named.hex()[:2] / named.hex()).read_bytes()
            need(digest("blob", data) == named, "a blob differs from its digest")


def check_reveals(league, statements):
    """A reveal opens the latest revision, or an earlier one if a reported theft may have voided that."""
    committed, thefts = {}, []
    for index, statement in enumerate(statements):
        body = statement["body"]
        place = (body.get("season"), body.get("entry"), body.get("round"))
        if statement["kind"] == "key-rotated" and body["compromised_after"] is not None:
            thefts.append(range(body["compromised_after"] + 1, index))
        elif statement["kind"] == "decision-committed":
            committed.setdefault(place, []).append((index, body))
        elif statement["kind"] == "decision-revealed":
            opened = False
            for made, sealed in reversed(committed.pop(place, [])):
                context = encode(["decision", league, *place, sealed["revision"], sealed["nonce"]])
                opened = (
                    digest("commitment", context + body["salt"] + body["decision"]) == sealed["commitment"]
                )
                if opened or not any(made in theft for theft in thefts):
                    break
            need(opened, "a reveal opens no commitment that counts")


def check_signatures(text, lines, origin, statements):
    keys = [
        statement["key"]
        for statement in statements
        if statement["kind"] == "league-created"
        or (statement["kind"] == "key-rotated" and statement["body"]["entrant"] is None)
    ]
    ids = {hashlib.sha256(f"{origin}\n\1".encode() + key).digest()[:4]: key for key in keys}
    signers = []
    for line in lines:
        dash, name, encoded = line.split(" ")
        signature = base64.b64decode(encoded, validate=True)
        need(dash == "\u2014" and base64.b64encode(signature).decode() == encoded, "a malformed line")
        if name == origin or signature[:4] in ids:
            need(name == origin and signature[:4] in ids, "a line is half the operator's")
            signers.append(ids[signature[:4]])
            Ed25519PublicKey.from_public_bytes(signers[-1]).verify(signature[4:], text.encode())
    need(keys[-1] in signers, "the key in force did not sign the checkpoint")


def verify(folder):
    """Return the id of the league published in `folder`, or raise."""
    folder = Path(folder)
    text, lines = (folder / "checkpoint").read_bytes().decode().split("\n\n")
    origin, size, head, *_ = text.split("\n")
    records = list(read_records(folder, int(size)))
    need(base64.b64encode(check_tree(folder, records)).decode() == head, "the root differs")
    league, statements = check_chain(records)
    need(origin == statements[0]["body"]["origin"], "the origin is not that of record 0")
    check_signatures(text + "\n", lines.removesuffix("\n").split("\n"), origin, statements)
    check_blobs(folder, statements)
    check_reveals(league, statements)
    return league
