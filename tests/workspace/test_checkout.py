"""The base's files are what git would check out, or are named as faults."""

import shutil

import pytest

from cadence.evidence.change.diff import Change
from cadence.workspace.project import Project
from cadence.workspace.repository.checkout import Mode, check_out
from cadence.workspace.repository.submodules import submodule_changes
from tests.support.repo import Repo

LOCAL = ("-c", "protocol.file.allow=always")


def test_modes_links_and_line_ends(repo):
    repo.write({".gitattributes": "*.txt eol=crlf", "a.txt": "a\n", "b.txt": "b\n", "run": ""})
    (repo.root / "run").chmod(0o755)
    (repo.root / "link").symlink_to("run")
    commit = repo.commit()
    repo.write({"a.txt": "new\r\n", "b.txt": "saved by an editor\n"})
    files = check_out(repo.root, commit, ["a.txt", "b.txt", "run", "link", "absent"]).files
    assert files == {"a.txt": b"a\r\n", "b.txt": b"b\n", "run": b"", "link": b"run"}
    assert (files["run"].mode, files["link"].mode) == (Mode.EXECUTABLE, Mode.LINK)


def test_the_bases_own_attributes_hold_and_a_failing_filter_is_a_fault(repo):
    for step in ("clean", "smudge"):
        repo.git("config", f"filter.shift.{step}", "tr a-z n-za-m")
    commit = repo.write(
        {".gitattributes": "*.csv filter=shift", "d/a.csv": "old", "b": "b"}
    ).commit()
    repo.write({".gitattributes": "b filter=shift"})
    assert check_out(repo.root, commit, ["d/a.csv", "b"]).files == {"d/a.csv": b"old", "b": b"b"}
    repo.git("config", "filter.shift.smudge", "false")
    checkout = check_out(repo.root, commit, ["d/a.csv", "b"])
    assert (list(checkout.faults), checkout.files["b"]) == (["d/a.csv"], b"b")


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_an_lfs_pointer_is_no_file(repo, monkeypatch):
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "*.dat")
    commit = repo.write({"a.dat": "old"}).commit()
    repo.write({"a.dat": "new"})
    change = Change(Project(repo.root), commit)
    assert (change.base_product(), change.base_doubt) == ({"a.dat": b"old"}, None)
    monkeypatch.setenv("GIT_LFS_SKIP_SMUDGE", "1")
    assert "git lfs fetch" in Change(Project(repo.root), commit).base_doubt.next_step
    monkeypatch.delenv("GIT_LFS_SKIP_SMUDGE")
    shutil.rmtree(repo.root / ".git/lfs/objects")
    assert "git lfs fetch" in Change(Project(repo.root), commit).base_doubt.next_step


def test_a_submodule_that_is_moved_stale_or_removed(repo, tmp_path):
    Repo(tmp_path / "inner").write({"lib.py": "A = 1", "same.py": ""}).commit()
    empty = repo.commit()
    repo.git(*LOCAL, "submodule", "-q", "add", "../inner", "vendor")
    commit = repo.commit()
    assert submodule_changes(repo.root, empty).old == {"vendor": None}
    inner = Repo(repo.root / "vendor")
    inner.write({"lib.py": "A = 2", "new.py": ""}).commit()
    repo.commit()
    old = {"vendor/lib.py": b"A = 1", "vendor/new.py": None}
    assert submodule_changes(repo.root, commit).old == old
    inner.git("checkout", "-q", "HEAD~1")
    assert submodule_changes(repo.root, commit).stale == ["vendor"]
    repo.git("rm", "-qf", "vendor")
    old = {"vendor/lib.py": b"A = 1", "vendor/same.py": b""}
    assert submodule_changes(repo.root, commit).old == old
    shutil.rmtree(repo.root / ".git/modules")
    assert "git clone --bare" in submodule_changes(repo.root, commit).faults["vendor"].next_step
    repo.git("clone", "-q", "--bare", "../inner", ".git/modules/vendor")
    assert submodule_changes(repo.root, commit).old == old


def test_a_submodule_that_only_changed_its_folder_need_not_be_checked_out(repo):
    commit = repo.write({"a.py": ""}).commit()
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit},old")
    repo.git("commit", "-qm", "Add a submodule")
    repo.git("update-index", "--force-remove", "old")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit},new")
    assert submodule_changes(repo.root, "HEAD").stale == []


def test_a_file_outside_a_sparse_checkout_is_neither_deleted_nor_checked(repo):
    commit = repo.write({"here/a.py": "A = 1", "there/b.py": "B = 1"}).commit()
    repo.write({"there/b.py": "B = 2"}).commit()
    repo.git("sparse-checkout", "set", "--sparse-index", "here")
    change = Change(Project(repo.root), commit)
    assert (change.files, change.surroundings.sparse) == ({}, ["there/b.py"])
    result = repo.cadence("verify", "changes", "--base", commit)
    assert (result.status, "git sparse-checkout add" in result.out) == (1, True)
