"""Tests of a new field of a dataclass, an enum or a model, whose code is the library's."""

from cadence.evidence.checks.analysis import Analysis
from cadence.model.record import Test


def checks_a_declaration(test: Test, analysis: Analysis) -> bool:
    """Whether the test asserts something, relies on a changed field, and runs no changed line.

    After `note = fields.Str()` is added to a schema, only the library ever reads it, so there may be
    no mutant for a test to catch or to miss.
    """
    reach = analysis.reach
    if reach.executed_changes(test) or not analysis.assertions(test)[0]:
        return False
    return any(each.declares_a_member for each in reach.import_time_changes(test))
