"""Atomic writes, finding the root, and decoding."""

import os
import stat

import pytest

from cadence.base.atomic import write_atomically
from cadence.base.encoding import decoded, encodable
from cadence.base.roots import project_root, repository_top


def test_a_write_replaces_a_link_and_leaves_its_target(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_text("theirs")
    link.symlink_to(target)
    write_atomically(str(link), b"ours", mode=0o640)
    assert (target.read_text(), link.read_text()) == ("theirs", "ours")
    assert stat.S_IMODE(link.lstat().st_mode) == 0o640


def test_a_write_that_fails_leaves_no_partial_file(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(OSError):
        write_atomically(str(tmp_path / "folder"), b"data")
    assert os.listdir(tmp_path) == ["folder"]


def test_the_search_for_a_project_ends_at_the_top_of_the_repository(tmp_path):
    top = tmp_path.resolve()
    for name in (".git", "app/.cadence", "app/src", "app/vendor/src"):
        (top / name).mkdir(parents=True)
    (top / "app/vendor/.git").write_text("gitdir: ../../.git/modules/vendor\n")
    assert project_root(str(top / "app/src/new.py")) == str(top / "app")
    assert repository_top(str(top / "app/src")) == str(top)
    assert project_root(str(top / "app/vendor/src")) is None
    assert repository_top(str(top / "app/vendor/src")) == str(top / "app/vendor")


def test_any_bytes_become_text_and_any_text_can_be_encoded():
    assert decoded(b"\xef\xbb\xbfcaf\xc3\xa9 \xff\r\n") == "café \ufffd\r\n"
    assert encodable("café \udcff") == "café ?"
