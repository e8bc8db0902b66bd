"""Which output opens a thread, and which later run closes it."""

import json
import shutil

import pytest

from tests.memory.agent import BAD, GOOD, TEST_ADD

FAILED = f"""\
=========================== short test summary info ============================
FAILED {TEST_ADD} - assert -1 == 5
1 failed, 2 passed in 0.02s
"""
PASSED = "3 passed in 0.01s\n"
CASE = """
    import unittest
    from src.calc import add

    class Sums(unittest.TestCase):
        def test_add(self):
            self.assertEqual(add(2, 3), 5)

        def test_zero(self):
            self.assertEqual(add(2, 0), 2)
    """


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pytest", PASSED),
        ("uv run --with x python3.11 -m pytest -xvv --tb short", PASSED),
        ("CI=1 timeout 60 .venv/bin/pytest -n 2 --cov src tests/ 2>&1 | tail -1", PASSED),
        ("coverage run -m pytest ./tests/test_calc.py", PASSED),
        ("pytest tests/test_c*.py", PASSED),
        (f"pytest {TEST_ADD}", "1 passed in 0.01s"),
        ("cd tests && pytest test_calc.py", PASSED),
        ("pytest -k 'add or zero'", "2 passed, 1 deselected in 0.01s"),
        ("pytest --lf", "1 passed, 2 deselected in 0.01s"),
        ("pytest --ignore tests/test_other.py", PASSED),
        ("pytest -v -m 'not slow'", f"{TEST_ADD} PASSED [100%]\n1 passed, 2 deselected in 0.1s"),
        ("pytest", "\x1b[32m2 passed\x1b[0m, \x1b[33m1 skipped\x1b[0m\x1b[32m in 61.0s (0:01:01)"),
        ("pytest", "=== 3 passed, 1 warning in 0.01s ===\r\n"),
        ("pytest -qq", "...\n"),
        ("pytest tests/test_other.py; pytest", f"1 passed in 0.01s\n{PASSED}"),
    ],
)
def test_a_pass_that_covers_the_test_closes_its_thread(agent, command, output):
    agent.saw("pytest", FAILED, 1)
    assert agent.threads() == [TEST_ADD]
    agent.saw(command, output)
    assert agent.threads() == []


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pytest tests/test_other.py", PASSED),
        (f"pytest {TEST_ADD}_more", PASSED),
        ("cd src && pytest", PASSED),
        ("pytest -k 'not add'", "2 passed, 1 deselected in 0.01s"),
        ("pytest -m fast", PASSED),
        (f"pytest --deselect {TEST_ADD}", "2 passed, 1 deselected in 0.01s"),
        ("pytest --ignore=./tests/test_calc.py", PASSED),
        ("cd tests && pytest --ignore test_calc.py", PASSED),
        ("pytest", "2 passed, 1 deselected in 0.01s"),
        ("pytest", "3 skipped in 0.01s"),
        ("pytest --collect-only", "3 tests collected in 0.01s"),
        ("pytest --version", "pytest 9.0.0"),
        ("pytest $CHANGED", PASSED),
        ("git diff --name-only | xargs pytest", PASSED),
        ("pytest > /dev/null || true", ""),
        ("pytest | head -1", "..."),
        ("pytest | cat", "!!!!!!! KeyboardInterrupt !!!!!!!\n1 passed in 0.01s"),
        ("pytest | cat", "no tests ran in 0.01s"),
        ("pytest &", ""),
        ("echo 'pytest' && cat log", PASSED),
        ("git commit -m 'pytest passes'", PASSED),
        ("mypy .", "Success: no issues found in 3 source files"),
        ("make test", PASSED),
    ],
)
def test_any_other_success_leaves_it_open(agent, command, output):
    agent.saw("pytest", FAILED, 1)
    agent.saw(command, output)
    assert agent.threads() == [TEST_ADD]


def test_a_bare_pytest_covers_only_its_testpaths(agent):
    agent.saw("pytest tests", FAILED, 1)
    agent.repo.write({"pytest.ini": "[pytest]\ntestpaths =\n    src\n    docs\n"})
    agent.saw("pytest", PASSED)
    assert agent.threads() == [TEST_ADD]
    agent.repo.write({"pytest.ini": "[pytest]\ntestpaths = src tests\n"})
    agent.saw("pytest", PASSED)
    assert agent.threads() == []


