"""The TypeScript verifier's answers about timing, against Python's."""

import random
import re
import zipfile
from datetime import timedelta

import pytest

import league
from league.protocol.events import AnchorRecorded
from league.store.access import writing_to
from league.store.clock import clock
from ledger.anchors.cosignature import ML_DSA_44, cosign
from ledger.anchors.policy import describe
from ledger.anchors.policy_file import STARTER
from ledger.checkpoint import parse_checkpoint
from ledger.errors import BadInput
from ledger.note import NoteKey
from tests.app.same_timing import same_timing
from tests.league.verifier.test_timing import BACKDATED, schedule
from tests.ledger.anchors import test_policy
from tests.ledger.anchors.test_policy import KEYS, LOG, NESTED, SIGNERS, WITNESSES, parse
from tests.outside import ROOT
from tests.services.authority import timestamp_authority
from tests.services.settings import log_key
from tests.world import World, after, deadline, season_file, start

GOLDEN = ROOT / "fixtures/golden/1"
ONE = f"witness a {KEYS['a']}\nquorum a\n"
QUANTUM = NoteKey("quantum.example", bytes(1312), ML_DSA_44)
HOUR = timedelta(hours=1)


class Cosigned(World):
    @property
    def checkpoint(self):
        return parse_checkpoint((self.public / "checkpoint").read_bytes())

    def line(self, name, when):
        time = when if isinstance(when, int) else int(when.timestamp())
        return cosign(self.checkpoint.note.text, KEYS[name].name, SIGNERS[name], time)

    def plant(self, *evidence, method="cosignature"):
        size = self.size
        with writing_to(self.folder, None) as (writer, now):
            for each in evidence:
                raw = each if isinstance(each, bytes) else str(each).encode()
                writer.record(AnchorRecorded(size=size, method=method, evidence=raw), now)


@pytest.fixture
def make(tmp_path, monkeypatch):
    """Makes leagues that are no rehearsals, though their times are set by hand."""
    for module in ("store.writer", "operator.init"):
        monkeypatch.setattr(f"league.{module}.clock", lambda _, at, last: clock(True, at, last))
    monkeypatch.setattr("league.store.writer.check_clock", lambda *_: None)

    def made(rehearsal=False):
        world = Cosigned(tmp_path, rehearsal=rehearsal, season=season_file() | {"rules": 2})
        world.enter("ada", "bob")
        world.commit("ada", 1)
        return world

    return made


@pytest.fixture
def both(second, tmp_path):
    """Gives the second verifier's answer, once it is found to agree with Python's."""

    def ask(folder, policy):
        (path := tmp_path / "asked.policy").write_text(policy, newline="\n")
        answer = second(folder, policy=policy)
        same_timing(league.verify(folder, policy=path), answer)
        return answer

    return ask


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    return World(tmp_path_factory.mktemp("empty"), season=False).public


def policies():
    faults = test_policy.test_a_fault_is_named_with_its_line.pytestmark[0].args[1]
    # Pasting brings these in, and no file of roots is read.
    differ = ("Windows line end", "byte-order mark", "cannot read absent.pem")
    yield from (f"{WITNESSES}{lines}\n" for lines, cause in faults if cause not in differ)
    deep = "".join(f"group g{depth + 1} all g{depth}\n" for depth in range(2000))
    yield from (STARTER.decode(), WITNESSES, f"witness g0 {KEYS['a']}\n{deep}quorum g2000")
    for change in (
        {},
        {"algorithm": 5},
        {"public": bytes(1311)},
        {"algorithm": 4, "public": b"\1" + bytes(31)},
    ):
        yield f"witness z {QUANTUM._replace(**change)}\nquorum z"
    for name in ("\u212a", "no\u00a0break", "line\u2028end", "\x85", "__proto__", "a\ufeff"):
        yield f"witness {name} {KEYS['a']}\nquorum {name}"
        yield f"witness z {KEYS['a']._replace(name=name)}\nquorum z"
    draw = random.Random(1)
    pieces = [
        *" \t\n#+=0a\x0b\xa0\u2028",
        "#@",
        "none",
        "all",
        "02",
        "x",
        "both",
        "log",
        "quorum",
        "group",
        str(LOG),
    ]
    for _ in range(300):
        words = re.split(r"(\s)", f"log {LOG}\n#@ timestamp-roots public\n{NESTED}")
        for _ in range(draw.randint(1, 2)):
            at, piece = draw.randrange(len(words)), draw.choice(pieces)
            words[at] = draw.choice(["", piece, words[at] + piece, words[at][:-1], draw.choice(words)])
        yield "".join(words)


