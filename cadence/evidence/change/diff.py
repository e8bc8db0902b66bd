"""Everything that differs between the base and the working tree."""

import enum
import hashlib
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from cadence.base.encoding import decoded
from cadence.evidence.change.examples import examples_of
from cadence.evidence.change.roles import FileRoles, Role
from cadence.evidence.language import syntax
from cadence.evidence.language.changed_unit import ChangedUnit
from cadence.evidence.language.edits import EditsOf, edits_between
from cadence.evidence.language.mutants import Mutant, on_new_lines
from cadence.evidence.language.protocol import Language
from cadence.evidence.language.units import Removal
from cadence.evidence.python import changed_units as python_units
from cadence.evidence.python.changed_units.files import why_file_is_exempt
from cadence.evidence.python.changed_units.removals import removals
from cadence.evidence.python.language import PythonLanguage
from cadence.evidence.python.syntax.source import Source, Statement
from cadence.formats.external import pytest_config
from cadence.formats.external.coverage_data import is_coverage_data
from cadence.model import scripts
from cadence.model.proof import Check, Excerpt, Problem
from cadence.model.record import Test
from cadence.workspace.files import MAX_BYTES
from cadence.workspace.interpreter import find_python
from cadence.workspace.node.packages import (
    MANIFEST,
    NodePackages,
    is_tool_settings,
    test_settings_in,
)
from cadence.workspace.project import Phase, Project, likely_project
from cadence.workspace.repository import git
from cadence.workspace.repository.checkout import Blob, Mode, check_out, differ, read_blob
from cadence_pytest_plugin.protocol.examples import is_draft

if TYPE_CHECKING:
    from cadence.evidence.change.surroundings import Surroundings
    from cadence.evidence.javascript.language import JavaScriptLanguage
    from cadence.workspace.watch import Watch

_FIX_THE_SYNTAX = (
    "Fix it, or set `python` in .cadence/config.toml to the interpreter that it is written for. "
    "If it is no code, name it under `docs` there."
)
_RESTORE_THE_RUNNER = "Mend it. A move to another runner needs `junit.command`, or a waiver."
_FIX_THE_SCRIPT = "Fix it. If it is no code, name it under `docs` in .cadence/config.toml."


@dataclass(frozen=True)
class ChangedFile:
    """A file that differs from the base. A side where it does not exist is None."""

    path: str
    role: Role
    old: bytes | None
    new: bytes | None

    @property
    def is_python(self) -> bool:
        return self.path.endswith(".py")