@pytest.mark.parametrize(
    ("command", "output", "status"),
    [
        ("pytest", "bash: pytest: command not found", 127),
        ("pytest --nonsense", "pytest: error: unrecognized arguments", 4),
        ("pytest -k nothing", "3 deselected in 0.01s", 5),
        ("false && pytest", "", 1),
        ("cd missing && pytest", "bash: cd: missing: No such file or directory", 1),
        ("grep FAILED log", FAILED, 1),
        ("python -m pytest", "/usr/bin/python: No module named pytest", 1),
        ("make tset", "make: *** No rule to make target 'tset'.  Stop.", 2),
        ("npm run lint", 'npm error Missing script: "lint"', 1),
        ("pip install reqests", "ERROR: No matching distribution found", 1),
        ("mypy missing.py", "mypy: can't read file 'missing.py'", 2),
    ],
)
def test_a_run_that_never_started_opens_nothing(agent, command, output, status):
    agent.saw(command, output, status)
    assert agent.threads() == []


def test_a_run_in_the_background_or_interrupted_says_nothing(agent):
    agent.saw("pytest", FAILED, 1)
    response = {"stdout": "", "backgroundTaskId": "b1"}
    given = {"tool_name": "Bash", "tool_input": {"command": "pytest"}}
    agent.event("PostToolUse", tool_response=response, **given)
    agent.saw("npm test", "", 130, is_interrupt=True)
    assert agent.threads() == [TEST_ADD]


def test_failures_that_were_cut_off_open_a_thread_for_the_whole_run(agent):
    agent.saw("pytest | tail -2", FAILED.replace("1 failed", "4 failed"))
    assert agent.threads() == ["pytest", TEST_ADD]
    agent.saw("pytest tests/test_calc.py", PASSED)
    assert agent.threads() == ["pytest"]
    agent.saw("pytest -x", PASSED)
    assert agent.threads() == []


def test_a_run_that_only_an_option_failed_needs_that_option_to_pass(agent):
    agent.saw("pytest --cadence", PASSED, 1)
    assert agent.threads() == []
    agent.saw("pytest --cov=src --cov-fail-under=90", PASSED, 1)
    agent.saw("pytest", PASSED)
    assert agent.threads() == ["pytest"]
    agent.saw("pytest --cov src --cov-fail-under=90 -q", PASSED)
    assert agent.threads() == []


def test_a_failure_that_the_same_line_fixes_opens_nothing(agent):
    agent.saw("pytest; sed -i s/-/+/ src/calc.py; pytest", FAILED + PASSED)
    assert agent.threads() == []


def test_a_thread_keeps_its_id_when_it_fails_again(agent):
    for _ in range(3):
        agent.saw("pytest", FAILED, 1)
    assert [each.id for each in agent.memory.export() if each.kind == "thread"] == [2]


def test_real_pytest_with_classes_parameters_subtests_and_errors(agent):
    tests = """
        import pytest

        class TestSums:
            @pytest.mark.parametrize("text", ["a - b", "ok"])
            def test_text(self, text):
                assert text == "ok"

        def test_parts(subtests):
            with subtests.test("half", n=1):
                assert False

        def test_setup(missing):
            pass
        """
    agent.write("tests/test_o d.py", tests)
    agent.shell("pytest --color=yes")
    names = ["TestSums::test_text[a - b]", "test_parts", "test_setup"]
    assert agent.threads() == [f"tests/test_o d.py::{name}" for name in names]


def test_real_pytest_that_stops_early_closes_nothing(agent):
    agent.saw("pytest", FAILED, 1)
    agent.write("tests/test_a.py", "import missing\n")
    agent.shell("pytest -q")
    assert agent.threads() == ["tests/test_a.py", TEST_ADD]
    agent.write("tests/test_a.py", "def test_a():\n    assert 0\n")
    agent.shell("pytest -qx")
    assert {"tests/test_a.py::test_a", TEST_ADD} <= set(agent.threads())
    agent.shell("pytest -q")
    assert agent.threads() == ["tests/test_a.py::test_a"]


@pytest.mark.parametrize(
    "command",
    [
        "python -m unittest cases.test_sums",
        "python -m unittest discover -s cases",
        "python -m unittest -v cases/test_sums.py",
        "PYTHONPATH=. python cases/test_sums.py",
    ],
)
def test_real_unittest(agent, command):
    agent.repo.write({"cases/test_sums.py": CASE + "unittest.main() if __name__[0] == '_' else 0"})
    agent.write("src/calc.py", BAD)
    agent.shell(command)
    assert "AssertionError: -1 != 5" in agent.start()
    agent.shell("python -m unittest cases.test_sums.Sums.test_zero")
    assert agent.threads() == ["cases/test_sums.py::Sums::test_add"]
    agent.write("src/calc.py", GOOD)
    agent.shell(command)
    assert agent.threads() == []


