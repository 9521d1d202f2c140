"""The app reads a published log as Python does, stops at the same record, and is safe from a hostile host."""

import gzip
import itertools
import shutil

import pytest

from ledger import codec, merkle
from ledger.checkpoint import sign_checkpoint
from ledger.errors import Corrupt
from ledger.hashing import ZERO, blob_digest, digest, prefix
from ledger.keys import Signer
from ledger.published import check_tree, read_checkpoint, read_records
from ledger.receipt import make_receipt
from ledger.sources import Folder
from ledger.tiles import format_bundle, tiles
from tests.services.loopback import dripping, serving
from tests.services.server import hosting

SIGNER, SIZE = Signer(b"k" * 32), 600
PAGE = b"\n<!DOCTYPE html><title>Home</title>"


def chain(spoil=None, size=SIZE):
    """`spoil` gives the fields to replace in some records and their statements."""
    records, prev = [], ZERO
    for index in range(size):
        changes, key = (spoil or {}).get(index, {}), None if index % 10 else SIGNER.public
        statement = {"version": 1, "league": ZERO, "kind": "note", "key": key, "after": key and prev}
        statement["body"] = {"a": bytes(60_000 * (260 < index < 270))}
        statement = {name: changes.get(name, value) for name, value in statement.items()}
        signature = key and SIGNER.sign(prefix("statement") + codec.encode(statement))
        fields = {"index": index, "prev": prev, "time": 5, "statement": statement, "signature": signature}
        records.append(codec.encode({name: changes.get(name, value) for name, value in fields.items()}))
        prev = digest("record", records[-1])
    return records


def publish(folder, records):
    tree = merkle.Tree()
    for raw in records:
        tree.add(merkle.leaf_hash(raw))
    note = sign_checkpoint("a", tree.size, merkle.root(tree.hashes, tree.size), [SIGNER]).note
    files = {"checkpoint": note.encode()}
    for tile in tiles(tree.size):
        files[tile.path] = b"".join(tree.hashes(tile.level, tile.start, tile.stop))
        if tile.level == 0:
            files[tile.bundle_path] = format_bundle(records[tile.start : tile.stop])
    for path, data in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    return folder


def read_in_python(folder):
    source, tree, records = Folder(folder), merkle.Tree(), []
    try:
        checkpoint = read_checkpoint(source)
        for record in read_records(source, checkpoint.size, tree):
            records.append(record)
        check_tree(source, checkpoint, tree)
    except Corrupt as error:
        return {
            "fault": "missing" if "is missing" in str(error) else "corrupt",
            "index": error.index,
            "given": len(records),
        }
    half = len(records) // 2
    receipt = make_receipt(tree.hashes, half, records[half].raw, checkpoint).encode().decode()
    return [len(records), records[-1].hash.hex(), merkle.root(tree.hashes, half).hex(), receipt]


def agree(peer, folders):
    found = peer(["log", folder, True] for folder in folders)
    for each in found:
        if type(each) is dict:
            del each["message"]
    assert found == [read_in_python(folder) for folder in folders]
    return found


def test_the_first_bad_record_is_the_same(ledger_peer, tmp_path):
    changes = [{"signature": bytes(64)}, {"signature": None}, {"prev": ZERO}, {"index": 0}, {"time": 4}]
    changes += [{"after": ZERO}, {"version": 2}, {"body": []}]
    spoils = [{index: change, 520: {"body": 1}} for change in changes for index in (10, 270)]
    spoils += [{0: {"time": None}}, {256: {"signature": bytes(64)}}, {599: {"time": 0}}]
    found = agree(ledger_peer, [publish(tmp_path / str(at), chain(each)) for at, each in enumerate(spoils)])
    assert [each["index"] for each in found] == [min(each) for each in spoils]


@pytest.mark.parametrize("spoil", [{}, {300: {"signature": bytes(64)}}])
def test_damage_to_any_file_is_found_in_the_same_order(ledger_peer, tmp_path, spoil):
    records, folders = chain(spoil), []
    for size in (100, 300, 520, SIZE):
        whole = publish(tmp_path / "whole", records[:size])
    damages = [None, lambda data: data + b"\0", lambda data: data[:-1], lambda data: data[:-1] + b"\xff"]
    for file, damage in itertools.product(
        sorted(whole.glob("tile/**/*[0-9]")), damages[:2] if spoil else damages
    ):
        if file.is_file():
            folders.append(shutil.copytree(whole, tmp_path / str(len(folders))))
            copy = folders[-1] / file.relative_to(whole)
            copy.write_bytes(damage(file.read_bytes())) if damage else copy.unlink()
    (whole / "checkpoint").write_bytes(sign_checkpoint("a", SIZE, ZERO, [SIGNER]).note.encode())
    found = agree(ledger_peer, [whole, *folders])
    assert {each["fault"] for each in found if type(each) is dict} == {"missing", "corrupt"}


