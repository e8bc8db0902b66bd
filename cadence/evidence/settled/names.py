"""The parts of a node id by which settled tests are recognised."""

from cadence.model.draft import Criterion
from cadence_pytest_plugin.protocol.nodeid import as_selector, function_of, names_of, prefixes


def dotted_name(nodeid: str) -> str:
    """`TestFee.test_cap` for `tests/test_a.py::TestFee::test_cap[3]`."""
    return ".".join(names_of(nodeid))


def short_name(nodeid: str) -> str:
    """`test_cap` for that test, and `fee` for the doctest `shop/a.py::shop.a.fee`.

    A doctest's name holds its module's, which a move changes.
    """
    return dotted_name(nodeid).rpartition(".")[2]


def parameter_label(nodeid: str) -> str:
    """`[3]` for that test, and an empty string for one without parameters."""
    return nodeid.removeprefix(function_of(nodeid))


def is_named(criterion: Criterion, nodeid: str) -> bool:
    """Whether the criterion's `tests:` line names the test, or its class, file or folder."""
    selectors = set(map(as_selector, criterion.tests))
    return not selectors.isdisjoint(prefixes(nodeid))
