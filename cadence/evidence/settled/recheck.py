"""Whether a settled criterion still stands: its tests are there, pass, and have lost no grip."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cadence.evidence.change.diff import Change
from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.examiner import examine
from cadence.evidence.checks.inspector import PytestInspector
from cadence.evidence.checks.outcomes import MEND, UserSelection
from cadence.evidence.checks.passed import PassedCheck
from cadence.evidence.links.linker import Links
from cadence.evidence.settled.selection import Heirs, is_named
from cadence.model.draft import Criterion
from cadence.model.proof import CHECKS, YES, Check, CriterionProof, TestProof
from cadence.model.recheck import ClaimedTest
from cadence.model.record import Outcome, Record, Test
from cadence.workspace.project import Project
from cadence.workspace.repository import base
from cadence_pytest_plugin.protocol.nodeid import function_of, names_of

_SETTLED = Check("not-run", "settle made this check, and --changed repeats it")
_UNRUN = Check("not-run", "no test was run")
_RESTORE = "Restore the test's checks, or retire it in a new DRAFT with `- replaces:`."
Fault = tuple[str, Check]


def unchanged_tree(project: Project) -> Change:
    """The working tree as its own base: old work is judged by what stands, not by a diff."""
    tree = Change(project, base.head(project.root))
    tree.files = {}
    return tree


class SettledCheck:
    def __init__(self, tree: Change, record: Record, heirs: Heirs) -> None:
        self._record, self.heirs = record, heirs
        # One file that cannot be collected says nothing against another's tests.
        self.collected = replace(record, uncollected=())
        self._analysis = Analysis(tree, self.collected)
        self._passed = PassedCheck(PytestInspector(self._analysis), self.collected, UserSelection())

    def today(self, criterion: Criterion, claimed: ClaimedTest) -> list[Test]:
        """Its rows, but for those that belong to other criteria."""
        rows = self.heirs.of(claimed)
        if not rows and (module := self._record.why_uncollected(claimed.function)):
            outcome: Outcome = "skipped" if module.skipped else "failed"
            path, name = claimed.function.partition("::")[0], ".".join(names_of(claimed.function))
            test = Test(claimed.function, failure=module.failure, path=path, name=name)
            return [replace(test, outcome=outcome, skip_reason=module.failure.message)]
        labels = set(map(_label, claimed.passed))
        return [t for t in rows if _label(t.nodeid) in labels or _may_be_of(criterion, t)]

    def is_edited(self, claimed: ClaimedTest) -> bool:
        rows = self.heirs.of(claimed)
        return bool(rows) and self.heirs.digest(function_of(rows[0].nodeid)) != claimed.digest

    def is_weaker(self, claimed: ClaimedTest, proof: CriterionProof) -> bool:
        names = {test.nodeid for test in self.today(proof.criterion, claimed)}
        strengths = {each.strength for each in proof.tests if each.nodeid in names}
        return claimed.strength == "value" and "value" not in strengths

    def judge(self, criterion: Criterion, owed: Sequence[ClaimedTest]) -> CriterionProof:
        links = Links([test for each in owed for test in self.today(criterion, each)])
        proofs = {test.nodeid: examine(test, "keep", self._analysis) for test in links.tests}
        passed = self._passed.check(links) if links.tests else _UNRUN
        if passed.next_step == MEND:
            step = "If it passes elsewhere, set the project up here. If not, mend it or the code."
            passed = replace(passed, next_step=step)
        rest = YES if passed.holds else Check("not-run", "its tests did not pass")
        checks = dict(zip(CHECKS, (YES, passed, rest, rest, _SETTLED, _SETTLED), strict=True))
        for name, check in self._faults(criterion, owed, proofs):
            if checks[name].result != "no":
                checks[name] = check
        warnings = (*self._passed.warnings(links), *self._renames(owed))
        return CriterionProof(criterion, checks, tuple(proofs.values()), warnings=warnings)

    def look(self, criterion: Criterion, owed: Sequence[ClaimedTest]) -> CriterionProof:
        """Without a run. Only a run could tell where an inherited or generated test is."""
        names = {names_of(function)[-1] for function in self.heirs.rows}
        lost = (
            _gone(each.function)
            for each in owed
            if each.digest and not self.heirs.of(each) and names_of(each.function)[-1] not in names
        )
        checks = dict.fromkeys(CHECKS, _UNRUN) | {"linked": next(lost, _UNRUN)}
        return CriterionProof(criterion, checks, warnings=tuple(self._renames(owed)))

    def _renames(self, owed: Sequence[ClaimedTest]) -> Iterator[str]:
        for each in owed:
            for test in self.heirs.of(each)[:1]:
                if (function := function_of(test.nodeid)) != each.function:
                    yield f"{each.function} is now {function}"

    def _faults(
        self, criterion: Criterion, owed: Sequence[ClaimedTest], proofs: dict[str, TestProof]
    ) -> Iterator[Fault]:
        if self._record.ended_early:
            yield "passed", self._passed.check(Links())
            return
        has_evidence = not any(each.proves for each in owed)
        for each in (each for each in owed if each.passed):
            rows = [proofs[test.nodeid] for test in self.today(criterion, each)]
            ran = [row for row in rows if row.outcome == "passed"]
            has_evidence |= each.proves and bool(ran)
            yield from self._lost(each, rows)
            yield from _hollowed(each, ran) if ran else ()
            if rows and not ran and self.is_edited(each):
                yield "passed", Check("no", f"{each.function} was edited, and is skipped", _RESTORE)
        if not has_evidence and all(self.today(criterion, each) for each in owed if each.proves):
            step = "Verify on a machine that runs them."
            yield "passed", Check("no", "the tests that proved it are skipped here", step)

    def _lost(self, claimed: ClaimedTest, rows: list[TestProof]) -> Iterator[Fault]:
        if not rows and not self.heirs.of(claimed):
            yield "linked", _gone(claimed.function)
        elif len(rows) < len(claimed.passed) and self.heirs.of(claimed):
            labels = {_label(row.nodeid) for row in rows}
            yield "linked", _gone(next(n for n in claimed.passed if _label(n) not in labels))


def with_losses(proof: CriterionProof, owed: Sequence[ClaimedTest]) -> CriterionProof:
    """Another evidence source's tests have only names, so a new name may stand for an old one."""
    then = [nodeid for each in owed for nodeid in each.passed]
    now = {test.nodeid for test in proof.tests}
    if len(now) >= len(then) or proof.checks["linked"].result == "no":
        return proof
    gone = _gone(next(nodeid for nodeid in then if nodeid not in now))
    return replace(proof, checks={**proof.checks, "linked": gone})


