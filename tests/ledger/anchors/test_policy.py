import re
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.serialization import Encoding
from hypothesis import given
from hypothesis import strategies as st

from ledger.anchors.cosignature import COSIGNATURE_V1, cosign
from ledger.anchors.policy import describe
from ledger.anchors.policy_file import STARTER, parse_policy, read_policy, write_starter
from ledger.checkpoint import sign_checkpoint
from ledger.errors import BadInput
from ledger.keys import Signer
from ledger.note import Note, NoteKey
from tests.outside import ROOT
from tests.services.certificates import certify

SIGNERS = {name: Signer(name.encode() * 32) for name in "abcdef"}
KEYS = {name: NoteKey(f"{name}.example", one.public, COSIGNATURE_V1) for name, one in SIGNERS.items()}
WITNESSES = "".join(f"witness {name} {key}\n" for name, key in KEYS.items())
NESTED = WITNESSES + "group x 2 a b c\ngroup y any d e\ngroup both all x y\nquorum both\n"
LOG = NoteKey("log.example", SIGNERS["a"].public)
TEXT = sign_checkpoint(LOG.name, 1, bytes(32), []).note.text


def parse(text, path=Path("my.policy")):
    return parse_policy(text.encode(errors="surrogateescape"), path)


@given(st.dictionaries(st.sampled_from("abcdef"), st.integers(1, 9)))
def test_the_quorum_time_is_the_first_second_in_which_the_rule_holds(times):
    def holds(now):
        signed = {name for name, time in times.items() if time <= now}
        return len(signed & set("abc")) >= 2 and len(signed & set("de")) >= 1

    lines = tuple(cosign(TEXT, KEYS[name].name, SIGNERS[name], time) for name, time in times.items())
    policy = parse(NESTED)
    assert policy.quorum_time(policy.witness_times(Note(TEXT, lines))) == next(filter(holds, range(10)), None)


def test_one_witness_counts_once_however_often_and_under_whatever_name_it_signs():
    policy = parse(WITNESSES + "group two 2 a b\nquorum two\n")
    names = ["a.example", "a.example", "b.example"]
    lines = tuple(cosign(TEXT, name, SIGNERS["a"], time) for time, name in enumerate(names, 1))
    times = policy.witness_times(Note(TEXT, lines))
    assert times == {KEYS["a"].public: 1}
    assert policy.quorum_time(times) is None


def test_a_quorum_may_be_one_witness_and_none_proves_nothing():
    times = {KEYS["b"].public: 7}
    assert parse(WITNESSES + "quorum b").quorum_time(times) == 7
    assert parse(WITNESSES + "quorum none").quorum_time(times) is None


def test_groups_nest_deeper_than_python_recurses():
    groups = "".join(f"group g{depth + 1} all g{depth}\n" for depth in range(2000))
    policy = parse(f"witness g0 {KEYS['a']}\n{groups}quorum g2000\n")
    assert policy.quorum_time({KEYS["a"].public: 7}) == 7
    assert "a.example" in describe(policy)[-1]


def test_only_space_and_tab_separate_and_names_are_opaque_bytes():
    names = ["K", "\u212a", "no\u00a0break", "\udcfe", "\udcff", "line\u2028end"]
    lines = [
        f" \twitness\t{name}  {key} https://{key.name} "
        for name, key in zip(names, KEYS.values(), strict=True)
    ]
    policy = parse("\n".join(["  # note", "", *lines, "quorum K"]))
    assert list(policy.witnesses) == names


