"""The projects and commits that javascript.toml lists, and plain runs of their suites."""

import os
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from measure import Run, measure
from project import Project

LIST = Path(__file__).parents[1] / "javascript.toml"
ARGUMENTS = {"vitest": ["run"], "jest": []}


@dataclass(frozen=True)
class NodeProject(Project):
    """A folder that holds `repo`, a disposable clone with its dependencies installed."""

    runner: str
    packages: tuple[str, ...] = (".",)
    """The folders that each have a suite of their own."""
    variables: dict[str, str] = field(default_factory=dict)

    def environment(self) -> dict[str, str]:
        return {**os.environ, **self.variables}

    def forget_bytecode(self) -> None:
        """Vitest and Jest key their caches by content, so a checkout leaves nothing stale."""

    def run_tests(self, log: Path, files: list[str] | None = None) -> Run:
        """Run these test files, or else the whole suite. Several packages count as one run."""
        runs = []
        for package in self.packages:
            folder = self.repo / package
            paths = [self.repo / file for file in files or ()]
            own = [str(path) for path in paths if path.is_relative_to(folder)]
            if files is not None and not own:
                continue
            program = str(folder / "node_modules/.bin" / self.runner)
            # With CI set, a missing snapshot fails instead of being written.
            command = ["env", "CI=true", program, *ARGUMENTS[self.runner], *own]
            if own and self.runner == "jest":
                command.append("--coverage=false")  # Part of a suite would miss a threshold.
            name = log if package == "." else Path(f"{log}.{folder.name}")
            runs.append(measure(self, command, name, "txt", cwd=folder))
        return Run(
            status=next((run.status for run in runs if run.status), 0),
            stdout="".join(run.stdout for run in runs),
            wall=sum(run.wall for run in runs),
            cpu=sum(run.cpu for run in runs),
            peak_mb=max((run.peak_mb for run in runs), default=0),
        )


@dataclass(frozen=True)
class Commit:
    project: NodeProject
    sha: str
    expect: str
    """`accepted` or `refused`."""
    passes_on_parent: bool

    @property
    def label(self) -> str:
        return f"{self.project.folder.name}-{self.sha[:8]}"


def read_list() -> dict[str, Any]:
    return tomllib.loads(LIST.read_text("utf-8"))


def load_project(folder: Path, name: str) -> NodeProject:
    entry = read_list()["projects"][name]
    packages = tuple(entry.get("packages", ["."]))
    project = NodeProject(folder.resolve() / name, entry["runner"], packages, entry.get("env", {}))
    for package in packages:
        program = project.repo / package / "node_modules/.bin" / project.runner
        if not program.exists():
            raise SystemExit(f"{program} is missing. Install {name}, or choose with --only.")
    return project


def load_commits(folder: Path, only: list[str]) -> list[Commit]:
    """The listed commits that `only` names, by project or by the start of a hash; else all."""
    commits = []
    unused = set(only)
    for entry in read_list()["commits"]:
        name, sha = entry["project"], entry["commit"]
        words = {word for word in only if word == name or sha.startswith(word)}
        unused -= words
        if words or not only:
            project = load_project(folder, name)
            commits.append(Commit(project, sha, entry["expect"], entry["passes_on_parent"]))
    if unused:
        raise SystemExit(f"{LIST.name} has no project or commit {', '.join(sorted(unused))}.")
    return commits
