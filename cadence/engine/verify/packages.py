"""The other packages of a monorepo, as seen from the one in which `verify changes` was started."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from cadence.engine.verify.base_settings import with_base_settings
from cadence.evidence.change.diff import Change, ChangedFile, needs_a_test
from cadence.evidence.change.roles import FileRoles, Role
from cadence.model.proof import (
    CriterionProof,
    Excerpt,
    Problem,
    Report,
    Suite,
    Survivor,
    TestProof,
    UnitProof,
)
from cadence.model.replay import Replayed
from cadence.workspace.files import MAX_BYTES
from cadence.workspace.project import Project, likely_project
from cadence.workspace.repository import git
from cadence.workspace.repository.checkout import read_blob

# What one suite finds hard-coded stays so, whatever another makes of it.
_BEST_FIRST = ("hard-coded", "proven", "guarded", "exempt", "unknown", "unchecked", "not-run")


class Neighbours:
    """Sorts the changed files outside a project by the packages that they belong to.

    A file of no package belongs to a folder above the project, at last to the repository's top.
    """

    def __init__(self, change: Change) -> None:
        self._change = change
        as_on_base = cache(lambda package: with_base_settings(package, change.base))
        self._owner = cache(lambda folder: as_on_base(likely_project(folder)))
        self._layout = cache(FileRoles)
        self._changed: defaultdict[Project, dict[str, Role]] = defaultdict(dict)
        for name in change.surroundings.outside:
            path = Path(os.path.normpath(change.root / name))
            owner = self._owner(path.parent)
            role = self._layout(owner).role(path.relative_to(owner.root).as_posix())
            # Above the project lie lock files and other languages, which pytest cannot prove.
            if role not in ("docs", "ignored") and (name.endswith(".py") or self._is_beside(owner)):
                self._changed[owner][name] = role
        self.have_changed_product = False
        """Known once `changes` has been called."""

    def _is_beside(self, package: Project) -> bool:
        return not self._change.root.is_relative_to(package.root)

    def _name(self, package: Project) -> str:
        return Path(os.path.relpath(package.root, self._change.root)).as_posix()

    def _has_own_tests(self, package: Project) -> bool:
        layout = self._layout(package)
        modules = (package.root / path for path in layout.files if layout.is_test_module(path))
        return any(self._owner(module.parent) == package for module in modules)

    def changes(self) -> dict[str, Change]:
        """The change of each package whose own suite must run, by its path from the project."""
        found = {}
        for package in self._changed:
            if self._is_beside(package) or self._has_own_tests(package):
                found[self._name(package)] = change = Change(package, self._change.base)
                self.have_changed_product |= self._is_beside(package) and bool(change.product)
        return found

    def dependents(self, changes: Collection[Change]) -> dict[str, Change]:
        """The same for unchanged packages that import changed ones, directly or through others."""
        seen, found = {change.root for change in changes}, {}
        pending = [change.layout for change in changes if change.product]
        while pending:
            for package in self._importers(pending.pop().packages):
                is_apart = self._is_beside(package) and self._name(package).startswith("../")
                if is_apart and package.root not in seen:
                    seen.add(package.root)
                    pending.append(self._layout(package))
                    if self._has_own_tests(package):
                        found[self._name(package)] = Change(package, self._change.base)
        return found

    def _importers(self, modules: Collection[str]) -> list[Project]:
        top = self._change.top
        if not modules or self._change.root == top:
            return []
        statement = rf"^[[:space:]]*(from|import)[[:space:]]+({'|'.join(modules)})"
        flags = ("-z", "-woE", "--no-color", "--no-line-number", "--no-column")
        matches = git.ask(top, "grep", *flags, statement, "--", "*.py") or ""
        importers = []
        for path, module in re.findall(r"(.*)\0.*\s(\w+)$", matches, flags=re.MULTILINE):
            package = self._owner((top / path).parent)
            # Each service may have an `app` of its own.
            if module not in self._layout(package).packages:
                importers.append(package)
        return importers

    def adopt_code(self) -> None:
        """Count their Python as the project's own, so that its tests can prove what they import."""
        change = self._change
        for package, roles in self._changed.items():
            for module, home in self._layout(package).packages.items():
                change.other_packages[module] = posixpath.join(self._name(package), home)
            for name, role in roles.items():
                old = change.surroundings.outside[name]
                new = read_blob(change.root / name, MAX_BYTES)
                if role == "product" and name.endswith(".py") and needs_a_test(old, new):
                    change.files[name] = ChangedFile(name, role, old, new)

    def not_checked(self) -> list[str]:
        names = ", ".join(map(self._name, self._changed))
        return [f"Not checked, as `--this-package` asks: the changes in {names}."] if names else []


def merged(root: Path, report: Report, others: Mapping[str, Report]) -> Report:
    """One report for all the packages. Each of the others is keyed by its path from `root`."""
    for folder, other in others.items():
        report = _joined(root, report, other, folder)
    return report


