"""What a runner can tell the judge about a test, beyond its outcome."""

from typing import Protocol

from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.examiner import examine
from cadence.evidence.checks.wording import Wording, wording_for
from cadence.evidence.python.testing.suspects import naming_the_hook
from cadence.model.draft import Kind
from cadence.model.proof import TestProof
from cadence.model.record import Test


class Inspector(Protocol):
    """Answers the judge's questions about one runner's tests.

    A method with a body gives the answer of a runner that cannot tell. Subclass this, and override
    what your runner knows.
    """

    wording: Wording

    def examine(self, test: Test, kind: Kind) -> TestProof:
        """The checks that one test must meet together, with `unknown` for a missing fact."""
        raise NotImplementedError

    def why_always_skipped(self, test: Test) -> str:
        """Why a skipped test would run on no machine. Empty if it may run on some."""
        return ""

    def is_edited(self, test: Test) -> bool:
        """Whether the work is known to have added or changed the test."""
        return False

    def naming_the_hook(self) -> str:
        """The end of a sentence, which names the hook that turned a failure into a pass."""
        return ""


class TracedInspector(Inspector):
    """Reads the lines that each test ran, beside its source."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self.wording = wording_for(analysis.change)

    def examine(self, test: Test, kind: Kind) -> TestProof:
        return examine(test, kind, self._analysis)

    def why_always_skipped(self, test: Test) -> str:
        return self._analysis.change.language(test.path).why_always_skipped(test)

    def is_edited(self, test: Test) -> bool:
        return self._analysis.change.is_edited(test)

    def naming_the_hook(self) -> str:
        return naming_the_hook(self._analysis.change)
