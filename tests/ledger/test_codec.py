import pytest
from hypothesis import given
from hypothesis import strategies as st

from ledger import codec
from ledger.codec import Count, Items, Wire
from ledger.errors import Corrupt

values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.binary() | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
    max_leaves=10,
)


@given(values)
def test_a_value_survives_the_round_trip(value):
    assert codec.decode(codec.encode(value)) == value


@pytest.mark.parametrize(
    ("value", "encoded"),
    [  # RFC 8949, appendix A and section 4.2.1
        (1000000, "1a000f4240"),
        (-1000, "3903e7"),
        ("ü", "62c3bc"),
        ({"a": 1, "b": [2, 3]}, "a26161016162820203"),
        ({"aa": 0, "z": 0}, "a2617a0062616100"),
    ],
)
def test_the_encoding_is_that_of_the_rfc(value, encoded):
    assert codec.encode(value).hex() == encoded


REFUSED = {
    "empty": "",
    "trailing byte": "0000",
    "long integer": "1800",
    "float": "f93c00",
    "float inside": "81f93c00",
    "undefined": "f7",
    "simple value": "f0",
    "beyond 64 bits": "1b8000000000000000",
    "bignum": "c249010000000000000000",
    "date tag": "c11a514b67b0",
    "self-describing tag": "d9d9f700",
    "unknown tag": "d903e800",
    "indefinite array": "9f01ff",
    "keys out of order": "a2616201616101",
    "a key twice": "a2616101616101",
    "integer key": "a10101",
    "bytes key": "a1416101",
    "bad UTF-8": "61ff",
    "huge claimed length": "9b7fffffffffffffff",
    "deep": "81" * 100 + "00",
}


@pytest.mark.parametrize("encoded", REFUSED.values(), ids=REFUSED)
def test_any_other_encoding_is_refused(encoded):
    with pytest.raises(Corrupt):
        codec.decode(bytes.fromhex(encoded))


class Counts(Wire):
    counts: Items[Count]


@pytest.mark.parametrize(
    "value",
    [{"counts": [True]}, {"counts": ["1"]}, {"counts": [-1]}, {"counts": b"1"}, {}, {"counts": [], "x": 1}],
)
def test_a_wire_model_takes_exactly_its_fields_and_types(value):
    assert Counts.parse({"counts": [1]}).counts == (1,)
    with pytest.raises(Corrupt):
        Counts.parse(value)


def test_values_are_counted_before_they_are_built(monkeypatch):
    monkeypatch.setattr(codec, "MAX_VALUES", 9)
    monkeypatch.setattr(codec, "MAX_CONTAINERS", 3)
    fits = {"a": [[], b"\x80" * 300, "text", 2**40, None]}
    assert codec.decode(codec.encode(fits)) == fits
    for value in ([0] * 9, [[], [], []]):
        with pytest.raises(Corrupt, match="at most"):
            codec.decode(codec.encode(value))