class Change:
    """The work: each file that differs from the base, and what in it changed.

    Paths are from the project's root. `code(path)` and `old_code(path)` parse a file as it is and as
    it was, each in its own language. `now`, `before` and `edits` are for rules that know Python.
    Each is computed once, so statements of one file can be compared by identity.
    """

    def __init__(self, project: Project, base: str, outputs: Collection[Path] = ()) -> None:
        """`outputs` are files that the run itself writes."""
        self.root, self.top, self.base = project.root, git.top_level(project.root), base
        self.project, self._outputs = project, outputs
        self.layout = FileRoles(project)
        self.now, self.before = cache(self._now), cache(self._before)
        self.edits = cache(self._edits)
        self.python = PythonLanguage(self)
        self.mutants_of = cache(self._mutants_of)
        self.files: dict[str, ChangedFile] = {}
        self.incidental: list[ChangedFile] = []
        """Links, and files of which only the mode or the line ends changed. They need no test."""
        self.other_packages: dict[str, str] = {}
        """Where a monorepo keeps each import name whose changed code counts as the project's."""
        self._faults: dict[str, Problem] = {}
        self._compare()

    def _compare(self) -> None:
        inside = self.root.relative_to(self.top)
        # Git knows a file by its name from the top of the repository.
        names = {(inside / path).as_posix(): path for path in self._touched_paths()}
        checkout = check_out(self.top, self.base, names)
        self._faults = {names[name]: fault for name, fault in checkout.faults.items()}
        for name, path in names.items():
            old, new = checkout.files.get(name), read_blob(self.root / path, MAX_BYTES)
            file = ChangedFile(path, self.layout.role(path), old, new)
            if file.role == "product" and is_coverage_data(new or old or b""):
                continue  # `--coverage-data` may have written it, under any name.
            if needs_a_test(old, new):
                self.files[path] = file
            elif differ(old, new):
                self.incidental.append(file)

    def _touched_paths(self) -> list[str]:
        """The files that git says may differ. One outside a sparse checkout is not deleted."""
        touched = git.touched_since(self.root, self.base)
        paths = [path for path in touched if not self._is_ignored(path)]
        if absent := {path for path in paths if not os.path.lexists(self.root / path)}:
            entries = git.index(self.root)
            sparse = {path for path in absent if path in entries and entries[path].is_sparse}
            return [path for path in paths if path not in sparse]
        return paths

    def _is_ignored(self, path: str) -> bool:
        return self.layout.role(path) == "ignored" or self.root / path in self._outputs

    @cached_property
    def surroundings(self) -> "Surroundings":
        """What changed around the project. It is read late, since a four-check run seldom needs it."""
        from cadence.evidence.change.surroundings import Surroundings

        return Surroundings(self.root, self.top, self.base, self._is_ignored)

    @cached_property
    def watch(self) -> "Watch":
        """Notices files that change while the tests run."""
        from cadence.workspace.watch import Watch

        def is_ignored(name: str) -> bool:
            return self._is_ignored(Path(os.path.relpath(self.top / name, self.root)).as_posix())

        return Watch(self.top, is_ignored)

    def _now(self, path: str) -> Source:
        if is_draft(path):
            return Source(path, examples_of(Phase(self.root / path)).source.encode())
        return self.source(path, self.contents(path))

    def _before(self, path: str) -> Source:
        if is_draft(path):
            # Its examples are new tests until their phase is settled, wherever the DRAFT stood.
            summary = f"{path.removesuffix('DRAFT.md')}SUMMARY.json"
            was_settled = git.contents_at(self.root, self.base, [summary])
            return self.now(path) if was_settled else Source(path, b"")
        return self.source(path, self.files[path].old) if path in self.files else self.now(path)

    def source(self, path: str, data: bytes | None) -> Source:
        """Any version of a file. Newer syntax is parsed by the Python of the file's own package."""
        python = partial(self._python_for, path) if path.endswith(".py") else None
        return Source(path, data or b"", python)

    def _python_for(self, path: str) -> str:
        is_ours = not path.startswith("../")
        return find_python(self.project if is_ours else likely_project((self.root / path).parent))

    def _edits(self, path: str) -> EditsOf[Statement]:
        return edits_between(self.before(path), self.now(path))

    # In any language

    @cached_property
    def node(self) -> NodePackages:
        return NodePackages(self.root, self.layout.files)

    @cached_property
    def javascript(self) -> "JavaScriptLanguage":
        """It is imported late, since a project without Node has no use for its parser."""
        from cadence.evidence.javascript.language import JavaScriptLanguage

        return JavaScriptLanguage(self)

    def language(self, path: str) -> Language:
        """The one that reads this file."""
        return self.javascript if self.is_script(path.removesuffix(".snap")) else self.python

    def is_code(self, path: str) -> bool:
        """Whether the file has statements that a runner can follow."""
        return path.endswith(".py") or self.is_script(path)

    def is_script(self, path: str) -> bool:
        """Whether it is JavaScript or TypeScript that Vitest or Jest can run."""
        return scripts.is_script(path) and bool(self.node.reaching(path))

    def runs_on_node(self, path: str) -> bool:
        """Whether it is such a script, its snapshots, or a component that those runners can run."""
        is_component = path.endswith(scripts.COMPONENTS) and bool(self.node.reaching(path))
        return is_component or self.is_script(path.removesuffix(".snap"))

    @cached_property
    def is_for_pytest(self) -> bool:
        """False for a project that has tests on Node, and none in Python."""
        if not self.node.packages or self.layout.runs_doctests:
            return True
        modules = (path for path in (*self.layout.files, *self.files) if path.endswith(".py"))
        return any(map(self.layout.is_test_module, modules))

    def contents(self, path: str) -> bytes | None:
        """Any file as it is now."""
        if path in self.files:
            return self.files[path].new
        return read_blob(Path(os.path.realpath(self.root / path)), MAX_BYTES)

    def code(self, path: str) -> syntax.Source:
        source: syntax.Source = self.language(path).now(path)
        return source

    def old_code(self, path: str) -> syntax.Source:
        source: syntax.Source = self.language(path).before(path)
        return source

    def definition(self, test: Test) -> syntax.Statement | None:
        """The header of the test's function, if reading finds one."""
        return self.code(test.path).definitions.get(test.name)

    def old_definition(self, test: Test) -> syntax.Statement | None:
        return self.old_code(test.path).definitions.get(test.name)

    def is_edited(self, test: Test) -> bool:
        """Whether the test, its parameter sets or its marks were added or changed since the base."""
        return self.language(test.path).is_edited(test)

    def _mutants_of(self, statement: syntax.Statement) -> list[Mutant]:
        path, language = statement.path, self.language(statement.path)
        versions = self.code(path), self.old_code(path), language.edits(path)
        return on_new_lines(language.mutants(statement), statement, *versions)

    # The files' roles

    def is_product(self, path: str) -> bool:
        """Whether the file is code or data that the project ships."""
        return self.layout.role(path) == "product"

    def is_test_side(self, path: str) -> bool:
        """Whether the file is a test, or a helper or data of the tests."""
        return self.layout.role(path) == "test" or is_draft(path)

    @cached_property
    def product(self) -> list[ChangedFile]:
        """Changed product files, less Python that differs only in comments and formatting."""
        return [file for file in self.files.values() if self._changes_product(file)]

    def _changes_product(self, file: ChangedFile) -> bool:
        if file.role == "config":
            return file.path in pytest_config.SHARED and _differs(file, _ConfigPart.REST)
        if file.role != "product" or not file.is_python:
            return file.role == "product"
        return bool(self.now(file.path).error or self.edits(file.path))

    @cached_property
    def tests(self) -> list[ChangedFile]:
        """Changed tests, their helpers and data, and their runners' settings."""
        return list(filter(_changes_tests, self.files.values()))

    @cached_property
    def edited_tests(self) -> list[ChangedFile]:
        """Those whose edits may affect an old test, as a new test function does not."""
        edited = []
        for file in self.tests:
            if _changes_node_tests(file) or not self.language(file.path).only_adds(file.path):
                edited.append(file)
        return edited

    @cached_property
    def data(self) -> list[str]:
        """Changed product files that are no code."""
        paths = []
        for file in self.files.values():
            if not self.is_code(file.path) and self._changes_product(file):
                paths.append(file.path)
        return paths

    @cached_property
    def python_units(self) -> list[python_units.ChangedUnit]:
        """The changed units of Python files, and each other changed file as one unit."""
        return python_units.changed_units(self)

    @cached_property
    def units(self) -> list[ChangedUnit]:
        """The product's new and altered functions, module-level names and data files."""
        units: list[ChangedUnit] = []
        for changed in self.python_units:
            path = changed.unit.path
            if changed.exempt or not self.runs_on_node(path):
                units.append(changed)
            elif self.is_script(path):
                units += self.javascript.units.changed_in(path)
            else:
                file = self.files[path]
                is_alike = scripts.without_styles(file.old) == scripts.without_styles(file.new)
                doubt = "only its styles changed, and CSS cannot be measured" if is_alike else ""
                units.append(ChangedUnit(changed.unit, unknown=doubt))
        return units

    @property
    def measured_units(self) -> list[ChangedUnit]:
        """Those that are not exempt, and that tests could check."""
        return [changed for changed in self.units if not changed.exempt and not changed.unknown]

    @cached_property
    def removals(self) -> list[Removal]:
        """The units that are gone, each with whether it was dead code."""
        found = removals(self)
        if any(self.is_script(file.path) for file in self.product):
            found = [each for each in found if not self.is_script(each.unit.path)]
            for removal in self.javascript.units.removals():
                if not why_file_is_exempt(self.files[removal.unit.path], self):
                    found.append(removal)
        return found

    def parse_errors(self) -> list[Problem]:
        """A problem for each changed product file that does not parse, and so hides its changes."""
        errors = (self.now(file.path).error for file in self.product if file.is_python)
        problems = [Problem(f"{error}.", _FIX_THE_SYNTAX) for error in errors if error]
        for changed in self.units:
            # Our grammar may lag behind the language. If a test imports the file, its runner decides.
            path = changed.unit.path
            if changed.unknown and self.is_script(path) and not self.javascript.is_imported(path):
                problems.append(Problem(f"{changed.unknown}.", _FIX_THE_SCRIPT))
        for file in () if self.project.config.junit.command else self.files.values():
            if runner := self.node.lost_runner(file.path, file.old):
                lost = f"{file.path} no longer names {runner}, or is no JSON, so its tests did not run."
                problems.append(Problem(lost, _RESTORE_THE_RUNNER))
        return problems

    def introduces(self, name: str) -> bool:
        """Whether some product file has the word now, and lacked it on the base."""
        word = re.compile(rf"\b{re.escape(name)}\b".encode())
        have_it = (file for file in self.product if word.search(file.new or b""))
        return any(not word.search(file.old or b"") for file in have_it)

    def excerpt(self, statement: syntax.Statement) -> Excerpt:
        """One of today's statements, as a report quotes it."""
        text = self.code(statement.path).segment(statement.first, statement.last)
        return Excerpt(statement.path, statement.first, text)

    def reachable_lines(self) -> tuple[Excerpt, ...]:
        """Every changed product line that a test could run."""
        statements: list[syntax.Statement] = []
        for file in self.product:
            if self.is_code(file.path):
                edits = self.language(file.path).edits(file.path)
                statements += (each for each in edits.changed if each.can_be_reached)
        statements.sort(key=lambda statement: (statement.path, statement.first))
        return tuple(map(self.excerpt, statements))

    def base_product(self) -> dict[str, bytes | None]:
        """What to put back for today's tests to run on the base's product code."""
        files = dict(self._others("product"))
        for file in self.files.values():
            # Today's scripts need today's compiler settings, aliases and dependencies.
            is_for_node = is_tool_settings(file.path) and self.node.reaching(file.path)
            if file.role == "product" and not is_for_node:
                files[file.path] = file.old
        for file in self.product:
            # A file such as pyproject.toml goes back too, unless today's tests need its settings.
            if file.role == "config" and not _changes_tests(file):
                files[file.path] = file.old
        return files

    def base_tests(self) -> dict[str, bytes | None]:
        """What to put back for the base's tests to run on today's product code."""
        return dict(self._others("test")) | {file.path: file.old for file in self.tests}

    def base_files(self) -> dict[str, bytes | None]:
        """What to put back for the base's own tests to run on its own code."""
        files = {path: file.old for path, file in self.files.items()}
        return {**self.surroundings.overlooked, **dict(self._others()), **files}

    def _others(self, role: Role | None = None) -> Iterator[tuple[str, bytes | None]]:
        """The base's version of what changed beside `files`, and has this role."""
        around = self.surroundings
        incidental = {file.path: file.old for file in self.incidental}
        for path, old in {**around.outside, **around.in_submodules, **incidental}.items():
            # Today's file is a better guess than an LFS pointer, where its doubt is set aside.
            if path not in around.faults and role in (None, self.layout.role(path)):
                yield path, old

    @cached_property
    def base_doubt(self) -> Check | None:
        """The answer `unknown`, if some file of the base that matters cannot be had."""
        for path, fault in {**self._faults, **self.surroundings.faults}.items():
            if self.layout.role(path) != "docs" and not self._is_beyond_python(path):
                why = f"the base cannot be put together: {fault.message}"
                return Check("unknown", why, fault.next_step)
        return None

    def _is_beyond_python(self, path: str) -> bool:
        """Whether it lies outside the project and every other package, as a front end's image does."""
        if not path.startswith("../") or path not in self.surroundings.outside:
            return False
        owner = likely_project((self.root / path).parent).root
        return not path.endswith(".py") and self.root.is_relative_to(owner)

    def digests(self) -> dict[str, str | None]:
        """The SHA-256 of each changed file as it is now, or None if it was deleted."""
        digests: dict[str, str | None] = {}
        for path, file in self.files.items():
            digests[path] = None if file.new is None else hashlib.sha256(file.new).hexdigest()
        return digests


