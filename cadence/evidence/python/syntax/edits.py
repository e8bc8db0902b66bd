"""The statements that differ between two versions of a Python file."""

import ast
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from cadence.evidence.python.syntax.source import (
    Definition,
    Source,
    Statement,
    calls_in,
    is_target,
    last_name,
)

_MOST_COMPARED_EXACTLY = 1000
"""In a longer list of statements, difflib may ignore those that repeat, or it would be too slow."""
_PATCHING_CALLS = ("start", "setattr", "__enter__")
"""As in `mock.patch("a.b").start()`."""
_HARMLESS_CALLS = frozenset({"main", "importorskip", "scenarios"})
"""`unittest.main()`, `pytest.importorskip()` and pytest-bdd's `scenarios()`."""
_SPECIAL_PREFIXES = ("pytest", "collect_ignore", "setup", "setUp", "teardown", "tearDown", "__")
"""pytest, unittest or Python acts on such a name although nothing mentions it."""


@dataclass
class Edits:
    """How two versions of a file differ. False if they differ only in layout, or not at all."""

    changed: list[Statement] = field(default_factory=list)
    """New or altered statements of the new version."""
    beside_deletions: list[Statement] = field(default_factory=list)
    """In a function of the new version, the neighbours of deleted statements.

    A deleted line cannot run, so a test reaches the deletion by running one of these.
    """
    removed: list[Statement] = field(default_factory=list)
    """Statements of the old version that are gone or altered."""

    def __bool__(self) -> bool:
        return bool(self.changed or self.removed)


class Origin(NamedTuple):
    """Where an imported name comes from: `from ..a.b import c` gives `(2, "a.b", "c")`."""

    level: int
    """The number of leading dots."""
    module: str
    name: str
    """Empty if the module itself is imported."""

    @property
    def package(self) -> str:
        """The first name in the module's path."""
        return self.module.partition(".")[0]


def edits_between(old: Source, new: Source) -> Edits:
    """What changed, compared definition by definition, so that moving one changes nothing."""
    edits = Edits()
    before, after = _by_definition(old), _by_definition(new)
    for name in dict.fromkeys([*after, *before]):
        was, now = before.get(name, []), after.get(name, [])
        if _texts(old, was) != _texts(new, now):  # Texts are far cheaper to compare than meanings.
            _add_differences(was, now, edits)
    return edits


def _by_definition(source: Source) -> dict[tuple[str, ...], list[Statement]]:
    """The header and own statements of each function or class, and under `()` the module's."""
    groups: dict[tuple[str, ...], list[Statement]] = {}
    for statement in source.statements:
        own = (statement.node.name,) if isinstance(statement.node, Definition) else ()
        groups.setdefault(statement.scope + own, []).append(statement)
    return groups


def _texts(source: Source, statements: list[Statement]) -> list[tuple[str, str]]:
    texts = []
    for statement in statements:
        texts.append((statement.block, source.segment(statement.first, statement.last)))
    return texts


def _add_differences(was: list[Statement], now: list[Statement], edits: Edits) -> None:
    old = [statement.meaning for statement in was]
    new = [statement.meaning for statement in now]
    matcher = SequenceMatcher(None, old, new, autojunk=len(new) > _MOST_COMPARED_EXACTLY)
    for tag, old_start, old_end, start, end in matcher.get_opcodes():
        if tag != "equal":
            edits.changed += now[start:end]
            edits.removed += was[old_start:old_end]
        if tag == "delete":
            for neighbour in now[max(start - 1, 0) : end + 1]:
                if neighbour.function:
                    edits.beside_deletions.append(neighbour)


def imports(statement: Statement) -> dict[str, Origin]:
    """Each name that the statement imports, and its origin. Empty if it is no import."""
    node = statement.node
    origins = {}
    if isinstance(node, ast.ImportFrom):
        for alias in node.names:
            origins[alias.asname or alias.name] = Origin(node.level, node.module or "", alias.name)
    elif isinstance(node, ast.Import):
        for alias in node.names:
            # `import a.b` binds `a` to the package, and `import a.b as c` binds `c` to `a.b`.
            module = alias.name if alias.asname else alias.name.partition(".")[0]
            origins[alias.asname or module] = Origin(0, module, "")
    return origins


