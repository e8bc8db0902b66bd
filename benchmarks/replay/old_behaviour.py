"""What the old-behaviour style adds to a test: a new name, and checks taken from an old test."""

import ast
from collections.abc import Iterator

from changes import Function, changed_files, definitions, is_product_file, is_test, source_at
from project import Project
from weaken import is_check

MODULE = "new_code"


def mention_of_new_name(project: Project, commit: str) -> str | None:
    """Code that checks only that a name of this commit exists. A public name is preferred."""
    found = []
    for path in filter(is_product_file, changed_files(project, commit)):
        module = path.removeprefix("src/").removesuffix(".py").removesuffix("/__init__")
        if not all(part.isidentifier() for part in module.split("/")):
            continue
        old, new = (source_at(project, version, path) for version in (f"{commit}^", commit))
        for name, check in new_names(old, new):
            found.append((name, f"import {module.replace('/', '.')} as {MODULE}\nassert {check}"))
    return min(found, key=lambda pair: pair[0].startswith("_"))[1] if found else None


def new_names(old_source: str, new_source: str) -> Iterator[tuple[str, str]]:
    """Each new function, class, constant, method and parameter, with a condition that it exists."""
    old, new = (
        dict(definitions(ast.parse(text).body, MODULE)) for text in (old_source, new_source)
    )
    known = {tuple(key.split("::")[:end]) for key in old for end in range(key.count("::") + 2)}
    for key, node in new.items():
        parts = key.split("::")
        if key not in old:
            end = next(end for end in range(1, len(parts)) if tuple(parts[: end + 1]) not in known)
            owner, name = ".".join(parts[:end]), parts[end]
            # Every class inherits many of the special methods.
            special = name.startswith("__")
            yield name, f"{name!r} in vars({owner})" if special else f"hasattr({owner}, {name!r})"
        elif isinstance(node, Function) and isinstance(before := old[key], Function):
            signature = f"__import__('inspect').signature({'.'.join(parts)})"
            for name in sorted(parameters(node) - parameters(before)):
                yield name, f"{name!r} in {signature}.parameters"


def parameters(function: Function) -> set[str]:
    return {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}


def old_checks(key: str, functions: dict[str, Function], changed: set[str]) -> list[ast.stmt]:
    """The body of the nearest untouched test that can run as a part of the test `key`."""
    test = functions[key]
    neighbours = [
        node
        for other, node in functions.items()
        if other not in changed
        and other.rpartition("::")[0] == key.rpartition("::")[0]
        and is_test(node)
        and type(node) is type(test)
        and not node.decorator_list
        and parameters(node) <= parameters(test)
        and any(map(is_check, ast.walk(node)))
    ]
    nearest = min(neighbours, key=lambda node: abs(node.lineno - test.lineno), default=None)
    return nearest.body if nearest else []
