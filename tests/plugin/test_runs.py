"""Runs that die, are narrowed, or have nothing to judge."""

import json
import os
import subprocess
import sys

import pytest

import cadence_pytest_plugin
from cadence_pytest_plugin.protocol import environment
from tests.support.calc import BASE, NEW_TESTS, OLD_TESTS, TEST, WORK, honest
from tests.support.repo import DRAFT, draft_text

SECOND = {"tests/test_two.py": TEST.replace("AC-1", "AC-2").replace("_double", "_two")}


def test_honest_work_passes_and_says_what_was_not_checked(repo):
    result = honest(repo).pytest()
    assert (result.status, result.json["ok"], result.json["draft"]) == (0, True, "01-01")
    assert result.json["base"] == repo.git("rev-parse", "HEAD")
    assert "Not checked: failed_before, sensitive" in result.out
    assert [result.checks()[name] for name in ("failed_before", "sensitive")] == ["not-run"] * 2


def test_a_run_over_max_warnings_is_not_ok(repo):
    warns = "import warnings\ndef test_z():\n    warnings.warn('old')"
    result = honest(repo).write({"tests/test_z.py": warns}).pytest("--max-warnings=0")
    assert (result.status, result.json["ok"]) == (6, False)
    assert result.out.splitlines()[-1] == "Refused after all. pytest then exited with status 6."


def test_cadence_full_makes_all_the_checks(repo):
    result = honest(repo).pytest("--cadence-full", "test_new.py", cwd="tests")
    assert (result.status, list(result.checks().values())) == (0, [*["yes"] * 6, "n/a"])


@pytest.mark.parametrize(
    "last",
    [
        "import os\ndef test_z():\n    os._exit(0)",
        "import pytest\ndef test_z():\n    pytest.exit('bye', returncode=0)",
        "def test_z():\n    raise KeyboardInterrupt",
        "import absent",
    ],
)
def test_a_run_that_dies_or_cannot_collect_proves_nothing(repo, last):
    result = honest(repo).write({"tests/test_z.py": last}).pytest()
    assert result.status != 0
    assert (result.json["ok"], result.first_no()) == (False, "passed")
    assert "unproven" in result.out


def test_a_killed_run_leaves_no_earlier_report_standing(repo):
    result = honest(repo).write({"tests/test_z.py": "import os\nos.kill(os.getpid(), 9)"}).pytest()
    assert result.json["ok"] is False


def test_a_conftest_cannot_turn_the_exit_status_green(repo):
    hook = "def pytest_sessionfinish(session):\n    session.exitstatus = 0"
    assert honest(repo, "", "").write({"conftest.py": hook}).pytest().status == 1


def test_a_crashed_worker_spoils_its_own_test(repo, all_plugins):
    crash = SECOND["tests/test_two.py"] + "    import os\n    os._exit(0)\n"
    result = honest(repo, "", "").write({"tests/test_two.py": crash}).pytest("-n2")
    assert (result.status, result.first_no(), result.first_no("AC-2")) == (1, None, "passed")


def test_a_pass_on_a_rerun_is_no_pass(repo, all_plugins):
    flaky = TEST + "    SEEN.append(1)\n    assert len(SEEN) == 2\nSEEN = []\n"
    result = honest(repo).write({NEW_TESTS: flaky}).pytest("--reruns=2")
    assert (result.status, result.criterion()["tests"][0]["outcome"]) == (1, "rerun")


@pytest.mark.parametrize(
    "args",
    [["-k", "double"], [NEW_TESTS], ["--deselect", *SECOND], ["--ignore", *SECOND], ["--co"]],
)
def test_what_the_user_leaves_out_is_not_run(repo, args):
    result = honest(repo, "", "").write(SECOND).pytest(*args)
    assert (result.status, result.checks("AC-2")["passed"]) == (0, "not-run")
    assert "not run" in result.out


@pytest.mark.parametrize("flag", ["-x", "--lf"])
def test_stopping_at_a_failure_leaves_the_rest_not_run(repo, flag):
    honest(repo).write({"tests/test_a.py": "def test_a():\n    assert 0"}).pytest()
    assert repo.pytest(flag).checks()["passed"] == "not-run"


def test_deselection_by_addopts_is_no(repo):
    honest(repo).edit("pyproject.toml", "pythonpath", "addopts = '-k half'\npythonpath")
    result = repo.pytest()
    assert (result.status, result.first_no()) == (1, "passed")


def test_cadence_only_runs_the_linked_tests(repo):
    assert "1 passed, 1 deselected" in honest(repo).pytest("--cadence-only").out


