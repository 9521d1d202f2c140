"""The app reads single records of a log, and words them as the site does."""

import re
import shutil
from html import unescape
from typing import get_args

from league.protocol import events
from league.site.log_pages import _line
from league.views.prose import prose
from ledger import codec
from ledger.hashing import ZERO
from ledger.records import check_record
from tests.app.test_ledger_reading import chain, publish
from tests.app.two_verifiers import Fold
from tests.fuzz.stories import STORIES, story


def log_of(size, *wanted):
    """Only the wanted records are well formed, so no other can have been parsed."""
    statement = {"version": 1, "league": ZERO, "kind": "note", "key": None, "after": None, "body": {}}
    fields = {"prev": ZERO, "time": 5, "statement": statement, "signature": None}
    return [codec.encode(fields | {"index": n}) if n in wanted else b"%d" % n for n in range(size)]


def test_a_record_is_found_under_a_tree_of_any_shape(ledger_peer, tmp_path):
    calls, expected = [], []
    for size in (1, 3, 255, 256, 257, 512, 1_000, 2**16, 2**16 + 3, 2**16 + 777):
        records = log_of(size, *(wanted := {0, size // 2, size - 1}))
        folder = publish(tmp_path / str(size), records)
        calls += [["excerpt", folder, index] for index in wanted]
        expected += [records[index].hex() for index in wanted]
    *found, beyond = ledger_peer([*calls, ["excerpt", folder, size]])
    assert found == expected
    assert f"has no record {size}" in beyond["message"]


def test_a_record_that_is_not_under_the_checkpoint_is_refused(ledger_peer, tmp_path):
    size, forgeries = 2**16 + 300, []
    wanted = (7, size - 100, size - 1)
    records = log_of(size, *wanted)
    true = publish(tmp_path / "true", records)
    false = publish(tmp_path / "false", [raw.replace(b"note", b"fake") for raw in records])
    # The host replaces a record's bundle, and then more and more of the tiles above it.
    ladders = [
        ("tile/entries/000", "tile/1/000", "tile/2/000.p/1"),
        ("tile/entries/256", "tile/1/001.p/1"),
        ("tile/entries/257.p/44", "tile/0/257.p/44"),
    ]
    for index, ladder in zip(wanted, ladders, strict=True):
        for count in range(1, len(ladder) + 1):
            folder = shutil.copytree(true, tmp_path / f"{index}-{count}")
            for path in ladder[:count]:
                shutil.copy(false / path, folder / path)
            forgeries.append(["excerpt", folder, index])
    assert ["lead to its checkpoint" in each["message"] for each in ledger_peer(forgeries)] == [True] * 7


def test_a_record_in_anothers_place_is_refused(ledger_peer, tmp_path):
    (found,) = ledger_peer([["excerpt", publish(tmp_path, chain({3: {"index": 4}}, size=5)), 3]])
    assert found["message"] == "record 3 calls itself record 4"


def test_every_kind_of_record_has_the_sites_sentence(peer):
    records = [check_record(raw) for name in STORIES for raw in Fold().play(story(name)).records]
    acts = {each.statement.body["ruling"]["act"] for each in records if each.statement.kind == "ruling"}
    assert {each.statement.kind for each in records} == set(events.EVENTS)
    assert len(acts) == len(get_args(events.Act))
    lines = [
        [unescape(re.sub("<[^>]*>", "", prose(each.sentence))), each.notable] for each in map(_line, records)
    ]
    assert peer(["sentence", record.raw] for record in records) == lines