def module_imports(source: Source) -> dict[str, Origin]:
    """What is imported outside any class or function. Of two imports of a name, the later wins."""
    origins = {}
    for statement in source.body(None):
        origins.update(imports(statement))
    return origins


def only_adds_definitions(old: Source, new: Source) -> bool:
    """Whether a file's old tests must behave as they did, since all that is new is unknown to them.

    A new test, helper or import is such an addition. An edit to an old fixture is not.
    """
    if old.error or new.error:
        return False
    edits = edits_between(old, new)
    # An import may be rewritten to take one more name, if every old name keeps its origin.
    for statement in edits.removed:
        if statement.scope or not imports(statement):
            return False
    if not module_imports(old).items() <= module_imports(new).items():
        return False
    return all(_is_harmless(statement, old, edits) for statement in edits.changed)


def patches_on_import(statement: Statement) -> bool:
    """Whether a line of a test module may alter other modules, and so any test of the suite.

    `shop.RATE = 0` and `configure()` may. `CASES = load()` only gives the module a name.
    """
    if statement.function or imports(statement):
        return False
    for node in statement.nodes:
        if isinstance(node, ast.Attribute | ast.Subscript) and is_target(node):
            return True
    called = set(map(last_name, calls_in(statement.nodes)))
    if not called.isdisjoint(_PATCHING_CALLS):
        return True
    # A call whose result is dropped is made for its effect. `sys.path.insert` has a harmless one.
    if not isinstance(statement.node, ast.Expr) or "insert" in called:
        return False
    return not called <= _HARMLESS_CALLS


def can_be_reached(statement: Statement) -> bool:
    """Whether a test could run it, or depend on the value that it makes.

    Outside a function, that takes a name that a test might read: `RATE = 2`, not `__all__ = []`.
    """
    node = statement.node
    is_declaration = isinstance(node, ast.AnnAssign) and node.value is None
    is_stub = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if is_declaration or is_stub or isinstance(node, Definition | ast.Global | ast.Nonlocal):
        return False
    if statement.function:
        return True
    binds_a_plain_name = any(not name.startswith("__") for name in statement.bound_names)
    return binds_a_plain_name and not imports(statement)


def _is_harmless(statement: Statement, old: Source, edits: Edits) -> bool:
    """Whether a new statement leaves the old tests of its file alone."""
    if statement.scope:
        return _is_harmless_member(statement, old, edits)
    if imported := imports(statement):
        return "*" not in imported and _own_names(old).isdisjoint(imported)
    if not isinstance(statement.node, Definition | ast.Assign | ast.AnnAssign):
        return False
    if "autouse" in statement.meaning or not statement.bound_names:
        return False
    for name in statement.bound_names:
        # A new fixture called `db` takes the place of the conftest's, if an old test asks for `db`.
        if name.startswith(_SPECIAL_PREFIXES) or _mentions(old, name):
            return False
    return True


def _is_harmless_member(statement: Statement, old: Source, edits: Edits) -> bool:
    """Whether it is part of a new definition, or a new test method in an old class."""
    holder = next(outer for outer in statement.ancestors() if isinstance(outer.node, Definition))
    if holder in edits.changed:
        return True  # It is judged with the new definition around it.
    is_new = statement.dotted not in old.definitions
    return not statement.function and statement.name.startswith("test") and is_new


def _own_names(source: Source) -> set[str]:
    """The names that the module binds otherwise than by an import."""
    names = set()
    for statement in source.body(None):
        if not imports(statement):
            names |= statement.bound_names
    return names


def _mentions(source: Source, name: str) -> bool:
    """Whether the file has a variable, a definition or a parameter of this name."""
    if name not in source.text:
        return False
    for node in ast.walk(source.tree):
        for attribute in ("id", "name", "arg"):
            if getattr(node, attribute, None) == name:
                return True
    return False
