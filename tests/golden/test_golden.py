"""What a release stored opens whole in every later one. Never mend a failure by making it again.

Each call of `league.verify` is put to the TypeScript verifier too, which must give the same answer.
"""

import json
import shutil
from typing import get_args

import pytest

import league
from league.protocol.events import EVENTS, Act
from league.protocol.season import RULES_VERSION
from ledger import merkle
from ledger.hashing import blob_digest
from ledger.tiles import Tile, blob_path, format_bundle
from tests.golden.make import STORIES, make
from tests.league.runner.kit import bubblewrap
from tests.outside import ROOT
from tests.world import after, before, files_of

GOLDEN = ROOT / "fixtures/golden"
VERSIONS = sorted(path.name for path in GOLDEN.iterdir() if path.is_dir())
VECTORS = [
    pytest.param(version, vector, id=f"{version}: {vector['name']}")
    for version in VERSIONS
    for vector in json.loads((GOLDEN / version / "vectors.json").read_text("utf-8"))
]
ADDED_LATER = {"1": {"season-settled", "admit", "reinstate", "extend-grace", "hand-over", "publish-key"}}


def identity(version):
    return json.loads((ROOT / f"keys/golden-{version}.json").read_text())


def view_keys(root):
    return sorted(root.glob("*.view.key"))


@pytest.fixture(params=VERSIONS)
def version(request):
    return request.param


@pytest.fixture
def golden(version, tmp_path):
    """A copy, and the league's id."""
    return shutil.copytree(GOLDEN / version, tmp_path / "golden"), identity(version)["league_id"]


def test_each_version_of_the_rules_has_one():
    assert VERSIONS == list(STORIES) == [str(each + 1) for each in range(RULES_VERSION)]


def test_the_maker_refuses_to_make_it_again(version, tmp_path):
    (tmp_path / "fixtures/golden" / version).mkdir(parents=True)
    with pytest.raises(SystemExit, match="is frozen"):
        make(version, tmp_path)
    assert files_of(tmp_path) == {}


def test_it_verifies_with_its_receipts_anchors_and_site(golden):
    root, league_id = golden
    kept = {"receipt": root / "receipts", "since": root / "early.checkpoint", "policy": root / "test.policy"}
    kept["view_key"] = view_keys(root)
    report = league.verify(
        root / "league/public", league_id=league_id, season="spring", require="witnessed", **kept
    )
    assert report.failure is None
    assert {report.checks[check] for check in ("log", "rules", "boards", "history", "site")} == {"pass"}
    assert (report.details["timing"]["ignored"], len(report.flagged)) == ([], 1)


def test_its_code_still_repeats(golden):
    bubblewrap()
    assert league.verify(golden[0] / "league/public", rerun=True).checks["rerun"] == "pass"


def test_it_holds_every_kind_of_event_of_ruling_and_of_verdict(version):
    public = GOLDEN / version / "league/public"
    lines = list(league.log(public))
    held = {line.kind for line in lines} | {
        line.body["ruling"]["act"] for line in lines if line.kind == "ruling"
    }
    acts = [get_args(act.model_fields["act"].annotation)[0] for act in get_args(Act)]
    assert {*EVENTS, *acts} - held == ADDED_LATER.get(version, set())
    board = league.board(public, season="spring")
    assert (board.final, bool(board.restates)) == (True, True)
    assert {row.verdict for row in board.rows} >= {"eligible", "ineligible", "disqualified"}


@pytest.mark.parametrize("restored", [False, True])
def test_its_store_and_keys_carry_on(golden, restored):
    root, league_id = golden
    folder = root / "league"
    if restored:
        league.restore(folder / "public", folder / "private", folder := root / "restored")
    with league.passphrase("test-only"):
        assert league.commit_decision(folder, {"AAA": 1}, key=root / "cy.key", at=before(17)).round == 2
        league.key_rotate(folder, key=root / "ada.key")
        league.key_rotate(folder)
        league.reveal_data(folder, root / "prices.csv", season="summer", at=after(17))
        assert league.reveal_decision(folder, key=root / "ada.key", season="summer").rounds == (1,)
    league.tick(folder)
    assert league.board(folder, season="summer").final
    assert league.verify(folder, league_id=league_id, receipt=root / "receipts").failure is None


@pytest.mark.parametrize(("version", "vector"), VECTORS)
def test_each_vector_has_its_outcome(version, vector, tmp_path):
    public, raw = GOLDEN / version / "league/public", bytes.fromhex(vector["record"])
    for part in ("tile", "blobs"):
        shutil.copytree(public / part, tmp_path / part)
    old = Tile(0, *divmod(identity(version)["size"], merkle.WIDTH))
    new = old._replace(width=old.width + 1)
    files = {
        "checkpoint": vector["checkpoint"].encode(),
        new.path: (public / old.path).read_bytes() + merkle.leaf_hash(raw),
        new.bundle_path: (public / old.bundle_path).read_bytes() + format_bundle([raw]),
        **{blob_path(blob_digest(blob)): blob for blob in map(bytes.fromhex, vector["blobs"])},
    }
    for path, data in files.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_bytes(data)
    readers = [(vector["outcome"], [])]
    if (keys := view_keys(GOLDEN / version)) and vector["outcome"] == "valid":
        readers.append((vector.get("opened", "valid"), keys))
    for outcome, held in readers:
        report = league.verify(tmp_path, view_key=held)
        failed = [check for check, status in report.checks.items() if status == "fail"]
        assert failed == ([] if outcome == "valid" else [outcome])
        assert (report.failure and report.failure.index) == (vector["index"] if failed else None)
