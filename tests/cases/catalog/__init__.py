"""Small pieces of work, each with what Cadence must say of it. `Case` explains how to write one."""

from tests.cases.catalog import (
    features,
    inexact,
    lookalikes,
    not_asserted,
    not_exercised,
    not_passed,
    places,
    shapes,
    styles,
    unlinked,
    weak,
)


def _joined(*groups):
    cases = {}
    for group in groups:
        assert cases.keys().isdisjoint(group.CASES), f"{group.__name__} repeats a case's name"
        cases |= group.CASES
    return cases


ONE_RUN = _joined(unlinked, not_passed, not_asserted, not_exercised, styles, places, shapes)
"""What a single run of pytest must refuse, or must accept."""
_GROUPS = (weak, lookalikes, styles, places, shapes, features, inexact)
FULL_PROOF = _joined(*_GROUPS)
"""What settle must refuse, or must prove, with its runs on the base and on mutants."""
GROUP_OF = {name: group for group in _GROUPS for name in group.CASES}
"""The module of each of those cases."""
PYPROJECT = '[tool.pytest.ini_options]\npythonpath = ["src"]\naddopts = "--doctest-modules"\n'
