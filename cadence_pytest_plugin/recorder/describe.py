"""What the engine needs to know of a collected test, and of an exception that it raised."""

from __future__ import annotations

import inspect
import re
import reprlib
import traceback
import zlib
from typing import TYPE_CHECKING, Any

import pytest

from cadence_pytest_plugin.protocol import claims
from cadence_pytest_plugin.protocol.examples import FOUND_INPUT
from cadence_pytest_plugin.recorder import compat

if TYPE_CHECKING:
    from cadence_pytest_plugin.protocol.request import RunRequest
    from cadence_pytest_plugin.runtime.paths import PathMapper

_REPR = reprlib.Repr()
vars(_REPR).update(dict.fromkeys(("maxstring", "maxother", "maxlong"), 10_000))
vars(_REPR).update(dict.fromkeys(("maxdict", "maxlist", "maxtuple", "maxset"), 200))


def marked_claims(item: pytest.Item) -> list[tuple[str, str]]:
    """Each id that the test claims by a marker, with "row" if only its parameter set does."""
    parameter_set = compat.parameter_set_of(item)
    found = []
    for mark in item.iter_markers("ac"):
        via = "row" if parameter_set and mark in parameter_set.marks else "marker"
        # A marker with no argument claims the empty id, which the engine reports.
        for name in claims.in_marker([*mark.args, *mark.kwargs.values()] or ""):
            found.append((name, via))
    return found


def written_claims(item: pytest.Item, names: str) -> list[tuple[str, str]]:
    """The ids in its names and docstrings, which all the function's parameter sets share."""
    found = [(name, "name") for name in claims.in_name(names)]
    holders = (getattr(item, "function", None), getattr(item, "cls", None))
    texts = [holder.__doc__ for holder in holders if holder is not None]
    if doctest := compat.doctest_of(item):
        texts.append(doctest.docstring)
    for text in texts:
        if isinstance(text, str):
            found += [(name, "docstring") for name in claims.in_text(text)]
    return found


def scenario_of(item: pytest.Item, paths: PathMapper) -> tuple[str, int] | None:
    """The feature file and line of a test that pytest-bdd made."""
    scenario = compat.scenario_of(getattr(item, "function", None))
    if scenario is None:
        return None
    filename, line = scenario
    path = paths.name_of(filename)
    return (path, line) if path else None


def definition_of(item: pytest.Item, paths: PathMapper) -> dict[str, Any]:
    """Where the test is written, which for an inherited method is not its node id's file."""
    if doctest := compat.doctest_of(item):
        checks = [example for example in doctest.examples if example.want.strip()]
        return {
            "kind": "doctest",
            "docstring": doctest.docstring,
            "examples": [(doctest.lineno or 0) + example.lineno + 1 for example in checks],
        }
    function = getattr(item, "function", None)
    if function is None:
        return {"kind": "other"}
    function = inspect.unwrap(compat.without_hypothesis(function))
    code = getattr(function, "__code__", None)
    path = paths.name_of(code.co_filename) if code else None
    return {"path": path, "name": function.__qualname__} if path else {}


def has_indirect_parameters(item: pytest.Item, parameter_set: compat.ParameterSet) -> bool:
    """Whether a fixture's `params` or a hook supplies a value, and not a `parametrize` mark."""
    marked: set[str] = set()
    for mark in item.iter_markers("parametrize"):
        names = mark.args[0] if mark.args else mark.kwargs.get("argnames", ())
        marked.update(names.replace(",", " ").split() if isinstance(names, str) else names)
    return not marked.issuperset(parameter_set.values)


def digest_of_parameters(params: dict[str, object], request: RunRequest) -> str:
    """A digest that tells a changed parameter set from an old one, as ids such as `value3` do not.

    Folders and addresses are left out, since they differ from one run to the next.
    """
    text = _REPR.repr(params).replace(request["root"], "")
    for ours, real in request["aliases"].items():
        text = text.replace(ours, real)
    text = re.sub(r" at 0x[0-9a-fA-F]+|id='\d+'", "", text)
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def describe(error: BaseException, paths: PathMapper) -> dict[str, Any]:
    """The exception's classes, its message, and its frames in the project."""
    error = _innermost(error)
    frames = []
    for frame, line in traceback.walk_tb(error.__traceback__):
        if name := paths.name_of(frame.f_code.co_filename):
            frames.append((name, line, frame.f_code.co_name))
    kinds = [kind.__name__ for kind in type(error).__mro__]
    text = "".join(traceback.format_exception_only(type(error), error)).partition(": ")[2]
    if kinds[0] == "DocTestFailure":
        text = f"expected {vars(error)['example'].want!r}, got {vars(error)['got']!r}"
    # The note that says how to repeat a failure must outlast the cut.
    repeat = [note for note in getattr(error, "__notes__", ()) if str(note).startswith(FOUND_INPUT)]
    message = "\n".join([text.partition(FOUND_INPUT)[0].strip()[:1000], *repeat])
    return {"kinds": kinds, "message": message, "frames": frames}


def _innermost(error: BaseException) -> BaseException:
    """The first real error inside a group, a doctest's failure or a failed collection."""
    kind = type(error).__name__
    if kind.endswith("ExceptionGroup"):
        inner = getattr(error, "exceptions", [None])[0]
    elif kind == "UnexpectedException":
        inner = getattr(error, "exc_info", [None, None])[1]
    else:
        inner = compat.wrapped_error(error)
    return _innermost(inner) if isinstance(inner, BaseException) else error
