"""The base of a branch is found, or that is an error."""

import pytest

from cadence.errors import CadenceError
from cadence.workspace.repository import base
from tests.support.repo import Repo


def clone_of(repo, *options):
    repo.git("clone", "-q", *options, repo.root.as_uri(), "../clone")
    return Repo(repo.root.parent / "clone")


def test_on_the_default_branch_it_is_the_upstream_whatever_the_remote_is_called(repo):
    pushed = repo.commit()
    clone = clone_of(repo, "--origin=hub")
    clone.commit("Unpushed")
    assert base.of_branch(clone.root) == base.BranchBase(pushed)


def test_what_a_fork_pulled_from_the_original_is_not_its_work(repo):
    repo.commit()
    clone = clone_of(repo)
    pulled = repo.commit("Theirs")
    clone.git("remote", "add", "upstream", repo.root.as_uri())
    clone.git("pull", "-q", "upstream", "main")
    clone.commit("Unpushed")
    assert base.of_branch(clone.root) == base.BranchBase(pulled)


def test_detached_at_the_default_branchs_tip_it_is_the_remotes(repo):
    pushed = repo.commit()
    clone = clone_of(repo)
    clone.git("switch", "-q", "--detach", clone.commit("Unpushed"))
    assert base.of_branch(clone.root) == base.BranchBase(pushed)


def test_a_pushed_branch_is_still_compared_with_the_default_one(repo, monkeypatch):
    fork = repo.commit()
    clone = clone_of(repo)
    clone.git("switch", "-qc", "work")
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", clone.commit("First"))
    clone.git("push", "-qu", "origin", "work")
    monkeypatch.setenv("PRE_COMMIT_TO_REF", clone.commit("Second"))
    assert base.of_branch(clone.root).commit == fork


def test_a_trunk_of_another_name_is_an_error_unless_a_push_names_the_base(repo, monkeypatch):
    fork = repo.commit()
    repo.git("branch", "-m", "dev")
    assert base.of_branch(repo.root).commit == fork
    repo.git("switch", "-qc", "work")
    repo.commit("More")
    with pytest.raises(CadenceError, match="--base REF"):
        base.of_branch(repo.root)
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", fork)
    assert base.of_branch(repo.root) == base.BranchBase(fork)
    monkeypatch.setenv("PRE_COMMIT_TO_REF", fork)
    with pytest.raises(CadenceError, match="Check out the branch that you push"):
        base.of_branch(repo.root)


def test_head_is_no_base_for_committed_work(repo):
    repo.commit()
    repo.commit("More")
    for tree, step in ((repo, "--base HEAD~1"), (clone_of(repo, "--depth=1"), "fetch-depth: 0")):
        result = tree.cadence("verify", "changes")
        assert (result.status, step in result.err) == (1, True)
    assert "Nothing has changed" in repo.cadence("verify", "changes", "--base", "HEAD").out