def _may_be_of(criterion: Criterion, test: Test) -> bool:
    """A row's id can change with its values, so then its link must tell."""
    ids = {claim.id.rpartition("/")[2] for claim in test.claims}
    return criterion.id in ids or is_named(criterion, test.nodeid) or not _label(test.nodeid)


def _label(nodeid: str) -> str:
    return nodeid.removeprefix(function_of(nodeid))


def _gone(nodeid: str) -> Check:
    step = (
        "Restore it. If it was rewritten under another name, mark it with the DRAFT's id and "
        "the criterion's, as in `01-01/AC-1`. To retire it, settle a DRAFT that `replaces:` it."
    )
    return Check("no", f"{nodeid} is gone, or is no longer collected", step)


def _hollowed(claimed: ClaimedTest, ran: list[TestProof]) -> Iterator[Fault]:
    name = function_of(ran[0].nodeid)
    if claimed.strength and all(row.checks["asserted"].result == "no" for row in ran):
        yield "asserted", Check("no", f"{name}: {ran[0].checks['asserted'].reason}", _RESTORE)
    elif claimed.strength == "value" and {row.strength for row in ran} <= {"presence", "catch-all"}:
        reason = f"{name} compared a value, and now checks only for presence, type or any error"
        yield "asserted", Check("no", reason, _RESTORE)
    is_seen = all(row.checks["exercised"].result != "unknown" for row in ran)
    if claimed.uses_product and is_seen and not any(row.uses_product for row in ran):
        step = "Call the real code, not a mock or a copy of it."
        yield "exercised", Check("no", f"{name} no longer runs any product code", step)
