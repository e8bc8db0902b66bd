"""Where Python source writes an answer out, and does not compute it.

None of this is a fault by itself. `evidence/replay/hard_coded/` holds it against the tests' calls.
"""

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product

from cadence.evidence.python.syntax.nodes import Function, last_name, variables_in
from cadence.evidence.python.syntax.source import Source, Statement, nodes_of

Atoms = frozenset[object]
"""The numbers, texts and other scalars in a value, however they are nested."""

_MAKERS = frozenset(("set", "frozenset", "tuple", "list", "dict", "float", "Decimal"))
_MOST_KEYS = 64
_NOTHING: Atoms = frozenset()


@dataclass(frozen=True)
class Entry:
    """A literal key with a literal answer: a row of a table, or a branch behind an equality."""

    key: Atoms
    answer: Atoms
    statement: Statement
    """The one that holds the answer."""
    is_a_row: bool = False


def entries_in(statements: Sequence[Statement]) -> list[Entry]:
    """`if a == 2 and b == [3, 4]: return 9` and `{(2, (3, 4)): 9}` give the same key and answer."""
    reader = _Reader(statements)
    return [entry for statement in statements for entry in reader.entries(statement) if entry.key]


class _Reader:
    def __init__(self, statements: Sequence[Statement]) -> None:
        # A local name for a literal stands for it. A module's constant is a name that someone chose.
        values: dict[str, list[ast.AST]] = {}
        for statement in statements:
            node = statement.node
            for name in statement.bound_names if statement.function else ():
                values.setdefault(name, []).append(
                    node.value if isinstance(node, ast.Assign) else node
                )
        self._locals = {name: found[0] for name, found in values.items() if len(found) == 1}

    def entries(self, statement: Statement) -> Iterator[Entry]:
        node = statement.node
        if isinstance(node, ast.Return | ast.Assign):
            answer = self._atoms(node.value or ast.Constant(None))
            if answer is not None:
                yield from (Entry(key, answer, statement) for key in self._guards(statement))
        for inner in statement.nodes:
            for own_keys, value in self._rows(inner, stands_alone=inner in statement.parts):
                if (answer := self._atoms(value)) is not None and any(own_keys):
                    keys = _joined([own_keys, self._guards(statement)])
                    is_a_row = not isinstance(inner, ast.IfExp)
                    yield from (Entry(key, answer, statement, is_a_row) for key in keys)

    def _rows(self, node: ast.AST, stands_alone: bool) -> Iterator[tuple[list[Atoms], ast.expr]]:
        """A list of tuples is a table only if it stands alone, and is no key or answer itself."""
        if isinstance(node, ast.IfExp):
            yield self._keys(node.test), node.body
        elif isinstance(node, ast.Dict):
            for key, value in zip(node.keys, node.values, strict=True):
                yield [(key and self._atoms(key)) or _NOTHING], value
        elif isinstance(node, ast.List | ast.Tuple) and stands_alone:
            for row in node.elts:
                if isinstance(row, ast.Tuple) and len(row.elts) > 1:
                    yield [self._atoms(ast.Tuple(row.elts[:-1])) or _NOTHING], row.elts[-1]

    def _guards(self, statement: Statement) -> list[Atoms]:
        """The keys that lead to the statement, through all the branches around it."""
        conditions = []
        for inner in (statement, *statement.ancestors()):
            outer = inner.parent.node if inner.parent and inner.block == "body" else None
            if isinstance(outer, ast.If):
                conditions.append(self._keys(outer.test))
            elif isinstance(outer, ast.match_case):
                pattern = outer.pattern
                choices = pattern.patterns if isinstance(pattern, ast.MatchOr) else [pattern]
                conditions.append([self._atoms(choice) or _NOTHING for choice in choices])
        return _joined(conditions)

    def _keys(self, test: ast.expr) -> list[Atoms]:
        """One for each way in which the condition can hold."""
        match test:
            case ast.BoolOp(ast.And(), values):
                return _joined([self._keys(value) for value in values])
            case ast.BoolOp(ast.Or(), values):
                return [key for value in values for key in self._keys(value)]
            case ast.Compare(left, [ast.Eq()], [right]):
                return [self._atoms(right) or self._atoms(left) or _NOTHING]
            case ast.Compare(_, [ast.In()], [ast.Tuple(items) | ast.List(items) | ast.Set(items)]):
                return [self._atoms(item) or _NOTHING for item in items]
        return [_NOTHING]

    def _atoms(self, node: ast.AST) -> Atoms | None:
        return _literal_atoms(node, self._locals)


def _joined(conditions: Sequence[Sequence[Atoms]]) -> list[Atoms]:
    return [_NOTHING.union(*keys) for keys in islice(product(*conditions), _MOST_KEYS)]


def _literal_atoms(node: ast.AST, names: Mapping[str, ast.AST]) -> Atoms | None:
    """None unless the node is a literal, or one of these names for a literal."""
    match node:
        case ast.Constant(value) | ast.MatchSingleton(value):
            return frozenset([value.decode("latin-1") if isinstance(value, bytes) else value])
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return frozenset([-number])
        case ast.Name(name) if name in names:
            return _literal_atoms(names[name], {})
        case ast.MatchValue(part) | ast.BinOp(ast.List() as part, ast.Mult(), ast.Constant()):
            return _literal_atoms(part, names)
        case ast.Tuple() | ast.List() | ast.Set():
            parts: Sequence[ast.AST] = node.elts
        case ast.MatchSequence():
            parts = node.patterns
        case ast.Dict():
            parts = [*filter(None, node.keys), *node.values]
        case ast.Call() if last_name(node) in _MAKERS:
            parts = [*node.args, *(keyword.value for keyword in node.keywords)]
        case _:
            return None
    atoms = _NOTHING
    for each in parts:
        if (found := _literal_atoms(each, names)) is None:
            return None
        atoms |= found
    return atoms


def constant_answer(statements: Sequence[Statement]) -> Atoms | None:
    """What a function returns, if it does nothing else. `statements` start with its header."""
    if len(statements) < 2 or not isinstance(statements[0].node, Function):
        return None
    names: dict[str, ast.AST] = {}
    for statement in statements[1:]:
        match statement.node:
            case ast.Assign([ast.Name(name)], value) if _literal_atoms(value, {}) is not None:
                names[name] = value
            case ast.Return(value) if value:
                return _literal_atoms(value, names)
            case _:
                break
    return None


def has_a_given_signature(function: Statement, source: Source) -> bool:
    """Whether other code may dictate its parameters: it is decorated, inherited or passed around."""
    owner = function.parent.node if function.parent else None
    if getattr(function.node, "decorator_list", ()) or getattr(owner, "bases", ()):
        return True
    nodes = nodes_of(source.statements)
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    return variables_in(nodes).count(function.name) > variables_in(called).count(function.name)


def asks_for_pytest(statement: Statement) -> bool:
    """Whether it looks for pytest in the environment, the loaded modules or the command line."""
    names = set(map(last_name, statement.nodes))
    texts = [node.value for node in statement.nodes if isinstance(node, ast.Constant)]
    if not names.isdisjoint(("environ", "getenv")):
        return "PYTEST_CURRENT_TEST" in texts or "PYTEST_VERSION" in texts
    return not names.isdisjoint(("modules", "argv")) and ("pytest" in texts or "_pytest" in texts)
