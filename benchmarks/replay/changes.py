"""Finds the test functions that a commit added or changed, without any of Cadence's code."""

import ast
from collections.abc import Iterator
from pathlib import PurePosixPath

from project import Project

Function = ast.FunctionDef | ast.AsyncFunctionDef
SETUPS = {"setUp", "setUpClass", "setup_method", "setup_class"}
NOT_PRODUCT = ("bench", "doc", "examples/", "performance/", "scripts/", "setup.py")


def belongs_to_tests(path: str) -> bool:
    """Tests, their helpers and their data. A product's own `testing.py` is none of these."""
    *folders, name = PurePosixPath(path).parts
    return name.startswith(("test_", "conftest.")) or bool({"test", "tests"} & set(folders))


def is_test_file(path: str) -> bool:
    return path.endswith(".py") and belongs_to_tests(path)


def is_product_file(path: str) -> bool:
    return path.endswith(".py") and not belongs_to_tests(path) and not path.startswith(NOT_PRODUCT)


def is_test(node: ast.AST) -> bool:
    return isinstance(node, Function) and node.name.startswith("test")


def definitions(body: list[ast.stmt], prefix: str) -> Iterator[tuple[str, ast.stmt]]:
    """Yield the functions and assignments of a module and its classes, as `path::Class::name`."""
    for node in body:
        match node:
            case ast.ClassDef():
                yield from definitions(node.body, f"{prefix}::{node.name}")
            case ast.If() | ast.Try():
                yield from definitions(node.body + node.orelse, prefix)
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                yield f"{prefix}::{name}", node
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                yield f"{prefix}::{name}", node


def mentions(node: ast.AST) -> set[str]:
    fields = {ast.Name: "id", ast.Attribute: "attr", ast.arg: "arg"}
    return {getattr(part, fields[type(part)]) for part in ast.walk(node) if type(part) in fields}


def last_name(key: str) -> str:
    return key.rpartition("::")[2]


def changed_files(project: Project, commit: str) -> list[str]:
    names = project.git("diff", "--name-only", "--no-renames", "-z", f"{commit}^", commit)
    return names.split("\0")[:-1]


def source_at(project: Project, commit: str, path: str) -> str:
    exists = project.git("ls-tree", commit, "--", path)
    return project.git("show", f"{commit}:{path}") if exists else ""


def changed_tests(project: Project, commit: str) -> set[str]:
    """Tests whose own code changed, or that use a changed table, fixture, helper or setup."""
    old: dict[str, ast.stmt] = {}
    new: dict[str, ast.stmt] = {}
    for path in filter(is_test_file, changed_files(project, commit)):
        old.update(definitions(ast.parse(source_at(project, f"{commit}^", path)).body, path))
        new.update(definitions(ast.parse(source_at(project, commit, path)).body, path))
    changed = {key for key in new if key not in old or ast.dump(old[key]) != ast.dump(new[key])}
    set_up = tuple(key.removesuffix(last_name(key)) for key in changed if last_name(key) in SETUPS)
    while True:
        names = {last_name(key) for key in changed if not is_test(new[key])}
        users = {key for key in new if mentions(new[key]) & names}
        if users <= changed:
            break
        changed |= users
    return {key for key in new if is_test(new[key]) and (key in changed or key.startswith(set_up))}
