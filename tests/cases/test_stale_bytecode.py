"""The code on disk is judged, even where Python would trust bytecode from before an edit."""

import os

import pytest

from tests.support.calc import CODE, OLD_TESTS, honest

pytestmark = pytest.mark.usefixtures("without_replay", "without_survivors")


@pytest.fixture(autouse=True)
def _bytecode_is_written(monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)


def edit_unnoticed(repo, name, old, new):
    status, before = repo.plain_pytest().returncode, (repo.root / name).stat()
    repo.edit(name, old, new)
    os.utime(repo.root / name, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert repo.plain_pytest().returncode == status, "pytest alone misses the edit"


def test_broken_code_does_not_settle(repo):
    edit_unnoticed(honest(repo), CODE, "x * 2", "x * 3")
    assert repo.settle().first_no() == "passed"


def test_broken_code_is_seen_past_a_cache_kept_elsewhere(repo, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.mktemp("cache")))
    edit_unnoticed(honest(repo), CODE, "x * 2", "x * 3")
    assert repo.pytest().first_no() == "passed"


def test_a_shard_runs_the_code_on_disk(repo):
    edit_unnoticed(honest(repo), CODE, "x * 2", "x * 3")
    assert repo.plain_pytest("--cadence-shard=1/1").returncode == 1


def test_an_edit_that_was_undone_does_not_hold_up_honest_work(repo):
    test = "import limits\n\n\ndef test_most():\n    assert limits.MOST == 2\n"
    honest(repo, base={"src/limits.py": "MOST = 2\n", OLD_TESTS: test})
    repo.edit("src/limits.py", "2", "3")
    edit_unnoticed(repo, "src/limits.py", "3", "2")
    assert repo.pytest().status == 0


def test_fresh_bytecode_is_kept(repo):
    honest(repo).plain_pytest()
    compiled = sorted(repo.root.rglob("*.pyc"))
    assert compiled
    assert repo.settle().status == 0
    assert sorted(repo.root.rglob("*.pyc")) == compiled
