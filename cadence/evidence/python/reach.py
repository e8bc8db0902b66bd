"""Which changed statements a test ran, or relied on although they ran on import."""

import ast
import posixpath
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from cadence.evidence.python.assertions.strength import only_looks
from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.syntax.edits import imports
from cadence.evidence.python.syntax.source import (
    Definition,
    Function,
    Statement,
    is_text,
    last_name,
)
from cadence.model.record import Record, Test
from cadence_pytest_plugin.protocol.nodeid import file_of

_CLASS_MAKERS = ("__init__", "__new__", "__post_init__", "__init_subclass__", "__set_name__")

Use = tuple[str, str, bool]
"""A file, one of its module-level names, and whether it is called while modules load."""


class Reach:
    def __init__(self, change: ChangedCode, record: Record) -> None:
        self._change, self._record = change, record
        self._paths = {file.path for file in change.product if file.is_python}
        edits = [change.edits(path) for path in sorted(self._paths)]
        self.changed = {s for each in edits for s in (*each.changed, *each.beside_deletions)}
        self._removed = [s for each in edits for s in each.removed if not s.function]
        self._uses = cache(self._uses_of)
        self._follow = cache(self._follow_use)
        self._module = cache(self._find_module)

    def executed_changes(self, test: Test) -> list[Statement]:
        """Changed statements whose lines ran."""
        paths = sorted(self._paths.intersection(test.lines))
        ran = (s for path in paths for s in self._ran(test, path))
        return [s for s in ran if s in self.changed and (s.function or _runs_as_script(s))]

    def product_statements(self, test: Test) -> list[Statement]:
        paths = filter(self._change.is_product, sorted(test.lines))
        return [s for path in paths for s in self._ran(test, path) if s.function]

    def product_relied_on(self, test: Test) -> list[Statement]:
        """The product's constants, tables and classes that the test depends on."""
        found = (s for s in self.relied_on(test) if s not in self._removed and not imports(s))
        values = (s for s in found if not isinstance(s.node, Definition))
        ours = (s for s in values if self._change.is_product(s.path))
        return sorted(ours, key=lambda each: (each.path, each.first))

    def import_time_changes(self, test: Test) -> list[Statement]:
        """Changed constants, tables, decorators and classes that the lines which ran depend on."""
        found = (self.relied_on(test) & self.changed) if self.changed else set()
        return sorted(found, key=lambda each: (each.path, each.first))

    def computes_on_import(self, test: Test) -> bool:
        """Whether its rows, or its module's constants, may come from calls of the product."""
        own = self._change.now(test.path).definitions.get(test.name)
        loaded = (*self.relied_on(test), *((own, *own.ancestors()) if own else ()))
        theirs = (s for s in loaded if not s.function and self._change.is_test_side(s.path))
        return any(
            called and (self._change.is_product(path) or self._leads_to_the_product(path, name))
            for statement in theirs
            for path, name, called in self._uses(statement)
        )

    def _leads_to_the_product(self, path: str, name: str) -> bool:
        statements, further = self._follow((path, name, True))
        is_helper = any(each.function for each in statements)
        return is_helper or any(self._change.is_product(module) for module, *_ in further)

    def uses_what_was_removed(self, test: Test) -> bool:
        return bool(self._removed) and not self.relied_on(test).isdisjoint(self._removed)

    def reads_changed_data(self, test: Test) -> bool:
        """By itself, or through a module that read the file earlier and kept what it found."""
        if test.reads or not self._readers:
            return bool(test.reads)
        functions = {each.function for each in self._readers} - {None}
        ran = (s for path in test.lines for s in self._ran(test, path))
        relied_on = self.relied_on(test)
        return (
            any(each.function in functions for each in ran)
            or not relied_on.isdisjoint(self._readers)
            or not relied_on.isdisjoint(functions)
        )

    @cached_property
    def _readers(self) -> set[Statement]:
        """Statements that were running as a changed data file was opened."""
        frames = {frame for read in self._record.reads for frame in read.stack}
        sources = ((self._change.now(f.path), f.line) for f in frames)
        found = {s for source, line in sources for s in source.at(frozenset({line}))}
        return {
            each
            for each in found
            if not imports(each) and (not each.function or self._change.is_product(each.path))
        }

    def _ran(self, test: Test, path: str) -> list[Statement]:
        return self._change.now(path).at(test.lines[path]) if path in test.lines else []

    def relied_on(self, test: Test) -> set[Statement]:
        ran = [s for path in test.lines if path.endswith(".py") for s in self._ran(test, path)]
        ran = [each for each in ran if each.function or not isinstance(each.node, Definition)]
        around = {a for s in ran for a in s.ancestors() if isinstance(a.node, Definition)}
        found = {each for each in around if self._is_old(each)}
        uses = {use for s in (*ran, *around) for use in self._uses(s)}
        uses |= {(s.path, s.scope[0], False) for s in around if s.scope}
        return found | self._behind(uses)

    def marks_read_the_change(self, test: Test) -> bool:
        """Whether its decorators, such as the condition of a `skipif`, depend on what changed."""
        source = self._change.now(test.path)
        own = source.definitions.get(test.name)
        if own is None or test.path != file_of(test.nodeid):
            return True
        marks = (own, *own.ancestors(), *source.bindings.get("pytestmark", ()))
        found = self._behind({use for each in marks for use in self._uses(each)})
        return not found.isdisjoint(self.changed) or not found.isdisjoint(self._removed)

    def _behind(self, uses: set[Use]) -> set[Statement]:
        found: set[Statement] = set()
        pending = list(uses)
        while pending:
            statements, further = self._follow(pending.pop())
            found |= statements
            pending += further - uses
            uses |= further
        return found

    def _is_old(self, definition: Statement) -> bool:
        return definition.dotted in self._change.before(definition.path).definitions

    def _uses_of(self, statement: Statement, loading: bool = False) -> set[Use]:
        """The module-level names that a statement reads."""
        if self._change.is_test_side(statement.path) and only_looks(statement.node):
            return set()
        loading = loading or not statement.function
        nodes = statement.nodes
        called = {id(node.func) for node in nodes if isinstance(node, ast.Call)}
        called.update(map(id, getattr(statement.node, "decorator_list", ())))
        called.update(id(each.value) for each in getattr(statement.node, "keywords", ()))
        called.update(map(id, getattr(statement.node, "bases", ())))
        return {
            (*target, loading and id(node) in called)
            for node in nodes
            if (target := self._resolve(node, statement))
        }

    def _resolve(self, node: ast.AST, statement: Statement) -> tuple[str, str] | None:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            local = self._change.now(statement.path).body(statement.function)
            for each in local if statement.function else ():
                if (origin := imports(each).get(node.id)) and origin[2]:
                    module = self._module(statement.path, *origin[:2])
                    return (module, origin[2]) if module else None
            return statement.path, node.id
        if isinstance(node, ast.Attribute):
            holder, name = node.value, node.attr
        elif isinstance(node, ast.Call) and last_name(node) in ("hasattr", "getattr"):
            if len(node.args) < 2 or not is_text(text := node.args[1]):
                return None
            holder, name = node.args[0], str(text.value)
        else:
            return None
        module = self._module_named(holder, statement)
        return (module, name) if module else None

    def _module_named(self, node: ast.AST, statement: Statement) -> str | None:
        """The project file that an expression such as `pkg.sub` stands for."""
        tail: list[str] = []
        while isinstance(node, ast.Attribute):
            tail.insert(0, node.attr)
            node = node.value
        if not isinstance(node, ast.Name):
            return None
        source = self._change.now(statement.path)
        local = source.body(statement.function) if statement.function else []
        for each in (*local, *source.bindings.get(node.id, ())):
            if origin := imports(each).get(node.id):
                dotted = ".".join(filter(None, [*origin[1:], *tail]))
                return self._module(statement.path, origin[0], dotted)
        return None

    def _find_module(self, importer: str, level: int, dotted: str) -> str | None:
        here = posixpath.dirname(importer)
        if level:
            homes = [posixpath.join(here, *[".."] * (level - 1))]
        else:
            packages = self._change.other_packages | self._change.layout.packages
            homes = [packages.get(dotted.partition(".")[0], ""), "", here, "src"]
        for home in homes:
            stem = posixpath.normpath(posixpath.join(home, *dotted.split(".")))
            for path in (f"{stem}.py", posixpath.normpath(f"{stem}/__init__.py")):
                if path in self._change.files or (self._change.root / path).is_file():
                    return path
        return None

    def _follow_use(self, use: Use) -> tuple[set[Statement], set[Use]]:
        """The statements that give a name its value, and the names that those read in turn."""
        path, name, called = use
        source = self._change.now(path)
        found = {s for s in self._removed if s.path == path and self._was_part_of(s, name)}
        further: set[Use] = set()
        for statement in (*source.bindings.get(name, ()), *source.bindings.get("*", ())):
            if origin := imports(statement).get(name) or imports(statement).get("*"):
                wanted = name if origin[2] == "*" else origin[2]
                if module := self._module(path, *origin[:2]):
                    further.add((module, wanted, called))
                if self._is_new_export(statement, name, module, wanted):
                    found.add(statement)
                continue
            for each in self._making(statement, called):
                found.add(each)
                further |= self._uses(each, True)
        for statement in self._registrations(path, name):
            found.add(statement)
            further |= self._uses(statement)
        return found, further

    def _was_part_of(self, removed: Statement, name: str) -> bool:
        if removed.scope:
            return removed.scope[0] == name
        source = self._change.now(removed.path)
        redefined = isinstance(removed.node, Definition) or bool(imports(removed))
        return name in removed.bound_names and not (redefined and name in source.bindings)

    def _is_new_export(self, line: Statement, name: str, module: str | None, wanted: str) -> bool:
        """An import that is the whole change, as opposed to one that leads to a new definition."""
        before = self._change.before(line.path).bindings.get(name, [])
        if any(imports(each).get(name) == imports(line).get(name) for each in before):
            return False
        return not module or wanted in self._change.before(module).bindings

    def _making(self, statement: Statement, called: bool) -> Iterator[Statement]:
        """What of a definition or an assignment has run once its module has loaded."""
        source, node = self._change.now(statement.path), statement.node
        yield from (each for each in statement.ancestors() if not isinstance(each.node, Definition))
        if not isinstance(node, Definition):
            yield statement
            return
        body = source.body(statement)
        methods = [each for each in body if isinstance(each.node, Function)]
        if self._is_old(statement) or (isinstance(node, ast.ClassDef) and not methods):
            yield statement
        if isinstance(node, ast.ClassDef):
            for each in body:
                is_maker = called and each.name in _CLASS_MAKERS
                if each not in methods or is_maker:
                    yield from self._making(each, is_maker)
        elif called or any("cache" in last_name(each) for each in node.decorator_list):
            # A cached function may have run in an earlier test, and never again.
            yield from (each for each in body if not isinstance(each.node, Definition))

    def _registrations(self, path: str, name: str) -> Iterable[Statement]:
        """Changed module-level calls, such as `register("x")`, of functions that use the name."""
        source = self._change.now(path)
        for statement in source.body(None) if path in self._paths else ():
            if statement in self.changed and isinstance(statement.node, ast.Expr):
                callee = source.definitions.get(last_name(statement.node.value))
                nodes = ast.walk(callee.node) if callee else statement.nodes
                if any(getattr(node, "id", None) == name for node in nodes):
                    yield statement


def _runs_as_script(statement: Statement) -> bool:
    """Module-level lines are recorded only in `__main__`, and defining a thing is not using it."""
    defines = isinstance(statement.node, Definition) or bool(imports(statement))
    return not defines and not statement.scope
