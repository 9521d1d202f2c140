"""What only golden league 2 holds: the keys that rules 2 added, private seasons, a parcel and a proof."""

import re
import shutil

import pytest

import league
from league.protocol.events import EVENTS, read_event
from league.protocol.season import Rules
from league.protocol.side import SideData
from league.store.access import read_league
from ledger.codec import Wire
from tests.golden.league_2 import CHALLENGE
from tests.golden.test_golden import GOLDEN, identity, view_keys
from tests.world import after, before

ROOT = GOLDEN / "2"
PUBLIC, KEYS = ROOT / "league/public", view_keys(ROOT)


def _parts(value):
    if isinstance(value, Wire):
        yield value
    for each in dict(value).values() if isinstance(value, Wire) else value if type(value) is tuple else ():
        yield from _parts(each)


def test_every_key_that_may_be_absent_has_a_value_somewhere():
    with read_league(PUBLIC) as log:
        events = [read_event(record.statement) for record in log.records()]
        blobs = [
            log.archive.read(kind, digest)
            for event in events
            for name, kind in (("rules", Rules), ("side", SideData))
            if (digest := getattr(event, name, None))
        ]
    optional, used = set(), set()
    for part in _parts((*events, *blobs)):
        for name, field in type(part).model_fields.items():
            if not field.is_required():
                optional.add((type(part), name))
                if getattr(part, name) != field.get_default(call_default_factory=True):
                    used.add((type(part), name))
    assert {type(event) for event in events} == set(EVENTS.values())
    assert optional == used
    assert {"names", "side", "price", "round_keys", "markets", "history"} <= {name for _, name in used}


@pytest.mark.parametrize(
    ("held", "claimed"),
    [((), ["fund", "sequel"]), (["fund"], ["sequel"]), (["sequel"], ["fund", "sequel"])],
)
def test_a_board_is_claimed_past_the_published_key_and_those_that_are_held(held, claimed):
    report = league.verify(PUBLIC, view_key=[ROOT / f"{name}.view.key" for name in held])
    assert (report.failure, report.checks["boards"], report.checks["site"]) == (None, "claimed", "pass")
    assert re.findall(r"; (\w+) (?:is|continues a) private", report.says["boards"]) == claimed


def test_evidence_is_carried_from_rules_1_and_through_private_seasons():
    def evidence(season, entry):
        rows = league.board(PUBLIC, season=season, view_key=KEYS).rows
        return next(row.figures["log_e_value"] for row in rows if row.entry == entry)

    assert evidence("summer", "cy") == evidence("old", "cy") > 0
    assert 3 < evidence("spring", "ada") < evidence("fund", "ada") < evidence("sequel", "ada")


def test_its_proof_of_holding_a_key_holds():
    asked = {"season": "spring", "entry": "ada", "signed": ROOT / "ada.holder"}
    assert league.verify(PUBLIC, challenge=CHALLENGE, **asked).checks["holder"] == "pass"


@pytest.mark.parametrize("restored", [False, True])
def test_its_private_season_takes_the_stored_parcel_and_carries_on(tmp_path, restored):
    root = shutil.copytree(ROOT, tmp_path / "golden")
    folder, key = root / "league", tmp_path / "last.key"
    if restored:
        league.restore(folder / "public", folder / "private", folder := root / "restored")
    league.accept(folder, root / "ada.parcel", at=before(17))
    league.key_view(folder, season="fund", through=2, out=tmp_path / "again.key")
    assert (tmp_path / "again.key").read_text().split()[-1] == (root / "fund.view.key").read_text().split()[
        -1
    ]
    league.reveal_data(folder, root / "prices.csv", season="sequel", at=after(17))
    league.publish(folder, season="sequel")
    league.key_view(folder, season="sequel", through=3, out=key)
    report = league.verify(folder, league_id=identity(2)["league_id"], view_key=[*KEYS, key])
    assert (report.failure, report.checks["boards"]) == (None, "pass")
    assert league.board(folder, season="sequel").final
    (last,) = league.explain(folder, "ada", season="sequel", round=3, view_key=key).to_json()["rounds"]
    assert last["decisions"][0]["weights"] == {"BBB": 1}
