"""Tells a skip on a real condition, such as the platform, from one that always happens."""

import ast
from contextlib import suppress

from cadence.evidence.python.assertions.strength import is_constant
from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.syntax.edits import imports
from cadence.evidence.python.syntax.source import Source, Statement, is_text, last_name
from cadence.evidence.python.testing.unwritten import unwritten_name
from cadence.model.record import Frame, Test

_CONDITIONAL = ("skipif", "skipIf", "skipUnless")


def why_always_skipped(test: Test, change: ChangedCode, has_asserted: bool) -> str:
    """Nothing if the skip depends on a real condition."""
    reason = test.skip_reason.removeprefix("Skipped: ")
    if reason.startswith("got empty parameter set"):
        return "has no parameter rows"
    if reason.startswith("could not import"):
        module = reason.split("'")[1].partition(".")[0] if "'" in reason else ""
        ours = module in change.layout.packages
        return "is skipped because the product's own module does not import" if ours else ""
    if name := unwritten_name(test, change):
        return f"is skipped, and needs `{name}`, which the product does not have"
    frames = test.failure.frames if test.failure else ()
    if not frames:
        return "" if _is_marked_conditionally(test, reason, change) else "is always skipped"
    if not any(_is_guarded(frame, change.now(frame.path)) for frame in frames):
        return "is always skipped"
    if has_asserted or any(_judges_the_product(test, frame, change) for frame in frames[-1:]):
        return "is skipped part-way through"
    return ""


def _constants(source: Source) -> dict[str, ast.expr]:
    return {
        name: statements[0].node.value
        for name, statements in source.bindings.items()
        if len(statements) == 1
        and not statements[0].parent
        and isinstance(statements[0].node, ast.Assign)
    }


def _is_real(condition: ast.expr, source: Source) -> bool:
    if is_text(condition):
        with suppress(SyntaxError):
            condition = ast.parse(str(condition.value), mode="eval").body
    if isinstance(condition, ast.BoolOp) and isinstance(condition.op, ast.Or):
        always = (each for each in condition.values if isinstance(each, ast.Constant))
        if any(each.value for each in always):
            return False
    return not is_constant(condition, _constants(source))


def _guards(frame: Frame, source: Source) -> list[Statement]:
    inner = source.by_line.get(frame.line, [])
    around = (outer for each in inner for outer in each.ancestors())
    return [each for each in around if isinstance(each.node, ast.If | ast.ExceptHandler)]


def _is_guarded(frame: Frame, source: Source) -> bool:
    return any(
        not isinstance(each.node, ast.If) or _is_real(each.node.test, source)
        for each in _guards(frame, source)
    )


def _judges_the_product(test: Test, frame: Frame, change: ChangedCode) -> bool:
    """The test called the changed code, and skipped on seeing what came of it."""
    changed = any(file.path in test.own_lines for file in change.product)
    return changed and frame.path == test.path


def _is_marked_conditionally(test: Test, reason: str, change: ChangedCode) -> bool:
    """By the `skipif` that gave this reason: on the test, in its module, or in a helper."""
    source = change.now(test.path)
    own = source.definitions.get(test.name)
    near = [node for each in ([own, *own.ancestors()] if own else []) for node in each.nodes]
    if any(last_name(node) == "skip" for node in near if not _in_rows(node, near)):
        return False
    places = [(source, near), (source, list(ast.walk(source.tree)))]
    places += [(each, list(ast.walk(each.tree))) for each in _helpers(test, change)]
    for holder, nodes in places:
        calls = [n for n in nodes if isinstance(n, ast.Call) and _may_give(n, reason)]
        if calls:
            conditions = (_condition(call) for call in calls)
            return all(each is not None and _is_real(each, holder) for each in conditions)
    # A decorator from a library, or a bare `skip` on a row.
    return reason != "unconditional skip"


def _in_rows(node: ast.AST, nodes: list[ast.AST]) -> bool:
    tables = (each for each in nodes if isinstance(each, ast.Call))
    return any(node in ast.walk(each) for each in tables if last_name(each) == "parametrize")


def _helpers(test: Test, change: ChangedCode) -> list[Source]:
    source = change.now(test.path)
    origins = (origin for each in source.body(None) for origin in imports(each).values())
    stems = {"conftest", *(word for o in origins for word in (*o[1].split("."), o[2]))}
    return [
        change.now(path)
        for path in change.layout.files
        if path.endswith(".py") and change.is_test_side(path)
        if not stems.isdisjoint(path.removesuffix(".py").removesuffix("/__init__").split("/")[-1:])
    ]


def _may_give(call: ast.Call, reason: str) -> bool:
    name = last_name(call)
    words = [each.value for each in call.keywords if each.arg == "reason"]
    words += call.args[1:] if name in _CONDITIONAL else call.args[:1]
    literal = [each.value for each in words if is_text(each)]
    if name == "skip":
        return reason in literal and "mark" in ast.unparse(call.func)
    return name in _CONDITIONAL and (not literal or reason in literal)


def _condition(call: ast.Call) -> ast.expr | None:
    named = (each.value for each in call.keywords if each.arg == "condition")
    return next(iter([*call.args[:1], *named]), None) if last_name(call) != "skip" else None