def test_a_policy_is_read_or_refused_at_the_same_line(second, empty):
    read = 0
    for text in policies():
        answer = second(empty, policy=text)
        try:
            policy = parse(text)
        except BadInput as fault:
            policy = str(fault)
        if isinstance(policy, str):
            place = r"line \d+:|no quorum line"
            assert answer.get("error") == "BadInput", text
            assert re.search(place, answer["message"])[0] == re.search(place, policy)[0], text
        else:
            read += 1
            assert answer["checks"]["timing"] == ("fail" if policy.logs else "operator"), text
            if policy.quorum == "both" and not policy.logs:
                assert describe(policy)[-1].split("cosigned by ")[1] in answer["says"]["timing"]
    assert read > 20


def test_a_pasted_policy_means_the_same_and_a_blank_one_is_refused(second, empty):
    pasted = "\ufeff" + "".join(f"  {line}\t\r\n" for line in NESTED.splitlines()).rstrip()
    assert second(empty, policy=pasted) == second(empty, policy=NESTED) != second(empty)
    assert "quorum" in second(empty, policy=" \r\n")["message"]
    assert "quorum<U+00A0>none" in second(empty, policy="quorum\xa0none")["message"]
    assert "too large" in second(empty, policy=NESTED + "#" * 2**17)["message"]


def test_a_policy_that_lists_logs_accepts_only_those(make, both):
    world = make()
    ours = log_key(world.folder)
    for key, level in [
        (ours, "operator"),
        (LOG._replace(name=ours.name), "fail"),
        (ours._replace(name="x"), "fail"),
    ]:
        assert both(world.public, f"log {key}\nquorum none")["checks"]["timing"] == level


def test_the_golden_league_gets_the_same_answer(second, both):
    folder, policy = GOLDEN / "league/public", GOLDEN / "test.policy"
    answer = second(folder, policy=policy.read_text())
    same_timing(league.verify(folder, policy=policy), answer)
    assert "RFC 3161 timestamp token" in answer["says"]["timing"]
    both(folder, policy.read_text().split("\n", 1)[1])


def test_the_known_leagues_get_the_same_answers(shared, tmp_path, both):
    with zipfile.ZipFile(shared / "leagues/leagues.zip") as packed:
        packed.extractall(tmp_path / "known")
    answers = {
        each.name: both(each / "public", (each / "witness.policy").read_text())
        for each in (tmp_path / "known").iterdir()
    }
    assert answers["honest-plain"]["checks"]["timing"] == "witnessed"
    assert answers["clock-ahead"]["assurance"] == "contradicted"


@pytest.mark.parametrize("seed", range(6))
def test_a_random_history_gets_the_same_answer(make, both, seed):
    draw, world = random.Random(seed), make(rehearsal=seed % 4 == 3)
    acts = [act for _, act in BACKDATED.values()]
    acts += [
        lambda _: league.rule(world.folder, reason="Why not.", disqualify="bob"),
        lambda _: league.rule(world.folder, reason="Why not.", amend_rounds=schedule(5)),
        lambda _: league.rule(world.folder, reason="Why not.", extend_grace=after(draw.randint(5, 20))),
    ]
    for number in range(1, 4):
        for step in draw.sample(range(5), 5):
            try:
                if step == 0:
                    draw.choice(acts)(world)
                elif step == 1:
                    world.commit("bob", number)
                else:
                    times = [deadline(number)] * 6 + [start(number) - timedelta(seconds=1), start(number)]
                    world.plant(*(world.line(name, draw.choice(times)) for name in draw.sample("abcdef", 5)))
            except league.LeagueError:
                continue
        both(world.public, NESTED)
    world.prices["DDD"] = world.prices["AAA"]
    world.release(3)
    both(world.public, NESTED)


