"""The workflow, the action and the pre-commit hooks, run by the real tools."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from cadence.workspace.github_event import event_base
from tests.support.repo import DRAFT, PYPROJECT, Repo
from tests.support.settled import ASSERTION, TESTS

pytestmark = pytest.mark.usefixtures("without_replay")

PROJECT = Path(__file__).parents[2]
WORKFLOW = ".github/workflows/cadence.yml"
ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())
PACKAGE = (
    '[project]\nname = "shop"\noptional-dependencies.test = []\n[dependency-groups]\ndev = []\n'
)
OUR_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
LFS = {"data/.gitattributes": "*.bin filter=lfs -text"}
needs_actionlint = pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")


def run(repo, *command, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path} | variables
    return subprocess.run(command, cwd=repo.root, env=env, capture_output=True, text=True)


def run_step(repo, step, **variables):
    """As GitHub runs it, with what it would leave empty."""
    names = [*step["env"], "GITHUB_BASE_REF", "GITHUB_EVENT_NAME", "GITHUB_REF"]
    empty = dict.fromkeys([*names, "VIRTUAL_ENV", "CONDA_PREFIX"], "")
    return run(repo, "bash", "-eo", "pipefail", "-c", step["run"], **empty | variables)


def steps(repo, path=WORKFLOW):
    return yaml.safe_load(repo.read(path))["jobs"]["verify"]["steps"]


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"uv.lock": "", "pyproject.toml": PACKAGE}, "uv sync --locked --extra test --group dev"),
        ({"poetry.lock": ""}, "poetry install"),
        ({"pyproject.toml": PACKAGE + PYPROJECT}, "python -m pip install -e '.[test]'"),
        ({"requirements/dev.txt": ""}, "python -m pip install -r requirements/dev.txt"),
    ],
)
def test_the_workflow_installs_as_the_project_does(repo, files, command):
    assert repo.base(files).cadence("init", "--ci").status == 0
    assert command in steps(repo)[-2]["run"].splitlines()


def test_the_workflow_brings_cadence_along(repo, tmp_path):
    repo.base({}).cadence("init", "--ci")
    wheel = steps(repo)[2]["run"].split()[-1]
    assert wheel in repo.git("ls-files", "--others", "--exclude-standard").splitlines()
    only_it = ("--no-index", "--no-deps", "--no-cache", "--python", sys.executable)
    done = run(repo, "uv", "pip", "install", *only_it, "--target", tmp_path / "site", wheel)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "site/bin/cadence-host-codex").exists()
    assert (tmp_path / "site/cadence/views/html/templates/page.html").exists()
    done = run(repo, tmp_path / "site/bin/cadence", "status", PYTHONPATH=str(tmp_path / "site"))
    assert done.stdout.startswith("IDLE")


def test_cadence_is_not_installed_beside_the_project(repo):
    repo.base({"requirements.txt": "pydantic==1.10.22"}).cadence("init", "--ci")
    assert steps(repo)[2]["run"].startswith("pipx install --python")
    assert "cadence" not in steps(repo)[-2]["run"]


@pytest.mark.parametrize(
    ("files", "python", "checkout"),
    [
        ({".gitattributes": "# *.a filter=lfs"}, {"python-version": OUR_PYTHON}, {}),
        (
            {"../.python-version": "3.15", "../.gitmodules": ""},
            {"python-version-file": ".python-version"},
            {"submodules": "recursive"},
        ),
        (
            {"pyproject.toml": "[project]\nrequires-python = '>=3.15'", **LFS},
            {"python-version-file": "app/pyproject.toml"},
            {"lfs": True},
        ),
    ],
)
def test_the_workflow_takes_the_projects_python_and_files(tmp_path, files, python, checkout):
    repo = Repo(tmp_path / "app", top=tmp_path).base({".cadence/config.toml": ""}).write(files)
    assert repo.cadence("init", "--ci").status == 0
    found = steps(repo, "../.github/workflows/cadence-app.yml")
    assert found[0]["with"] == {"fetch-depth": 0, "persist-credentials": False, **checkout}
    assert found[-3]["with"] == python


def test_a_workflow_that_exists_is_kept(repo):
    result = repo.base({WORKFLOW: "mine"}).cadence("init", "--ci")
    assert (result.status, repo.read(WORKFLOW), "left as it is" in result.out) == (0, "mine", True)


@needs_actionlint
@pytest.mark.parametrize("folder", [".", "apps/it's: a #shop", "${{ x"])
def test_actionlint_accepts_the_workflow(tmp_path, folder):
    repo = Repo(tmp_path / folder, top=tmp_path).base({"pyproject.toml": PACKAGE + PYPROJECT})
    repo.git("branch", "-m", "release/c++")
    repo.cadence("init", "--ci")
    (path,) = (tmp_path / ".github/workflows").iterdir()
    done = run(repo, "actionlint", str(path))
    assert (done.returncode, done.stdout) == (0, "")


@needs_actionlint
def test_actionlint_accepts_the_action_and_its_steps(repo):
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    use = {"uses": "./", "with": dict.fromkeys(inputs, "x")}
    job = {"runs-on": "ubuntu-latest", "steps": [use, *ACTION["runs"]["steps"]]}
    workflow = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"use": job}}
    repo.write({WORKFLOW: yaml.safe_dump(workflow), "action.yml": yaml.safe_dump(ACTION)})
    done = run(repo, "actionlint")
    assert (done.returncode, done.stdout) == (0, "")


def test_a_pull_request_gets_six_checks(fresh):
    fresh.cadence("init", "--ci")
    fresh.edit(TESTS, ASSERTION, "assert price(1) == 10")
    done = run_step(fresh, steps(fresh)[-1], GITHUB_BASE_REF="main")
    assert (done.returncode, "failed_before is no" in done.stdout) == (1, True)


def test_each_event_is_compared_with_what_it_follows(repo, tmp_path_factory, monkeypatch):
    first = repo.base({}).git("rev-parse", "HEAD")
    assert event_base(repo.root) is None
    file = tmp_path_factory.mktemp("github") / "event.json"
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(file))

    def base_of(ref="dev", **event):
        file.write_text(json.dumps({"repository": {"default_branch": "dev"}, **event}))
        monkeypatch.setenv("GITHUB_REF", f"refs/heads/{ref}")
        found = event_base(repo.root)
        return found.ref, bool(found.doubt)

    assert base_of(before="0" * 40) == ("HEAD", True)
    repo.commit()
    assert base_of(before=first) == (first, False)
    assert base_of() == base_of(before="f" * 40) == ("HEAD^", True)
    assert base_of("work", before=first) == ("origin/dev", False)
    assert base_of("queue", merge_group={"base_sha": first}) == (first, False)
    monkeypatch.setenv("GITHUB_BASE_REF", "release")
    assert base_of(before=first) == ("origin/release", False)


@pytest.mark.parametrize(
    ("inputs", "command"),
    [
        ({"THIS_PACKAGE": "true"}, "branch --this-package"),
        ({"SHARDS": "all"}, "branch --shards=all"),
        ({"VERIFY": "phase", "THIS_PACKAGE": "true"}, "phase --all --changed"),
        ({"VERIFY": "changes", "BASE": "v1"}, "changes --base=v1"),
        ({"VERIFY": "coverage", "JUNIT": "a.xml"}, "coverage --full --junit=a.xml"),
    ],
)
def test_the_action_runs_the_command_that_its_inputs_name(repo, inputs, command):
    step = ACTION["runs"]["steps"][-1]
    step = step | {"run": f'cadence() {{ echo "$@"; return 7; }}\n{step["run"]}'}
    done = run_step(repo, step, **{"VERIFY": ACTION["inputs"]["verify"]["default"]} | inputs)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (7, f"verify {command}")


def test_the_actions_inputs_are_not_code(fresh):
    step, base = ACTION["runs"]["steps"][-1], "a b; $(touch ran)"
    done = run_step(fresh, step, VERIFY="phase", BASE=base, JUNIT="my report.xml")
    assert (done.returncode, f"`{base}` is not a commit" in done.stderr) == (2, True)
    assert fresh.git("status", "--porcelain") == '?? "my report.xml"'
    assert run_step(fresh, step, VERIFY="settle").returncode == 2


def test_pre_commit_stops_a_bad_draft_and_a_deleted_test(fresh, tmp_path):
    """With the hooks' own entries. Only the building of their environment is left out."""
    manifest = PROJECT / ".pre-commit-hooks.yaml"
    hooks = [each | {"language": "system"} for each in yaml.safe_load(manifest.read_text())]
    config = yaml.safe_dump({"repos": [{"repo": "local", "hooks": hooks}]})
    fresh.write({".pre-commit-config.yaml": config}).commit()
    home = {"HOME": str(tmp_path), "PRE_COMMIT_HOME": str(tmp_path / "cache")}
    for args in (["validate-manifest", str(manifest)], ["install"]):
        assert run(fresh, "pre-commit", *args, **home).returncode == 0
    fresh.write({DRAFT.replace("01-01", "01-02"): "# Nothing yet", TESTS: None}).git("add", "-A")
    done = run(fresh, "git", "commit", "-m", "Bad", **home)
    assert (done.returncode, done.stderr.count("Failed")) == (1, 2)
    assert "test_bulk is gone" in done.stderr
