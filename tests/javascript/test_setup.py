"""`init`, `doctor`, advice, hooks and CI in projects with Vitest or Jest. No runner is started."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from cadence.base import shell
from cadence.engine.doctor.node import node as check_node
from cadence.engine.setup.junit_command import is_needless
from cadence.engine.state.runners import ProjectRunners
from cadence.formats.plans.draft import parse_draft
from cadence.formats.plans.names import names_in
from cadence.hook_policy.decisions.weakening import losses, script_tests_in
from cadence.memory.runs.commands import calls_in
from cadence.model.phase_view import FileVersions, Span
from cadence.views.html.listing import Listings
from cadence.workspace.processes import silent
from cadence.workspace.project import Project
from tests.support.agent import Agent
from tests.support.repo import DRAFT, Repo, draft_text

VITEST = json.dumps({"scripts": {"test": "vitest run", "all": "npm test && node --test"}})
JEST = json.dumps({"devDependencies": {"jest": "*"}})
TESTS = 'describe("cart", () => {\n  it("adds, twice", () => {})\n})\ntest("is empty", () => {})\n'
NODE = {
    ".gitignore": "node_modules\n",
    "package.json": VITEST,
    "package-lock.json": "{}",
    "src/cart.ts": "export const total = 1\n",
    "src/cart.test.ts": TESTS,
    "scripts/release.py": "",
}
MIXED = {"tests/test_a.py": "", "web/package.json": VITEST, "web/a.ts": "", "src/a.py": ""}
WORKFLOW = ".github/workflows/cadence.yml"
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs node")


def installed(runner, version, folder="."):
    return {f"{folder}/node_modules/{runner}/package.json": json.dumps({"version": version})}


@pytest.fixture
def project(repo):
    repo.write(NODE).commit()
    return repo


def test_a_project_with_only_node_never_hears_of_pytest(project):
    said = [project.cadence("init").out]
    assert "runners  Vitest\n" in said[0]
    assert "run `npm ci`" in said[0]
    assert not (project.root / "pytest.ini").exists()
    said.append(project.cadence("agent-prompt", "--goal", "Add a fee").out)
    said += [project.cadence("draft", "new", "01-work", "01").out, project.read(DRAFT)]
    project.write({DRAFT: draft_text().replace("pytest --cadence", "npm test")})
    said.append(project.cadence("draft", "approve").out)
    assert "link each test with `AC-1` in its title" in said[-1]
    said.append(project.cadence("dispatch", "plan", "--json").out)
    assert "`01-01/AC-1` in its title" in said[-1]
    said.append(project.cadence("next").out)
    project.cadence("done", "T1")
    said.append(Agent("claude-code", project.root).stop().heard)
    assert "Link each test with `AC-N` in its title" in said[-1]
    said.append(project.cadence("spec", "new", "02-more", "01").out)
    said.append(project.read(".cadence/phases/02-more/02-01-SPEC.md"))
    for word in ("pytest", "python", "junit", "- example:", "an example"):
        assert [text for text in said if word in text.replace(str(project.root), "").lower()] == []


@pytest.mark.parametrize(
    ("files", "has_marker", "has_title"),
    [("`src/a.py`", True, False), ("`web/`", False, True), ("`src/`, `web/**/*.tsx`", True, True)],
)
def test_advice_in_a_mixed_project_follows_the_files_of_the_tasks(
    repo, files, has_marker, has_title
):
    repo.base(MIXED).write({DRAFT: draft_text(files=files)})
    assert "pytest, Vitest in web/" in repo.cadence("init").out
    said = repo.cadence("draft", "approve").out
    assert ("@pytest.mark.ac" in said, "in its title" in said) == (has_marker, has_title)


def test_no_skeleton_is_written_for_work_that_is_not_in_python(project):
    before = project.approved().snapshot()
    result = project.cadence("draft", "tests")
    assert (result.status, "`AC-1` in its title" in result.err) == (1, True)
    assert project.snapshot() == before


@pytest.mark.parametrize(
    "names",
    [
        ["a.test.ts::cart::adds 1, 2 and 3 (twice); then stops."],
        ["a.test.ts::reads a.json, b.js", "web/b.spec.tsx::AC-1: shows it", "01-01/AC-2"],
        ["tests/test_a.py::test_b[x, y]", "a.test.js::x y", "tests/test_c.py", "c.test.js"],
        ["my app/(shop)/[id]/a.test.ts::is there", "tests/"],
    ],
)
def test_a_line_takes_ids_with_titles(names):
    quoted = [f"`{name}`" for name in names]
    for line in (", ".join(names), " and ".join(names), "\n".join(names), ", ".join(quoted)):
        assert names_in(line) == names


def test_a_title_may_hold_backticks_and_files_may_be_listed():
    lines = (
        "- tests: a.test.ts::gives `null` for nothing\n- replaces:\n  - a.test.ts\n  - b.spec.js"
    )
    (criterion,) = parse_draft(draft_text(lines), DRAFT).criteria
    assert criterion.tests == ("a.test.ts::gives `null` for nothing",)
    assert criterion.replaces == ("a.test.ts", "b.spec.js")


def test_an_example_in_typescript_is_said_to_be_text():
    draft = parse_draft(draft_text("- example:\n  ```ts\n  expect(1).toBe(1)\n  ```"), DRAFT)
    assert draft.criteria[0].examples == ()
    assert any("Examples are Python only" in note.message for note in draft.notes)


@needs_node
def test_doctor_checks_each_runner_and_needs_no_pytest(project):
    config = 'floor = "passing"\n[junit]\ncommand = "npx vitest run --outputFile={report}"'
    packages = {"old/package.json": JEST, "web/package.json": JEST, "web/pnpm-lock.yaml": ""}
    for folder in ("old", "web"):
        packages[f"{folder}/jest.config.js"] = "module.exports = {}"
    project.write(
        {**packages, **installed("vitest", "1.6.0"), **installed("jest", "26.6.3", "old")}
    )
    project.write({".cadence/config.toml": config})
    checks = project.cadence("doctor", "--json").json["checks"]
    found = [(c["status"], c["message"], c["next"]) for c in checks if c["name"] == "node"]
    assert [status for status, _, _ in found] == ["ok", "ok", "failed", "failed", "warning"]
    assert found[1][1] == "Vitest is version 1.6.0."
    assert found[2][1] == "Jest in old/ is version 26.6.3. We need 27 or later."
    assert found[3][2] == "Run `pnpm install` in web/."
    assert 'floor = "passing"' in found[4][2]
    assert {c["status"] for c in checks if c["name"] in ("python", "plugin")} == {"not-checked"}


def test_doctor_misses_node(project, monkeypatch, tmp_path_factory):
    programs = tmp_path_factory.mktemp("programs")
    (programs / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(programs))
    (finding,) = check_node(Project(project.root), silent)
    assert (finding.status, finding.message) == ("failed", "`node` is not on PATH.")


def test_which_junit_commands_are_needless(repo):
    node = ProjectRunners(Project(repo.base(MIXED).root)).node
    commands = {
        "cd web && CI=1 npx vitest run --outputFile={report}": True,
        "npm --prefix web test -- --reporter=junit": True,
        "pnpm -C web exec vitest": True,
        "npm --prefix web run all": False,
        "cd web && npx vitest && go test ./...": False,
        "cd web && npx jest": False,
        "npx vitest": False,
        "cd web && vitest 'open": False,
        "": False,
    }
    assert {command: is_needless(command, node) for command in commands} == commands


def test_hooks_know_the_tests(project):
    project.approved(files="`src/cart.ts`")
    agent = Agent("claude-code", project.root)
    for path in ("src/new.spec.tsx", "src/__mocks__/a.ts", "vitest.setup.ts", "e2e/a/b.ts"):
        assert agent.before_edit(path).heard == ""
    assert "outside the files" in agent.before_edit("src/contest.ts").heard
    heard = agent.edit("src/cart.test.ts", TESTS.replace("it(", "it.skip(")).heard
    assert "switched off in src/cart.test.ts: cart::adds, twice" in heard


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("test(", "// test(", "deleted from a.test.ts: is empty"),
        ('test("is empty", () => {})', '/*\ntest("is empty", () => {})\n*/', "deleted from"),
        ("describe(", "xdescribe(", "switched off in a.test.ts: cart::adds, twice."),
        ("it(", "it.only(", "switched off in a.test.ts: is empty."),
        ("test(", "test.skipIf(isCI())(", "switched off in a.test.ts: is empty."),
        ("test(", "test.each([\n  [f(1)],\n])(", ""),
        ('"is empty"', "\n  'AC-1: is empty'", ""),
        ('"cart"', '"the cart"', ""),
        ("\n", "\r\n", ""),
    ],
)
def test_a_weakened_test_is_read_from_the_text(old, new, said):
    before, now = (script_tests_in(text.encode()) for text in (TESTS, TESTS.replace(old, new)))
    found = " ".join(losses("a.test.ts", before, now, []))
    assert said in found if said else not found
    assert losses("a.test.ts", before, now, ["a.test.ts::cart", "a.test.ts::is empty"]) == []


def test_a_runner_is_known_behind_its_package_manager(tmp_path):
    for line in ("npx --yes vitest", "pnpm exec vitest", "npm exec -- vitest", "bunx vitest"):
        assert shell.commands(line)[0].words == ["vitest"]
    for line, tool in {"yarn jest": "jest", "pnpm vitest": "vitest", "npx jest": "jest"}.items():
        assert [call.tool for call in calls_in(line, str(tmp_path))] == [tool]


@pytest.mark.parametrize("suffix", ["js", "cjs", "mjs", "jsx", "ts", "mts", "cts", "tsx"])
def test_the_report_colours_every_kind_of_script(suffix):
    path, code = f"a.{suffix}", 'const a = "<b>"'
    listings = Listings({path: FileVersions(path, "product", b"", code.encode())}, ())
    (row,) = listings.source(Span(path, 1, 1))
    assert ("k", "const") in row.words
    assert "".join(text for _, text in row.words) == code


def steps(repo, path=WORKFLOW):
    return yaml.safe_load(repo.read(path))["jobs"]["verify"]["steps"]


def test_the_workflow_of_a_node_project_installs_no_python_project(project):
    project.cadence("init", "--ci")
    *_, cadence, node, install, _ = steps(project)
    assert "pipx install" in cadence["run"]
    assert (node["with"]["node-version"], install["run"]) == ("lts/*", "npm ci\n")


def test_the_workflow_installs_each_package_by_its_lock_file(repo):
    locks = {"web": "pnpm-lock.yaml", "it's ${{ x": "yarn.lock", "b": "bun.lock"}
    files = {**MIXED, ".nvmrc": "22"}
    for folder, lock in locks.items():
        files |= {f"{folder}/package.json": VITEST, f"{folder}/{lock}": ""}
    repo.base(files).cadence("init", "--ci")
    *_, python, node, install, _ = steps(repo)
    assert "pip install pytest" in python["run"]
    assert node["with"]["node-version-file"] == ".nvmrc"
    assert install["run"].splitlines() == [
        "npm install --global bun",
        "npm install --global --force corepack",
        "corepack enable",
        "(cd ./b && bun install --frozen-lockfile)",
        "(cd './it'\"'\"'s ${{ '${{' }} x' && yarn install --frozen-lockfile)",
        "(cd ./web && pnpm install --frozen-lockfile)",
    ]
    if shutil.which("actionlint"):
        done = subprocess.run(["actionlint"], cwd=repo.root, capture_output=True, text=True)
        assert (done.returncode, done.stdout) == (0, "")


def test_the_action_installs_only_what_is_missing(tmp_path):
    """The project is one package of a workspace, whose lock file is above it."""
    top, temp = tmp_path / "top", tmp_path / "temp"
    repo = Repo(top / "apps/web", top=top).write({"package.json": VITEST, ".nvmrc": "22"})
    repo.write({"../../package-lock.json": "{}", ".cadence/config.toml": ""}).commit()
    (temp / "cadence/bin").mkdir(parents=True)
    (temp / "cadence/bin/python").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"')
    (temp / "cadence/bin/python").chmod(0o755)
    action = yaml.safe_load((Path(__file__).parents[2] / "action.yml").read_text("utf-8"))
    (step,) = (step for step in action["runs"]["steps"] if step.get("id") == "node")

    def outputs():
        file = temp / "outputs"
        file.write_text("")
        given = {"RUNNER_TEMP": temp, "GITHUB_OUTPUT": file, "GITHUB_WORKSPACE": top}
        subprocess.run(
            ["bash", "-ec", step["run"]], cwd=repo.root, env=os.environ | given, check=True
        )
        return file.read_text().splitlines()

    assert outputs() == [f"folder={repo.root}", "version-file=apps/web/.nvmrc"]
    assert (temp / "cadence/node.sh").read_text() == "(cd ./../.. && npm ci)\n"
    repo.write(installed("vitest", "4.0.0", "../.."))
    assert outputs() == []
