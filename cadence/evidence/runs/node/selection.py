"""Which tests of which Node packages a request asks for."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from cadence.errors import CadenceError
from cadence.evidence.change.diff import Change
from cadence.evidence.javascript.titles import pattern_for
from cadence.model.record import Test
from cadence.model.scripts import may_hold_tests
from cadence.workspace.node.launch import Job
from cadence.workspace.node.packages import NodePackage
from cadence.workspace.repository import git
from cadence_pytest_plugin.protocol.nodeid import file_of, function_of

if TYPE_CHECKING:
    from cadence_pytest_plugin.protocol.request import RunRequest

NO_TEST = "(?!)"
"""A pattern under which tests are only listed."""
_MOST_ROWS = 20
"""A shorter table runs whole, since a variant may give a row another title."""


class NodeSelection:
    """A package's suite runs if the work may affect it, or if some criterion has a test there."""

    def __init__(self, change: Change) -> None:
        self._change, self._node = change, change.node

    def jobs(self, request: "RunRequest", known: Mapping[str, Test]) -> dict[NodePackage, Job]:
        """`known` are the tests that earlier runs have named."""
        selectors = [*request["selectors"], *request["run_untraced"]]
        claiming = self._claiming_files(request["draft"])
        if not request["only"] or "" in selectors:
            named = self._homes_of([*map(file_of, selectors), *claiming])
            return {
                each: self._job(each, None) for each in dict.fromkeys([*self._affected, *named])
            }
        if not selectors and not request["draft"]:
            is_a_listing = request["suite"]
            return {each: self._job(each, None, NO_TEST) for each in self._affected if is_a_listing}
        jobs = {}
        for package in self._homes_of([*map(file_of, selectors), *claiming]):
            own = [
                each for each in (*selectors, *claiming) if self._lies_in(file_of(each), package)
            ]
            pattern = pattern_for(own, _rows_of_long_tables(own, known))
            jobs[package] = self._job(package, sorted(set(map(file_of, own))), pattern)
        return jobs

    def notes(self) -> list[str]:
        """A line for each package that the work may affect, and that is not installed."""
        absent = (each for each in self._touched if each not in self._affected)
        return [f"Not run: {p.title}, which needs {self._node.install_for(p)}." for p in absent]

    def _job(self, package: NodePackage, files: Sequence[str] | None, pattern: str = "") -> Job:
        self._require(package)
        others = (each.folder for each in self._node.packages if each != package)
        return Job(files, list(filter(package.holds, others)), pattern)

    def _require(self, package: NodePackage) -> None:
        if not self._node.has_its_runner(package):
            step = f"Run {self._node.install_for(package)}. In CI, add that step before Cadence's."
            raise CadenceError(f"{package.title} is not installed, so its tests cannot run.", step)

    @cached_property
    def _affected(self) -> list[NodePackage]:
        """One that is not installed is an error only where its own code has changed."""
        change, node = self._change, self._node
        paths = [changed.unit.path for changed in change.units if not changed.exempt]
        paths += (file.path for file in change.tests)
        needed = (
            []
            if change.project.config.junit.command
            else self._homes_of(filter(change.runs_on_node, paths))
        )
        return [each for each in self._touched if each in needed or node.has_its_runner(each)]

    @cached_property
    def _touched(self) -> list[NodePackage]:
        """Those with tests that may meet a changed file. A lock file above them may concern all."""
        node, found = self._node, []
        for path, file in self._change.files.items():
            if file.role != "docs" and not file.is_python:
                found += node.reaching(path)
                is_shared = re.search(
                    r"(^|/)(package(-lock)?\.json|pnpm-.*\.yaml|yarn\.lock)$", path
                )
                above = NodePackage(path.rpartition("/")[0], "vitest")
                found += (each for each in node.packages if is_shared and above.holds(each.folder))
        old = [path for path in self._change.files if may_hold_tests(path)]
        with_tests = (each for each in dict.fromkeys(found))
        return [p for p in with_tests if node.test_files(p) or p in map(node.home_of, old)]

    def _homes_of(self, places: Iterable[str]) -> list[NodePackage]:
        places = list(filter(None, places))
        return [p for p in self._node.packages if any(self._lies_in(place, p) for place in places)]

    def _lies_in(self, place: str, package: NodePackage) -> bool:
        """Whether a file, or some tests in a folder, are this package's."""
        if self._change.runs_on_node(place):
            return self._node.home_of(place) == package
        is_folder = (self._change.root / place).is_dir()
        tests = self._node.test_files(package) if is_folder else ()
        return any(path.startswith(f"{place}/") for path in tests)

    def _claiming_files(self, draft: str) -> list[str]:
        """The files with a test that may be linked to the DRAFT by an id in its title."""
        if not draft:
            return []
        changed = [file for file in self._change.tests if re.search(rb"(?i)AC-\d", file.new or b"")]
        search = ("grep", "-l", "-z", "-i", "-F", "--untracked", f"{draft}/AC-")
        with_full_id = (git.ask(self._change.root, *search) or "").split("\0")
        paths = [*(file.path for file in changed), *with_full_id]
        return [path for path in paths if self._change.is_script(path) and may_hold_tests(path)]


def _rows_of_long_tables(
    selectors: Iterable[str], known: Mapping[str, Test]
) -> dict[str, Sequence[str]]:
    sizes = Counter(map(function_of, known))
    rows = (each for each in selectors if each in known and sizes[function_of(each)] > _MOST_ROWS)
    return {row: known[row].titles for row in rows}
