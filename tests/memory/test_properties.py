"""Whatever a command prints or a store holds, memory reads it or names the damage."""

import json
import random
import sqlite3
from contextlib import closing

import pytest

from cadence.base.redact import redacted
from cadence.errors import CadenceError
from cadence.memory.place import CONFIG, Place
from cadence.memory.repository import Repository, project_of
from cadence.memory.runs.commands import calls_in
from cadence.memory.runs.outputs import runs_of
from tests.formats.test_properties import ROUNDS, answered, mistyped, reshaped
from tests.memory.agent import TEST_ADD

CALC = "src/calc.py"
FAILURES = {
    "pytest": (TEST_ADD, f"FAILED {TEST_ADD} - assert 1\n1 failed, 2 passed in 0.1s"),
    "python -m unittest": (
        "tests/test_calc.py::Case::test_a",
        f"{'=' * 70}\nFAIL: test_a (tests.test_calc.Case.test_a)\nAssertionError: 1\n"
        "Ran 2 tests in 0.1s\n\nFAILED (failures=1)",
    ),
    "ruff check": (CALC, f"F401 unused\n --> {CALC}:1:8\nFound 1 error."),
    "ruff format --check": (CALC, f"Would reformat: {CALC}\n1 file would be reformatted"),
    "mypy src": (CALC, f"{CALC}:2: error: No  [misc]\nFound 1 error in 1 file"),
    "npm test": ("", "not ok 1 - adds\n# pass 2\n# fail 1"),
}


@pytest.fixture
def dice():
    return random.Random(1)


@pytest.mark.parametrize("command", FAILURES)
def test_garbled_output_invents_no_file_and_no_pass(agent, command, dice):
    repository = Repository(str(agent.repo.root))
    calls, (item, clean) = calls_in(command, repository.root), FAILURES[command]
    assert list(runs_of(calls, repository, clean, 1)[0]["failures"]) == [item]
    for _ in range(ROUNDS):
        [run] = runs_of(calls, repository, mistyped(clean, dice), 1)
        assert run["passed"] is False and run["failures"]
        assert all(repository.has(name.partition("::")[0]) for name in run["failures"] if name)
        cut = clean[dice.randrange(len(clean)) :][: dice.randrange(len(clean))]
        assert not any(run["passed"] for run in runs_of(calls, repository, cut, 1))


def test_a_secret_is_removed_whatever_stands_around_it(dice):
    for _ in range(ROUNDS):
        before, after = mistyped("curl env", dice), mistyped("pass token", dice)
        assert "hunter2" not in redacted(f"{before}\nDB_PASSWORD=hunter2\n{after}")


def test_a_remotes_password_is_no_part_of_its_project(dice):
    for _ in range(ROUNDS):
        url = f"https://me:{mistyped('hunter2', dice)}@example.com/team/calc.git"
        assert project_of(url, "/") == "example.com/team/calc"


def test_settings_are_read_or_refused(tmp_path, dice):
    (path := tmp_path / CONFIG).parent.mkdir()
    clean = json.dumps(Place(str(tmp_path)).config)
    for _ in range(ROUNDS):
        path.write_text(dice.choice((reshaped, mistyped))(clean, dice), "utf-8")
        answered(Place, str(tmp_path))


@pytest.mark.parametrize("damage", ["evidence = '{'", "text = CAST(x'ff' AS TEXT)"])
def test_a_damaged_record_is_named(agent, damage):
    agent.memory.add("Sums are exact")
    with closing(sqlite3.connect(agent.folder / "memory.db")) as db, db:
        db.execute(f"UPDATE records SET {damage}")
    with pytest.raises(CadenceError, match=r"(?s)memory\.db cannot be used.*Move the file away"):
        agent.memory.search()
