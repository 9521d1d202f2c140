"""A viewing key is read from a file, is refused unless it fits, and is never printed."""

import re
import stat
from datetime import date

import pytest

import league
from tests.league.private.kit import Private, private_file
from tests.world import files_of


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    made = Private(tmp_path_factory.mktemp("keys"))
    league.open_season(made.folder, private_file(name="twin"))
    made.enter("ada", season="spring")
    made.commit("ada", 1)
    for season in ("spring", "twin"):
        made.release(3, season=season)
    league.publish(made.folder)
    return made


def secret_in(text):
    return re.search('secret = "(.*)"', text)[1]


def flipped(text):
    secret = secret_in(text)
    return text.replace(secret, secret[:-1] + "01"[secret[-1] == "0"])


WRONG = {
    "one digit": (lambda text, _: flipped(text), "does not open season spring through round 2"),
    "stretched": (lambda text, _: text.replace("through = 2", "through = 3"), "does not open season spring"),
    "past the end": (lambda text, _: text.replace("through = 2", "through = 9"), "does not open season"),
    "cut in the secret": (lambda text, _: text[:-20], "cut short or damaged"),
    "cut before it": (lambda text, _: text.partition("secret")[0], "cut short or damaged"),
    "a shorter secret": (lambda text, _: text[:-4] + '"\n', "cut short or damaged"),
    "wrapped": (lambda text, _: text.replace("secret = ", "secret =\n"), "damaged at line 7"),
    "quoted": (lambda text, _: "> " + text.replace("\n", "\n> "), "at line 1. A key that is pasted"),
    "only the secret": (lambda text, _: secret_in(text), "is not a viewing key"),
    "empty": (lambda *_: "", "is not a viewing key"),
    "another season's": (lambda text, _: text.replace('"spring"', '"twin"'), "or is another season's"),
    "no such season": (lambda text, _: text.replace('"spring"', '"fall"'), "no private season of that name"),
    "another league's": (
        lambda text, world: text.replace(world.id, "0" * 64),
        "a viewing key of league 0000",
    ),
    "newer": (lambda text, _: text.replace("version = 1", "version = 2"), "a key file of version 2"),
    "a signing key": (lambda _, world: world.key("ada").read_text(), "is a signing key"),
}
READERS = (["verify"], ["board", "--season", "spring"], ["explain", "ada"], ["export", "--csv", "tables"])


@pytest.mark.parametrize("fault", WRONG)
def test_a_wrong_key_is_named_and_not_quoted(world, cli, tmp_path, monkeypatch, fault):
    monkeypatch.chdir(tmp_path)
    change, says = WRONG[fault]
    right = world.view_key(2).read_text()
    (tmp_path / "given.key").write_text(text := change(right, world))
    secrets = {each[:24] for each in re.findall("[0-9a-f]{40,}", text + right)} - {world.id[:24], "0" * 24}
    for command, *more in READERS:
        ran = cli(command, world.public, *more, "--view-key", "given.key")
        assert (ran.status, ran.out) == (2, "")
        assert says in (error := " ".join(ran.err.split()))
        assert "given.key" in error
        assert not any(each in error for each in secrets)


def test_a_file_that_is_not_there(world):
    with pytest.raises(league.BadInput, match="there is no viewing key file"):
        world.verify(view_key="nowhere.key")


def test_another_seasons_key_opens_only_that_season(world):
    twin = world.view_key(3, "twin")
    assert league.board(world.public, season="spring", view_key=twin).claimed
    with pytest.raises(league.Refused, match="season spring is private, and no known key opens it"):
        league.explain(world.public, "ada", view_key=twin)
    assert world.verify(view_key=[twin, world.view_key(3), world.view_key(1)]).checks["boards"] == "pass"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_key_that_was_saved_again_on_windows(world, tmp_path, encoding):
    (saved := tmp_path / "saved.txt").write_text(world.view_key(3).read_text(), encoding, newline="\r\n")
    assert not league.board(world.public, season="spring", view_key=saved).claimed


def test_no_command_prints_a_key(world, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    key = world.view_key(3)
    secrets = [world.secrets().up_to(number).secret.hex() for number in range(1, 5)]
    lines = [
        ["key", "view", world.folder, "--season", "spring", "--through", 3, "--out", "new.key"],
        ["rule", world.folder, "--season", "spring", "--publish-key", 3, "--reason", "x", "--dry-run"],
        ["verify", world.public, "--view-key", secrets[2]],
        ["key", "show", world.folder, "--key", key],
        *([command, world.public, *more, "--view-key", key] for command, *more in READERS),
    ]
    printed = [cli(*line, *form) for line in lines for form in ([], ["--json"])]
    assert [each.status for each in printed[::2]] == [0, 0, 2, 2, 0, 0, 0, 0]
    written = [data.decode() for data in files_of(tmp_path / "tables").values()]
    everything = "".join([*(each.out + each.err for each in printed), *written, repr(world.secrets())])
    assert not any(each[:24] in "".join(everything.split()) for each in secrets)


def test_a_key_file_is_its_owners_and_replaces_nothing(world, tmp_path):
    def write(through, out=tmp_path / "a.key"):
        return league.key_view(world.folder, season="spring", through=through, out=out)

    assert write(date(2024, 1, 21)).details["through"] == 2
    assert stat.S_IMODE((tmp_path / "a.key").stat().st_mode) == 0o600
    assert not write(2).changed
    with pytest.raises(league.BadInput, match="exists already"):
        write(3)
    with pytest.raises(league.BadInput, match="publish"):
        write(2, world.public / "a.key")
    for through in (0, 4):
        with pytest.raises(league.Refused, match="Give a round from 1 to 3"):
            write(through, tmp_path / "b.key")
    with pytest.raises(league.BadInput, match="never printed"):
        write(2, "-")
    assert [path.name for path in tmp_path.iterdir()] == ["a.key"]


def test_a_key_is_kept_out_of_git(world, tmp_path):
    (tmp_path / ".git/info").mkdir(parents=True)
    (tmp_path / ".git/HEAD").touch()
    league.key_view(world.folder, season="spring", through=1, out=tmp_path / "a.key")
    assert (tmp_path / ".git/info/exclude").read_text() == "/a.key\n"
