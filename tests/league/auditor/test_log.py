import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import league
from league.auditor import log as listing
from league.protocol.events import EVENTS
from league.reader.sentences import SENTENCES
from tests.league.auditor.eventful import ADA


def indexes(place, **filters):
    return [line.index for line in league.log(place, **filters)]


def test_every_kind_of_event_has_a_sentence():
    assert set(SENTENCES) == set(EVENTS.values())


def test_a_folder_its_public_copy_and_a_url_list_the_same(story):
    world, _ = story
    handler = partial(SimpleHTTPRequestHandler, directory=world.public)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        served = list(league.log(f"http://127.0.0.1:{server.server_port}"))
        server.shutdown()
    assert served == list(league.log(world.folder)) == list(league.log(world.public))
    assert [line.index for line in served] == list(range(world.size))
    assert served[0].hash == world.id


@pytest.mark.parametrize(
    ("filters", "keeps"),
    [
        ({"kind": "ruling"}, lambda line: line.kind == "ruling"),
        ({"kind": ["data-revealed", "data-corrected"]}, lambda line: line.kind.startswith("data-")),
        ({"season": "winter"}, lambda line: line.body.get("season") == "winter"),
        ({"entry": "ada"}, lambda line: line.body.get("entry") == "ada"),
        (
            {"entry": "cat"},
            lambda line: "cat" in (line.body.get("entry"), line.body.get("ruling", {}).get("entry")),
        ),
        ({"entrant": "dan"}, lambda line: "robot" in line.says or "dan" in line.says),
        ({"from_index": 5, "to_index": 9}, lambda line: 5 <= line.index <= 9),
        (
            {"since": "2024-01-05", "until": "2024-01-12"},
            lambda line: "2024-01-05" < line.time < "2024-01-13",
        ),
        ({"until": "2024-01-02T09:00:00Z"}, lambda line: line.time == "2024-01-02T09:00:00Z"),
    ],
)
def test_a_filter_keeps_what_a_plain_loop_does(story, monkeypatch, filters, keeps):
    world, _ = story
    monkeypatch.setattr(listing, "_BLOCK", 7)
    expected = [line.index for line in league.log(world.folder) if keeps(line)]
    assert expected
    assert indexes(world.folder, **filters) == expected
    assert indexes(world.folder, last=3, **filters) == expected[-3:]


def test_a_round_has_its_runs_and_its_releases(story):
    world, at = story
    assert indexes(world.folder, round=3) == [at.later, *at.late_run]


def test_ranges_beyond_the_log_are_empty(story):
    for filters in {"from_index": 10**30}, {"since": "2030-01-01"}, {"until": "2020-01-01"}, {"last": 0}:
        assert indexes(story[0].public, **filters) == []


def test_the_flagged_records_are_the_verifiers(story):
    world, at = story
    assert indexes(world.folder, flagged=True) == at.stolen == world.verify().flagged


def test_reveals_are_decoded_and_have_no_author(story):
    reveals = list(league.log(story[0].folder, kind="decision-revealed"))
    assert {line.first_round: line.weights for line in reveals if line.entry == "ada"} == ADA
    assert [line.weights for line in reveals if line.entry == "cat"] == [None, {"AAA": 3.0}]
    assert {(line.author, line.key) for line in reveals} == {("anyone", None)}


def test_json_lines_hold_the_documents_records(story, cli):
    world, at = story
    lines = [json.loads(line) for line in cli("log", world.folder, "--jsonl").out.splitlines()]
    assert lines == cli("log", world.folder, "--json").json["records"]
    assert len(bytes.fromhex(lines[at.counted]["body"]["commitment"])) == 32
    assert (lines[at.search]["author"], lines[at.search]["entrant"]) == ("entrant", "ada")


def test_the_listing_fits_and_cannot_steer_a_terminal(story, cli):
    out = cli("log", story[0].folder).out
    assert "\u202e" not in out
    assert "\\u202e[bold]a typo" in " ".join(out.split())
    assert out.count("FLAGGED") == 2
    assert max(map(len, out.splitlines())) <= 80


@pytest.mark.parametrize(
    ("flags", "status", "says"),
    [
        (["--kind", "rulings"], 2, 'Did you mean "ruling"?'),
        (["--entry", "robt"], 1, 'Did you mean "robot"?'),
        (["--entrant", "Ada"], 1, 'Did you mean "ada"?'),
        (["--season", "sprung"], 1, 'Did you mean "spring"?'),
        (["--last", "-1"], 2, "Give 0 or more"),
        (["--from", "9", "--to", "3"], 2, "Swap them"),
        (["--since", "2024-01-05T09:00"], 2, "needs a time and an offset"),
        (["--json", "--jsonl"], 2, "Choose one"),
    ],
)
def test_a_filter_that_could_match_nothing_is_refused(story, cli, flags, status, says):
    ran = cli("log", story[0].folder, *flags)
    assert ran.status == status
    assert says in ran.err + ran.out
