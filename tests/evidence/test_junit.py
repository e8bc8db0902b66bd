"""Other languages, through real runs of `node --test`."""

import shutil
import subprocess
import sys

import pytest

from cadence.engine.extensions.plugins import plugins
from cadence.evidence.change.roles import FileRoles
from cadence.hookspecs import Check, CriterionProof, hookimpl
from cadence.model.proof import CHECKS
from cadence.workspace.project import Project

COMMAND = "node --test --test-reporter=junit --test-reporter-destination={report}"
HEAD = """\
const {test, describe, it} = require('node:test');
const assert = require('node:assert');
const lib = require('./lib');
"""
OLD_CODE = "exports.add = (a, b) => a + b;\nexports.half = (n) => n;\n"
NEW_CODE = OLD_CODE.replace("=> n;", "=> n / 2;")
ADDS = "test('adds', () => {\n  assert.equal(lib.add(1, 2), 3);\n});\n"
HALVES = "test('AC-1: \"halves\"', () => {\n  assert.equal(lib.half(8), 4);\n});\n"


@pytest.fixture
def project(repo):
    if not shutil.which("node"):
        pytest.skip("node is not installed")

    def make(*criteria, old=ADDS, floor="passing", command=COMMAND, more=""):
        config = f'floor = "{floor}"\n[junit]\ncommand = "{command}"\n{more}'
        repo.write({"package.json": "{}", "lib.js": OLD_CODE, "lib.test.js": HEAD + old})
        repo.write({".cadence/config.toml": config, ".gitignore": "out/\n.venv/\n"}).commit()
        return repo.approved(*criteria, files="`lib.js`").write({"lib.js": NEW_CODE})

    return make


def suite_problems(result):
    return [each["message"] for each in result.json["suite"]["problems"]]


def test_a_project_without_python_settles_at_passing(project):
    """Its old failure names its folder, and is still the same failure in the copy."""
    red = "test('red', () => { throw new Error(`no ${__dirname}/data`); });\n"
    repo = project(old=ADDS + red).write({"half.test.js": HEAD + HALVES})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo.root / ".venv"], check=True)
    result = repo.settle()
    assert result.status == 0, result.text
    assert result.checks() == {
        **dict.fromkeys(("linked", "passed", "failed_before"), "yes"),
        **dict.fromkeys(("asserted", "exercised", "sensitive"), "unknown"),
        "stated": "n/a",
    }
    found = result.criterion()
    assert (found["verdict"], found["checks"]["failed_before"]["how"]) == ("passing", "assertion")
    assert "next" not in found["checks"]["sensitive"]
    assert found["tests"][0]["nodeid"] == 'AC-1: "halves"'
    assert found["tests"][0]["source"]["end"] - found["tests"][0]["source"]["line"] == 2
    assert (result.json["suite"]["ran"], result.json["suite"]["failed_on_base"]) == (3, ["red"])
    assert not (repo.root / "pytest.ini").exists()


def test_the_default_floor_refuses_and_says_how_to_lower_it(project):
    result = project(floor="proven").write({"half.test.js": HEAD + HALVES}).cadence("settle")
    assert result.status == 1
    assert 'floor = "passing"' in result.out


def test_each_criterion_gets_its_own_answer(project):
    tests = """
        describe('AC-1 halving', () => { it('works', () => assert.equal(lib.half(2), 1)); });
        test('AC-2 is hollow', () => assert.ok(lib.half));
        test('AC-3 is skipped', {skip: true}, () => {});
        test('AC-4 fails', () => { throw new Error('\\x1b[31mred\\0'); });
        test('AC-5 is to do', {todo: true}, () => assert.fail());
        test('AC-6 keeps adding', () => assert.equal(lib.add(2, 2), 4));
        test('AC-7 keeps halving', () => assert.equal(lib.half(2), 1));
        test('02-01/AC-9 and AC-90 are others', () => {});
    """
    keep, listed = "- kind: keep", "- kind: keep\n- tests: adds"
    repo = project(*[""] * 5, keep, keep, "", "", listed, "", old=ADDS + "test('AC-8', () => {});")
    new = HEAD + "require('./new'); test('AC-11 loads', () => {});"
    repo.write({"more.test.js": HEAD + tests, "new.js": "", "new.test.js": new})
    result = repo.cadence("verify", "coverage", "--full", "--json")
    assert [result.first_no(f"AC-{n}") for n in range(1, 12)] == [
        *(None, "failed_before", "passed", "passed", "passed", None, "failed_before"),
        *("linked", "linked", None, None),
    ]
    assert result.criterion("AC-11")["checks"]["failed_before"]["how"] == "import"
    quick = repo.cadence("verify", "coverage", "--json")
    assert (quick.first_no(), quick.checks()["failed_before"]) == (None, "not-run")
    assert "01-01/AC-8" in quick.criterion("AC-8")["checks"]["linked"]["next"]


