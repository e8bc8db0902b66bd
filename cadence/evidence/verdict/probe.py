"""A variant, with what the prober must know to run it and to read the results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from cadence.evidence.language.mutants import Mutant, MutantKind
from cadence.evidence.runs.launcher import Job
from cadence.evidence.runs.variant_runner import VariantRunner
from cadence.sandbox.variant import Detail, Variant, VariantKind


@dataclass(frozen=True)
class Probe:
    """A variant, and how to run and read it."""

    variant: Variant
    kind: MutantKind | None = None
    """None for old code."""
    needs_process: bool = True
    """A fork will not do, since the code runs on import."""
    tells_if_reached: bool = False
    trace: bool = False

    @classmethod
    def of(cls, mutant: Mutant, on_import: bool) -> "Probe":
        kind = VariantKind.DECOY if mutant.kind.is_decoy else VariantKind.MUTANT
        variant = Variant(kind, {mutant.unit.path: mutant.mutated_file()}, mutant.id)
        return cls(variant, mutant.kind, on_import, mutant.tells_if_reached)

    def sparing(self, calls: Mapping[str, Sequence[str]]) -> "Probe":
        """The same mutant, asleep during these calls of each test."""
        return replace(self, variant=replace(self.variant, spared=calls))

    def job(self, runner: VariantRunner, tests: Sequence[str], is_repeat: bool = False) -> Job:
        """Its run on these tests. A repeat need only tell whether they fail."""
        detail = Detail.LINES if self.trace else Detail.CALLS
        return runner.job(
            self.variant, tests, Detail.OUTCOME if is_repeat else detail, self.needs_process
        )
