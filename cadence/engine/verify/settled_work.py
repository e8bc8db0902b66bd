"""The part of a branch that its settled phases answer for, which needs no second judgement."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING

from cadence.engine.verify.pipeline import run_suite
from cadence.evidence.runs.executor import Executor
from cadence.evidence.verdict.full import UnitScope
from cadence.evidence.verdict.judge import LinkedCriterion
from cadence.model.proof import CriterionProof, Suite
from cadence.workspace.runner import SuiteRun

if TYPE_CHECKING:
    from cadence_pytest_plugin.protocol.request import RunRequest


class SettledWork:
    """What the judgement of a branch's changes asks about its phases.

    This class gives the answers of a branch with none, and is what `verify changes` uses.
    `verify branch` has a subclass. What its phases judged is known once `run_suite` has returned.
    """

    frozen_settings: Collection[str] = ()
    """The configuration keys whose values on the branch were approved with a phase."""
    files: Collection[str] = ()
    """Those that the new phases were settled with."""
    linked: Collection[str] = ()
    """The test functions of the new phases' criteria."""
    replaced: Collection[str] = ()
    """Selectors of the tests that the new phases retire."""
    proofs: Sequence[CriterionProof] = ()
    """Of the new phases' criteria."""
    tests_by_criterion: Mapping[str, Sequence[str]] = MappingProxyType({})
    """The node ids of today's tests for every phase's criteria, by names such as `01-01/AC-2`."""
    outputs: Sequence[Path] = ()
    """Files that are no part of the work, such as the shards' records."""
    notes: Sequence[str] = ()
    """Warnings about the suite's run."""

    def run_suite(self, executor: Executor, request: "RunRequest") -> SuiteRun:
        """The suite's run in the user's tree, which the phases may use too."""
        return run_suite(executor, request)

    def other_cases(self, cases: Sequence[LinkedCriterion]) -> list[LinkedCriterion]:
        """The cases, less those whose tests a phase has judged."""
        return list(cases)

    def other_units(self, scope: UnitScope) -> UnitScope:
        """The scope, less the units that a phase has judged."""
        return scope

    def without_waived(self, suite: Suite) -> Suite:
        """The suite, less the problems that a person accepted when a phase was settled."""
        return suite
