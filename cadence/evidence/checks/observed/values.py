"""The rule of values: whether a test's failure on a variant shows that it checks a value."""

import builtins
from collections.abc import Mapping

from cadence.evidence.change.diff import Change
from cadence.evidence.language.mutants import MutantKind
from cadence.evidence.python.assertions.sites import CHECKING
from cadence.evidence.python.testing.failures import is_assertion, is_import_failure
from cadence.evidence.results.differences import Difference, Gap, differences
from cadence.evidence.results.matrix import MutantResult, Observation
from cadence.model.record import Failure, Record, Test

_OF_ANY_WRONG_CALL = frozenset({"TypeError", "AttributeError", "NameError"})
_SKIPPED_RESULT = "<_Unusable>"


class ValueRule:
    """Reads what a test made of a variant. It looks at what came back, and not at any spelling.

    A test checks values if a check of its own fails although everything that came back to it kept
    its type and its truthiness. Say `price(2)` gives 6:

        the variant gives   price(2) == 6           price(2) not in (None,)
        7                   KILLED                  SURVIVED
        None                KILLED_BY_WEAK_CHECK    KILLED_BY_WEAK_CHECK
        an exception        CRASHED                 CRASHED

    An effect that no call brings back, such as a row in a database, counts as having kept its shape.
    """

    def __init__(self, change: Change, control: Record, again: Mapping[str, Test]) -> None:
        """`again` has each test's second run on the unchanged code."""
        self._change, self._control, self._again = change, control, again

    def observe(self, test: Test | None, kind: MutantKind | None, reached: bool) -> Observation:
        """`kind` is None for old code. `reached` says whether the variant's own code ran."""
        if test is None:
            return Observation(MutantResult.NOT_LOADED)
        if test.denials and test.outcome != "passed":
            return Observation(MutantResult.DENIED)
        if not reached:
            return Observation(MutantResult.NOT_EXECUTED)
        control = self._control.tests.get(test.nodeid, test)
        found = self._differences(control, test)
        return Observation(self._result(control, test, kind, found), tuple(found))

    def _differences(self, control: Test, test: Test) -> list[Difference]:
        """All but the errors that are the test's own doing.

        `mock.assert_called()` raises to do its job. And a failed check passes through any call that
        is around it, such as `asyncio.run(…)` or `pytest.raises(E, f, x)`.
        """
        again = self._again.get(test.nodeid, control)
        found = []
        for difference in differences(control.calls, again.calls, test.calls):
            if difference.call.runs_product or not difference.other.raised:
                found.append(difference)
        failure = test.failure
        if failure and self._is_own_check(control, test, failure, found):
            return [
                each for each in found if each.call.raised or each.other.raised != failure.kinds
            ]
        return found

    def _result(
        self, control: Test, test: Test, kind: MutantKind | None, found: list[Difference]
    ) -> MutantResult:
        if test.outcome == "passed":
            return MutantResult.SURVIVED
        if test.outcome == "crashed":
            return MutantResult.CRASHED
        if test.outcome != "failed" or not test.failure or is_import_failure(test.failure):
            return MutantResult.NOT_LOADED
        if control.reads_source and not any(each.call.runs_product for each in found):
            return MutantResult.NOT_EXECUTED  # It noticed the text, and not what the code does.
        if not self._is_own_check(control, test, test.failure, found):
            return MutantResult.CRASHED
        if kind and kind.is_decision and not found:
            return (
                MutantResult.KILLED_BY_WEAK_CHECK
            )  # It may have given None where we did not look.
        if all(self._keeps_the_shape(difference, kind) for difference in found):
            return MutantResult.KILLED
        return MutantResult.KILLED_BY_WEAK_CHECK

    def _is_own_check(
        self, control: Test, test: Test, failure: Failure, found: list[Difference]
    ) -> bool:
        """Whether the test failed on purpose. `result["key"]` raising KeyError is a mere crash."""
        if any(each.call.raised and each.other.raised for each in found):
            return True  # It waited for one error, and got another.
        frames, called = list(failure.frames), None
        while frames and not self._change.is_test_side(frames[-1].path):
            called = frames.pop()
        if is_assertion(failure):
            # An `assert` in the product is a crash, unless asserting is that function's job, as it
            # is for a product's `assert_frame_equal`.
            return not called or bool(CHECKING.fullmatch(called.function))
        if called or not frames:
            return False
        statements = self._change.code(frames[-1].path).by_line.get(frames[-1].line, ())
        return any(each.is_raise for each in statements) or _a_checker_raised(
            control, test, failure
        )

    def _keeps_the_shape(self, difference: Difference, kind: MutantKind | None) -> bool:
        """Whether only a check of a value could have noticed this difference."""
        gap, call = difference.gap, difference.call
        if kind and kind.skips_call:
            return self._shows_an_effect(difference)
        if gap is Gap.VALUE:
            return True
        if kind is None:
            return gap is Gap.TYPE  # The work may be just that a list comes back, and not a tuple.
        if kind.keeps_shape and call.name and not call.runs_product:
            # The value kept its shape, and the test's own search for it then found nothing.
            return gap is not Gap.STATUS
        return gap is Gap.KEY and kind.swaps_value  # That key is computed, and no field's name.

    def _shows_an_effect(self, difference: Difference) -> bool:
        """Whether a call that was left out is missed for what it does, and not for its result."""
        call = difference.call
        if call.raised:
            return _OF_ANY_WRONG_CALL.isdisjoint(call.raised)
        if difference.now != _SKIPPED_RESULT:
            return difference.gap is Gap.VALUE
        path, line = call.place
        return (
            any(each.drops_its_result for each in self._change.code(path).by_line.get(line, ()))
            if path
            else False
        )


def _a_checker_raised(control: Test, test: Test, failure: Failure) -> bool:
    """Whether a library's function that returns nothing raised an error of that library's own.

    Such a function is there to check, as approvaltests' `verify` and jsonschema's `validate` are.
    """
    if hasattr(builtins, failure.kinds[0]):
        return False
    quiet = {call.key for call in control.calls if call.gives_nothing and not call.runs_product}
    return any(call.raised == failure.kinds and call.key in quiet for call in test.calls)
