"""What a SUMMARY claims, and what became of each claim when it was checked again."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from cadence.model.confirmation import Confirmation
from cadence.model.draft import Criterion
from cadence.model.line_coverage import LineCoverage
from cadence.model.loop import Amendment, Attestation, Waiver
from cadence.model.proof import CriterionProof, Problem, Report, UnitProof
from cadence.model.record import Test
from cadence_pytest_plugin.protocol.nodeid import function_of

Mode = Literal["single", "changed", "all"]
Status = Literal[
    "proven", "passing", "holds", "drifted", "replaced", "attested", "waived", "recorded",
    "not-checked",
]  # fmt: skip
"""`proven` and `passing` come from seven checks. `recorded` is the TypeScript tool's word alone."""
STANDING = ("proven", "passing", "holds")


@dataclass(frozen=True)
class ClaimedTest:
    """A test function as settle saw it."""

    function: str
    digest: str
    passed: tuple[str, ...]
    """The node ids of its rows that passed."""
    proves: bool
    strength: str
    uses_product: bool
    was_sensitive: bool = False
    helpers: frozenset[str] = frozenset()
    """The digests of the helpers that its rows ran. 0.1.0 stored none."""

    def own_rows(self, rows: Iterable[Test]) -> list[Test]:
        """Those of the function's rows that were settled. Others may be another criterion's."""
        labels = {nodeid.removeprefix(self.function) for nodeid in self.passed}
        return [row for row in rows if row.nodeid.removeprefix(function_of(row.nodeid)) in labels]


@dataclass(frozen=True)
class ClaimedCriterion:
    id: str
    verdict: str
    passed: bool
    evidence: str = ""
    tests: tuple[ClaimedTest, ...] = ()
    caught_mutant: bool = False
    note: str = ""
    caught_in: str = ""
    """The file that held the mutant."""
    failed_before: bool = False


@dataclass(frozen=True)
class Claims:
    draft: str
    is_ours: bool
    """False for the TypeScript tool's SUMMARY, which names no tests."""
    digest: str
    """Tells one SUMMARY from another. A later confirmation leaves it as it is."""
    is_intact: bool
    criteria: tuple[ClaimedCriterion, ...]
    completed_at: str = ""
    base: str = ""
    is_accepted: bool = True
    terms: Mapping[str, str] = field(default_factory=dict)
    """As they were approved."""
    meanings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Of the criteria, as they were settled."""
    waivers: tuple[Waiver, ...] = ()
    findings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each gate, the messages of what it objected to and a waiver let pass."""
    moved: Mapping[str, str] = field(default_factory=dict)
    attestations: tuple[Attestation, ...] = ()
    amendments: tuple[Amendment, ...] = ()
    confirmed_later: Confirmation = Confirmation.NOBODY
    ended: tuple[str, ...] = ()
    """The older tests that this work retired, or whose expectations it changed."""
    files: tuple[str, ...] = ()
    """Those that the work changed."""
    pins_expectations: bool = False
    """False for what 0.1.0 settled, when later work could change a test without `replaces:`."""
    judges_units: bool = False
    """False for what 0.1.0 settled, which gave no verdict on each changed function."""

    @property
    def unconfirmed(self) -> list[str]:
        if self.confirmed_later.is_given:
            return []
        attested = [criterion.id for criterion in self.criteria if criterion.verdict == "attested"]
        return unconfirmed(self.waivers, attested, self.attestations, self.amendments)


def unconfirmed(
    waivers: Iterable[Waiver],
    attested: Iterable[str],
    attestations: Iterable[Attestation],
    amendments: Iterable[Amendment],
) -> list[str]:
    """What stands in for evidence with no person behind it, each in a phrase.

    `attested` are the criteria whose verdicts rest on an attestation. Others decide nothing.
    """
    # Of two waivers of one gate, the confirmed one counts.
    given = {(w.gate, w.criterion): w for w in sorted(waivers, key=_is_confirmed)}
    found = []
    for waiver in given.values():
        if not _is_confirmed(waiver):
            found.append(f"the waiver of {waiver.criterion or waiver.gate} ({waiver.reason})")
    said = {attestation.criterion: attestation for attestation in attestations}
    for name in attested:
        attestation = said.get(name, Attestation(name, True, "no note"))
        if not attestation.confirmed_by.is_given:
            found.append(f"the attestation of {name} ({attestation.note})")
    for amendment in amendments:
        for change in () if amendment.confirmed_by.is_given else amendment.differences:
            before, after = change.before or "absent", change.after or "absent"
            found.append(f"a change to {change.term} after approval (`{before}` to `{after}`)")
    return found


def _is_confirmed(waiver: Waiver) -> bool:
    return waiver.confirmed_by.is_given


@dataclass(frozen=True)
class Rechecked:
    criterion: Criterion
    claimed: ClaimedCriterion
    status: Status
    proof: CriterionProof | None = None
    problems: tuple[Problem, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class PhaseResult:
    phase: str
    draft: str
    draft_path: str
    summary_path: str
    criteria: tuple[Rechecked, ...] = ()
    problems: tuple[Problem, ...] = ()
    """Faults of the SUMMARY itself."""
    warnings: tuple[str, ...] = ()
    base: str = ""
    """Set if all the checks were repeated."""
    functions: tuple[UnitProof, ...] = ()
    """The verdict on each unit that changed since that base."""

    @property
    def ok(self) -> bool:
        return not self.problems and not self.faults

    @property
    def faults(self) -> int:
        """How many criteria and units refuse."""
        failed = [checked for checked in self.criteria if checked.problems]
        return len(failed) + sum(unit.refuses for unit in self.functions)


@dataclass(frozen=True)
class PhasesVerified:
    mode: Mode
    results: tuple[PhaseResult, ...]
    tests_passed: bool | None
    """None if no test ran."""

    @property
    def ok(self) -> bool:
        return all(each.ok for each in self.results)


@dataclass(frozen=True)
class BranchVerified:
    """What `verify branch` found."""

    report: Report
    """On the suite, and on the changes that no new phase answers for."""
    changes_ok: bool
    phases: PhasesVerified
    override: str = ""
    """The label by which a person lets this pull request pass, if it has one."""
    coverage: LineCoverage | None = None
    """The lines that the suite ran, if they were asked for."""

    @property
    def is_overridden(self) -> bool:
        """Whether it passes only because of the label."""
        return bool(self.override) and not (self.changes_ok and self.phases.ok)

    @property
    def ok(self) -> bool:
        return bool(self.override) or (self.changes_ok and self.phases.ok)

    @property
    def functions(self) -> tuple[UnitProof, ...]:
        """The verdict on each changed unit, whether a new phase judged it or not."""
        of_phases = [unit for result in self.phases.results for unit in result.functions]
        return tuple(dict.fromkeys((*of_phases, *self.report.functions)))