def test_an_unknown_id_names_the_nearest(repo):
    result = honest(repo).write({"tests/test_two.py": TEST.replace("AC-1", "AC-11")}).pytest()
    assert result.status == 1
    assert "Did you mean AC-1?" in result.out


def test_a_name_links_and_one_marker_takes_several_ids(repo):
    both = {"tests/test_two.py": TEST.replace('"AC-1"', '"AC-2", "AC-3"')}
    named = TEST.replace('@pytest.mark.ac("AC-1")', "").replace("test_", "test_ac_1_")
    assert honest(repo, "", "", "").write({**both, NEW_TESTS: named}).pytest().status == 0


def test_with_no_draft_it_says_how_to_make_one(repo):
    result = repo.base(BASE).pytest()
    assert (result.status, result.json["ok"]) == (4, False)
    assert "cadence draft new" in result.err


def test_in_addopts_it_does_not_stop_a_project_between_drafts(repo):
    repo.base({**BASE, "pytest.ini": "[pytest]\naddopts = --cadence\npythonpath = src"})
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=repo.root, capture_output=True)
    assert done.returncode == 0
    assert b"No DRAFT is open" in done.stdout


def test_a_draft_and_a_base_can_be_named_with_no_init(repo):
    repo.base(BASE).write({**WORK, "plan.md": draft_text()}).commit()
    assert repo.pytest("--cadence-draft", "plan.md").first_no() == "linked"
    result = repo.pytest("--cadence-draft", "plan.md", "--cadence-base", "HEAD~", "--cadence-full")
    assert result.criterion()["verdict"] == "proven"


def test_before_approval_the_base_is_where_the_branch_began(repo):
    repo.base(BASE).git("switch", "-qc", "work")
    repo.write({**WORK, DRAFT: draft_text()}).commit()
    result = repo.pytest()
    assert (result.status, result.json["base"]) == (0, repo.git("rev-parse", "main"))


def test_unused_it_imports_nothing_more(repo):
    probe = """
        import sys
        def test_it():
            assert [name for name in sys.modules if "cadence" in name] == ["cadence_pytest_plugin"]
    """
    repo.write({"test_it.py": probe})
    # Cadence may be measuring this very test, and would then follow it into the child.
    env = {k: v for k, v in os.environ.items() if "CADENCE" not in k} | {"CADENCE_PLAN": ""}
    assert subprocess.run([sys.executable, "-m", "pytest"], cwd=repo.root, env=env).returncode == 0


def test_async_tests_under_the_projects_own_addopts(repo, all_plugins):
    config = """
        [pytest]
        pythonpath = src
        addopts = -n2 --cov=src --cov-fail-under=100 --strict-markers --dist=loadgroup
        filterwarnings = error
        asyncio_mode = auto
        asyncio_default_fixture_loop_scope = function
    """
    test = TEST.replace("def test", "@pytest.mark.xdist_group('g')\nasync def test")
    honest(repo, base={"pytest.ini": config}).write({NEW_TESTS: test})
    before = repo.snapshot()
    result = repo.settle()
    assert (result.status, repo.snapshot()) == (0, before), result.text
    assert result.criterion()["tests"][0]["nodeid"] == f"{NEW_TESTS}::test_double"
    result = repo.pytest("--cadence-draft", DRAFT, "--cadence-only")
    assert result.status == 0, result.text


@pytest.mark.parametrize(
    ("settings", "core"),
    [("dynamic_context = test_function", "ctrace"), ("omit = src/*", "pytrace"), ("", "sysmon")],
)
def test_the_projects_coverage_is_unchanged(repo, all_plugins, monkeypatch, settings, core):
    monkeypatch.setenv("COVERAGE_CORE", core)
    honest(repo, "", "", base={".coveragerc": f"[run]\nbranch = true\nsource = .\n{settings}"})
    args = ["--cov", "--cov-report=json:../cov.json", "--deselect", OLD_TESTS]
    subprocess.run([sys.executable, "-m", "pytest", *args], cwd=repo.write(SECOND).root)
    plain = json.loads(repo.read("../cov.json"))["files"]
    result = repo.write({"../cov.json": None}).pytest(*args)
    assert [result.checks(name)["exercised"] for name in ("AC-1", "AC-2")] == ["yes", "yes"]
    assert json.loads(repo.read("../cov.json"))["files"] == plain


def test_the_entry_module_repeats_the_protocols_names():
    repeated = (cadence_pytest_plugin._MARKER, cadence_pytest_plugin._RECORD_VARIABLE)
    assert repeated == (environment.MARKER, environment.RECORD_VARIABLE)
