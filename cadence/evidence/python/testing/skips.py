"""Tells a skip on a real condition, such as the platform, from one that always happens."""

import ast
from collections.abc import Iterable
from contextlib import suppress

from cadence.evidence.python.assertions.tautologies import is_constant
from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.syntax.edits import imports
from cadence.evidence.python.syntax.nodes import calls_in, is_text, last_name
from cadence.evidence.python.syntax.source import Source, nodes_of
from cadence.evidence.python.testing.unwritten import unwritten_name
from cadence.model.record import Frame, Test

_CONDITIONAL = ("skipif", "skipIf", "skipUnless")


def why_always_skipped(test: Test, change: ChangedCode, has_asserted: bool) -> str:
    """Why this skip is no excuse, as the end of a sentence about the test.

    Empty if the skip depends on a real condition, so that the test may well run elsewhere.
    """
    reason = test.skip_reason.removeprefix("Skipped: ")
    if reason.startswith("got empty parameter set"):
        return "has no parameter rows"
    if reason.startswith("could not import"):  # By `importorskip`, which quotes the module.
        package = reason.split("'")[1].partition(".")[0] if "'" in reason else ""
        is_ours = package in change.layout.packages
        return "is skipped because the product's own module does not import" if is_ours else ""
    if name := unwritten_name(test, change):
        return f"is skipped, and needs `{name}`, which the product does not have"
    frames = test.failure.frames if test.failure else ()
    if not frames:  # None of the project's code was running, so a mark skipped it.
        return "" if _is_marked_conditionally(test, reason, change) else "is always skipped"
    if not any(_is_guarded(frame, change.now(frame.path)) for frame in frames):
        return "is always skipped"
    if has_asserted or _judges_the_product(test, frames[-1], change):
        return "is skipped part-way through"
    return ""


def _constants(source: Source) -> dict[str, ast.expr]:
    """The value of each name that the module assigns once, under no condition."""
    values = {}
    for name, [first, *others] in source.bindings.items():
        if not others and not first.parent and isinstance(first.node, ast.Assign):
            values[name] = first.node.value
    return values


def _is_real(condition: ast.expr, source: Source) -> bool:
    """Whether it may be false somewhere, unlike `True`, `x or True`, or `OFF` after `OFF = True`."""
    if is_text(condition):  # pytest evaluates a string, as in `skipif("sys.platform == 'win32'")`.
        with suppress(SyntaxError):
            condition = ast.parse(str(condition.value), mode="eval").body
    if isinstance(condition, ast.BoolOp) and isinstance(condition.op, ast.Or):
        for operand in condition.values:
            if isinstance(operand, ast.Constant) and operand.value:
                return False
    return not is_constant(condition, _constants(source))


def _is_guarded(frame: Frame, source: Source) -> bool:
    """Whether the frame's line lies in an `except`, or in an `if` on a real condition."""
    for statement in source.by_line.get(frame.line, []):
        for outer in statement.ancestors():
            if isinstance(outer.node, ast.ExceptHandler):
                return True
            if isinstance(outer.node, ast.If) and _is_real(outer.node.test, source):
                return True
    return False


def _judges_the_product(test: Test, frame: Frame, change: ChangedCode) -> bool:
    """Whether the test called the changed code, and may have skipped on seeing what came of it."""
    ran_a_changed_file = any(file.path in test.own_lines for file in change.product)
    return ran_a_changed_file and frame.path == test.path


def _is_marked_conditionally(test: Test, reason: str, change: ChangedCode) -> bool:
    """Whether the mark that gave this reason has a real condition.

    The record holds only the reason, so the mark is looked for in the text: on the test, then in
    its module, then in its helpers.
    """
    source = change.now(test.path)
    own = source.definitions.get(test.name)
    headers = nodes_of([own, *own.ancestors()]) if own else []
    if _has_plain_skip(headers):
        return False
    places: list[tuple[Source, Iterable[ast.AST]]] = [(source, headers)]
    for file in (source, *_helpers(test, change)):
        places.append((file, ast.walk(file.tree)))
    for file, nodes in places:
        marks = [call for call in calls_in(nodes) if _may_give(call, reason)]
        if marks:
            return all(_has_real_condition(mark, file) for mark in marks)
    # It came from a library's decorator, which is trusted, or from a bare `skip` on a parameter set.
    return reason != "unconditional skip"


def _has_plain_skip(headers: list[ast.AST]) -> bool:
    """Whether they hold `skip` outside any `parametrize`, where it may be for another set."""
    in_parameters: set[ast.AST] = set()
    for call in calls_in(headers):
        if last_name(call) == "parametrize":
            in_parameters.update(ast.walk(call))
    return any(last_name(node) == "skip" and node not in in_parameters for node in headers)


def _helpers(test: Test, change: ChangedCode) -> list[Source]:
    """Each conftest, and each file of test code whose name appears in the test's imports."""
    names = {"conftest"}
    for statement in change.now(test.path).body(None):
        for origin in imports(statement).values():
            names.update([*origin.module.split("."), origin.name])
    helpers = []
    for path in change.layout.files:
        if path.endswith(".py") and change.is_test_side(path):
            name = path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
            if name in names:
                helpers.append(change.now(path))
    return helpers


def _may_give(call: ast.Call, reason: str) -> bool:
    """Whether the call makes a mark that skips, and that may be the one with this reason."""
    name = last_name(call)
    if name == "skip":  # `pytest.mark.skip`, and not `pytest.skip`, which would have left a frame.
        return reason in _stated_reasons(call, call.args[:1]) and "mark" in ast.unparse(call.func)
    if name in _CONDITIONAL:
        stated = _stated_reasons(call, call.args[1:])
        return not stated or reason in stated  # A computed reason may be any.
    return False


def _stated_reasons(call: ast.Call, positional: list[ast.expr]) -> list[object]:
    arguments = [*_keyword_values(call, "reason"), *positional]
    return [argument.value for argument in arguments if is_text(argument)]


def _keyword_values(call: ast.Call, name: str) -> list[ast.expr]:
    return [keyword.value for keyword in call.keywords if keyword.arg == name]


def _has_real_condition(mark: ast.Call, source: Source) -> bool:
    conditions = [*mark.args, *_keyword_values(mark, "condition")]
    return last_name(mark) != "skip" and bool(conditions) and _is_real(conditions[0], source)
