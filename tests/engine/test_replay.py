"""The fast path of `status`, `next` and `progress` never gives a stale answer."""

import contextlib
import subprocess
import sys
import time

import pytest

from cadence.cli.loop.replay import replayed
from tests.support.repo import DRAFT, draft_text
from tests.support.work import SUMMARY, configured

SETTLED = {DRAFT: draft_text(), SUMMARY: '{"schemaVersion": 3, "draftId": "01-01"}'}


def replay(repo, capsys, *args, cwd="."):
    with contextlib.chdir(repo.root / cwd):
        return capsys.readouterr().out if replayed(list(args)) else None


def warm(repo):
    time.sleep(0.05)
    return repo.cadence("next", "--json").out


def test_it_repeats_the_answer_without_the_heavy_imports(repo):
    fresh = warm(configured(repo).approved())
    code = "import sys; from cadence.__main__ import main; main(); print(*sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", code, "next", "--json"]
    done = subprocess.run(command, cwd=repo.root, capture_output=True, text=True)
    assert done.stdout == fresh
    assert not {"click", "dataclasses", "markdown_it", "tomllib"} & set(done.stderr.split())


@pytest.mark.parametrize(
    ("is_building", "change"),
    [
        (True, lambda repo: repo.edit(DRAFT, "Do it", "Do so")),
        (True, lambda repo: repo.cadence("block", "T1")),
        (True, lambda repo: repo.edit("pyproject.toml", '"src"', '"lib"')),
        (True, lambda repo: repo.edit(".cadence/config.toml", '"auto"', '"strict"')),
        (True, lambda repo: repo.write({".cadence/state.json": None})),
        (True, lambda repo: repo.write({SUMMARY: SETTLED[SUMMARY]})),
        (False, lambda repo: repo.write({SUMMARY: None})),
        (False, lambda repo: repo.write({DRAFT.replace("01-01", "01-02"): draft_text()})),
        (False, lambda repo: repo.write({".cadence/phases/02-b/02-01-SPEC.md": draft_text()})),
    ],
)
def test_any_change_ends_it(repo, capsys, is_building, change):
    configured(repo).approved() if is_building else configured(repo).write(SETTLED)
    fresh = warm(repo)
    assert replay(repo, capsys, "next", "--json") == fresh
    assert replay(repo, capsys, "next", "--json", cwd="src") is None
    change(repo)
    assert replay(repo, capsys, "next", "--json") is None


@pytest.mark.parametrize("text", ["", "[]", '{"answers": 1}'])
def test_a_damaged_copy_is_ignored(repo, capsys, text):
    warm(configured(repo))
    repo.edit(".cadence/local/hooks/status", repo.read(".cadence/local/hooks/status"), text)
    assert replay(repo, capsys, "status") is None