def _joined(root: Path, report: Report, other: Report, folder: str) -> Report:
    def moved(name: str) -> str:
        path, separator, rest = name.partition("::")
        return Path(os.path.relpath(root / folder / path, root)).as_posix() + separator + rest

    ours, theirs = report.suite or Suite(0), other.suite or Suite(0)
    problems = (Problem(f"In {folder}: {p.message}", p.next_step) for p in theirs.problems)
    expectations = {moved(name): diff for name, diff in theirs.changed_expectations.items()}
    suite = Suite(
        ours.ran + theirs.ran,
        (*ours.problems, *problems),
        (*ours.failed_on_base, *map(moved, theirs.failed_on_base)),
        (*ours.retired, *map(moved, theirs.retired)),
        {**ours.moved, **{moved(old): moved(new) for old, new in theirs.moved.items()}},
        {**ours.changed_expectations, **expectations},
    )
    # The suite of a folder above the project may hold the project's own tests.
    rows = {proof.criterion.id: proof for proof in report.criteria}
    for proof in other.criteria:
        name = proof.criterion.id
        name = moved(name) if "::" in name else f"{name} of {folder}"
        rows.setdefault(name, _moved_row(proof, name, moved))
    warnings = (*report.warnings, *other.warnings)
    report = replace(report, criteria=tuple(rows.values()), suite=suite, warnings=warnings)
    report = replace(report, replayed=_both_replays(report.replayed, other.replayed, moved))
    units = [_moved_unit(unit, moved) for unit in other.functions]
    unrun = [replace(line, path=moved(line.path)) for line in other.unrun or ()]
    return _with_units(report, units, unrun) if units else report


def _both_replays(
    ours: Replayed | None, theirs: Replayed | None, moved: Callable[[str], str]
) -> Replayed | None:
    if theirs is None:
        return ours
    ours = ours or Replayed()
    return Replayed(
        tuple(sorted((*ours.differences, *theirs.differences), key=lambda each: not each.refuses)),
        ours.calls + theirs.calls,
        (*ours.compared, *map(moved, theirs.compared)),
        {**ours.not_compared, **{moved(name): why for name, why in theirs.not_compared.items()}},
        tuple(dict.fromkeys((*ours.invalid, *theirs.invalid))),
        ours.claims_to_keep or theirs.claims_to_keep,
        (*ours.ran_every_line, *map(moved, theirs.ran_every_line)),
    )


def _with_units(report: Report, units: list[UnitProof], unrun: list[Excerpt]) -> Report:
    """The report with another suite's units, and the lines that it left unrun.

    Two suites may judge one file, as a library's and that of a service that imports it do. Then a
    unit gets the better of its verdicts, and a line is unrun only if neither suite runs it.
    """
    best = {(unit.path, unit.name): unit for unit in report.functions}
    for unit in units:
        rival = best.get((unit.path, unit.name), unit)
        best[unit.path, unit.name] = min(rival, unit, key=_rank)
    shared = {unit.path for unit in report.functions} & {unit.path for unit in units}
    ours = report.unrun or ()
    by_both = set(ours) & set(unrun)
    lines = [line for line in (*ours, *unrun) if line.path not in shared or line in by_both]
    return replace(report, functions=tuple(best.values()), unrun=tuple(dict.fromkeys(lines)))


def _rank(unit: UnitProof) -> int:
    return _BEST_FIRST.index(unit.verdict)


def _moved_unit(unit: UnitProof, moved: Callable[[str], str]) -> UnitProof:
    tests, survivors = tuple(map(moved, unit.tests)), _moved_survivors(unit.survivors, moved)
    return replace(unit, path=moved(unit.path), tests=tests, survivors=survivors)


def _moved_survivors(
    survivors: tuple[Survivor, ...], moved: Callable[[str], str]
) -> tuple[Survivor, ...]:
    return tuple(replace(survivor, path=moved(survivor.path)) for survivor in survivors)


def _moved_row(proof: CriterionProof, name: str, moved: Callable[[str], str]) -> CriterionProof:
    return replace(
        proof,
        criterion=replace(proof.criterion, id=name),
        tests=tuple(_moved_test(test, moved) for test in proof.tests),
        survivors=_moved_survivors(proof.survivors, moved),
    )


def _moved_test(test: TestProof, moved: Callable[[str], str]) -> TestProof:
    def moved_excerpt(excerpt: Excerpt) -> Excerpt:
        return replace(excerpt, path=moved(excerpt.path))

    return replace(
        test,
        nodeid=moved(test.nodeid),
        source=moved_excerpt(test.source) if test.source else None,
        assertions=tuple(map(moved_excerpt, test.assertions)),
        reached={moved(path): lines for path, lines in test.reached.items()},
    )
