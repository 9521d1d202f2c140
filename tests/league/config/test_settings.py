import pytest

from league import BadInput
from league.config.settings import (
    Limits,
    PublishSettings,
    TickSettings,
    read_price_settings,
    read_settings,
    settings_faults,
)
from league.entrant.remote.wire import MAX_PARCEL_BYTES


@pytest.fixture
def folder_with(tmp_path):
    def write(text):
        (tmp_path / "private").mkdir()
        (tmp_path / "private/settings.toml").write_text(text)
        return tmp_path

    return write


def test_without_a_file_nothing_is_run_and_a_server_takes_any_parcel_that_a_client_sends(tmp_path):
    assert not read_settings(tmp_path, PublishSettings).push
    assert read_settings(tmp_path, Limits).parcel_bytes == MAX_PARCEL_BYTES
    assert list(settings_faults(tmp_path, ["spring"])) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[publsh]\npush = 'x'", 'line 1, publsh: no such key. Did you mean "publish"'),
        ("\n[price.spring]\ncommand = 'x'", 'line 2, price: no such key. Did you mean "prices"'),
        ("push = 'x'", r"line 1, push: no such key. It belongs under \[publish\]"),
        (
            "[publish]\nconnections = 5",
            r"line 2, publish.connections: no such key. It belongs under \[serve\]",
        ),
    ],
)
def test_what_may_be_a_misplaced_push_command_is_refused(folder_with, text, message):
    with pytest.raises(BadInput, match=message):
        read_settings(folder_with(text), PublishSettings)


def test_a_table_is_read_whatever_is_wrong_in_the_others(folder_with):
    folder = folder_with("drand = 1\n[publish]\npush = ['a', 'b']\n[prices]\ntimeout = 5\n[serve]\nx = 1")
    assert read_settings(folder, PublishSettings).push == ("a", "b")
    assert len(set(settings_faults(folder, ["spring"]))) == 3


def test_how_to_run_code_is_not_read_while_none_is_run(folder_with):
    assert not read_settings(folder_with("[tick]\nworkers = 'all'"), TickSettings).run


def test_a_seasons_table_overrides_key_by_key(folder_with):
    folder = folder_with("[prices]\ncommand = 'a'\ntimeout = '1m'\n[prices.spring]\ncommand = 'b'")
    own, usual = (read_price_settings(folder, name, ["spring", "fall"]) for name in ("spring", "fall"))
    assert (own.command, own.timeout, usual.command) == ("b", 60, "a")


def test_a_table_for_no_season_stops_only_the_seasons_that_it_may_be_meant_for(folder_with):
    folder, seasons = folder_with("[prices.spring]\ncommand = 'a'\n[prices.fal]\n"), ["spring", "fall"]
    assert read_price_settings(folder, "spring", seasons).command == "a"
    with pytest.raises(
        BadInput, match=r'line 3, prices\.fal: the league has no such season\. Did you mean "fall"'
    ):
        read_price_settings(folder, "fall", seasons)
    assert len(list(settings_faults(folder, ["spring"]))) == 1
