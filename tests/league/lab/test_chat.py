import json

import pytest

from league.errors import BadInput, Refused, Unavailable
from league.lab import chat
from league.lab.recording import open_recording, role_model
from tests.league.lab.kit import KEY, SILENCE, completion, double
from tests.services.loopback import DRIPS, dripping


def ask(*questions, role="GENERATOR", record=None, replay=None, patience=30):
    with open_recording(record, replay) as recording:
        model = role_model(role, recording, None, patience)
        return [model.ask([chat.chat_message("user", each)]) for each in questions]


def test_nothing_is_contacted_by_default():
    with pytest.raises(BadInput, match="GENERATOR_BASE_URL is not set"):
        ask("hello")


def test_a_429_is_tried_again_after_the_pause_that_the_server_names(model, monkeypatch):
    pauses = []
    monkeypatch.setattr(chat.time, "sleep", pauses.append)
    model.script = [(429, b"", ("Retry-After", "7")), (503, b""), "hi"]
    (reply,) = ask("hello")
    assert (reply.text, reply.tokens_in, reply.tokens_out, pauses) == ("hi", 100, 10, [7, 0])
    assert model.keys == [f"Bearer {KEY}"] * 3


@pytest.mark.parametrize(
    ("answer", "words", "tries"),
    [
        ((429, b""), "status 429", 3),
        ((200, b""), "no whole chat completion", 3),
        ((200, b'{"choices": []}'), "no whole chat completion", 3),
        ((200, completion("hi")[1][:30], ("Content-Length", "500")), "broke off", 3),
        ((200, bytes(4 * 2**20 + 1)), "sent more than", 1),
        ((401, f"bad key {KEY[:12]}...".encode()), "refused the API key", 1),
        ((400, f"{'x' * 185} {KEY}".encode()), "status 400", 1),
        ((307, b"", ("Location", "/elsewhere")), "status 307", 1),
    ],
)
def test_a_failing_server_gives_one_line_with_no_part_of_the_key(model, answer, words, tries):
    model.script = [answer]
    with pytest.raises(Unavailable, match=words) as raised:
        ask("hello")
    assert len(model.requests) == tries
    assert KEY[:10] not in str(raised.value)


def test_a_silent_server_times_out(model):
    model.script = [SILENCE]
    with pytest.raises(Unavailable, match=r"did not answer within 0\.1 seconds"):
        ask("hello", patience=0.1)


@pytest.mark.parametrize("part", DRIPS)
def test_a_server_that_drips_times_out(part):
    with dripping(part) as url, pytest.raises(Unavailable, match="did not answer within") as raised:
        chat.Endpoint(url, KEY, 0.2).complete({"model": "slow"})
    assert url not in str(raised.value)


def test_cut_and_empty_replies_are_flawed(model):
    model.script = [completion("half", "length"), completion(None), "<think>hm</think> ", "whole"]
    assert [bool(reply.flaw) for reply in ask("a", "b", "c", "d")] == [True, True, True, False]


@pytest.mark.parametrize(
    ("name", "value"),
    [("API_KEY", f"{KEY}\nmore"), ("BASE_URL", f"http://u:{KEY}@127.0.0.1/v1"), ("BASE_URL", KEY)],
)
def test_a_bad_setting_is_refused_without_being_quoted(model, monkeypatch, name, value):
    monkeypatch.setenv(f"GENERATOR_{name}", value)
    with pytest.raises(BadInput, match=name) as raised:
        ask("hello")
    assert KEY not in str(raised.value)


def test_the_generators_key_goes_to_no_other_endpoint(model, monkeypatch):
    ask("hello", role="JUDGE")
    with double() as other:
        monkeypatch.setenv("JUDGE_BASE_URL", other.url)
        ask("hello", role="JUDGE")
    assert (model.keys, other.keys) == ([f"Bearer {KEY}"], [None])


@pytest.fixture
def recorded(model, tmp_path):
    model.script = [f"your key is {KEY}", "two"]
    ask("a", "b", record=tmp_path / "calls.jsonl")
    model.requests.clear()
    return tmp_path / "calls.jsonl"


def test_a_recording_replays_with_no_network_and_holds_no_key(model, recorded):
    assert [reply.text for reply in ask("b", "a", replay=recorded)] == ["two", "your key is [key]"]
    assert not model.requests
    assert KEY not in recorded.read_text()


def test_a_changed_request_a_changed_reply_and_a_leftover_are_errors(recorded):
    with pytest.raises(Refused, match="has no answer"):
        ask("a", "c", replay=recorded)
    with pytest.raises(Refused, match="left over: 1 of 2"):
        ask("a", replay=recorded)
    recorded.write_text(recorded.read_text().replace('"two"', '"ten"'))
    with pytest.raises(Refused, match="line 2 was changed"):
        ask("a", "b", replay=recorded)


def test_recording_resumes_after_a_torn_line(model, recorded):
    recorded.write_bytes(recorded.read_bytes()[:-20])
    ask("a", "b", record=recorded)
    assert [request["messages"][0]["content"] for request in model.requests] == ["b"]
    assert len([json.loads(line) for line in recorded.read_text().splitlines()]) == 2


def test_another_file_is_not_recorded_over(model, tmp_path):
    (notes := tmp_path / "notes.md").write_text("mine")
    with pytest.raises(BadInput, match="not a recorded call"):
        ask("a", record=notes)
    assert notes.read_text() == "mine"
