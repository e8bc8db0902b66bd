"""What a Python file imports, and whether the edits to a file of tests leave its old ones alone."""

import ast
from typing import NamedTuple

from cadence.evidence.language.edits import EditsOf, edits_between
from cadence.evidence.python.syntax.nodes import Definition, calls_in, is_target, last_name
from cadence.evidence.python.syntax.source import Source, Statement

_PATCHING_CALLS = ("start", "setattr", "__enter__")
"""As in `mock.patch("a.b").start()`."""
_HARMLESS_CALLS = frozenset({"main", "importorskip", "scenarios"})
"""`unittest.main()`, `pytest.importorskip()` and pytest-bdd's `scenarios()`."""
_SPECIAL_PREFIXES = ("pytest", "collect_ignore", "setup", "setUp", "teardown", "tearDown", "__")
"""pytest, unittest or Python acts on such a name although nothing mentions it."""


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


def _is_harmless(statement: Statement, old: Source, edits: EditsOf[Statement]) -> bool:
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


def _is_harmless_member(statement: Statement, old: Source, edits: EditsOf[Statement]) -> bool:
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
