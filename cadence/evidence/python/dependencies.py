"""Which statements gave the module-level names that some code reads their values.

A test's recorded lines leave out all that ran on import. To see that a test depends on `RATE = 2`,
follow names: the test ran `return n * RATE`, that line reads `RATE`, and `RATE = 2` binds it. If
that statement reads other names, or imports its name from another file, follow those too.
"""

import ast
import posixpath
from collections.abc import Iterable, Iterator, Set
from functools import cache
from typing import NamedTuple

from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.syntax.edits import imports
from cadence.evidence.python.syntax.nodes import (
    Definition,
    Function,
    calls_in,
    is_text,
    last_name,
    variables_in,
)
from cadence.evidence.python.syntax.source import Statement

_CLASS_MAKERS = ("__init__", "__new__", "__post_init__", "__init_subclass__", "__set_name__")
"""The methods that run when a class is called, subclassed, or used in another's body."""


class Use(NamedTuple):
    """A module-level name that some statement reads."""

    path: str
    """The file in which the name is looked up."""
    name: str
    is_called: bool
    """It is called while modules load, so its body has run although no line was recorded."""


class Step(NamedTuple):
    """One step along the way from a name to all that its value depends on."""

    statements: set[Statement]
    """Those that give the name its value."""
    uses: set[Use]
    """The names that those read in turn."""


