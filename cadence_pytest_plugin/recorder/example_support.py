"""The fixtures that the tests made from an example's statements or doctest ask for."""

from __future__ import annotations

import doctest
import traceback
from collections.abc import Callable
from typing import Any

import pytest


class _Output(str):
    """What a step showed. It equals the text that doctest would accept for it."""

    flags = 0

    def __eq__(self, expected: object) -> bool:
        wanted = f"{expected}\n" if expected else ""
        return doctest.OutputChecker().check_output(wanted, f"{self}\n" if self else "", self.flags)

    __hash__ = str.__hash__


class DoctestSteps:
    """Compares each step's output with what the doctest expects."""

    def __init__(self, request: pytest.FixtureRequest, capsys: pytest.CaptureFixture[str]) -> None:
        self._capsys, self._names = capsys, vars(request.module)
        has_settings = request.config.pluginmanager.has_plugin("doctest")
        self._flags = request.config.getini("doctest_optionflags") if has_settings else ["ELLIPSIS"]

    def __repr__(self) -> str:
        return "doctest"

    def shown(self, value: object = None, **options: bool) -> str:
        """What was printed since the last step, and the value as Python's prompt shows it."""
        text = self._capsys.readouterr().out
        if value is not None:
            self._names["_"] = value
            text += f"{value!r}\n"
        return self._output(text, options)

    def echo(self, value: object) -> None:
        """For an expression inside a step, whose value is part of the step's output."""
        if value is not None:
            print(repr(value))

    def silent(self, value: object, **options: bool) -> None:
        """For a step that expects no output."""
        __tracebackhide__ = True
        if text := self.shown(value, **options):
            raise AssertionError(f"expected nothing, got {text}")

    def raises(self, expected: str, **options: bool) -> _Raises:
        """For a step that expects a traceback, whose last lines are `expected`."""
        return _Raises(self, expected, options)

    def accepts(self, error: Exception, expected: str, options: dict[str, bool]) -> bool:
        """Whether it is of the expected kind. If only its message differs, the step fails."""
        __tracebackhide__ = True
        self._capsys.readouterr()
        got = "".join(traceback.format_exception_only(type(error), error))
        kinds = [text.partition(":")[0].strip().rpartition(".")[2] for text in (got, expected)]
        output = self._output(got, options)
        ignores_detail = output.flags & doctest.IGNORE_EXCEPTION_DETAIL
        if output == expected or (ignores_detail and kinds[0] == kinds[1]):
            return True
        if kinds[0] != kinds[1]:
            return False
        raise AssertionError(f"expected {expected}, got {output}") from None

    def _output(self, text: str, options: dict[str, bool]) -> _Output:
        output = _Output(text.removesuffix("\n"))
        for name, is_on in (dict.fromkeys(self._flags, True) | options).items():
            output.flags |= doctest.OPTIONFLAGS_BY_NAME.get(name, 0) if is_on else 0
        return output


class _Raises:
    """Not made with `contextlib`, whose frames would stand in tracebacks and among a test's calls."""

    def __init__(self, steps: DoctestSteps, expected: str, options: dict[str, bool]) -> None:
        self._steps, self._expected, self._options = steps, expected, options

    def __enter__(self) -> None:
        return None

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        __tracebackhide__ = True
        if error is None:
            pytest.fail(f"DID NOT RAISE {self._expected}")
        if not isinstance(error, Exception):
            return False
        return self._steps.accepts(error, self._expected, self._options)


@pytest.fixture
def _doctest(request: pytest.FixtureRequest, capsys: pytest.CaptureFixture[str]) -> DoctestSteps:
    return DoctestSteps(request, capsys)


@pytest.fixture
def getfixture(request: pytest.FixtureRequest) -> Callable[[str], Any]:
    """As in pytest's own doctests: the value of the fixture of this name."""
    return request.getfixturevalue


FIXTURES = {"_doctest": _doctest, "getfixture": getfixture}
