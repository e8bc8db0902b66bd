"""What the work removed from the product, and whether that was dead code."""

import ast
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath

from cadence.evidence.language.protocol import FileVersions
from cadence.evidence.language.syntax import unit_of
from cadence.evidence.language.units import Removal, Unit, UnitKind
from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.changed_units.annotations import Fields, fields_of
from cadence.evidence.python.changed_units.files import why_file_is_exempt
from cadence.evidence.python.changed_units.finder import removed_versions
from cadence.evidence.python.changed_units.module import Module
from cadence.evidence.python.changed_units.version import Version
from cadence.evidence.python.syntax.edits import imports
from cadence.evidence.python.syntax.nodes import PLAIN_DECORATORS, last_name
from cadence.evidence.python.syntax.source import Statement
from cadence.workspace.repository import git

_READ_BY_A_FRAMEWORK = re.compile(r"settings|conf(ig)?\b|[aw]sgi|urls|migrations|versions")
"""In the path of a module whose names are looked up from outside, as Django's settings are."""
_FINDS_SUBCLASSES = re.compile(r"__init_subclass__|__subclasses__")
_ASSIGNMENTS = (ast.Assign, ast.AnnAssign)
_PACKAGING = ("pyproject.toml", "setup.cfg")


def removals(change: ChangedCode) -> list[Removal]:
    """The removed functions, classes, module-level names and files that are not Python."""
    finder = _UseFinder(change, removed_versions(change))
    found = [finder.removal_of(version) for version in finder.outermost()]
    arrived = {file.new for file in change.product if file.old is None}
    for file in change.product:
        is_gone = file.new is None and not file.is_python and file.old not in arrived
        if is_gone and not why_file_is_exempt(file, change):
            found.append(Removal(Unit(UnitKind.DATA_FILE, file.path), finder.why_loaded(file)))
    return found


class _UseFinder:
    """Looks for any sign that removed code was in use. Only code without one is dead.

    Tests are no users: dead code often has some. Names are compared as words, so a namesake
    elsewhere counts as a use, and a wrong guess asks for a test too many.
    """

    def __init__(self, change: ChangedCode, gone: list[Version]) -> None:
        self._change, self._gone = change, gone
        self._gone_units = {version.unit for version in gone}

    def outermost(self) -> Iterator[Version]:
        """A method goes with its class, and an inert statement, such as an import, is left out."""
        for version in self._gone:
            path, (owner, dot, _) = version.unit.path, version.unit.name.partition(".")
            if dot and Unit(UnitKind.NAME, path, owner) in self._gone_units:
                continue
            is_replaced = version.unit.name in self._change.now(path).bindings
            is_exempt = why_file_is_exempt(self._change.files[path], self._change)
            if (version.active or version.statements[0].name) and not is_replaced and not is_exempt:
                yield version

    def removal_of(self, version: Version) -> Removal:
        if why := _why_decorated(version) or self._why_exported(version.unit):
            # A refactor may well inline a private function that has a decorator.
            return Removal(version.unit, why, was_offered=not version.name.startswith("_"))
        why = _why_found_by_a_framework(version) or self._why_named(version)
        return Removal(version.unit, why or self._why_public(version))

    def why_loaded(self, file: FileVersions) -> str:
        path = PurePosixPath(file.path)
        for user in self._files_with(path.stem):
            if self._change.is_product(user):
                return f"{user} still names it"
        is_shipped = not self._change.layout.packages.keys().isdisjoint(path.parts[:-1])
        return "it was shipped in a package" if is_shipped else ""

    def _why_exported(self, unit: Unit) -> str:
        """Whether the base had it in an `__all__`, or a package's `__init__.py` offered it."""
        if unit.path.endswith("__init__.py") and "." not in unit.name and unit.name[0] != "_":
            return f"{unit.path} exported it"
        for statement in self._old_statements_with(unit.name):
            is_in_a_package = statement.path.endswith("__init__.py") and not statement.function
            is_offered = is_in_a_package and imports(statement) and unit.name[0] != "_"
            if is_offered or "__all__" in statement.bound_names:
                return f"{statement.path} exported it"
        return ""

    def _why_named(self, version: Version) -> str:
        """Whether today's product names it, or the base named it where it may be registered."""
        name = version.name
        for path in filter(self._may_use, self._files_with(name)):
            statements = self._change.now(path).statements if path.endswith(".py") else None
            if statements is None or any(name in _words_in(each) for each in statements):
                return f"{path} still names it"
        for statement in self._old_statements_with(name):
            is_a_table = not statement.function and not imports(statement) and not statement.name
            if is_a_table and unit_of(statement) not in self._gone_units:
                return f"{statement.path} registered it"
        for file in self._change.files.values():
            if not file.is_python and self._may_use(file.path) and _has_word(file.old, name):
                return f"{file.path} named it"
        return ""

    def _why_public(self, version: Version) -> str:
        """Others may call a public name of an exported class, or of a distribution's module."""
        unit = version.unit
        if any(part.startswith("_") for part in unit.name.split(".")):
            return ""
        owner = unit.name.partition(".")[0]
        if owner != unit.name and self._why_exported(Unit(UnitKind.NAME, unit.path, owner)):
            return f"it was a public member of `{owner}`, which is exported"
        is_hidden = re.search(r"(^|/)_[^_]", unit.path) or _has_all(version.module)
        if self._is_a_distribution and not is_hidden:
            return "it was a public name of a package that others can install"
        return ""

    @cached_property
    def _is_a_distribution(self) -> bool:
        settings = git.contents_at(self._change.root, self._change.base, ["pyproject.toml"])
        has_a_backend = b"[build-system]" in settings.get("pyproject.toml", b"")
        return has_a_backend or (self._change.root / "setup.py").exists()

    def _may_use(self, path: str) -> bool:
        """Packaging settings may name an entry point."""
        return self._change.is_product(path) or path in _PACKAGING

    def _files_with(self, word: str) -> list[str]:
        """Today's files that have this word."""
        flags = ("-z", "-lwFI", "--untracked", "--no-color")
        return (git.ask(self._change.root, "grep", *flags, "-e", word) or "").split("\0")[:-1]

    def _old_statements_with(self, name: str) -> Iterator[Statement]:
        """The statements of the base's product that name it."""
        changed = (file.path for file in self._change.product if _has_word(file.old, name))
        for path in dict.fromkeys([*changed, *self._files_with(name)]):
            if path.endswith(".py") and self._change.is_product(path):
                statements = self._change.before(path).statements
                yield from (each for each in statements if name in _words_in(each))


