import time

import httpx
import pytest

from ledger import merkle
from ledger.anchors.cosignature import cosign, cosigned_at, parse_witness_key
from ledger.anchors.witness import Forked, NotRegistered, WitnessAhead, add_checkpoint, held_size
from ledger.checkpoint import sign_checkpoint
from ledger.errors import Corrupt, Refused, Unavailable
from ledger.keys import Signer
from ledger.note import NoteKey
from tests.services.litewitness import litewitness
from tests.services.loopback import serving
from tests.services.witness import witness_double

ORIGIN = "league.example/test"
OLD, NEW = Signer(bytes([1] * 32)), Signer(bytes([2] * 32))


def history(size, signers=(OLD,), forked_at=None, origin=ORIGIN):
    tree = merkle.Tree()
    for index in range(size):
        tree.add(merkle.leaf_hash(b"other" if index == forked_at else b"%d" % index))
    return sign_checkpoint(origin, size, merkle.root(tree.hashes, size), signers), tree.hashes


@pytest.fixture(params=[litewitness, witness_double])
def service(request):
    """The same tests hold the client to the real witness, and the double to the real witness's ways."""
    with request.param() as service:
        service.register(NoteKey(ORIGIN, OLD.public))
        yield service


@pytest.fixture
def double():
    with witness_double() as double:
        double.register(NoteKey(ORIGIN, OLD.public))
        yield double


def test_a_growing_log_is_cosigned_whatever_size_is_guessed(service):
    for size, guess in [(1, 0), (2, 1), (2, 2), (7, 0), (256, 3), (700, 9000), (700, 0)]:
        checkpoint, hashes = history(size)
        cosigned = add_checkpoint(service.witness, checkpoint, hashes, guess)
        assert (
            cosigned_at(checkpoint.note._replace(signatures=(cosigned.line,)), service.key) == cosigned.time
        )


def test_the_real_witness_signs_the_real_time_with_the_key_that_it_publishes():
    with litewitness() as real:
        real.register(NoteKey(ORIGIN, OLD.public))
        before = int(time.time())
        assert before <= add_checkpoint(real.witness, *history(3)).time <= time.time()
        published = next(word for word in httpx.get(real.url).text.split() if f"{real.key.name}+" in word)
        assert parse_witness_key(published) == real.key


@pytest.mark.parametrize("size", [5, 9])
@pytest.mark.parametrize("guess", [0, 5])
def test_a_fork_is_refused_and_the_true_log_goes_on(service, size, guess):
    add_checkpoint(service.witness, *history(5))
    with pytest.raises(Forked, match="another history") as caught:
        add_checkpoint(service.witness, *history(size, forked_at=2), guess)
    assert caught.value.size == 5
    assert add_checkpoint(service.witness, *history(9)).time


def test_a_rollback_is_told_from_a_fork(service):
    add_checkpoint(service.witness, *history(8))
    with pytest.raises(WitnessAhead, match=r"8 records .* only 5") as caught:
        add_checkpoint(service.witness, *history(5))
    assert caught.value.size == 8


def test_two_signatures_carry_a_log_through_a_change_of_key(service):
    add_checkpoint(service.witness, *history(2))
    add_checkpoint(service.witness, *history(3, [NEW, OLD]))
    with pytest.raises(NotRegistered, match="current key"):
        add_checkpoint(service.witness, *history(4, [NEW]))
    service.add_key(NoteKey(ORIGIN, NEW.public))
    add_checkpoint(service.witness, *history(4, [OLD, NEW]))
    service.remove_key(NoteKey(ORIGIN, OLD.public))
    add_checkpoint(service.witness, *history(5, [OLD, NEW]))
    add_checkpoint(service.witness, *history(6, [NEW]))
    with pytest.raises(NotRegistered):
        add_checkpoint(service.witness, *history(7, [OLD]))


def test_an_unknown_log_is_not_cosigned(service):
    with pytest.raises(NotRegistered, match="register"):
        add_checkpoint(service.witness, *history(2, origin="league.example/other"))


def test_asking_the_size_does_not_move_the_witness(service):
    assert [held_size(service.witness, history(5)[0]) for _ in range(2)] == [0, 0]
    add_checkpoint(service.witness, *history(5))
    assert [held_size(service.witness, history(size)[0]) for size in (9, 3, 5)] == [5, 5, 5]
    with pytest.raises(Forked):
        held_size(service.witness, history(5, forked_at=0)[0])


def test_a_right_guess_takes_one_request_and_a_wrong_one_two(double):
    add_checkpoint(double.witness, *history(3))
    add_checkpoint(double.witness, *history(5), 3)
    add_checkpoint(double.witness, *history(9), 2)
    assert [request.split(b"\n")[0] for request in double.requests] == [
        b"old 0",
        b"old 3",
        b"old 2",
        b"old 5",
    ]


@pytest.mark.parametrize(
    ("status", "body", "error"),
    [
        (400, b"", Refused),
        (403, b"", NotRegistered),
        (404, b"", NotRegistered),
        (409, b"6\n", WitnessAhead),
        (409, b"3\n", Unavailable),
        (409, b"-1\n", Unavailable),
        (409, b"<html>\xff", Unavailable),
        (422, b"", Forked),
        (429, b"", Unavailable),
        (500, b"", Unavailable),
        (307, b"", Unavailable),
        (200, b"", Unavailable),
        (200, b"\xff\n", Unavailable),
    ],
)
def test_each_answer_has_its_error(double, status, body, error):
    double.status, double.body = status, body
    with pytest.raises(error, match=double.key.name) as caught:
        add_checkpoint(double.witness, *history(5), 3)
    assert caught.type is error


def test_no_fork_is_alleged_by_a_witness_that_holds_nothing(double):
    double.status = 422
    with pytest.raises(Unavailable):
        add_checkpoint(double.witness, *history(5))


def test_a_witness_whose_size_never_settles_is_given_up(double):
    with (
        serving(lambda _, request: (409, b"2\n" if request.startswith(b"old 1\n") else b"1\n")) as url,
        pytest.raises(Unavailable, match="keeps changing"),
    ):
        add_checkpoint(double.witness._replace(url=url), *history(5))


def test_only_the_witnesss_own_cosignature_of_this_checkpoint_is_given_back(double):
    checkpoint, hashes = history(5)
    own = cosign(checkpoint.note.text, double.key.name, double.signer, 77)
    strangers = cosign(checkpoint.note.text, double.key.name, NEW, 66)
    double.status, double.body = 200, f"{strangers}{own}".encode()
    assert add_checkpoint(double.witness, checkpoint, hashes) == (own, 77)
    with pytest.raises(Unavailable, match="does not match the checkpoint"):
        add_checkpoint(double.witness, *history(6))
    double.body = str(strangers).encode()
    with pytest.raises(Unavailable, match="did not cosign"):
        add_checkpoint(double.witness, checkpoint, hashes)


def test_damaged_hashes_are_not_sent_or_called_a_fork(double):
    with pytest.raises(Corrupt, match="stored hashes"):
        add_checkpoint(double.witness, history(5)[0], history(5, forked_at=1)[1])
    assert not double.requests
