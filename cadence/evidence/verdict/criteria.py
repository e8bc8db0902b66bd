"""Takes each criterion's tests from their first four checks to all seven."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from cadence.evidence.checks import doubts
from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.asserted import asserted_by_runs
from cadence.evidence.checks.failed_before import FailedBeforeCheck
from cadence.evidence.checks.inspector import TracedInspector
from cadence.evidence.checks.observed.dependence import Need
from cadence.evidence.checks.outcomes import UserSelection
from cadence.evidence.checks.stated.check import StatedCheck
from cadence.evidence.language.syntax import unit_of
from cadence.evidence.results.base import BaseResults
from cadence.evidence.results.obstacles import NotRepeated
from cadence.evidence.verdict.judge import UNTRIED, Judge, LinkedCriterion
from cadence.evidence.verdict.mutation import MutationLoop, Selection, Sensitivity
from cadence.evidence.verdict.old_code import OldCode
from cadence.evidence.verdict.prober import Prober
from cadence.evidence.verdict.unit_search import TestFacts
from cadence.model.proof import Check, CriterionProof, TestProof
from cadence.model.record import Test
from cadence.workspace.processes import Progress
from cadence_pytest_plugin.protocol.nodeid import function_of

_POINTLESS = Check("not-run", "an earlier check is `no`")
_DEPENDS = Check("yes", "it fails when the change is put back")


@dataclass
class _Pending:
    """A criterion whose tests' checks are still being filled in."""

    case: LinkedCriterion
    proofs: list[TestProof]
    checks: dict[str, dict[str, Check]]
    """Those of each passing test, by its node id."""
    found: Sensitivity = field(default_factory=lambda: Sensitivity({}))


