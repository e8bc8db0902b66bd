"""Writes a DRAFT's examples as one file of tests, in which each keeps its lines.

pytest runs that text, and the checks read it, so an example is a test like any other. Statements
and doctests become the body of a function, whose `def` takes the line of the opening fence.
"""

import ast
import inspect
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field

from cadence.evidence.python.examples.lines import indented, parsed
from cadence.evidence.python.examples.prompts import as_statements, is_doctest
from cadence.evidence.python.syntax.nodes import Definition, Function, variables_in
from cadence.model.draft import Criterion, Example, Note


@dataclass(frozen=True)
class WrittenExample:
    """One example as Python."""

    criterion: str
    first: int
    lines: list[str]
    tests: list[str]
    """The names of its test functions and classes, which no other example of the DRAFT has."""
    awaits: bool = False


@dataclass
class ExampleModule:
    """All the examples of one DRAFT."""

    examples: list[WrittenExample] = field(default_factory=list)
    errors: list[Note] = field(default_factory=list)
    """Why an example does not compile. Such a one is written as a test that fails."""
    lines: list[str] = field(default_factory=list)

    @property
    def source(self) -> str:
        return "\n".join(self.lines) + "\n"


def write_module(criteria: Iterable[Criterion]) -> ExampleModule:
    module, taken = ExampleModule(), set[str]()
    for criterion in criteria:
        for example in criterion.examples:
            # The code that a SUMMARY froze may be longer than what an edited DRAFT has room for.
            placed = Example(example.code, max(example.line, len(module.lines) + 2))
            try:
                written = _written(criterion.id, placed, taken)
            except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
                line = placed.line + (getattr(error, "lineno", None) or 1) - 1
                module.errors.append(Note(line, getattr(error, "msg", str(error))))
                written = _failing(criterion.id, module.errors[-1], placed, taken)
            taken.update(written.tests)
            module.lines += [""] * (written.first - 1 - len(module.lines)) + written.lines
            module.examples.append(written)
    return module


def _written(criterion: str, example: Example, taken: set[str]) -> WrittenExample:
    """Raises SyntaxError, with a line of the example's own code."""
    is_prompted = is_doctest(example.code)
    code = as_statements(example.code) if is_prompted else example.code
    tree = parsed(code)
    awaits = bool(_compiled_flags(code, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT) & inspect.CO_COROUTINE)
    tests = [node for node in tree.body if isinstance(node, Definition) and _is_test(node)]
    if tests and not is_prompted:
        _compiled_flags(code)
        return _with_own_tests(criterion, example, tests, taken)
    name = _unused(_name_for(criterion), taken)
    used = variables_in(ast.walk(tree))
    fixtures = ", ".join(fixture for fixture in ("_doctest", "getfixture") if fixture in used)
    header = f"{'async ' if awaits else ''}def {name}({fixtures}):"
    lines = [header, *indented(code)] if tree.body else [f"{header} pass"]
    try:
        _compiled_flags("\n".join(lines))
    except SyntaxError as error:  # Such as `import *`, which no function may hold.
        error.lineno = (error.lineno or 2) - 1
        raise
    return WrittenExample(criterion, example.line - 1, lines, [name], awaits)


def _compiled_flags(code: str, flags: int = 0) -> int:
    """Compiling finds faults that parsing does not, such as a `return` outside a function."""
    with warnings.catch_warnings(action="ignore"):
        return int(compile(code, "", "exec", flags, dont_inherit=True).co_flags)


def _is_test(node: Definition) -> bool:
    if isinstance(node, Function):
        is_fixture = any("fixture" in ast.unparse(mark) for mark in node.decorator_list[:1])
        is_marked = any("mark." in ast.unparse(mark) for mark in node.decorator_list[:1])
        return node.name.startswith("test") and (is_marked or not is_fixture)
    return "Test" in node.name and any(
        isinstance(member, Function) and _is_test(member) for member in node.body
    )


def _with_own_tests(
    criterion: str, example: Example, tests: list[Definition], taken: set[str]
) -> WrittenExample:
    """The code as it is, but that a test whose name is taken gets a number."""
    lines, names = example.code.split("\n"), list[str]()
    for test in tests:
        names.append(_unused(test.name, {*taken, *names}))
        header = lines[test.lineno - 1]
        lines[test.lineno - 1] = re.sub(rf"\b{test.name}\b", names[-1], header, count=1)
    return WrittenExample(criterion, example.line, lines, names)


def _failing(criterion: str, error: Note, example: Example, taken: set[str]) -> WrittenExample:
    name, message = _unused(_name_for(criterion), taken), f"line {error.line}: {error.message}"
    line = f"def {name}(): raise SyntaxError({message!r})"
    return WrittenExample(criterion, example.line, [line], [name])


def _name_for(criterion: str) -> str:
    return f"test_{criterion.replace('-', '')}"


def _unused(name: str, taken: set[str]) -> str:
    found, number = name, 1
    while found in taken:
        number += 1
        found = f"{name}_{number}"
    return found
