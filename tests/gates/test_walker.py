"""The prompts, on a real pseudo-terminal."""

import json
import os
import select
import subprocess
import sys

import pytest

from tests.support.repo import DRAFT, draft_text
from tests.support.work import CODE, HONEST, SUMMARY, configured, records

pty = pytest.importorskip("pty")


def converse(repo, args, *turns):
    """Each turn is what to wait for, and what to type then. Gives the status and the screen."""
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    command = [sys.executable, "-m", "cadence", *args]
    with subprocess.Popen(command, cwd=repo.root, start_new_session=True, **streams) as child:
        os.close(theirs)
        screen, seen, waiting = b"", 0, list(turns)
        try:
            while select.select([ours], [], [], 120)[0] and (chunk := read(ours)):
                screen += chunk
                if waiting and waiting[0][0].encode() in screen[seen:]:
                    os.write(ours, waiting.pop(0)[1].encode())
                    seen = len(screen)
            assert not waiting, screen.decode()
            return child.wait(10), screen.decode()
        finally:
            child.kill()
            os.close(ours)


def read(terminal):
    try:
        return os.read(terminal, 4096)
    except OSError:  # How Linux says that the other side has closed.
        return b""


def test_under_strict_a_person_approves_and_judges_each_criterion(repo):
    configured(repo, profile="strict")
    repo.write({DRAFT: draft_text("", "- kind: manual", front="tier: quick-fix")})
    before = records(repo)
    status, screen = converse(repo, ["draft", "approve"], ("Approve 01-01?", "n\n"))
    assert (status, records(repo)) == (1, before)
    assert "Case 2" in screen
    assert converse(repo, ["draft", "approve"], ("Approve 01-01?", "y\n"))[0] == 0
    repo.write(CODE | HONEST).cadence("done", "T1")

    second = [("Is AC-2 met?", "y\n"), ("What did you see?", "It is blue\n")]
    first = [("Is AC-1 met?", "\n"), ("Is AC-1 met?", "n\n"), ("What did you see?", "Too slow\n")]
    status, screen = converse(repo, ["settle"], *first, *second)
    assert status == 1
    assert "assert double(3) == 6" in screen
    assert "A person failed AC-1: Too slow" in screen
    assert not (repo.root / SUMMARY).exists()

    assert converse(repo, ["settle"], ("Is AC-1 met?", "y\n"), *second)[0] == 0
    summary = json.loads(repo.read(SUMMARY))
    assert [each["verdict"] for each in summary["criteria"]] == ["proven", "attested"]
    assert summary["attestations"] == [
        {
            "criterion": "AC-2",
            "passed": True,
            "note": "It is blue",
            "terminal": True,
            "confirmed_by": "terminal",
        }
    ]
    passed = {each["gate"] for each in summary["gates"] if each["status"] == "passed"}
    assert {"approve", "interactive-verdict"} <= passed


def test_leaving_the_walk_settles_nothing(repo):
    configured(repo).approved("- kind: manual")
    assert converse(repo, ["settle"], ("Is AC-1 met?", "\x04"))[0] == 130
    assert not (repo.root / SUMMARY).exists()
