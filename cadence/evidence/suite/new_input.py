"""Whether a test was edited only to give the code the input that it now requires."""

import re
from collections.abc import Collection, Sequence
from functools import cached_property

from cadence.evidence.change.diff import Change
from cadence.evidence.python.testing.failures import does_not_fit, lacks_a_name
from cadence.evidence.python.testing.renames import Renames
from cadence.evidence.suite.old_suite import PASSING, has_wrong_result
from cadence.evidence.suite.old_tests import OldTests
from cadence.model.record import Failure, Record, Test
from cadence_pytest_plugin.protocol.nodeid import function_of

_BAD_REQUEST = re.compile(r"\b(400|422)\b")
_ANOTHER_ERROR = "Regex pattern did not match"
"""What `raises(match=...)` says when the code raised before it came to the awaited error."""


class NewInput:
    """Tells a test that supplies a newly required argument or field from one that was bent.

    Its edits may only add to its input or regroup it, and must leave every expected value alone.
    Its old version must have been turned away by the new code, in one of these ways:

    - The call no longer fits the function's parameters.
    - The code raised, and today's version asks nothing new of it: that passes on the base too, or
      lacks only a name there.
    - A request got the status 400 or 422, which a linked test expects too, and today's version
      passes on the base.

    An old version that got a wrong result is never excused. If the default of `digits` changes, a
    helper that now passes the old default hides that from all its tests.
    """

    def __init__(self, change: Change, old: OldTests, now: Record, linked: Collection[str]) -> None:
        self._change, self._old, self._now, self._linked = change, old, now, linked
        self._renames = Renames(change)

    def find(self, pairs: Sequence[tuple[Test, Test]]) -> set[str]:
        """The old ids of such tests. A pair is the failed run of an old version, and today's."""
        found, in_doubt = set(), {}
        supplies_more: dict[str, bool] = {}  # The answer is the same for every row.
        for old, new in pairs:
            function = function_of(old.nodeid)
            if function not in supplies_more:
                supplies_more[function] = self._renames.only_supplies_more(old, new)
            if not (old.failure and supplies_more[function]):
                continue
            if self._was_miscalled(old.failure):
                found.add(old.nodeid)
            elif _met_an_error(old) or self._is_a_meant_status(old.failure):
                in_doubt[old.nodeid] = new.nodeid
        if in_doubt:
            on_base = self._old.todays_on_base(list(in_doubt.values()))
            for old_id, nodeid in in_doubt.items():
                if self._asks_nothing_new(on_base, nodeid):
                    found.add(old_id)
        return found

    def _was_miscalled(self, failure: Failure) -> bool:
        """Whether the test's own call failed, and not one that the product makes."""
        is_in_product = any(self._change.is_product(frame.path) for frame in failure.frames)
        return not is_in_product and does_not_fit(failure)

    def _asks_nothing_new(self, on_base: Record, nodeid: str) -> bool:
        if test := on_base.tests.get(nodeid):
            failure = test.failure
            if test.outcome in PASSING:
                return True
        else:
            error = on_base.why_uncollected(nodeid)
            failure = error.failure if error else None
        return failure is not None and (lacks_a_name(failure) or self._was_miscalled(failure))

    def _is_a_meant_status(self, failure: Failure) -> bool:
        statuses = _BAD_REQUEST.findall(failure.headline)
        return any(status in self._text_of_linked_tests for status in statuses)

    @cached_property
    def _text_of_linked_tests(self) -> str:
        texts = {}
        for test in self._now.tests.values():
            if test.outcome == "passed" and function_of(test.nodeid) in self._linked:
                source = self._change.now(test.path)
                texts[test.path, test.name] = source.whole(source.definitions.get(test.name))
        return "\n".join(map("\n".join, texts.values()))


def _met_an_error(old: Test) -> bool:
    return not has_wrong_result(old) or _ANOTHER_ERROR in str(old.failure)