def test_the_suite_stays_whole(project):
    def case(title, body="", options=""):
        return f"test('{title}', {options}() => {{\n  {body}\n}});\n"

    same = case("red", "assert.fail();") + case("breaks", "assert.equal(lib.half(2), 2);")
    old = same + case("gone", "1;") + case("quiet", "2;") + case("retired", "3;") + ADDS
    old += case("moves", "4;") + case("bent", "assert.equal(lib.half(4), 4);")
    old += case("changes", "assert.equal(lib.half(6), 6);")
    new = same + case("quiet", "2;", "{skip: true}, ") + ADDS.replace("adds", "sums")
    new += case("bent", "assert.equal(lib.half(4), 2);")
    new += case("AC-1 changes", "assert.equal(lib.half(6), 3);")
    new += f"describe('group', () => {{ {case('moves', '5;')} }});"
    result = project("- replaces: retired", old=old).write({"lib.test.js": HEAD + new}).settle()
    assert result.refused == ["build-test-must-pass"]
    assert [each.partition(" (")[0] for each in suite_problems(result)] == [
        "`breaks` is a new failure",
        "`gone` passed on the base and is gone.",
        "`quiet` passed on the base and is now skipped.",
        "`bent` was made to fit: its old version fails on the new code",
    ]
    suite = result.json["suite"]
    assert (suite["failed_on_base"], suite["retired"]) == (["red"], ["retired"])
    assert suite["moved"] == {"adds": "sums", "moves": "group::moves", "changes": "AC-1 changes"}
    assert list(suite["changed_expectations"]) == ["AC-1 changes"]


def test_a_failure_that_the_report_omits_refuses(project):
    repo = project(command=f"{COMMAND}; exit 3").write({"half.test.js": HEAD + HALVES})
    result = repo.settle()
    assert result.first_no() == "passed"
    assert "exits 3" in suite_problems(result)[0]


def test_a_suite_that_cannot_run_in_a_copy_is_said_to_be_unchecked(project):
    repo = project(command=f"test -e .cadence/state.json && {COMMAND}")
    result = repo.write({"half.test.js": HEAD + HALVES}).settle()
    assert result.checks()["failed_before"] == "unknown"
    assert "Lost tests may go unseen" in result.json["warnings"][0]


def test_verify_phase_runs_a_settled_phase_again(project):
    repo = project()
    repo.git("switch", "-qc", "work")
    assert repo.write({"half.test.js": HEAD + HALVES}).settle().status == 0
    repo.commit()
    for scope in (["01-work", "01"], ["--changed", "--base", "main"]):
        result = repo.cadence("verify", "phase", *scope)
        assert result.status == 0, result.text
    repo.write({"half.test.js": f"{HEAD}describe('renamed', () => {{ {HALVES} }});"})
    result = repo.write({"lib.js": OLD_CODE}).cadence("verify", "phase", "01-work", "01")
    assert result.status == 1
    assert "8 == 4" in result.out


