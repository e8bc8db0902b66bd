"""Lets today's test modules load on the base, where some names that they import do not exist.

Otherwise one new import would fail every test in its module, and a test that passes without
the change would look as if it needed it.
"""

from __future__ import annotations

import builtins
import linecache
import sys
from collections.abc import Callable, Generator
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NoReturn

import pytest

from cadence_pytest_plugin.recorder import compat

if TYPE_CHECKING:
    from cadence_pytest_plugin.runtime.paths import PathMapper

_USES = (
    *("call", "bool", "iter", "len", "getitem", "contains", "str", "format", "int", "float"),
    *("index", "fspath", "eq", "ne", "lt", "le", "gt", "ge", "add", "radd", "sub", "rsub"),
    *("mul", "rmul", "or", "ror", "enter", "instancecheck", "subclasscheck", "mro_entries"),
)
"""The special methods by which a test may use a name."""


class AbsentAtBase(BaseException):
    """Not an Exception, so that no `raises` or `except` takes it for the product's answer."""


_MISSING = (AbsentAtBase, AttributeError, ImportError)


class AbsentName:
    """Stands for a name that the base lacks. It can be imported, and raises when it is used."""

    def __init__(self, error: str) -> None:
        self._cadence_error = error

    def __getattr__(self, name: str) -> NoReturn:
        # pytest and its plugins probe every global of a test module.
        if sys._getframe(1).f_globals.get("__name__", "").lstrip("_").startswith(_PROBING):
            raise AttributeError(name)
        raise AbsentAtBase(self._cadence_error)

    def _refuse(self, *args: object, **options: object) -> NoReturn:
        raise AbsentAtBase(self._cadence_error)


_PROBING = ("pytest", "inspect", "doctest", "functools", "hypothesis", "anyio", "asyncio")
for _use in _USES:
    setattr(AbsentName, f"__{_use}__", AbsentName._refuse)


def forgive_absent_warnings() -> None:
    """Invent any class that a warning filter names and this code lacks, or pytest would exit."""
    compat.wrap_warning_lookup(_forgiving)


def _forgiving(resolve: Callable[[str], Any]) -> Callable[[str], Any]:
    def resolve_or_invent(category: str) -> Any:
        try:
            return resolve(category)
        except (AttributeError, ImportError):
            return type("AbsentWarning", (Warning,), {})

    return resolve_or_invent


class MissingNameStubs:
    """Replaces `__import__` during collection, and forgives autouse fixtures that need a name."""

    def __init__(self, paths: PathMapper, test_files: list[str]) -> None:
        self._real = builtins.__import__
        self._ours = builtins.__import__ = _stubbing_import(paths, test_files)

    def pytest_collection_finish(self) -> None:
        """Put `__import__` back: our frame would show in later tracebacks, and fail some tests."""
        if builtins.__import__ is self._ours:
            builtins.__import__ = self._real

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, Any, None]:
        """Give None for an autouse fixture that needs a new name.

        Otherwise it would fail every test, whatever the test asserts.
        """
        result = yield
        is_absent = result.excinfo and isinstance(result.excinfo[1], _MISSING)
        if is_absent and compat.is_autouse(fixturedef.argname, request):
            compat.give_none(fixturedef, request)
            result.force_result(None)


def _stubbing_import(paths: PathMapper, test_files: list[str]) -> Any:
    """An `__import__` that gives these files an `AbsentName` for what it cannot find."""
    real_import, edited = builtins.__import__, frozenset(test_files)

    def is_plain_import(filename: str, line: int) -> bool:
        """Whether it is at the top level of an edited test file, and so not inside a `try`."""
        if paths.name_of(filename) not in edited:
            return False
        return linecache.getline(filename, line).startswith(("from ", "import "))

    def stubbing_import(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        caller = sys._getframe(1)
        if "*" in (fromlist or ()) or not is_plain_import(
            caller.f_code.co_filename, caller.f_lineno
        ):
            return real_import(name, globals, locals, fromlist, level)
        try:
            module, error = real_import(name, globals, locals, fromlist, level), ""
        except ModuleNotFoundError as missing:
            if not fromlist and "." in name:
                raise
            module, error = None, str(missing)
        if not fromlist:
            return module or AbsentName(error)
        if module and all(hasattr(module, wanted) for wanted in fromlist):
            return module
        values = {}
        for wanted in fromlist:
            stub = AbsentName(error or f"{name} has no name {wanted!r}")
            values[wanted] = getattr(module, wanted, stub)
        return SimpleNamespace(**values)

    return stubbing_import
