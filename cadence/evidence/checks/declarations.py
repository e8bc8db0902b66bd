"""Tests of a new field of a dataclass, an enum or a model, whose code is the library's."""

import ast
import re

from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.python.syntax.source import Statement, is_text, last_name
from cadence.model.record import Test

_FIELD = re.compile(r"(.*\.)?(auto|ib|(models|fields)\.\w+|\w*([Ff]ield|[Cc]olumn)|relationship)")


def checks_a_declaration(test: Test, analysis: Analysis, has_survivors: bool) -> bool:
    """It runs no changed line, and asserts on the field or its new class, or no mutant survives."""
    fields = list(filter(_declares_a_member, analysis.reach.import_time_changes(test)))
    if not fields or analysis.reach.executed_changes(test):
        return False
    sites = [each for each in analysis.assertions.ran(test)[0] if each.strength == "value"]
    nodes = (node for site in sites for node in site.statement.nodes)
    read = {node.value if is_text(node) else last_name(node) for node in nodes}
    names = {name for each in fields for name in each.bound_names}
    names |= {f.parent.name for f in fields if f.parent and f.parent in analysis.reach.changed}
    return not read.isdisjoint(names) or (bool(sites) and not has_survivors)


def _declares_a_member(statement: Statement) -> bool:
    match statement.node:
        case ast.AnnAssign():
            return bool(statement.scope)
        case ast.Assign(value=ast.Call(func=maker)):
            return bool(statement.scope and _FIELD.fullmatch(ast.unparse(maker)))
    return False
