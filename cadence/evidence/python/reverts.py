"""A Python file with its old behaviour put back, and today's names and signatures kept.

On the base, a test of new work fails for a missing name or parameter, whatever it asserts. On this
version it can fail only for what the code does. If the work turned the first into the second, the
third is the revert:

    def first(text):                def first(text, sep=" "):       def first(text, sep=" "):
        return text.split()[0]          return text.split(sep)[0]       return text.split()[0]
"""

import ast
import copy
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

from cadence.evidence.python.syntax.nodes import (
    Definition,
    Function,
    active_decorators,
    is_docstring,
    is_target,
    last_name,
    root_name,
)
from cadence.evidence.python.syntax.source import Source

_Import = ast.Import | ast.ImportFrom
_Key = tuple[str, int]


def reverted(old: Source, new: Source, unit: str | None = None) -> bytes | None:
    """The file with this unit put back, by its name, or with all of them. None if it cannot be."""
    if old.error or new.error:
        return None
    try:
        body = _Reverter(unit).body(old.tree.body, new.tree.body, scope="")
        body.sort(key=lambda node: not (is_docstring(node) or _is_future_import(node)))
        return ast.unparse(ast.fix_missing_locations(ast.Module(body, []))).encode()
    except (AttributeError, RecursionError, ValueError):
        return None  # Its syntax is newer than this Python's, or nested too deeply.


class _Reverter:
    """Merges the two versions of a module's or a class's body, in the order of both."""

    def __init__(self, unit: str | None) -> None:
        self._unit = unit

    def body(self, old: list[ast.stmt], new: list[ast.stmt], scope: str) -> list[ast.stmt]:
        was, now = _by_key(old), _by_key(new)
        old_names = set().union(*map(_names, old))
        merged: list[ast.stmt] = [node for node in new[:1] if is_docstring(node)]
        replaced = set().union(*(active_decorators(was[key]) for key in was if key not in now))
        matcher = SequenceMatcher(None, list(was), list(now), autojunk=False)
        for _, old_start, old_end, start, end in matcher.get_opcodes():
            # The old statements come last, so that they win where both give a name a value.
            for key in list(now)[start:end]:
                if key in was:
                    merged.append(self._altered(was[key], now[key], scope))
                elif self._keeps_addition(now[key], old_names, scope):
                    merged.append(_unregistered(now[key], replaced))
            for key in list(was)[old_start:old_end]:
                if key not in now and self._restores(was[key], new, scope):
                    merged.append(was[key])
        return merged or [ast.Pass()]

    def _covers(self, node: ast.stmt, scope: str) -> bool:
        """Whether the statement belongs to what is put back."""
        if self._unit is None:
            return True
        if isinstance(node, Function):
            return self._unit == f"{scope}{node.name}"
        if scope:
            return self._unit == scope.partition(".")[0]
        names = _names(node)
        return not names.isdisjoint(self._unit.split(", ")) if names else "<" in self._unit

    def _altered(self, old: ast.stmt, new: ast.stmt, scope: str) -> ast.stmt:
        is_covered = self._covers(new, scope)
        if isinstance(old, ast.ClassDef) and isinstance(new, ast.ClassDef):
            merged = copy.copy(old if is_covered else new)
            merged.body = self.body(old.body, new.body, f"{scope}{new.name}.")
            return merged
        if is_covered and isinstance(old, Function) and isinstance(new, Function):
            return _with_todays_signature(old, new)
        return old if is_covered else new

    def _keeps_addition(self, node: ast.stmt, old_names: set[str], scope: str) -> bool:
        """A new name stays. `TABLE["new"] = 1` changes an old one, and goes."""
        if isinstance(node, _Import) or not self._covers(node, scope):
            return True
        names = _names(node)
        is_new_name = isinstance(node, Definition) or (bool(names) and names.isdisjoint(old_names))
        return self._unit is None and is_new_name

    def _restores(self, node: ast.stmt, today: list[ast.stmt], scope: str) -> bool:
        """What was removed comes back with its unit, or if the old code may need its name."""
        if self._covers(node, scope):
            return True
        names = _names(node)
        is_missed = bool(names) and all(names.isdisjoint(_names(other)) for other in today)
        return not scope and (is_missed or isinstance(node, _Import))


def _unregistered(node: ast.stmt, replaced: set[str]) -> ast.stmt:
    """A new function, without a decorator that a removed one had.

    If `@register visit_attribute` takes the place of `@register visit_call`, only the old one may act.
    """
    if not isinstance(node, Function):
        return node
    bare = copy.copy(node)
    bare.decorator_list = [each for each in node.decorator_list if last_name(each) not in replaced]
    return bare


def _with_todays_signature(old: Function, new: Function) -> Function:
    """The old function, which also takes the new parameters, and ignores them."""
    merged = copy.copy(old)
    merged.args = copy.deepcopy(new.args)
    old_parameters = {parameter.arg: (parameter, default) for parameter, default in _defaults(old)}
    positional = [*merged.args.posonlyargs, *merged.args.args]
    first_with_default = len(positional) - len(merged.args.defaults)
    for index, parameter in enumerate((*positional, *merged.args.kwonlyargs)):
        was, default = old_parameters.get(parameter.arg, (parameter, None))
        parameter.annotation = was.annotation
        if default and index >= len(positional):
            merged.args.kw_defaults[index - len(positional)] = default
        elif default and index >= first_with_default:
            merged.args.defaults[index - first_with_default] = default
    # A doctest is a test, so it stays as it is today.
    docstring = [node for node in new.body[:1] if is_docstring(node)]
    merged.body = docstring + [node for node in old.body if not is_docstring(node)] or [ast.Pass()]
    return merged


def _defaults(function: Function) -> Iterator[tuple[ast.arg, ast.expr | None]]:
    arguments = function.args
    positional = [*arguments.posonlyargs, *arguments.args]
    missing = [None] * (len(positional) - len(arguments.defaults))
    yield from zip(positional, [*missing, *arguments.defaults], strict=True)
    yield from zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)


def _by_key(body: list[ast.stmt]) -> dict[_Key, ast.stmt]:
    """The statements, by what two versions of one have in common: the name that it defines."""
    found: dict[_Key, ast.stmt] = {}
    seen: Counter[str] = Counter()
    for node in body:
        if is_docstring(node):
            continue
        if isinstance(node, Definition):
            # An overload has the name of its function, and their number may change.
            is_overload = any(last_name(each) == "overload" for each in node.decorator_list)
            name = f"overload {node.name}" if is_overload else node.name
        elif isinstance(node, ast.Assign):
            name = " = ".join(map(ast.unparse, node.targets))
        elif isinstance(node, ast.AnnAssign):
            name = ast.unparse(node.target)
        else:
            name = ast.dump(node)
        seen[name] += 1
        found[name, seen[name]] = node
    return found


def _names(node: ast.stmt) -> set[str]:
    """Those that the statement defines or alters in its own scope."""
    if isinstance(node, Definition):
        return {node.name}
    if isinstance(node, _Import):
        return {(alias.asname or alias.name).partition(".")[0] for alias in node.names}
    if isinstance(node, ast.Expr):
        is_method_call = isinstance(getattr(node.value, "func", None), ast.Attribute)
        return {root_name(node.value)} - {""} if is_method_call else set()
    names = set()
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            names |= _names(child)
        elif isinstance(child, ast.ExceptHandler):
            names.update(*map(_names, child.body))
        else:
            names.update(map(root_name, filter(is_target, ast.walk(child))))
    return names - {""}


def _is_future_import(node: ast.stmt) -> bool:
    return isinstance(node, ast.ImportFrom) and node.module == "__future__"
