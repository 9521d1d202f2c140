"""Rules 2 and scorer 2 give these values for ever, in both languages. A change to one needs a new version."""

import json
from contextlib import suppress
from types import SimpleNamespace

import pytest
from scipy import special, stats

from league.config.season import read_season
from league.errors import Corrupt
from league.protocol.boards import rounded
from league.protocol.commitments import commit, data_content, data_context
from league.protocol.decisions import Breach, pack, read_decision, unpack
from league.protocol.sealed import escrowed_secrets
from league.protocol.view_keys import ViewKey
from league.store.season_keys import new_key
from ledger.hashing import blob_digest
from scoring.v1.board import Row
from scoring.v2.hurdle import corrected, luckiest
from scoring.v2.presets import PRESETS
from tests.app.nodes import node_peer
from tests.golden.values import in_hex, scored
from tests.outside import ROOT
from tests.world import season_file

VALUES = json.loads((ROOT / "fixtures/golden/2/values.json").read_text("utf-8"))
CASES = [(kind, case) for kind, cases in VALUES.items() for case in cases]
raw = bytes.fromhex


def _round_secrets(given):
    rules = SimpleNamespace(name=given.season, round_keys=[None] * given.rounds)
    key = new_key(SimpleNamespace(seals=[raw(given.seal)]), raw(given.league), rules).up_to(given.round)
    escrow_key = bytes(key.escrow_key(given.round))
    return {"secret": key.secret, "escrow_key": escrow_key, "public_key": key.public_key(given.round)}


def _viewing_keys(given):
    return ViewKey(given.through, raw(given.secret)).fits(list(map(raw, given.round_keys))) or None


def _boxes(given):
    with suppress(Corrupt):
        return ViewKey(given.through, raw(given.secret)).decrypt(given.round, raw(given.box))


def _escrows(given):
    for secret in escrowed_secrets([ViewKey(1, raw(given.secret)).escrow_key(1)], raw(given.escrow)):
        content = secret.unseal(raw(given.sealed), raw(given.nonce))
        if content is not None and commit(raw(given.context), secret.salt, content) == raw(given.commitment):
            return content
    return None


def _data_commitments(given):
    prices, side = (*(blob_digest(raw(blob)) for blob in given.blobs), None)[:2]
    context = data_context(raw(given.league), given.season, raw(given.nonce))
    return commit(context, raw(given.salt), data_content(prices, side))


def _weights(given):
    mandate = {name: limit or "none" for name, limit in given.mandate.items()}
    read = read_decision(b"\0" + pack(given.weights), read_season(season_file(rules=2, mandate=mandate)))
    return None if isinstance(read, Breach) else list(unpack(read.weights))


def _rounding(given):
    row = Row(**dict.fromkeys(Row._fields) | {"figures": {"a": int(given.figure)}, "gates": ()})
    return str(rounded((row,))[0].figures["a"])


def _hurdles(given):
    quantile = luckiest(given.trials, given.alpha)
    return {"quantile": quantile, "corrected": corrected(quantile, given.effective_bars)}


PYTHON = {
    "round_secrets": _round_secrets,
    "viewing_keys": _viewing_keys,
    "boxes": _boxes,
    "escrows": _escrows,
    "data_commitments": _data_commitments,
    "weights": _weights,
    "rounding": _rounding,
    "presets": lambda given: read_season(given.file).encode(),
    "hurdles": _hurdles,
    "scores": lambda given: scored(**vars(given)),
}


@pytest.mark.parametrize(("kind", "case"), CASES, ids=[f"{kind}: {case['name']}" for kind, case in CASES])
def test_python_gives_the_result(kind, case):
    assert (case["result"] is None) == (case["outcome"] != "valid")
    assert in_hex(PYTHON[kind](SimpleNamespace(**case["given"]))) == case["result"]


def test_typescript_gives_every_result(tmp_path):
    answers = node_peer("values_peer.js", tmp_path)([kind, case] for kind, case in CASES)
    assert answers == [case["result"] for _, case in CASES]


def test_every_preset_is_pinned():
    assert {case["given"]["file"].get("preset") for case in VALUES["presets"]} == {None, *PRESETS}


@pytest.mark.parametrize("case", VALUES["hurdles"], ids=lambda case: case["name"])
def test_a_hurdle_is_the_documented_formula_by_scipy(case):
    given, result = SimpleNamespace(**case["given"]), case["result"]
    q = stats.norm.isf(-special.expm1(special.log1p(-given.alpha) / given.trials))
    raised = q + 3 * (q**3 + q) / (4 * (given.effective_bars - 1))
    assert (result["quantile"], result["corrected"]) == pytest.approx((q, raised), rel=1e-9)