def test_a_released_round_needs_a_whole_quorum_to_have_cosigned_since(make, both):
    world, policy = make(), f"{WITNESSES}group two all a b\nquorum two"
    world.plant(*(world.line(name, deadline(1)) for name in "ab"))
    world.release(1)
    for times, level in [((after(1), deadline(1)), "timestamped"), ((after(1), after(1)), "witnessed")]:
        world.plant(*map(world.line, "ab", times))
        assert both(world.public, policy)["checks"]["timing"] == level


@pytest.mark.parametrize(("seen", "level"), [(after(4), "witnessed"), (after(30), "operator")])
def test_grace_must_be_extended_before_it_would_have_ended(make, both, seen, level):
    world = make()
    world.plant(world.line("a", deadline(1)))
    world.release(4)
    league.rule(world.folder, reason="A holiday.", extend_grace=after(40))
    world.plant(world.line("a", seen))
    world.plant(world.line("a", after(31)))
    assert both(world.public, ONE)["checks"]["timing"] == level


def test_a_line_that_is_false_or_has_no_time_counts_for_nothing(make, both):
    world = make()
    good = world.line("a", deadline(1))
    raw, signature = str(good).encode(), good.signature
    forged = [
        good._replace(signature=each) for each in (signature[:3], signature[:-1], signature[:8] + bytes(64))
    ]
    timeless = [world.line("a", 0), world.line("a", 2**63)]
    world.plant(*forged, *timeless, world.line("b", deadline(1)), b"\xef\xbb\xbf" + raw, raw + b"\n", b"")
    world.plant(good)  # It is of a shorter log.
    answer = both(world.public, ONE)
    assert (answer["checks"]["timing"], "Ignored 10 " in answer["says"]["timing"]) == ("operator", True)


def test_a_witness_of_another_kind_never_counts(make, both):
    world = make()
    world.plant(world.line("a", deadline(1))._replace(name=QUANTUM.name, key_id=QUANTUM.id))
    answer = both(world.public, f"witness z {QUANTUM}\nquorum z")
    assert (answer["checks"]["timing"], "ML-DSA-44" in answer["says"]["timing"]) == ("operator", True)


def test_a_flood_of_false_cosignatures_is_not_all_checked_and_hides_no_true_one(make, both):
    world = make()
    good = world.line("a", deadline(1))
    world.plant(*[good._replace(signature=good.signature[:8] + bytes(64))] * 210, good)
    answer = both(world.public, ONE)
    assert answer["checks"]["timing"] == "witnessed"
    assert re.search("Ignored 200 .* not counted: 10 cosignatures", answer["says"]["timing"])


def test_an_unchecked_token_cannot_hide_that_a_backdated_round_has_started(make, both):
    world = make()
    world.plant(world.line("a", deadline(1)), world.line("a", start(1)))
    world.commit("bob", 2)
    with timestamp_authority() as authority:
        authority.time = int((start(2) + HOUR).timestamp())
        world.plant(authority.stamp(world.checkpoint.note.text.encode()), method="timestamp")
        policies = (ONE, f"#@ timestamp-roots file {authority.root_file}\n{ONE}")
        answers = [both(world.public, each) for each in policies]
    assert [each["checks"]["timing"] for each in answers] == ["witnessed", "operator"]
    assert "1 RFC 3161 timestamp token." in answers[0]["says"]["timing"]


@pytest.mark.parametrize(("ahead", "is_ok"), [(600, True), (601, False)])
def test_a_clock_that_ran_ahead_is_a_contradiction(make, both, ahead, is_ok):
    world = make()
    world.plant(world.line("a", deadline(1) - HOUR - timedelta(seconds=ahead + 1)))
    assert both(world.public, ONE)["ok"] == is_ok


def test_a_last_record_in_the_future_is_pointed_out(make, second):
    world, last = make(), int((deadline(1) - HOUR).timestamp())
    said = [second(world.public, policy=ONE, now=last - early)["says"]["timing"] for early in (600, 601)]
    assert ["still to come" in each for each in said] == [False, True]
