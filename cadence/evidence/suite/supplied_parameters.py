"""Parameter sets that a test file does not spell out, and that the work may thus take away."""

import re
from collections import Counter
from collections.abc import Collection

from cadence.evidence.change.diff import Change
from cadence.evidence.python.testing.parameter_sets import has_fixed_parameter_sets
from cadence.evidence.suite.old_tests import OldTests
from cadence.model.record import Record
from cadence_pytest_plugin.protocol.nodeid import file_of, function_of, names_of


def shrunk_functions(change: Change, now: Record, old: OldTests) -> list[str]:
    """The test functions that have fewer parameter sets than on the base, perhaps unedited."""
    if not change.product:
        return []
    functions = {function_of(nodeid): test for nodeid, test in now.tests.items()}
    supplied = []
    for function, test in functions.items():
        has_parameters = function != test.nodeid and not test.titles
        if has_parameters and not has_fixed_parameter_sets(test, change):
            supplied.append(function)
    if not supplied:
        return []
    base = old.listing_on_base(sorted(set(map(file_of, supplied))))
    before, today = Counter(map(function_of, base.tests)), Counter(map(function_of, now.tests))
    return [function for function in supplied if before[function] > today[function]]


def is_accounted_for(nodeid: str, change: Change, now: Record, changed: Collection[str]) -> bool:
    """Whether one of the `changed` tests speaks of a lost parameter set, or extends its test's name.

    With no DRAFT, nothing else can say that the set was meant to go. `test_rate[EUR]` may go if a
    new test holds the word `EUR`, or is called `test_rate_is_refused`.
    """
    function = function_of(nodeid)
    own_words = _words(nodeid.removeprefix(function))
    for other in now.tests:
        if function_of(other) == function:
            own_words -= _words(other.removeprefix(function))
    for test in now.tests.values():
        if test.outcome != "passed" or function_of(test.nodeid) not in changed:
            continue
        source = change.now(test.path)
        text = "\n".join(source.whole(source.definitions.get(test.name)))
        is_namesake = names_of(test.nodeid)[-1].startswith(f"{names_of(nodeid)[-1]}_")
        if is_namesake or not own_words.isdisjoint(_words(text)):
            return True
    return False


def _words(text: str) -> set[str]:
    """Its words without bare numbers, which any test may hold."""
    return {word for word in re.findall(r"\w+", text) if not word.isdigit()}
