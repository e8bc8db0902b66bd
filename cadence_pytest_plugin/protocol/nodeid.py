"""The parts of a pytest node id, such as `tests/test_a.py::TestB::test_c[1]`."""

from __future__ import annotations


def prefixes(nodeid: str) -> list[str]:
    """Every selector that names this test: "", its folders, file, classes, function, and itself."""
    path, _, rest = nodeid.partition("::")
    folders, names = path.split("/"), rest.partition("[")[0].split("::")
    return [
        "",
        *("/".join(folders[:count]) for count in range(1, len(folders))),
        *("::".join([path, *names[:count]]) for count in range(len(names) + 1)),
        nodeid,
    ]


def file_of(nodeid: str) -> str:
    return nodeid.partition("::")[0]


def function_of(nodeid: str) -> str:
    """The node id without its parameter set."""
    path, separator, names = nodeid.partition("::")
    return path + separator + names.partition("[")[0]


def names_of(nodeid: str) -> list[str]:
    """The classes and the function in a node id."""
    return function_of(nodeid).split("::")[1:]


def as_selector(entry: str) -> str:
    """A selector as a user typed it, with its path spelled as in a node id."""
    path, separator, rest = entry.partition("::")
    return path.replace("\\", "/").removeprefix("./").rstrip("/") + separator + rest