def _why_decorated(version: Version) -> str:
    """A decorator may register what it wraps, unless it is one of the standard library's."""
    for decorator in getattr(version.statements[0].node, "decorator_list", ()):
        name = last_name(decorator)
        is_plain = name in PLAIN_DECORATORS or version.module.is_standard(decorator)
        if name == "register" or not is_plain:
            return f"`@{ast.unparse(decorator).partition('(')[0]}` may have registered it"
    return ""


def _why_found_by_a_framework(version: Version) -> str:
    """Why it may have been used although nothing names it."""
    first, name = version.statements[0], version.name
    if not name.isidentifier() or not (first.name or isinstance(first.node, _ASSIGNMENTS)):
        return "it ran on import"
    if name.startswith("__") and name.endswith("__"):
        return "Python itself looks for that name"
    if first.scope and getattr(first.parent and first.parent.node, "bases", None):
        return "" if name.startswith("_") and name[-1] != "_" else "it may have been an override"
    if version.is_class and _may_register(first, version.module):
        return "its base class may have registered it"
    is_settings = _READ_BY_A_FRAMEWORK.search(version.unit.path) and not name.startswith("_")
    return "a framework may have read it" if is_settings else ""


def _may_register(definition: Statement, module: Module) -> bool:
    """Whether a class descends from another package's, or from one that lists its subclasses."""
    for base in getattr(definition.node, "bases", ()):
        found = module.definition_of(base)
        if found and _FINDS_SUBCLASSES.search(found[0].source.text):
            return True
    return fields_of(definition, module) is Fields.ENFORCED


def _has_all(module: Module) -> bool:
    return "__all__" in module.source.bindings


def _words_in(statement: Statement) -> set[str]:
    """Its names, with those that it imports, and those in texts such as `"shop.cli:main"`."""
    words = {origin.name for origin in imports(statement).values()}
    for mention in statement.names_mentioned:
        if " " not in mention:
            words.update(re.findall(r"\w+", mention))
    return words


def _has_word(data: bytes | None, word: str) -> bool:
    return re.search(rb"\b%b\b" % re.escape(word.encode()), data or b"") is not None