@pytest.mark.parametrize(
    ("command", "weaker"),
    [
        ("ruff check --select F src", "ruff check --select E src"),
        ("ruff check --select F --output-format concise src", "ruff check --select F tests"),
        ("ruff format --check src", "ruff format --check src/b.py"),
    ],
)
def test_real_ruff(agent, command, weaker):
    agent.repo.write({"src/b.py": "", "src/calc.py": f"import os\n{GOOD}"})
    agent.shell(f"{command} | cat")
    agent.shell(weaker)
    assert agent.threads() == ["src/calc.py"]
    agent.write("src/calc.py", GOOD)
    agent.shell(f"{command} | cat")
    assert agent.threads() == []


def test_real_mypy(agent):
    agent.shell("mypy --strict src")
    assert "no-untyped-def" in agent.start()
    agent.saw("mypy src", "Success: no issues found in 1 source file")
    assert agent.threads() == ["src/calc.py"]
    agent.write("src/calc.py", "def add(a: int, b: int) -> int:\n    return a + b\n")
    agent.shell("mypy --strict src/calc.py | cat")
    assert agent.threads() == []


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_real_npm_test(agent):
    script = 'require("node:test")("adds up", () => require("assert").equal(2 + 3, SUM))'
    agent.repo.write({"package.json": '{"scripts": {"test": "node --test"}}', "b.test.js": ""})
    agent.write("a.test.js", script.replace("SUM", "6"))
    agent.shell("npm test 2>&1 | cat")
    assert "adds up" in agent.start()
    agent.shell("npm test -- b.test.js")
    assert agent.threads() == ["npm test"]
    agent.write("a.test.js", script.replace("SUM", "5"))
    agent.shell("npm run test")
    assert agent.threads() == []


@pytest.mark.parametrize("command", ["make build", "cargo build", "./scripts/test.sh", ".ci/run"])
def test_a_build_is_judged_by_its_exit_status(agent, command):
    agent.saw(command, "main.c:3: error: expected ';'", 2)
    assert f"`{command}` fails" in agent.start()
    for other in ("make", "make clean", "make -n build", f"{command} | tail"):
        agent.saw(other)
    assert len(agent.threads()) == 1
    agent.saw(f"{command} && echo ok")
    assert agent.threads() == []
    assert f"`{command}` succeeded" in agent.start()


def test_make_is_covered_by_more_targets_and_any_number_of_jobs(agent):
    agent.saw("make -j4 test", "", 2)
    response = {"stdout": "", "returnCodeInterpretation": "No matches found"}
    given = {"tool_name": "Bash", "tool_input": {"command": "make test && grep x log"}}
    agent.event("PostToolUse", tool_response=response, **given)
    assert agent.threads() == ["make"]
    agent.saw("make -j 2 lint test")
    assert agent.threads() == []


def test_real_pytest_whose_conftest_cannot_be_imported(agent):
    agent.write("tests/conftest.py", "import missing\n")
    agent.shell("pytest -q")
    assert "No module named 'missing'" in agent.start()


def test_only_commands_that_check_or_build_become_claims(agent):
    for command in ("ls", "git status", "cat tests/test_calc.py", "test -f x", "uv sync"):
        agent.saw(command)
    claims = [each.text for each in agent.memory.export() if each.kind == "claim"]
    assert claims == ["`uv sync` succeeded"]


def test_codex_gives_the_exit_code_only_in_its_transcript(agent, tmp_path):
    def ran(call, logged, code):
        row = {"payload": {"item": {"id": logged, "exit_code": code}}}
        (tmp_path / "log.jsonl").write_text(json.dumps(row, separators=(",", ":")))
        given = {"tool_name": "Bash", "tool_input": {"command": "tsc"}, "tool_response": ""}
        path = str(tmp_path / "log.jsonl")
        agent.event("PostToolUse", transcript_path=path, tool_use_id=call, **given)
        return agent.threads()

    assert ran("call_1", "call_1", 2) == ["tsc"]
    assert ran("call_2", "call_20", 0) == ["tsc"]
    assert ran("call_3", "call_3", 0) == []
