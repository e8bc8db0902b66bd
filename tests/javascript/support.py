"""Projects whose tests run on the real Vitest and Jest."""

import json
import shutil
from pathlib import Path

import pytest

TOOLS = Path(__file__).parent / "tools/node_modules"
needs_node = pytest.mark.skipif(
    not (shutil.which("node") and TOOLS.exists()),
    reason="needs Node, and `npm install --prefix tests/javascript/tools`",
)


def manifest(runner, **more):
    kind = {"type": "module"} if runner == "vitest" else {}
    return json.dumps({**kind, "devDependencies": {runner: "*"}, **more})


def install(repo, folder=".", **workspaces):
    """Gives the folder a `node_modules`, with links to its workspaces as npm makes them."""
    packages = repo.root / folder / "node_modules"
    packages.mkdir(parents=True)
    for entry in TOOLS.resolve().iterdir():
        if not entry.name.startswith(".vite"):
            (packages / entry.name).symlink_to(entry)
    for name, place in workspaces.items():
        (packages / name).symlink_to(f"../{place}")


def node_project(repo, runner, files, **workspaces):
    """Commits a project with no Python, and installs its runner."""
    install(repo, **workspaces)
    repo.write({"package.json": manifest(runner), ".gitignore": "node_modules\n", **files})
    repo.commit("Base")
    return repo


def verdicts(result):
    """The verdict on each changed unit, by its name, or by its path if it is a whole file."""
    return {unit["name"] or unit["path"]: unit["verdict"] for unit in result.json["functions"]}


def rows(result):
    """The verdict on each changed test of `verify changes`, by its own title."""
    return {row["id"].rpartition("::")[2]: row["verdict"] for row in result.json["criteria"]}


def suite_problems(result):
    return [problem["message"] for problem in result.json["suite"]["problems"]]
