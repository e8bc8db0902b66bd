"""Chooses the runs of the unchanged code with which a variant's calls are compared."""

from cadence.evidence.change.diff import Change
from cadence.evidence.checks.observed.values import ValueRule
from cadence.evidence.results.differences import differences
from cadence.evidence.runs.variant_runner import VariantRunner, passing
from cadence.model.record import Record


class Baselines:
    """A variant meets only some of the control's tests, and that alone may change their calls.

    A web application builds its middleware on the first request. In the control, the second test
    finds it built, and alone on a mutant it finds None. That is not the mutant's doing, so such a
    test is compared with the unchanged code in the same company.
    """

    def __init__(self, change: Change, runner: VariantRunner) -> None:
        self._change, self._runner = change, runner
        self._again = runner.second_control()
        self.usual = ValueRule(change, runner.control.record, self._again)
        self._independent: set[str] = set()
        """Tests whose calls were seen to be the same in other company."""
        self._runs: dict[tuple[tuple[str, ...], int], Record] = {}

    def rule_for(self, nodeid: str, run: Record) -> ValueRule:
        """The rule by which to read this test in this run. It may take runs of the unchanged code."""
        control, company = self._runner.control.record, self._in_order(run)
        if nodeid in self._independent or nodeid not in company:
            return self.usual
        place = company.index(nodeid) + 1
        if company[:place] == self._in_order(control)[:place]:
            return self.usual
        first = self._unchanged(company, 1)
        if not passing(first, [nodeid]):
            return self.usual
        known = control.tests[nodeid]
        again = self._again.get(nodeid, known)
        if not differences(known.calls, again.calls, first.tests[nodeid].calls):
            self._independent.add(nodeid)
            return self.usual
        second = self._unchanged(company, 2)
        if not passing(second, [nodeid]):
            return self.usual
        return ValueRule(self._change, first, second.tests)

    def _in_order(self, run: Record) -> tuple[str, ...]:
        """Those of the control's tests that started in this run."""
        known = self._runner.control.record.tests.keys() & self._runner.tests
        started = [test for test in run.tests.values() if test.started and test.nodeid in known]
        return tuple(test.nodeid for test in sorted(started, key=lambda test: test.started))

    def _unchanged(self, company: tuple[str, ...], number: int) -> Record:
        if (company, number) not in self._runs:
            self._runs[company, number] = self._runner.calls_when_unchanged(company)
        return self._runs[company, number]
