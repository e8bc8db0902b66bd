"""Tests of a new field of a dataclass, an enum or a model, whose code is the library's."""

from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.python.assertions.strength import Strength
from cadence.evidence.python.syntax.shapes import declares_a_member, names_mentioned
from cadence.model.record import Test


def checks_a_declaration(test: Test, analysis: Analysis, has_survivors: bool) -> bool:
    """Whether the test checks a value of a changed field, and runs no changed line.

    After `note: str` is added to a dataclass, `assert Item(note="x").note == "x"` is all that a test
    can do, and there is no mutant for it to kill. The assertion must name the field or its new
    class, unless the test missed no mutant.
    """
    reach = analysis.reach
    fields = list(filter(declares_a_member, reach.import_time_changes(test)))
    if not fields or reach.executed_changes(test):
        return False
    declared: set[str] = set()
    for field in fields:
        declared |= field.bound_names
        if field.parent and field.parent in reach.changed:
            declared.add(field.parent.name)
    sites, _ = analysis.assertions.ran(test)
    for site in sites:
        if site.strength is not Strength.VALUE:
            continue
        if not has_survivors or not declared.isdisjoint(names_mentioned(site.statement)):
            return True
    return False
