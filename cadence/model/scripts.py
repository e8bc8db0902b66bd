"""The files of JavaScript and TypeScript, by their names."""

import re

SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
COMPONENTS = (".vue", ".svelte")
"""These hold a script and a template. They are put back as a whole, and get no mutants."""
_TEST_FILE = re.compile(r"(^|[/._-])(test|spec)\.\w+$")
_TEST_FOLDER = re.compile(r"(^|/)(__tests__|tests?|spec)/")


def is_script(path: str) -> bool:
    """Whether it is JavaScript or TypeScript that can run. A file of type declarations cannot."""
    return path.endswith(SCRIPTS) and not re.search(r"\.d\.[cm]?ts$", path)


def is_named_as_tests(path: str) -> bool:
    return is_script(path) and bool(_TEST_FILE.search(path))


def may_hold_tests(path: str) -> bool:
    """Whether it is named so, or lies in a folder of tests. The runner's settings decide."""
    return is_named_as_tests(path) or (is_script(path) and bool(_TEST_FOLDER.search(path)))


def blank(path: str) -> bytes:
    """What stands for a new file when it is taken out. Vue refuses to compile an empty one."""
    return b"<template><div /></template>" if path.endswith(".vue") else b""


def without_styles(component: bytes | None) -> bytes:
    return re.sub(rb"(?s)<style\b.*?</style>", b"", component or b"").strip()
