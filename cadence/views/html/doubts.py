"""What a reviewer should distrust, the worst first."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from cadence.gates.proof import COVERAGE, FLOOR
from cadence.model.loop import TROUBLED
from cadence.model.phase_view import PhaseView
from cadence.model.proof import CriterionProof, Fault, Report, Suite, Survivor, UnitProof
from cadence.views.proof.differences import MOST_DIFFERENCES, unpinned
from cadence.views.text import counted

Level = Literal["high", "medium"]
_MOST_NAMED, _MOST_APART = 4, 3
_OF_CRITERIA = (FLOOR, COVERAGE)
"""Gates whose waivers are told with the criteria that they excuse."""


@dataclass(frozen=True)
class Doubt:
    """One thing in a report that a reviewer should look at."""

    level: Level
    title: str
    detail: str
    section: str
    """The id of the part of the page that shows it."""


def doubt_data(doubt: Doubt) -> dict[str, Any]:
    return {
        "level": doubt.level,
        "title": doubt.title,
        "detail": doubt.detail,
        "section": doubt.section,
    }


def headline(account: PhaseView) -> str:
    if account.report:
        verdicts = [proof.verdict for proof in account.report.criteria]
        total = counted(len(verdicts), "criterion", "criteria")
        return f"{verdicts.count('proven')} of {total} proven"
    if account.state == "recorded":
        return f"{counted(len(account.claims), 'criterion', 'criteria')} recorded, none proven"
    return "nothing measured"


def anchor(criterion: str) -> str:
    return f"criterion-{criterion}"


def doubts_of(account: PhaseView) -> list[Doubt]:
    found = [Doubt("high", fault, "", "") for fault in account.faults]
    found += _of_report(account.report) if account.report else _unmeasured(account)
    found += [*_excuses(account), *_of_lines(account), *_of_gates(account), *_of_tasks(account)]
    return sorted(found, key=lambda doubt: doubt.level != "high")


def survivors_of(proofs: Sequence[CriterionProof]) -> dict[Survivor, list[str]]:
    """Each breakage once, in the order of the code, with the criteria that missed it."""
    found: dict[Fault, tuple[Survivor, list[str]]] = {}
    for proof in proofs:
        for survivor in proof.survivors:
            _, names = found.setdefault(survivor.fault, (survivor, []))
            if proof.criterion.id not in names:
                names.append(proof.criterion.id)
    return dict(found[key] for key in sorted(found))


def _some(names: Sequence[str], separator: str = ", ") -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
    return separator.join(names[:_MOST_NAMED]) + more


def _unmeasured(account: PhaseView) -> Iterator[Doubt]:
    if account.state == "recorded":
        detail = "The TypeScript tool settled this phase. None of the checks was made."
        yield Doubt("medium", "Its evidence is recorded, not proven", detail, "matrix")
    elif account.state == "refused":
        detail = "The phase is still open. Take it over with `cadence draft approve`."
        yield Doubt("high", "The TypeScript tool refused to settle it", detail, "gates")
    elif not account.faults:
        yield Doubt("high", "Nothing is measured", "This is not the active DRAFT.", "")
    for claim in account.claims:
        if not claim.passed:
            yield Doubt("high", f"{claim.id} is recorded as failed", claim.note, "matrix")


def _of_report(report: Report) -> Iterator[Doubt]:
    yield from (Doubt("high", error.message, error.next_step, "") for error in report.errors)
    yield from _of_criteria(report.criteria)
    yield from _of_units(report.functions)
    for each in unpinned(report.replayed)[:MOST_DIFFERENCES]:
        title = f"`{each.function}` behaves differently, and no test pins it"
        yield Doubt("high" if each.refuses else "medium", title, f"`{each}`", "differences")
    for proof in report.criteria:
        if proof.warnings:
            title = f"{proof.criterion.id} has {counted(len(proof.warnings), 'warning')}"
            yield Doubt("medium", title, proof.warnings[0], anchor(proof.criterion.id))
    yield from (Doubt("medium", warning, "", "") for warning in report.warnings)
    if report.suite:
        yield from _of_suite(report.suite)
    else:
        yield Doubt("medium", "The whole suite and the gates have not run", "Settle runs them.", "")


def _of_criteria(proofs: Sequence[CriterionProof]) -> Iterator[Doubt]:
    """Many with one shortcoming share a line, so that they crowd out nothing else."""
    groups = defaultdict(list)
    for proof in proofs:
        groups[_standing(proof)].append(proof)
    for standing, group in groups.items():
        if standing:
            level: Level = "high" if group[0].verdict in ("waived", "unproven") else "medium"
            names = [proof.criterion.id for proof in group]
            if len(group) > _MOST_APART:
                title = f"{len(group)} criteria are {standing}"
                yield Doubt(level, title, _some(names), "matrix")
                continue
            for name, proof in zip(names, group, strict=True):
                yield Doubt(level, f"{name} is {standing}", _why(proof), anchor(name))


def _of_units(units: Sequence[UnitProof]) -> Iterator[Doubt]:
    """As with criteria, many that have one verdict share a line."""
    groups = defaultdict(list)
    for unit in units:
        if not unit.holds:
            groups[unit.verdict, unit.refuses].append(unit)
    for (verdict, refuses), group in groups.items():
        level: Level = "high" if refuses else "medium"
        if len(group) > _MOST_APART:
            names = [f"`{unit.name or unit.path}`" for unit in group]
            title = f"{len(group)} changed functions are {verdict}"
            yield Doubt(level, title, _some(names), "functions")
            continue
        for unit in group:
            yield Doubt(level, f"{unit.title} is {verdict}", unit.reason, "functions")


def _standing(proof: CriterionProof) -> str:
    if proof.verdict == "passing":
        return "passing, not proven" if proof.checks["passed"].holds else "not checked"
    if proof.verdict == "proven":
        return "proven by an exit status alone" if proof.evidence == "command-only" else ""
    return "unproven" if proof.verdict == "unproven" else f"{proof.verdict}, not proven"


def _why(proof: CriterionProof) -> str:
    if proof.note or not proof.shortfall:
        return proof.note and _quoted(proof.note)
    name, check = proof.shortfall
    return f"`{name}` is {check.result}: {check.reason}."


def _quoted(words: str) -> str:
    return f"\u201c{words}\u201d"


def _of_suite(suite: Suite) -> Iterator[Doubt]:
    if problems := [problem.message for problem in suite.problems]:
        yield Doubt("high", "The suite is not whole", _some(problems, " "), "suite")
    for names, what in (
        (list(suite.changed_expectations), "changed to expect something else"),
        (suite.retired, "retired"),
        (suite.failed_on_base, "failing, as on the base"),
    ):
        if names:
            title = f"{counted(len(names), 'old test')} {what}"
            yield Doubt("medium", title, _some([f"`{name}`" for name in names]), "suite")


def _excuses(account: PhaseView) -> Iterator[Doubt]:
    criteria = account.report.criteria if account.report else ()
    told = {proof.note for proof in criteria if proof.verdict == "waived"}
    for waiver in account.waivers:
        if not (waiver.gate in _OF_CRITERIA and waiver.reason in told):
            title = f"The gate {waiver.gate} is waived"
            yield Doubt("high", title, _quoted(waiver.reason), "excuses")
    terms = []
    for amendment in account.amendments:
        terms += [difference.term for difference in amendment.differences]
    if terms:
        detail = _some(list(dict.fromkeys(terms)))
        yield Doubt("medium", "The contract was amended after approval", detail, "excuses")


def _of_lines(account: PhaseView) -> Iterator[Doubt]:
    if survivors := survivors_of(account.report.criteria if account.report else ()):
        places = list(dict.fromkeys(f"`{survivor.path}:{survivor.line}`" for survivor in survivors))
        title = f"{counted(len(survivors), 'mutant')} survived"
        yield Doubt("medium", title, _some(places), "mutants")
    if account.report and account.report.unrun is not None:
        runner, missed = "test", [f"`{e.path}:{e.line}`" for e in account.report.stray_lines]
    else:
        runner = "criterion"
        missed = [f"`{line.path}:{line.line}`" for line in account.changed if not line.criteria]
    if missed:
        title = f"{counted(len(missed), 'changed statement')} run by no {runner}"
        yield Doubt("medium", title, _some(missed), "diff")


def _of_gates(account: PhaseView) -> Iterator[Doubt]:
    named = {waiver.gate for waiver in account.waivers}
    for result in account.gates:
        if result.status == "waived" and result.gate not in named:
            yield Doubt("high", f"The gate {result.gate} is waived", result.note, "gates")
        if result.warnings:
            title = f"The gate {result.gate} has {counted(len(result.warnings), 'warning')}"
            yield Doubt("medium", title, result.warnings[0], "gates")
    idle = [result.gate for result in account.gates if result.status == "not-run"]
    if idle and account.report:
        yield Doubt("medium", f"{counted(len(idle), 'gate')} did not run", _some(idle), "gates")


def _of_tasks(account: PhaseView) -> Iterator[Doubt]:
    for name, task in account.tasks.items():
        if task.status in TROUBLED:
            yield Doubt("medium", f"Task {name} is {task.status}", task.notes, "gates")
