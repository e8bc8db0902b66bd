"""The evidence sources, which answer for criteria that no pytest test is linked to."""

from cadence.engine.extensions.plugins import other_evidence
from cadence.evidence.runs.executor import Executor
from cadence.model.draft import Criterion, Draft
from cadence.model.proof import CriterionProof


class EvidenceSources:
    """Make one for each executor, so that its criteria share their runs."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor

    def proof(self, draft: Draft | None, criterion: Criterion) -> CriterionProof | None:
        """What the first source that answers for the criterion makes of it."""
        return other_evidence(self._executor.config, draft, criterion, self._executor)
