"""Whether a test's own file spells out its parameter sets."""

import ast

from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.syntax.nodes import last_name
from cadence.evidence.python.syntax.source import Source
from cadence.model.record import Test
from cadence_pytest_plugin.protocol.nodeid import file_of


def has_fixed_parameter_sets(test: Test, change: ChangedCode) -> bool:
    """Whether the test's own file fixes how many parameter sets there are.

    It does with `parametrize("n", [1, 2])`, and not with `parametrize("n", shop.SIZES)`.
    """
    source = change.now(test.path)
    function = source.definitions.get(test.name)
    if test.has_indirect_row or function is None or test.path != file_of(test.nodeid):
        return False
    marks = []
    for holder in (function, *function.ancestors(), *source.bindings.get("pytestmark", ())):
        for node in holder.nodes:
            if isinstance(node, ast.Call) and last_name(node) == "parametrize":
                marks.append(node)
    if not marks:
        return False
    return all(len(mark.args) > 1 and _is_fixed(mark.args[1], source) for mark in marks)


def _is_fixed(values: ast.AST, source: Source) -> bool:
    """Whether it is a list, a tuple or a `range` of constants, or a name that is given one once."""
    if isinstance(values, ast.Name):
        assignments = [statement.node for statement in source.bindings.get(values.id, ())]
        if len(assignments) != 1 or not isinstance(assignments[0], ast.Assign):
            return False
        values = assignments[0].value
    if isinstance(values, ast.Call) and last_name(values) == "range":
        return all(isinstance(argument, ast.Constant) for argument in values.args)
    if isinstance(values, ast.List | ast.Tuple):
        return not any(isinstance(element, ast.Starred) for element in values.elts)
    return False