def test_an_outgrown_tile_is_read_from_a_wider_one(ledger_peer, tmp_path):
    records = chain()
    old = (publish(tmp_path / "old", records[:300]) / "checkpoint").read_bytes()
    folders = [publish(tmp_path / str(size), records[:size]) for size in (310, SIZE)]
    new = (folders[0] / "checkpoint").read_bytes()
    for folder in folders:
        (folder / "checkpoint").write_bytes(old)
    expected = read_in_python(tmp_path / "old")
    assert agree(ledger_peer, folders) == [expected] * 2
    notes, asked = iter([old, new]), []

    def answer(path, _):
        asked.append(path)
        file = folders[0] / path[1:]
        if path.startswith("/checkpoint"):
            return 200, next(notes)
        return (200, file.read_bytes()) if file.is_file() else (404, b"")

    with serving(answer) as url:
        assert ledger_peer([["log", url, False]]) == [expected]
    assert len(asked) == 6


def test_a_known_log_is_continued_and_only_by_its_own_history(ledger_peer, tmp_path):
    whole = publish(tmp_path / "whole", chain())
    expected, sizes = read_in_python(whole), (1, 256, 300, SIZE)
    starts = [publish(tmp_path / str(size), chain(size=size)) for size in sizes]
    other = publish(tmp_path / "other", chain({7: {"kind": "other"}}, 300))
    *found, fork = ledger_peer(["log", whole, True, start] for start in [*starts, other])
    assert found == [[SIZE - size, *expected[1:]] for size in sizes]
    assert fork["index"] == 300


def test_a_quick_read_checks_the_chain_and_the_root_alone(ledger_peer, tmp_path):
    forged = publish(tmp_path / "forged", chain({10: {"signature": bytes(64)}}))
    shutil.rmtree(forged / "tile/0")
    unlinked, uprooted = publish(tmp_path / "a", chain({9: {"prev": ZERO}})), publish(tmp_path / "b", chain())
    shutil.copy(forged / "checkpoint", uprooted)
    found = ledger_peer(["log", folder, False] for folder in (forged, unlinked, uprooted))
    assert (found[0][0], found[1]["index"]) == (SIZE, 9)
    assert found[2]["message"] == "its records do not lead to its checkpoint"


def test_a_log_past_the_apps_capacity_is_refused_before_it_is_fetched(ledger_peer):
    (many, fetched), (large, spent) = ledger_peer([["overfull", 500_001], ["overfull", 2560]])
    assert many == large
    assert "too large for the app" in many
    assert fetched == 0
    assert 0 < spent <= 32 * 2**20


def test_each_reply_of_a_host_gets_its_own_answer(ledger_peer):
    replies = {
        "tile/crumbs": [(200, iter([b"x"] * 1000))],
        "tile/busy": [(429, b""), (200, b"xy")],
        "tile/gone": [(404, itertools.repeat(b"x" * 4096))],
        "tile/page": [(200, PAGE)],
        "tile/bucket": [(403, b"<Code>AccessDenied</Code>")],
        "tile/long": [(200, bytes(1001))],
        "tile/endless": [(200, itertools.repeat(b"x" * 4096))],
        "tile/forbidden": [(403, b"<b>no</b>")],
        "tile/broken": [(500, b"")],
        "checkpoint": [(403, b"<Code>AccessDenied</Code>")],
    }
    with serving(lambda path, _: replies[path[1:]].pop(0)) as url:
        found = ledger_peer(["file", url, path, 1000] for path in replies)
    assert found[:5] == [1000, 2, None, None, None]
    assert [each["fault"] for each in found[5:]] == ["corrupt"] * 2 + ["unavailable"] * 3
    assert all(path in each["message"] for path, each in zip(list(replies)[5:], found[5:], strict=True))


def test_a_hosts_headers_are_heeded_within_bounds(ledger_peer):
    replies = {
        "/file": (200, b"xyz"),
        "/moved": (302, b"", {"Location": "/file"}),
        "/loop": (302, b"", {"Location": "/loop"}),
        "/bomb": (200, gzip.compress(bytes(2**24)), {"Content-Encoding": "gzip"}),
        "/late": (429, b"", {"Retry-After": "3600"}),
    }

    def handle(request):
        request.reply(*replies[request.path])

    with hosting(handle) as url, hosting(handle) as other:
        replies["/away"] = (302, b"", {"Location": f"{other}/file?{'x' * 5000}"})
        _, moved, *refused = ledger_peer(["file", url, path[1:], 1000] for path in replies)
    assert moved == 3
    for each, words in zip(refused, ["more than 5 times", "larger", "busy", "not HTTPS"], strict=True):
        assert words in each["message"][:200]


@pytest.mark.parametrize("part", ["head", "body"])
def test_a_trickle_is_given_up_on(ledger_peer, part):
    with dripping(part) as url:
        [found] = ledger_peer([["file", url, "checkpoint", 2**27]])
    assert found["fault"] == "unavailable"
    assert "too slow in sending /checkpoint" in found["message"]


def test_a_blob_is_known_by_its_digest_even_if_it_is_a_page(ledger_peer):
    replies = [(200, PAGE), (200, PAGE), (404, b""), (200, b"other")]
    with serving(lambda *_: replies.pop(0)) as url:
        first, *rest = ledger_peer(["blob", url, each] for each in [blob_digest(PAGE), ZERO, ZERO, ZERO])
    assert (first, [each["fault"] for each in rest]) == (len(PAGE), ["missing", "missing", "corrupt"])
