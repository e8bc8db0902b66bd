"""Whether a test's own file spells out its parameter sets."""

import ast

from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.syntax.source import (
    Source,
    last_name,
)
from cadence.model.record import Test
from cadence_pytest_plugin.protocol.nodeid import file_of


def has_written_rows(test: Test, change: ChangedCode) -> bool:
    """Whether the test's own file fixes how many rows there are."""
    source = change.now(test.path)
    written = source.definitions.get(test.name)
    if test.has_indirect_row or written is None or test.path != file_of(test.nodeid):
        return False
    holders = (written, *written.ancestors(), *source.bindings.get("pytestmark", ()))
    nodes = [node for holder in holders for node in holder.nodes]
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    marks = [call for call in calls if last_name(call) == "parametrize"]
    return bool(marks) and all(mark.args[1:] and _is_fixed(mark.args[1], source) for mark in marks)


def _is_fixed(values: ast.AST, source: Source) -> bool:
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