def test_jest_junit_is_set_up_to_tell_what_is_no_plain_pass(project):
    """The reporter stands in for jest-junit, and takes its settings as that does."""
    reporter = """
        const env = process.env;
        const properties = require(require('path').join(
          env.JEST_JUNIT_TEST_CASE_PROPERTIES_DIR, env.JEST_JUNIT_TEST_CASE_PROPERTIES_JSON_FILE));
        const tests = [{}, {status: 'todo'}, {invocations: 2}, {failing: true}];
        const cases = tests.map((test, at) => {
          const found = Object.entries(properties({status: 'passed', invocations: 1, ...test}));
          const tags = found.map(([name, value]) => `<property name="${name}" value="${value}"/>`);
          return `<testcase name="AC-${at + 1} x"><properties>${tags}</properties></testcase>`;
        });
        const suite = env.JEST_JUNIT_SUITE_NAME.replace('{filepath}', 'a.test.js');
        console.log(`<testsuite name="${suite}">${cases.join('')}</testsuite>`);
        process.exitCode = env.JEST_JUNIT_REPORT_TEST_SUITE_ERRORS === 'true' ? 0 : 1;
    """
    repo = project(*[""] * 4, command="node reporter.js > {report}")
    result = repo.write({"reporter.js": reporter}).cadence("verify", "coverage", "--json")
    tests = [criterion["tests"][0] for criterion in result.json["criteria"]]
    assert [test["outcome"] for test in tests] == ["passed", "skipped", "rerun", "xfailed"]
    assert [result.first_no(f"AC-{n}") for n in (1, 2, 3, 4)] == [None, *["passed"] * 3]
    assert tests[0]["nodeid"] == "a.test.js::AC-1 x"


def test_a_report_left_by_an_earlier_run_is_no_evidence(project):
    repo = project(command="true", more='reports = ["out/*.xml"]')
    repo.write({"out/old.xml": '<testsuite><testcase name="AC-1"/></testsuite>'})
    result = repo.cadence("verify", "coverage", "--json")
    assert "reports no test" in result.criterion()["checks"]["linked"]["reason"]


def test_reports_may_have_names_of_their_own(project):
    command = "mkdir -p out && " + COMMAND.replace("{report}", "out/new.xml")
    repo = project(command=command, more='reports = ["out/**/*.xml"]')
    result = repo.write({"half.test.js": HEAD + HALVES}).cadence("verify", "coverage", "--json")
    assert result.checks()["passed"] == "yes"


@pytest.mark.parametrize(
    ("path", "role"),
    [
        *[(path, "test") for path in ("a.test.js", "src/a.spec.tsx", "src/__tests__/a.js")],
        *[(path, "test") for path in ("a/b_test.go", "spec/a_spec.rb", "app/CartTest.kt")],
        *[(path, "product") for path in ("src/api-spec.ts", "src/Contest.java", "spec/api.py")],
    ],
)
def test_other_languages_tests_are_not_product(repo, path, role):
    assert FileRoles(Project(repo.root)).role(path) == role


def test_no_command_takes_the_project_for_a_pytest_one(project):
    repo = project()
    repo.cadence("build", "task", "T1", "--status", "PENDING")
    assert "`01-01/AC-1` in its title" in repo.cadence("dispatch", "plan", "--json").out
    assert "Skeletons are for pytest" in repo.cadence("draft", "tests").err
    repo.write({"half.test.js": HEAD + HALVES})
    assert repo.cadence("draft", "tests", "--json").json["tests"] == []
    explained = repo.cadence("verify", "coverage", "--explain", "AC-1").out
    assert "lib.half(8)" in explained and ": none" not in explained


def test_init_and_config_say_what_another_language_needs(repo):
    assert "junit.command" in repo.write({"package.json": "{}"}).cadence("init").out
    assert "floor passing" in repo.cadence("config", "set", "junit.command", COMMAND).err
    assert "config set junit.command" not in repo.cadence("init").out


def test_a_plugin_is_asked_before_junit_and_gets_a_workbench(project):
    class Plugin:
        @hookimpl
        def cadence_evidence(self, criterion, workbench):
            with workbench.command("exit 0", "tree") as ran:
                checks = dict.fromkeys(CHECKS, Check("n/a", f"exits {ran.status}"))
            return CriterionProof(criterion, checks, evidence="mine")

    repo = project("", "- kind: manual")
    name = plugins().register(Plugin())
    try:
        result = repo.cadence("verify", "coverage", "--json")
    finally:
        plugins().unregister(name=name)
    assert [found["evidence"] for found in result.json["criteria"]] == ["mine", "manual"]
    assert result.criterion()["checks"]["passed"]["reason"] == "exits 0"