class CriteriaJudge:
    """Makes the last three checks, and lets the runs overrule the other checks' guesses."""

    def __init__(
        self,
        analysis: Analysis,
        selection: UserSelection,
        base: BaseResults,
        prober: Prober,
        announce: Progress,
    ) -> None:
        self._analysis, self._tests, self._runner = analysis, analysis.record.tests, prober.runner
        self._judge = Judge(TracedInspector(analysis), analysis.record, selection)
        self._before = FailedBeforeCheck(analysis, prober.runner.control, base)
        self._old = OldCode(analysis, self._before, base, prober)
        self._loop = MutationLoop(analysis, prober, announce)
        self._stated = StatedCheck(analysis, prober.runner.control.record.tests)
        self._prober = prober
        self._selections: list[tuple[Selection, OldCode | None]] = []
        self._pending: list[_Pending] = []

    def select(self, cases: Sequence[LinkedCriterion]) -> None:
        """Choose the tests that will meet mutants. Other cores may start on those at once."""
        self._pending = [self._with_base(case) for case in cases]
        self._old.find_needs(self._failing_on_base())
        for pending in self._pending:
            criterion = pending.case.criterion
            old = None if criterion.kind == "keep" else self._old
            selection = self._loop.select(criterion.id, self._hopeful(pending), old)
            self._selections.append((selection, old))
        self._prober.lookahead.update()

    def measure(self) -> None:
        """Run all the variants that the criteria need."""
        for pending, (selection, old) in zip(self._pending, self._selections, strict=True):
            pending.found = self._loop.measure(selection, old)
            for nodeid, check in pending.found.checks.items():
                pending.checks[nodeid]["sensitive"] = check
        self._take_back(self._prober.flaky_on_base())
        for pending in self._pending:
            self._try_as_unchanged_side(pending)
        for pending in self._pending:
            self._correct_guesses(pending)

    def facts(self) -> TestFacts:
        """What the units' search needs to know of these tests."""
        sensitive, needs = set[str](), self._old.needs
        for pending in self._pending:
            sensitive.update(
                n for n, checks in pending.checks.items() if checks["sensitive"].result == "yes"
            )
        searching = {nodeid for nodeid in needs if needs[nodeid].need is Need.ONLY_THE_TEXT}

        def is_new(test: Test) -> bool:
            return test.nodeid in needs or self._analysis.change.is_edited(test)

        return TestFacts(is_new, sensitive, searching)

    def conclude(self) -> list[CriterionProof]:
        """The proof of each criterion, in the order of the cases."""
        return [self._concluded(pending) for pending in self._pending]

    # The base

    def _with_base(self, case: LinkedCriterion) -> _Pending:
        proofs, found = self._judge.examine(case), {}
        for proof in proofs:
            if proof.outcome != "passed":
                continue
            test = self._tests[proof.nodeid]
            checks = found[proof.nodeid] = dict(proof.checks)
            checks["failed_before"] = self._before.check(test, case.criterion.kind)
            checks["sensitive"] = _POINTLESS
            if obstacle := self._runner.control.obstacle(test.nodeid):
                checks["sensitive"] = doubts.explain(obstacle)
                if not test.lines:
                    # The suite was not traced, so only the control could have shown what it runs.
                    checks["asserted"] = checks["exercised"] = checks["sensitive"]
        return _Pending(case, proofs, found)

    def _may_be_sensitive(self, checks: dict[str, Check]) -> bool:
        return checks["sensitive"] is _POINTLESS and checks["failed_before"].result != "no"

    def _failing_on_base(self) -> list[Test]:
        tests = {}
        for pending in self._pending:
            for nodeid, checks in pending.checks.items():
                if pending.case.criterion.kind != "keep" and self._may_be_sensitive(checks):
                    tests[nodeid] = self._tests[nodeid]
        return list(tests.values())

    def _hopeful(self, pending: _Pending) -> list[Test]:
        """The tests that variants may yet prove. One that seems to assert nothing is among them."""
        hopeful = []
        for nodeid, checks in pending.checks.items():
            if not self._may_be_sensitive(checks):
                continue
            if pending.case.criterion.kind != "keep" and not checks["exercised"].holds:
                if self._old.needs[nodeid].need is Need.NEW_BEHAVIOUR:
                    checks["exercised"] = _DEPENDS
                elif checks["failed_before"] == doubts.migrated(self._runner.control.state):
                    # A migration runs once for a database, so the test may depend on one unseen.
                    checks["exercised"] = checks["failed_before"]
            if checks["exercised"].result != "no":
                checks["sensitive"] = UNTRIED
                hopeful.append(self._tests[nodeid])
        return hopeful

    # After the mutants

    def _take_back(self, flaky: set[str]) -> None:
        """What these tests seemed to show rests on a failure on the base that did not last."""
        doubt = doubts.explain(NotRepeated(self._runner.control.state))
        for pending in self._pending:
            own = flaky & pending.checks.keys()
            for nodeid in own:
                pending.checks[nodeid] |= {"failed_before": doubt, "sensitive": doubt}
            checks = {**pending.found.checks, **dict.fromkeys(own, doubt)}
            pending.found = replace(pending.found, checks=checks)

    def _try_as_unchanged_side(self, pending: _Pending) -> None:
        """A rule's other side, such as "guests get no discount", is proven if it guards the rule.

        That takes a mutant in a unit that another criterion proves. With no DRAFT there is no
        such statement to prove, and the test stays a guard.
        """
        if pending.case.must_fail_before:
            return
        criterion = pending.case.criterion
        guards = list(pending.checks)
        all_pass_on_base = all(
            each["failed_before"].how == "passed" for each in pending.checks.values()
        )
        is_a_test = function_of(criterion.id) in map(function_of, guards)
        if criterion.kind == "keep" or is_a_test or not guards or not all_pass_on_base:
            return
        proven_by = {}
        for other in self._pending:
            for nodeid, check in other.found.checks.items():
                if check.result == "yes" and other.case.criterion.kind != "keep":
                    for statement in self._loop.finder.changed(self._tests[nodeid]):
                        proven_by[unit_of(statement)] = other.case.criterion.id
        selection = self._loop.select(
            criterion.id, [self._tests[nodeid] for nodeid in guards], None
        )
        for nodeid, targets in selection.targets.items():
            selection.targets[nodeid] = {
                each: when for each, when in targets.items() if unit_of(each) in proven_by
            }
        found = self._loop.measure(selection)
        found = replace(
            found, checks={**found.checks, **self._loop.allowed_by_a_rule(selection, found)}
        )
        caught = [nodeid for nodeid, check in found.checks.items() if check.result == "yes"]
        if not caught:
            return
        other_id = proven_by[unit_of(next(iter(selection.targets[caught[0]])))]
        side = Check(
            "n/a", f"it is the unchanged side of {other_id}, and passes on the base too", how="keep"
        )
        for nodeid, checks in pending.checks.items():
            checks["failed_before"] = side
            checks["sensitive"] = found.checks.get(nodeid, UNTRIED)
        pending.found = found

    def _correct_guesses(self, pending: _Pending) -> None:
        """The source can only suggest that a test asserts nothing. Variants decide."""
        silent = [n for n, checks in pending.checks.items() if checks["asserted"].result == "no"]
        unsure = [self._tests[n] for n in silent if pending.checks[n]["sensitive"].result != "yes"]
        selection = self._loop.select(pending.case.criterion.id, unsure, None)
        selection.wants_survivors = False
        alone = self._loop.measure(selection).checks
        for nodeid in silent:
            checks = pending.checks[nodeid]
            control = self._runner.control.record.tests.get(nodeid, self._tests[nodeid])
            sensitive = alone.get(nodeid, checks["sensitive"])
            attempts = selection.attempts[nodeid]
            checks["asserted"] = asserted_by_runs(
                checks["asserted"], sensitive, control, attempts, self._analysis
            )
        for checks in pending.checks.values():
            if checks["sensitive"].how == "mutant" and not checks["exercised"].holds:
                checks["exercised"] = Check("yes", "it notices a mutant of the change")

    def _concluded(self, pending: _Pending) -> CriterionProof:
        """The criterion's proof, with the survivors."""
        leak = doubts.leaked(self._runner.control.state)
        finished, spoiled = [], []
        for proof in pending.proofs:
            checks = dict(pending.checks.get(proof.nodeid, proof.checks))
            if self._runner.is_spoiled(proof.nodeid):
                spoiled.append(proof.nodeid)
                checks["sensitive"] = leak
            is_strong = proof.strength and checks["sensitive"].result == "yes"
            finished.append(
                replace(proof, checks=checks, strength="value" if is_strong else proof.strength)
            )
        concluded = self._judge.conclude(pending.case, finished)
        warnings = list(concluded.warnings)
        names_reset = concluded.shortfall and "reset" in concluded.shortfall[1].next_step
        if spoiled and not names_reset:
            # Whatever the verdict, the user's own pytest may now fail.
            warnings.append(f"{spoiled[0]}: {leak.reason}. {leak.next_step}")
        return replace(
            self._with_stated(concluded),
            survivors=tuple(pending.found.survivors),
            mutants=pending.found.mutants_tried,
            warnings=tuple(warnings),
        )

    def _with_stated(self, proof: CriterionProof) -> CriterionProof:
        """A test that failed or was left out may be the one with the values, so all must have run."""
        passing = [test.nodeid for test in proof.tests if test.outcome == "passed"]
        if not (proof.criterion.values and passing and proof.checks["passed"].holds):
            return proof
        check, values = self._stated.check(proof.criterion, passing)
        if not check.holds and any(test.outcome == "deselected" for test in proof.tests):
            return proof
        return replace(proof, checks={**proof.checks, "stated": check}, values=values)