class Dependencies:
    """Follows module-level names through the project's files, by reading them."""

    def __init__(
        self, change: ChangedCode, changed: Set[Statement], removed: Set[Statement]
    ) -> None:
        """`changed` are the product's new statements, and `removed` its old ones outside functions."""
        self._change, self._changed, self._removed = change, changed, removed
        self._changed_paths = {statement.path for statement in changed}
        self.uses = cache(self._uses)
        self.follow = cache(self._follow)
        self._module = cache(self._find_module)

    def of(self, statements: Iterable[Statement], also: Iterable[Use] = ()) -> set[Statement]:
        """All the statements behind the names that these read, and behind those in `also`."""
        seen = set(also)
        for statement in statements:
            seen |= self.uses(statement)
        found: set[Statement] = set()
        pending = list(seen)
        while pending:
            step = self.follow(pending.pop())
            found |= step.statements
            pending += step.uses - seen
            seen |= step.uses
        return found

    def existed(self, definition: Statement) -> bool:
        """Whether the base has a class or function of this name.

        Only then is its header a dependency, as when a default value or a decorator has changed.
        A new function counts through the lines of its body that ran.
        """
        return definition.dotted in self._change.before(definition.path).definitions

    # From a statement to the names that it reads

    def _uses(self, statement: Statement, runs_on_import: bool = False) -> set[Use]:
        """The module-level names that a statement reads.

        `runs_on_import` says so of a statement in a function. Any other always does.
        """
        called = _called_by(statement) if runs_on_import or not statement.function else set()
        uses = set()
        for node in statement.nodes:
            if target := self._resolve(node, statement):
                uses.add(Use(*target, is_called=node in called))
        return uses

    def _resolve(self, node: ast.AST, statement: Statement) -> tuple[str, str] | None:
        """The file and name that `RATE`, `shop.RATE` or `getattr(shop, "RATE")` stands for."""
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            return self._resolve_variable(node.id, statement)
        if isinstance(node, ast.Attribute):
            holder, name = node.value, node.attr
        elif isinstance(node, ast.Call) and last_name(node) in ("hasattr", "getattr"):
            text = node.args[1] if len(node.args) > 1 else None
            if text is None or not is_text(text):
                return None
            holder, name = node.args[0], str(text.value)
        else:
            return None
        module = self._module_named(holder, statement)
        return (module, name) if module else None

    def _resolve_variable(self, name: str, statement: Statement) -> tuple[str, str] | None:
        """The name in the statement's own file, unless its function imports it from another."""
        for local in self._in_its_function(statement):
            origin = imports(local).get(name)
            if origin and origin.name:
                module = self._module(statement.path, origin.level, origin.module)
                return (module, origin.name) if module else None
        return statement.path, name

    def _in_its_function(self, statement: Statement) -> list[Statement]:
        if statement.function is None:
            return []
        return self._change.now(statement.path).body(statement.function)

    def _module_named(self, node: ast.AST, statement: Statement) -> str | None:
        """The project file that an expression such as `pkg.sub` stands for."""
        attributes: list[str] = []
        while isinstance(node, ast.Attribute):
            attributes.insert(0, node.attr)
            node = node.value
        if not isinstance(node, ast.Name):
            return None
        at_top_level = self._change.now(statement.path).bindings.get(node.id, ())
        for candidate in (*self._in_its_function(statement), *at_top_level):
            if origin := imports(candidate).get(node.id):
                dotted = ".".join(filter(None, [origin.module, origin.name, *attributes]))
                return self._module(statement.path, origin.level, dotted)
        return None

    def _find_module(self, importer: str, level: int, dotted: str) -> str | None:
        """The project file that an import would load, or None if it is not the project's."""
        here = posixpath.dirname(importer)
        if level:
            homes = [posixpath.join(here, *[".."] * (level - 1))]
        else:
            # After the package's own folder, those that projects and pytest put on `sys.path`.
            packages = self._change.other_packages | self._change.layout.packages
            homes = [packages.get(dotted.partition(".")[0], ""), "", here, "src"]
        for home in homes:
            stem = posixpath.normpath(posixpath.join(home, *dotted.split(".")))
            for path in (f"{stem}.py", posixpath.normpath(f"{stem}/__init__.py")):
                if path in self._change.files or (self._change.root / path).is_file():
                    return path
        return None

    # From a name to the statements that give it its value

    def _follow(self, use: Use) -> Step:
        step = Step(set(), set())
        for removed in self._removed:
            if removed.path == use.path and self._was_part_of(removed, use.name):
                step.statements.add(removed)
        bindings = self._change.now(use.path).bindings
        for binding in (*bindings.get(use.name, ()), *bindings.get("*", ())):
            imported = imports(binding)
            if origin := imported.get(use.name) or imported.get("*"):
                module = self._module(use.path, origin.level, origin.module)
                name_there = use.name if origin.name == "*" else origin.name
                if module:
                    step.uses.add(Use(module, name_there, use.is_called))
                if self._is_new_export(binding, use.name, module, name_there):
                    step.statements.add(binding)
            else:
                for statement in self._run_on_import(binding, use.is_called):
                    step.statements.add(statement)
                    step.uses.update(self.uses(statement, True))
        for statement in self._registrations(use):
            step.statements.add(statement)
            step.uses.update(self.uses(statement))
        return step

    def _was_part_of(self, removed: Statement, name: str) -> bool:
        """Whether this statement of the base helped to give the name its value."""
        if removed.scope:
            return removed.scope[0] == name  # A line of a class's body.
        if name not in removed.bound_names:
            return False
        # A header or an import that was only rewritten has taken nothing away.
        if isinstance(removed.node, Definition) or imports(removed):
            return name not in self._change.now(removed.path).bindings
        return True

    def _is_new_export(
        self, statement: Statement, name: str, module: str | None, name_there: str
    ) -> bool:
        """Whether an import is itself the change, as when `__init__.py` exports an old function.

        If what it imports is new as well, the change lies there.
        """
        origin = imports(statement).get(name)
        for old in self._change.before(statement.path).bindings.get(name, []):
            if imports(old).get(name) == origin:
                return False
        return not module or name_there in self._change.before(module).bindings

    def _run_on_import(self, statement: Statement, is_called: bool) -> Iterator[Statement]:
        """What of a definition or an assignment has run once its module has loaded."""
        for outer in statement.ancestors():
            if not isinstance(outer.node, Definition):
                yield outer  # Such as the `if` that chose between two values.
        node = statement.node
        if not isinstance(node, Definition):
            yield statement
            return
        body = self._change.now(statement.path).body(statement)
        if isinstance(node, ast.ClassDef):
            yield from self._run_of_class(statement, body, is_called)
            return
        if self.existed(statement):
            yield statement
        # A cached function may have run in an earlier test, and never again.
        is_cached = any("cache" in last_name(decorator) for decorator in node.decorator_list)
        if is_called or is_cached:
            for inner in body:
                if not isinstance(inner.node, Definition):
                    yield inner

    def _run_of_class(
        self, header: Statement, body: list[Statement], is_called: bool
    ) -> Iterator[Statement]:
        # A class with no methods, such as a new exception, has nothing else to be reached by.
        has_methods = any(isinstance(member.node, Function) for member in body)
        if self.existed(header) or not has_methods:
            yield header
        for member in body:
            is_maker = is_called and member.name in _CLASS_MAKERS
            if is_maker or not isinstance(member.node, Function):
                yield from self._run_on_import(member, is_maker)

    def _registrations(self, use: Use) -> Iterator[Statement]:
        """Changed module-level calls, such as `register("x")`, of functions that use the name."""
        if use.path not in self._changed_paths:
            return
        source = self._change.now(use.path)
        for statement in source.body(None):
            if statement in self._changed and isinstance(statement.node, ast.Expr):
                callee = source.definitions.get(last_name(statement.node.value))
                nodes = ast.walk(callee.node) if callee else statement.nodes
                if use.name in variables_in(nodes):
                    yield statement


def _called_by(statement: Statement) -> set[ast.AST]:
    """The expressions that it calls. Decorators, base classes and a metaclass are called too."""
    node = statement.node
    called: set[ast.AST] = {call.func for call in calls_in(statement.nodes)}
    if isinstance(node, Definition):
        called.update(node.decorator_list)
    if isinstance(node, ast.ClassDef):
        called.update(node.bases)
        called.update(keyword.value for keyword in node.keywords)
    return called
