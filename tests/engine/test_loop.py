"""The shortest loop, from `init` to a SUMMARY."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from cadence.formats.results.summary import content_hash
from tests.support.calc import BASE, CODE, WORK, honest
from tests.support.repo import DRAFT, Repo, draft_text

pytestmark = pytest.mark.usefixtures("without_replay")

DEMO = Path(__file__).parents[2] / "fixtures/demo/run.py"


def test_the_demo_refuses_wrong_code_and_hollow_tests_and_settles_honest_work():
    done = subprocess.run([sys.executable, DEMO], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    caught = done.stdout.index("hello-world!")
    assert caught < done.stdout.index("Refused") < done.stdout.index("Settled 01-01: 3 proven")


def test_each_step_says_what_comes_next(repo):
    def position():
        status = repo.cadence("status", "--json", cwd="src").json
        return status["loopPosition"], status["tasks"]

    assert "cadence init" in repo.base(BASE).cadence("status").err
    repo.cadence("init")
    assert position() == ("IDLE", [])
    assert DRAFT in repo.cadence("draft", "new", "01-work", "1", "--template", "bugfix").out
    assert f"{DRAFT}:" in repo.cadence("draft", "approve").err
    assert "not approved" in repo.write({DRAFT: draft_text()}).cadence("done", "T1").err
    assert repo.cadence("draft", "approve", "01-work", "01").status == 0
    assert position() == ("BUILD", [{"id": "T1", "status": "PENDING"}])
    repo.write(WORK).cadence("block", "t1", "--notes", "no key")
    refusal = repo.cadence("settle", "run", "--auto")
    assert (refusal.status, "T1 is BLOCKED: no key" in refusal.out) == (1, True)
    assert "cadence block T1" in refusal.out
    repo.cadence("build", "task", "T1")
    assert repo.settle().status == 0
    assert position() == ("IDLE", [])
    summary = json.loads(repo.read(DRAFT.replace("DRAFT.md", "SUMMARY.json")))
    assert summary["contentHash"]["value"] == content_hash(summary)
    assert str(repo.root) not in json.dumps(summary)


@pytest.mark.parametrize(
    "args",
    [
        ["done", "T9"],
        ["draft", "new", "../../x", "01"],
        ["draft", "new", "02-x", "one"],
        ["draft", "approve", "07-absent", "01"],
        ["draft", "check", "absent.md"],
        ["verify", "coverage", "--explain", "AC-9"],
        ["settle", "now"],
        ["nonsense"],
    ],
)
def test_wrong_usage_exits_2(repo, args):
    result = honest(repo).cadence(*args)
    assert (result.status, result.out) == (2, "")
    assert "Traceback" not in result.err


def test_a_phase_may_be_named_p03(repo):
    repo.base(BASE).cadence("init")
    assert "P03/03-02-DRAFT.md" in repo.cadence("draft", "new", "P03", "2").out
    assert repo.cadence("draft", "new", "03-other", "02").status == 1


def test_init_again_resets_nothing_and_nests_nothing(repo):
    honest(repo).write({".cadence/config.toml": "floor = 'passing'  # ours\n"}).commit()
    repo.git("clone", "-q", ".", "../clone")
    for each in (repo, Repo(repo.root.parent / "clone")):
        assert each.cadence("init", cwd="src").status == 0
        assert each.git("status", "--porcelain") == ""
        assert each.cadence("status", "--json").json["loopPosition"] == "BUILD"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pytest.ini", "[pytest]\r\nmarkers =\r\n  slow: x\r\n"),
        ("tox.ini", "[tox]\n[pytest]\nmarkers = slow\n"),
        ("setup.cfg", "[tool:pytest]\nmarkers = slow\n"),
        ("pyproject.toml", "# Ours.\n[tool.pytest.ini_options]\nmarkers = ['slow']\n"),
        ("pyproject.toml", "[tool.pytest]\nmarkers = ['slow']\n"),
    ],
)
def test_init_registers_the_marker_where_pytest_looks(repo, monkeypatch, name, text):
    test = "import pytest\n@pytest.mark.slow\n@pytest.mark.ac('AC-1')\ndef test_it(): ...\n"
    repo.write({name: text, "test_it.py": test}).cadence("init")
    monkeypatch.delenv("PYTEST_PLUGINS")
    assert repo.plain_pytest("--strict-markers").returncode == 0


def test_an_unknown_config_key_names_the_nearest(repo):
    result = honest(repo).write({".cadence/config.toml": "\nflor = 'passing'"}).cadence("status")
    assert result.status == 1
    assert "Did you mean `floor`?" in result.err


def test_explain_shows_the_criterion_beside_its_test(repo):
    honest(repo).write({CODE: WORK[CODE] + "\n\ndef unused():\n    return 7\n"})
    text = repo.cadence("verify", "coverage", "--explain", "ac-1").out
    criterion, test, assertions, reached, missed = (
        text.index(part)
        for part in ("Then it works", "def test_double", "ran:", "return x * 2", "return 7")
    )
    assert criterion < test < assertions < reached < text.index("missed:") < missed


def test_users_words_cannot_drive_the_terminal(repo):
    honest(repo).cadence("block", "T1", "--notes", "a\x1b[2Jb")
    assert "a\\x1b[2Jb" in repo.cadence("status").out
