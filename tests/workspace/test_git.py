"""Our questions get the same answers whatever the user's git settings and the clone's shape."""

import os
import random
import shutil
import subprocess

import pytest

from cadence.errors import CadenceError
from cadence.sandbox.copying.snapshot import Snapshot
from cadence.workspace.repository import base, git
from tests.support.repo import Repo

SETTINGS = {
    **dict.fromkeys(("diff.noprefix", "diff.relative", "core.quotePath", "core.autocrlf"), "true"),
    **dict.fromkeys(("log.follow", "log.showSignature", "grep.fullName"), "true"),
    "color.ui": "always",
    "diff.external": "false",
    "diff.renames": "copies",
    "status.showUntrackedFiles": "no",
    "log.showRoot": "false",
    "i18n.logOutputEncoding": "UTF-16",
}


def test_the_users_settings_change_no_answer(tmp_path, monkeypatch):
    repo = Repo(tmp_path / "mono/lib", top=tmp_path / "mono")
    first = repo.write({"é.py": "A = 1\n", "gone.py": "B = 2\n"}).commit()
    repo.git("mv", "gone.py", "moved.py")
    second = repo.commit()
    repo.write({"é.py": "A = 2\n", "new.py": "", "../outside.py": ""})
    for name, value in SETTINGS.items():
        repo.git("config", name, value)
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")  # As in a hook fired from Magit.

    added = ("log", "--format=%H", "--diff-filter=A", "--")
    assert [git.ask(repo.root, *added, name) for name in ("é.py", "moved.py")] == [first, second]
    assert git.names(repo.root, "grep", "-lz", "A =", "--", "*.py") == ["é.py"]
    assert git.touched_since(repo.root, first) == ["gone.py", "moved.py", "new.py", "é.py"]


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen to sign a commit")
def test_a_signature_is_not_read_as_a_commit(repo, tmp_path):
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    signing = {"gpg.format": "ssh", "user.signingKey": tmp_path / "key", "commit.gpgSign": "true"}
    for name, value in {**signing, "log.showSignature": "true"}.items():
        repo.git("config", name, str(value))
    commit = repo.commit()
    assert git.ask(repo.root, "log", "--format=%H") == commit


def test_a_filtered_file_is_read_as_a_checkout_has_it(repo):
    for step in ("clean", "smudge"):
        repo.git("config", f"filter.shift.{step}", "tr a-z n-za-m")
    files = {".gitattributes": "*.csv filter=shift", "my rates.csv": "old", "plain.txt": "old"}
    commit = repo.write(files).commit()
    assert repo.git("show", "HEAD:my rates.csv") == "byq"
    found = git.contents_at(repo.root, commit, ["my rates.csv", "plain.txt"])
    assert found == {"my rates.csv": b"old", "plain.txt": b"old"}


def test_a_new_timestamp_is_no_change_and_the_index_stays(repo):
    commit = repo.write({"same": "a", "edited": "a", "deleted": "a"}).commit()
    repo.write({"edited": "b", "deleted": None, "intended": ""}).git("add", "-N", "intended")
    os.utime(repo.root / "same", (1, 1))
    before = repo.snapshot()
    assert git.touched_since(repo.root, commit) == ["deleted", "edited", "intended"]
    assert repo.snapshot() == before


def test_files_of_any_name_and_contents_read_back(repo):
    dice = random.Random(0)
    words = (" ", "é", "-", '"', "\\", "*", ":", "\t", "@{", "^", " missing", " blob 3", "7")
    pieces = (b"\n", b"\r\n", b"\0", b"\xff", b"a blob 1\n", b" missing\n")
    names = sorted({"".join(dice.choices(words, k=3)) for _ in range(200)})
    files = {name: b"".join(dice.choices(pieces, k=dice.randrange(5))) for name in names[::2]}
    empty = repo.commit()
    for name, data in files.items():
        (repo.root / name).write_bytes(data)
    assert git.touched_since(repo.root, empty) == list(files)
    assert git.contents_at(repo.root, repo.commit(), names) == files


def test_a_tag_may_share_the_branchs_name(repo):
    repo.commit()
    repo.git("tag", "main")
    assert git.branch(repo.root) == "main"


def test_an_option_is_no_commit(repo):
    repo.commit()
    assert git.commit_of(repo.root, "--branches=ma*") is None


def test_another_users_repository_is_not_called_missing(repo, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    with pytest.raises(CadenceError, match="another user owns it"):
        base.head(repo.root)


def test_a_shallow_sparse_clone_with_a_submodule_is_unchanged_and_can_be_copied(repo, tmp_path):
    Repo(tmp_path / "inner").write({"lib.py": "A = 1"}).commit()
    local = ("-c", "protocol.file.allow=always")
    repo.write({"here/a.py": "", "elsewhere/b.py": ""}).commit()
    repo.git(*local, "submodule", "-q", "add", "../inner", "here/inner")
    repo.commit()
    repo.git(*local, "clone", "-q", "--depth=1", "--recursive", repo.root.as_uri(), "../clone")
    clone = Repo(tmp_path / "clone")
    clone.git("sparse-checkout", "set", "here")
    clone.git("-C", "here/inner", "commit", "--allow-empty", "-m", "Ahead")
    assert git.touched_since(clone.root, base.before_approval(clone.root)) == []
    top = Snapshot(clone.root, tmp_path / "copy").top
    copied = {path.relative_to(top).as_posix() for path in top.rglob("*.py")}
    assert copied == {"here/a.py", "here/inner/lib.py"}
