"""Damaged files, merges and phase names."""

import pytest

from tests.support.repo import DRAFT
from tests.support.work import SUMMARY, configured, records

BESIDE = DRAFT.replace("DRAFT.md", "{}")
COMMANDS = [["status"], ["next"], ["done", "T1"], ["draft", "approve"], ["settle"]]
DAMAGE = [b"", b'{"tasks": {"T1', b"[]", b"\0\xff\xfe", b"<<<<<<< HEAD\n{}\n=======\n"]


@pytest.mark.parametrize(
    ("name", "readers"),
    [
        (
            ".cadence/state.json",
            [*COMMANDS, ["draft", "approve", "01", "01"], ["spec", "new", "2"]],
        ),
        (BESIDE.format("CONTRACT.json"), COMMANDS),
        (BESIDE.format("PROGRESS.json"), [["status"], ["done", "T1"], ["block", "T1"], ["settle"]]),
        (BESIDE.format("GATES.json"), COMMANDS[2:]),
        (SUMMARY, COMMANDS),
        (".cadence/config.toml", [*COMMANDS, ["init"], ["config", "set", "floor", "passing"]]),
    ],
)
def test_a_damaged_file_is_named_and_nothing_is_written(repo, proven, name, readers):
    configured(repo).approved()
    # An empty configuration is a valid one.
    for damage in DAMAGE[name.endswith(".toml") :]:
        (repo.root / name).write_bytes(damage)
        before = records(repo)
        for command in readers:
            result = repo.cadence(*command)
            assert (result.status, name in result.err) == (1, True), (damage, command, result.text)
            assert records(repo) == before


@pytest.mark.parametrize("second", ["02-b/02-01", "01-b/01-01", "01-a/01-02"])
def test_two_branches_that_each_settle_merge_cleanly(repo, proven, second):
    configured(repo).commit()
    for branch, place in (("a", "01-a/01-01"), ("b", second)):
        repo.git("switch", "-c", branch, "main")
        assert repo.approved(path=f".cadence/phases/{place}-DRAFT.md").settle().status == 0
        repo.commit()
    repo.git("merge", "--no-edit", "a")
    assert len([name for name in records(repo) if name.endswith("SUMMARY.json")]) == 2
    assert repo.cadence("status", "--json").json["loopPosition"] == "IDLE"
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("kind", ["draft", "spec"])
def test_a_phase_name_cannot_reach_outside(repo, tmp_path, kind):
    configured(repo)
    before = sorted(path for path in tmp_path.rglob("*") if "local" not in path.parts)
    names = ["..", "../01-x", "01-x/../../..", "01-..\\..", str(tmp_path / "01-x"), "01-x\n", "1\0"]
    for args in [*((name, "01") for name in names), ("01-x", "../1"), ("01-" + "x" * 300, "1")]:
        for verb in ("new", "approve"):
            assert repo.cadence(kind, verb, *args).status == 2, args
    assert sorted(path for path in tmp_path.rglob("*") if "local" not in path.parts) == before
    assert "phases/01-etc-x/" in repo.cadence(kind, "new", "--title", "../../etc/x").out
