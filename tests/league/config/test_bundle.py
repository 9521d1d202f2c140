import codecs

import pytest

from league import BadInput, keygen
from league.config.bundle import read_bundle
from league.errors import Corrupt
from league.protocol.bundle import Bundle


def folder(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return root


def test_a_folder_has_one_digest_whatever_machine_it_was_on(tmp_path):
    unix = {"main.py": b"a\nb\n", "lib/caf\u00e9.py": b"c\n", "model.bin": b"\0\r\n"}
    other = {"main.py": b"a\r\nb\r\n", "lib/cafe\u0301.py": b"c\r\n", "model.bin": b"\0\r\n"}
    litter = {".DS_Store": b"x", "lib/__pycache__/a.pyc": b"x", ".git/HEAD": b"x"}
    bundle = read_bundle(folder(tmp_path / "two", other | litter))
    assert bundle.encode() == read_bundle(folder(tmp_path / "one", unix)).encode()
    assert bundle.files == unix


def test_a_lone_file_may_be_renamed(tmp_path):
    folder(tmp_path, {"a.py": b"x", "b.PY": b"x"})
    assert read_bundle(tmp_path / "a.py") == read_bundle(tmp_path / "b.PY")


def test_links_and_empty_strategies_are_refused(tmp_path):
    with pytest.raises(BadInput, match="is empty"):
        read_bundle(tmp_path)
    (tmp_path / "link").symlink_to(folder(tmp_path, {"a.py": b"x"}) / "a.py")
    with pytest.raises(BadInput, match="is a link"):
        read_bundle(tmp_path)


@pytest.mark.parametrize(
    "path", ["../x", "/x", "a//b", "a/./b", "..", "C:x", "a\\b", "", "ok/inside", "OK", "a/" * 100 + "b"]
)
def test_no_path_in_a_bundle_leaves_it(path):
    with pytest.raises(Corrupt):
        Bundle.parse({"files": {"ok": b"", path: b""}})


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_a_key_is_kept_out_of_a_strategy_even_if_an_editor_has_saved_it(tmp_path, mark):
    key = tmp_path / "ada.key"
    keygen(key, name="ada")
    key.write_bytes(mark + key.read_bytes())
    with pytest.raises(BadInput, match=r"ada\.key is a key"):
        read_bundle(tmp_path)
