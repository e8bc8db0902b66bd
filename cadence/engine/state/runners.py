"""Which runners a project's tests are on, so that advice can be in its own languages."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from cadence.evidence.change.roles import FileRoles
from cadence.model.draft import Task
from cadence.model.runners import Runners
from cadence.model.scripts import COMPONENTS, SCRIPTS
from cadence.workspace.node.packages import NodePackages
from cadence.workspace.project import Project

OTHER_MANIFESTS = ("package.json", "go.mod", "Cargo.toml", "pom.xml", "build.gradle", "Gemfile")
_PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "requirements.txt")


class ProjectRunners:
    """Reads the project's files, and runs nothing."""

    def __init__(self, project: Project) -> None:
        self._has_junit = bool(project.config.junit.command)
        self.layout = FileRoles(project)
        self.node = NodePackages(project.root, self.layout.files)
        self._modules = [path for path in self.layout.files if path.endswith(".py")]

    @cached_property
    def has_python_tests(self) -> bool:
        return self.layout.runs_doctests or any(map(self.layout.is_test_module, self._modules))

    @cached_property
    def of_project(self) -> Runners:
        """A Python project counts before its first test. A stray script beside Node does not."""
        is_foreign = self._has_any(OTHER_MANIFESTS) and not self._modules
        if not (self.node.packages or self._has_junit or is_foreign):
            return Runners()
        is_python = bool(self._modules) and self._has_any(_PYTHON_MANIFESTS)
        return Runners(has_pytest=is_python or self.has_python_tests, has_titles=True)

    @property
    def needs_junit(self) -> bool:
        """Whether it is in another language, and Cadence has no way to run its tests yet."""
        return not (self.of_project.has_pytest or self.node.packages or self._has_junit)

    def of_tasks(self, tasks: Iterable[Task]) -> Runners:
        """Those for the languages of the tasks' files, or the project's if these do not tell."""
        if not self.of_project.has_titles:
            return self.of_project
        suffixes = set(self._suffixes(tasks))
        has_python = ".py" in suffixes
        has_titles = not suffixes.isdisjoint((*SCRIPTS, *COMPONENTS))
        if self._has_junit:  # Its tests may be in any language.
            has_titles = bool(suffixes - {".py"})
        return Runners(has_python, has_titles) if has_python or has_titles else self.of_project

    def _suffixes(self, tasks: Iterable[Task]) -> Iterator[str]:
        for task in tasks:
            for pattern in task.files:
                if (suffix := PurePosixPath(pattern).suffix)[1:].isalnum():
                    yield suffix
                    continue
                folder = pattern.partition("*")[0].removeprefix("./")
                inside = (path for path in self.layout.files if path.startswith(folder))
                yield from (PurePosixPath(path).suffix for path in inside)

    def _has_any(self, names: Iterable[str]) -> bool:
        return any((self.layout.root / name).exists() for name in names)
