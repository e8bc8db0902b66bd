"""Rewrites the source of the given tests, and leaves other tests as they are.

An assertion helper gets a hollow copy beside it, since untouched tests still need the original.
"""

import ast
import copy
import textwrap
from collections import defaultdict

from changes import Function, definitions, is_test, last_name, mentions
from old_behaviour import old_checks
from probe import Choice, Probe
from styles import Style
from weaken import Weaken, is_check

Edit = tuple[int, int, str]


def rewrite(
    sources: dict[str, str],
    tests: set[str],
    style: Style,
    writer: Probe | Choice,
    new_name: str = "",
) -> dict[str, str]:
    """The new text of each file that has to change.

    With `new_name`, each test starts with that code, and one that keeps no check borrows some.
    """
    trees = {path: ast.parse(source) for path, source in sources.items()}
    functions = {
        key: node
        for path, tree in trees.items()
        for key, node in definitions(tree.body, path)
        if isinstance(node, Function)
    }
    helpers = assertion_helpers(functions)
    edits: dict[str, list[Edit]] = defaultdict(list)
    queue = sorted(tests)
    for key in queue:
        path, original = key.partition("::")[0], functions[key]
        visible = visible_helpers(helpers, path, trees[path], original)
        weaken = Weaken(original, style, writer.code, {name: f"hollow_{name}" for name in visible})
        node = copy.deepcopy(original)
        fitted = writer.fitted
        weaken.visit(node)
        if new_name and key in tests:
            if writer.fitted == fitted and (borrowed := old_checks(key, functions, tests)):
                # First, since they need a fresh state and the hollow rest does not.
                node.body[:0] = borrowed
                writer.fitted += 1
            node.body[:0] = ast.parse(new_name).body
        for name in sorted(weaken.used):
            node.body[:0] = import_of_copy(trees[path], name)
            queue += [helper for helper in visible[name] if helper not in queue]
        edits[path].append(placed(original, node, replace=key in tests))
    added = f"\n{style.helpers}" if style.helpers else ""
    return {path: edited(sources[path], changes) + added for path, changes in edits.items()}


def assertion_helpers(functions: dict[str, Function]) -> list[str]:
    """Functions, other than tests and fixtures, that hold a check or call one that does."""
    candidates = {
        key: node
        for key, node in functions.items()
        if not (is_test(node) or node.name.startswith("__"))
        and not any("fixture" in mentions(decorator) for decorator in node.decorator_list)
    }
    found = {key for key, node in candidates.items() if any(map(is_check, ast.walk(node)))}
    while True:
        names = set(map(last_name, found))
        callers = {key for key, node in candidates.items() if mentions(node) & names}
        if callers <= found:
            return sorted(found)
        found |= callers


def visible_helpers(
    helpers: list[str], path: str, tree: ast.Module, function: Function
) -> dict[str, list[str]]:
    """The helpers that a function can reach, by name: its file's, imported ones, and methods."""
    visible: dict[str, list[str]] = defaultdict(list)
    code = ast.unparse(function)
    for key in helpers:
        name = last_name(key)
        if key.count("::") > 1:
            reached = f"self.{name}" in code
        else:
            reached = key == f"{path}::{name}" or bool(import_of_copy(tree, name))
        if reached:
            visible[name].append(key)
    return visible


def import_of_copy(tree: ast.Module, name: str) -> list[ast.stmt]:
    return [
        ast.ImportFrom(node.module, [ast.alias(f"hollow_{name}")], node.level)
        for node in tree.body
        if isinstance(node, ast.ImportFrom) and name in [alias.name for alias in node.names]
    ]


def placed(original: Function, node: Function, replace: bool) -> Edit:
    """Put `node` in the place of `original`, or after it under the copy's name."""
    end = original.end_lineno or original.lineno
    start = min(part.lineno for part in [original, *original.decorator_list]) - 1
    if not replace:
        start, node.name = end, f"hollow_{node.name}"
    text = textwrap.indent(ast.unparse(node), " " * original.col_offset)
    return start, end, text if replace else f"\n{text}"


def edited(source: str, edits: list[Edit]) -> str:
    lines = source.split("\n")
    for start, end, text in sorted(edits, reverse=True):
        lines[start:end] = [text]
    return "\n".join(lines)
