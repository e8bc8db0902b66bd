"""A hook compiles the snapshot only when it must, and never answers from a stale one."""

import sys

import pytest

from cadence.__main__ import main
from cadence.engine.hooks import snapshot, snapshot_cache
from cadence.hook_policy.checkout import Checkout
from tests.support.agent import CONTRACT, WORK, building
from tests.support.repo import DRAFT, draft_text


@pytest.fixture
def compiles(repo, monkeypatch):
    """Whether a hook must compile now. Either way, it must get what compiling would give."""
    checkout, real, calls = Checkout(str(repo.root)), snapshot.compile_snapshot, []
    monkeypatch.setattr(snapshot, "compile_snapshot", lambda each: calls.append(1) or real(each))

    def ask():
        calls.clear()
        given, _ = snapshot_cache.current(checkout)
        checkout.save("true.json", real(checkout))
        checkout.save("given.json", given)
        assert checkout.load("given.json") == checkout.load("true.json")
        return bool(calls)

    return ask


@pytest.fixture
def command(repo, monkeypatch):
    def run(*words):
        monkeypatch.chdir(repo.root)
        monkeypatch.setattr(sys, "argv", ["cadence", *words])
        assert main() == 0

    return run


def test_our_commands_and_plain_commits_leave_nothing_to_compile(repo, compiles, command):
    building(repo)
    assert compiles()
    command("done", "T1")
    assert not compiles()
    repo.write(WORK).commit()
    assert not compiles()
    repo.pytest()
    assert not compiles()
    repo.git("commit", "-q", "--amend", "-m", "Again")
    assert compiles()


def test_whatever_moves_the_base_is_noticed(repo, compiles):
    repo.base({})
    trunk = repo.git("branch", "--show-current").strip()
    repo.git("checkout", "-qb", "work")
    building(repo).git("checkout", "-qb", "theirs", trunk)
    repo.write({"theirs.py": "x = 1\n"}).git("add", "theirs.py")
    repo.git("commit", "-qm", "Theirs")
    repo.git("checkout", "-q", "work")
    compiles()
    repo.git("merge", "-q", "--no-edit", "theirs")
    assert compiles()
    repo.git("branch", "-f", trunk, "theirs")
    assert compiles()


def test_a_draft_or_pytest_settings_written_by_hand_are_noticed(repo, compiles):
    repo.base({}).cadence("init")
    (repo.root / DRAFT).parent.mkdir(parents=True)
    compiles()
    repo.write({DRAFT: draft_text()})
    assert compiles()
    repo.write({"pytest.ini": "[pytest]\npython_files = check_*.py\n"})
    assert compiles()


def test_a_command_does_not_hide_an_earlier_change_to_the_contract(repo, claude, command):
    building(repo)
    claude.start()
    repo.edit(CONTRACT, "src/calc.py", "src/")
    command("done", "T1")
    assert "only approval may write it" in claude.after_shell().heard