def needs_a_test(old: Blob | None, new: Blob | None) -> bool:
    """Whether a file's contents changed, in more than their line ends. A link has none."""
    return (new is None or new.mode is not Mode.LINK) and _unix(old) != _unix(new)


def _unix(data: bytes | None) -> bytes | None:
    return data and data.replace(b"\r\n", b"\n")


class _ConfigPart(enum.IntEnum):
    """The two parts of a file such as pyproject.toml, in the order of `pytest_config.split`."""

    PYTEST = 0
    REST = 1


def _changes_tests(file: ChangedFile) -> bool:
    if file.role == "config":
        return _differs(file, _ConfigPart.PYTEST)
    return file.role == "test" or _changes_node_tests(file)


def _changes_node_tests(file: ChangedFile) -> bool:
    """Whether it changes which tests Vitest or Jest runs. A new package had none to lose."""
    is_a_new_package = file.old is None and file.path.endswith(MANIFEST)
    old, new = (test_settings_in(file.path, data) for data in (file.old, file.new))
    return old != new and not is_a_new_package


def _differs(file: ChangedFile, part: _ConfigPart) -> bool:
    """Whether that part of a configuration file changed."""
    texts = (decoded(data or b"") for data in (file.old, file.new))
    old, new = (pytest_config.split(file.path, text)[part] or {} for text in texts)
    return old != new
