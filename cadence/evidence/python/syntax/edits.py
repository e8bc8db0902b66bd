"""The statements that differ between two versions of a Python file."""

import ast
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from cadence.evidence.python.syntax.source import Definition, Source, Statement, last_name


@dataclass
class Edits:
    changed: list[Statement] = field(default_factory=list)
    """New or altered statements of the new version."""
    beside_deletions: list[Statement] = field(default_factory=list)
    removed: list[Statement] = field(default_factory=list)
    """Statements of the old version that are gone or altered."""

    def __bool__(self) -> bool:
        return bool(self.changed or self.removed)


def edits_between(old: Source, new: Source) -> Edits:
    edits = Edits()
    before, after = _groups(old), _groups(new)
    for name in dict.fromkeys([*after, *before]):
        was, now = before.get(name, []), after.get(name, [])
        if [_text(old, each) for each in was] != [_text(new, each) for each in now]:
            _compare(was, now, edits)
    return edits


def _groups(source: Source) -> dict[tuple[str, ...], list[Statement]]:
    """Each function or class with its own statements, so that moving one changes nothing."""
    groups: dict[tuple[str, ...], list[Statement]] = {}
    for statement in source.statements:
        own = (statement.node.name,) if isinstance(statement.node, Definition) else ()
        groups.setdefault(statement.scope + own, []).append(statement)
    return groups


def _text(source: Source, statement: Statement) -> tuple[str, str]:
    return statement.block, source.segment(statement.first, statement.last)


def _compare(was: list[Statement], now: list[Statement], edits: Edits) -> None:
    old, new = [each.meaning for each in was], [each.meaning for each in now]
    matcher = SequenceMatcher(None, old, new, autojunk=len(new) > 1000)
    for tag, old_start, old_end, start, end in matcher.get_opcodes():
        if tag != "equal":
            edits.changed += now[start:end]
            edits.removed += was[old_start:old_end]
        if tag == "delete":
            edits.beside_deletions += [s for s in now[max(start - 1, 0) : end + 1] if s.function]


def imports(statement: Statement) -> dict[str, tuple[int, str, str]]:
    """Each name that an import binds, with the level, module and name that it comes from."""
    node = statement.node
    if isinstance(node, ast.ImportFrom):
        return {a.asname or a.name: (node.level, node.module or "", a.name) for a in node.names}
    if isinstance(node, ast.Import):
        tops = ((a, a.name.partition(".")[0]) for a in node.names)
        return {a.asname or top: (0, a.name if a.asname else top, "") for a, top in tops}
    return {}


def only_adds_definitions(old: Source, new: Source) -> bool:
    """Whether the old tests must behave as they did: all that is new is unknown to them."""
    if old.error or new.error:
        return False
    edits = edits_between(old, new)
    kept = {name: origin for each in new.body(None) for name, origin in imports(each).items()}
    had = {name: origin for each in old.body(None) for name, origin in imports(each).items()}
    if any(each.scope or not imports(each) for each in edits.removed):
        return False
    if any(kept.get(name) != origin for name, origin in had.items()):
        return False
    return all(_is_harmless(each, old, edits) for each in edits.changed)


def patches_on_import(statement: Statement) -> bool:
    """Whether a line of a test module may alter other modules, and so any test of the suite."""
    if statement.function or imports(statement):
        return False
    nodes = statement.nodes
    stores = (n for n in nodes if isinstance(getattr(n, "ctx", None), ast.Store | ast.Del))
    calls = {last_name(node) for node in nodes if isinstance(node, ast.Call)}
    is_call = isinstance(statement.node, ast.Expr) and "insert" not in calls  # As on `sys.path`.
    return (
        any(isinstance(each, ast.Attribute | ast.Subscript) for each in stores)
        or not calls.isdisjoint(("start", "setattr", "__enter__"))
        or (is_call and bool(calls - {"main", "importorskip", "scenarios"}))
    )


def can_be_reached(statement: Statement) -> bool:
    """Whether a test could run it, or depend on the value that it makes."""
    node = statement.node
    is_declaration = isinstance(node, ast.AnnAssign) and node.value is None
    is_stub = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if is_declaration or is_stub or isinstance(node, Definition | ast.Global | ast.Nonlocal):
        return False
    if statement.function:
        return True
    names = {name for name in statement.bound_names if not name.startswith("__")}
    return bool(names) and not imports(statement)


def _is_harmless(statement: Statement, old: Source, edits: Edits) -> bool:
    if statement.scope:
        outer = [each for each in statement.ancestors() if isinstance(each.node, Definition)]
        if outer[0] in edits.changed:
            return True  # It is judged with the new definition around it.
        is_new = statement.dotted not in old.definitions
        return not statement.function and statement.name.startswith("test") and is_new
    if imports(statement):
        known = {name for each in old.body(None) if not imports(each) for name in each.bound_names}
        return "*" not in imports(statement) and known.isdisjoint(imports(statement))
    names = statement.bound_names
    special = ("pytest", "collect_ignore", "setup", "setUp", "teardown", "tearDown", "__")
    return (
        isinstance(statement.node, Definition | ast.Assign | ast.AnnAssign)
        and "autouse" not in statement.meaning
        and bool(names)
        and not any(name.startswith(special) or _mentions(old, name) for name in names)
    )


def _mentions(source: Source, name: str) -> bool:
    return name in source.text and any(
        name in (getattr(node, field, None) for field in ("id", "name", "arg"))
        for node in ast.walk(source.tree)
    )
