"""The evidence source for other languages: hands the runs of `junit.command` to the one judge."""

from collections.abc import Collection
from dataclasses import replace

from cadence.evidence.checks.outcomes import UserSelection
from cadence.evidence.runs.executor import Executor
from cadence.evidence.sources.junit.inspector import UNSEEN_CHECKS, JunitInspector
from cadence.evidence.sources.junit.links import JunitLinker
from cadence.evidence.sources.junit.runner import JunitRunner, junit_wording
from cadence.evidence.sources.junit.suite import JunitSuite
from cadence.evidence.suite.old_suite import AllowedChanges, OldSuite
from cadence.evidence.verdict.judge import Judge, LinkedCriterion
from cadence.hookspecs import hookimpl
from cadence.model.config import Config
from cadence.model.draft import Criterion, Draft
from cadence.model.proof import CriterionProof

EVIDENCE = "junit"
_LOWER_THE_FLOOR = (
    'Have a person set `floor = "passing"` in .cadence/config.toml, and approve again.'
)


class JunitSource:
    """Answers for a project that sets `junit.command`. All its criteria share the same runs."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._runner = JunitRunner(executor)

    @hookimpl(trylast=True)
    def cadence_evidence(
        self, config: Config, draft: Draft, criterion: Criterion
    ) -> CriterionProof | None:
        full = self._executor.full
        links = JunitLinker(self._runner, draft, full).links(criterion)
        if not (links.tests or links.stale) and self._has_pytest_files():
            return None  # It may be meant for pytest, of which more can be said.
        if links.unmatched:
            links.tests.clear()  # It is refused already, and the base would run the whole suite.
        inspector = JunitInspector(self._runner, junit_wording(draft.id), full)
        judge = Judge(inspector, self._runner.now, UserSelection())
        proof = replace(judge.judge(LinkedCriterion(criterion, links)), evidence=EVIDENCE)
        if links.tests and config.floor != "passing":
            return _advising_a_lower_floor(proof)
        return proof

    def suite(self, draft: Draft, replaced: Collection[str]) -> OldSuite:
        """The command's suite, for the suite check."""
        linked: set[str] = set()
        if not self._runner.now.fault:  # A broken run is refused, with no need to run the base.
            linker = JunitLinker(self._runner, draft, full=True)
            for criterion in draft.criteria:
                linked.update(test.nodeid for test in linker.links(criterion).tests)
        return JunitSuite(self._runner, junit_wording(draft.id), AllowedChanges(linked, replaced))

    def _has_pytest_files(self) -> bool:
        layout = self._executor.change.layout
        return any(map(layout.is_test_module, layout.files))


def _advising_a_lower_floor(proof: CriterionProof) -> CriterionProof:
    """No change to the tests can make the unknown checks known, so that is the only next step."""
    checks = dict(proof.checks)
    for name in UNSEEN_CHECKS:
        checks[name] = replace(checks[name], next_step=_LOWER_THE_FLOOR)
    return replace(proof, checks=checks)
