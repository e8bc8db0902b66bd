"""Finds the test code that a commit added or changed, without any of Cadence's code."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from changes import changed_files, source_at
from project import Project
from tree_sitter import Node

from javascript.syntax import (
    arguments,
    chain,
    declared,
    is_test,
    mentions,
    parse,
    text,
    walk,
    words,
)

TEST_FILE = re.compile(r"\.(test|spec)\.[cm]?[jt]sx?$")
SNAPSHOT = re.compile(r"^exports\[`(.*?) \d+`\] = (.*?)`;$", re.MULTILINE | re.DOTALL)
SETUPS = {"beforeEach", "beforeAll"}
Key = tuple[str, ...]


def snapshot_file(path: str) -> str:
    test = PurePosixPath(path)
    return str(test.parent / "__snapshots__" / f"{test.name}.snap")


def changed_test_files(project: Project, commit: str) -> list[str]:
    """The commit's test files that it changed, or whose snapshots it changed."""
    changed = set(changed_files(project, commit))
    paths = project.git("ls-tree", "-r", "--name-only", "-z", commit).split("\0")
    return [
        path for path in paths if TEST_FILE.search(path) and {path, snapshot_file(path)} & changed
    ]


def changed_code(project: Project, commit: str, path: str) -> tuple[Node, list[Node]]:
    """A test file's tree, and the statements in it that the commit affects."""
    old, new = (
        parse(path, source_at(project, revision, path).encode())
        for revision in (f"{commit}^", commit)
    )
    old_snapshots, new_snapshots = (
        set(SNAPSHOT.findall(source_at(project, revision, snapshot_file(path))))
        for revision in (f"{commit}^", commit)
    )
    titles = [title for title, _ in new_snapshots - old_snapshots]
    found = list(affected(new, set(keys(old, ())), (), set()))
    return new, found + [test for test in walk(new) if has_title(test, titles)]


def has_title(node: Node, full_titles: list[str]) -> bool:
    if not full_titles or not is_test(node):
        return False
    title = "".join(words(arguments(node)[0]))
    return any(full == title or full.endswith(f" {title}") for full in full_titles)


def statements(block: Node) -> list[Node]:
    """Imports are left out: a new one matters only through the statements that use it."""
    found = [
        each for each in block.named_children if each.type not in ("comment", "import_statement")
    ]
    return [each for each in found if not (declared(each) and "require" in mentions(each))]


def body_of_group(statement: Node) -> Node | None:
    """The block of a `describe`, or of a loop that defines tests."""
    if declared(statement):
        return None
    for node in walk(statement):
        if is_test(node):
            break
        if node.type == "statement_block" and any(map(is_test, walk(node))):
            return node
    return None


def keys(block: Node, scope: Key) -> Iterator[Key]:
    """Each statement's words, after those of the groups around it. A group has only its head."""
    for statement in statements(block):
        body = body_of_group(statement)
        key = scope + words(statement, without=body)
        yield key
        if body:
            yield from keys(body, key)


def affected(block: Node, old: set[Key], scope: Key, outer_names: set[str]) -> Iterator[Node]:
    """Statements that are new or edited, or that use a table, helper or setup that is."""
    inside = statements(block)
    names = outer_names.difference(*map(declared, inside))

    def differs(statement: Node) -> bool:
        body = body_of_group(statement)
        return scope + words(statement, body) not in old or bool(mentions(statement, body) & names)

    while more := set().union(*(declared(each) for each in inside if differs(each))) - names:
        names |= more
    if any(is_setup(statement) and differs(statement) for statement in inside):
        yield from inside
        return
    for statement in inside:
        if differs(statement):
            yield statement
        elif body := body_of_group(statement):
            yield from affected(body, old, scope + words(statement, body), names)


def is_setup(statement: Node) -> bool:
    if statement.type != "expression_statement":
        return False
    return text(chain(statement.named_children[0])[0]) in SETUPS