def test_a_policy_that_lists_logs_accepts_only_those():
    policy = parse(f"log {LOG} https://log.example\nquorum none\n")
    listed, other = (sign_checkpoint(LOG.name, 1, bytes(32), [SIGNERS[name]]) for name in "ab")
    assert policy.accepts_log(listed)
    assert not policy.accepts_log(other)
    assert not policy.accepts_log(listed._replace(origin="other.example"))
    assert parse("quorum none").accepts_log(other)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (f"witness z {KEYS['a']._replace(name='alias.example')}", "would count twice"),
        ("group g 2 a a", "would count twice"),
        ("group g any a b\ngroup h any a c", "would count twice"),
        (f"log {LOG}\nlog {LOG._replace(name='other')}", "earlier log"),
        (f"witness a {KEYS['a']}", "is taken"),
        ("group none any a", "is taken"),
        ("group g any a\ngroup g any b", "is taken"),
        ("group g any none", "no witness or group"),
        ("group g any g", "no witness or group"),
        ("quorum later", "no witness or group"),
        ("group g 0 a", "from 1 to 1"),
        ("group g 3 a b", "from 1 to 2"),
        ("group g \u0661 a", "no threshold"),
        ("group g any", "not a whole group"),
        ("quorum a # why", "not a whole quorum"),
        (f"witness {KEYS['a']}", "not a whole witness"),
        (f"witness z {LOG}", "a log's key"),
        ("quorum none\nquorum a", "second quorum"),
        ("Quorum a", "is unknown"),
        ("quorum a\r", "Windows line end"),
        ("\ufeffquorum a", "byte-order mark"),
        ("# \x7f", "control character"),
        ("#@ timestamp-root public", "unknown #@ line"),
        ("#@ timestamp-roots file absent.pem", "cannot read absent.pem"),
    ],
    ids=range(24),
)
def test_a_fault_is_named_with_its_line(lines, cause):
    number = len(KEYS) + 1 + lines.count("\n")
    with pytest.raises(BadInput, match=rf"^my\.policy line {number}: .*{re.escape(cause)}"):
        parse(f"{WITNESSES}{lines}\n")


def test_a_policy_needs_a_quorum_and_a_file(tmp_path):
    with pytest.raises(BadInput, match="no quorum line"):
        parse(WITNESSES)
    with pytest.raises(BadInput, match="cannot read the policy"):
        read_policy(tmp_path / "absent")


def test_roots_come_from_files_beside_the_policy_and_from_nowhere_else(tmp_path):
    first, second, third = (certify(name, issues=True) for name in ("First", "Second", "Third"))
    (tmp_path / "two roots.pem").write_bytes(b"a remark\n" + first.pem + second.pem)
    (tmp_path / "one.der").write_bytes(third.certificate.public_bytes(Encoding.DER))
    text = "#@ timestamp-roots file two roots.pem\n#@ timestamp-roots file one.der\nquorum none\n"
    policy = parse(text, tmp_path / "my.policy")
    assert policy.roots == (first.certificate, second.certificate, third.certificate)
    assert describe(policy)[0] == "Timestamps: trusts every authority under First, Second, Third."
    assert parse("# #@ timestamp-roots public\nquorum none").roots == ()


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"hello", "not a certificate"), (certify("Leaf", certify("Root", issues=True)).pem, "holds no root")],
    ids=["text", "leaf"],
)
def test_a_file_that_is_no_root_is_explained(tmp_path, content, cause):
    (tmp_path / "root").write_bytes(content)
    with pytest.raises(BadInput, match=f"line 1: .*{cause}"):
        parse("#@ timestamp-roots file root\nquorum none", tmp_path / "my.policy")


def test_the_description_spells_out_the_quorum_and_leaves_out_who_is_not_in_it():
    assert describe(parse(NESTED)) == [
        "Timestamps: trusts no authority, so nothing counts as timestamped.",
        "Witnesses: trusts a checkpoint once it is cosigned by "
        "2 of (2 of (a.example, b.example, c.example), 1 of (d.example, e.example)).",
    ]


@pytest.mark.filterwarnings("error")
def test_the_starter_trusts_the_public_roots_and_says_so(tmp_path):
    policy = write_starter(tmp_path / "my.policy")
    assert policy == write_starter(tmp_path / "my.policy") == read_policy(tmp_path / "my.policy")
    assert len(policy.roots) > 50
    assert f"{len(policy.roots)} public roots" in describe(policy)[0]
    assert (ROOT / "keys/public-roots.policy").read_bytes() == STARTER
    assert [line for line in STARTER.splitlines() if line and not line.startswith(b"#")] == [b"quorum none"]


def test_the_starter_does_not_replace_a_policy(tmp_path):
    (tmp_path / "my.policy").write_text(NESTED)
    with pytest.raises(BadInput, match="already exists"):
        write_starter(tmp_path / "my.policy")
    assert (tmp_path / "my.policy").read_text() == NESTED
