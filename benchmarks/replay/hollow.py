"""Hollows out the tests that a commit added or changed, and leaves other tests as they are.

An assertion helper gets a hollow copy beside it, since untouched tests still need the original.
"""

import ast
import copy
import tempfile
import textwrap
from collections import defaultdict
from pathlib import Path

from changes import (
    Function,
    changed_files,
    definitions,
    is_test,
    is_test_file,
    last_name,
    mentions,
    source_at,
)
from doctests import hollow_doctests
from project import Project, all_pass
from weaken import Style, Weaken, is_check

Edit = tuple[int, int, str]


class NotHollow(Exception):
    """The rewritten tests are no fair hollow copy."""


def hollow(project: Project, commit: str, tests: set[str], style: str) -> None:
    """Rewrite `tests` and the commit's doctests in the working tree, and confirm that they pass."""
    paths = filter(is_test_file, project.git("ls-files", "-z").split("\0"))
    sources = {path: read(project, path) for path in paths}
    misfits: frozenset[str] = frozenset()
    if style != "dropped":
        with tempfile.TemporaryDirectory() as probe:
            write(project, rewrite(sources, tests, Style(style, probe=Path(probe))))
            project.outcomes(tests)
            misfits = frozenset(site.name for site in Path(probe).iterdir())
    write(project, rewrite(sources, tests, Style(style, misfits=misfits)))
    documents = rewrite_doctests(project, commit)
    write(project, documents)
    outcomes = project.outcomes(tests | set(documents))
    if not all_pass(outcomes):
        failed = [test for test, outcome in outcomes.items() if outcome != "passed"]
        raise NotHollow(f"hollowed tests do not pass: {failed[:3]}")


def rewrite_doctests(project: Project, commit: str) -> dict[str, str]:
    """The new text of each file with a changed doctest, if the project's pytest runs it."""
    found = {}
    for path in changed_files(project, commit):
        if path.endswith((".py", ".md", ".rst", ".txt")) and (project.repo / path).exists():
            source = read(project, path)
            hollowed = hollow_doctests(path, source_at(project, f"{commit}^", path), source)
            if hollowed != source:
                found[path] = hollowed
    run = {test.partition("::")[0] for test in project.outcomes(found)} if found else set()
    return {path: text for path, text in found.items() if path in run}


def read(project: Project, path: str) -> str:
    """With its own line ends, or writing it back would change every line."""
    return (project.repo / path).read_bytes().decode()


def write(project: Project, sources: dict[str, str]) -> None:
    for path, source in sources.items():
        (project.repo / path).write_bytes(source.encode())
    project.forget_bytecode()


def rewrite(sources: dict[str, str], tests: set[str], style: Style) -> dict[str, str]:
    """The new text of each file that has to change."""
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
        weaken = Weaken(style, {name: f"hollow_{name}" for name in visible})
        node = copy.deepcopy(original)
        weaken.visit(node)
        for name in sorted(weaken.used):
            node.body[:0] = import_of_copy(trees[path], name)
            queue += [helper for helper in visible[name] if helper not in queue]
        edits[path].append(placed(original, node, replace=key in tests))
    return {path: edited(sources[path], changes) for path, changes in edits.items()}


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
