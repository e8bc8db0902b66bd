"""Applies the three rules to a change, and turns what they find into verdicts and doubts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cadence.evidence.change.diff import Change
from cadence.evidence.language.units import UnitKind
from cadence.evidence.python.changed_units import ChangedUnit
from cadence.evidence.python.replay_targets import Target
from cadence.evidence.python.syntax.nodes import last_name
from cadence.evidence.python.syntax.source import nodes_of
from cadence.evidence.python.written_answers import entries_in
from cadence.evidence.replay.exploration import Site
from cadence.evidence.replay.hard_coded.evidence import Suspicion
from cadence.evidence.replay.hard_coded.plan import Plan
from cadence.evidence.replay.hard_coded.pytest_signs import judge_signs
from cadence.evidence.replay.hard_coded.stubs import judge_stub
from cadence.evidence.replay.hard_coded.tables import TableRule
from cadence.evidence.runs.replay_runner import ReplayRunner
from cadence.model.draft import Criterion
from cadence.model.proof import UnitProof


def find_hard_coding(
    change: Change, sites: Sequence[Site], criteria: Sequence[Criterion], runner: ReplayRunner
) -> list[Suspicion]:
    """At most one suspicion for each unit. `criteria` are those of the DRAFT, if there is one."""
    plan = Plan(criteria)
    found: list[Suspicion | None] = []
    for changed in () if plan.is_about_pytest else change.python_units:
        found += judge_signs(changed, sites, runner)
    for site in sites:
        for target in site.targets:
            found.append(_judge_entries(change, site, target, plan))
            if target.changed:
                found.append(judge_stub(site, target.changed, change.now(target.path), plan))
    surest_last = sorted(filter(None, found), key=lambda each: each.is_sure)
    return list({each.unit: each for each in surest_last}.values())


def _judge_entries(change: Change, site: Site, target: Target, plan: Plan) -> Suspicion | None:
    units = [*filter(None, [target.changed]), *_tables_read_by(target, change)]
    old = entries_in([statement for changed in units for statement in changed.before])
    known = {(entry.key, entry.answer) for entry in old}
    edited = {statement for changed in units for statement in changed.changed}
    new = []
    for entry in entries_in([statement for changed in units for statement in changed.statements]):
        # Under an edited condition, the line with the answer may be as it was.
        is_edited = not edited.isdisjoint((entry.statement, *entry.statement.ancestors()))
        if is_edited and (entry.key, entry.answer) not in known:
            new.append(entry)
    return TableRule(site, new, old, plan).judge(units[0].unit) if new else None


def _tables_read_by(target: Target, change: Change) -> Iterator[ChangedUnit]:
    """The changed constants and class attributes of its file that the function names."""
    statements = change.now(target.path).at(frozenset(target.lines))
    names = set(map(last_name, nodes_of(statements)))
    for changed in change.python_units:
        unit = changed.unit
        is_nearby = unit.kind is UnitKind.NAME and unit.path == target.path
        if is_nearby and any(statement.bound_names & names for statement in changed.changed):
            yield changed


def with_suspicions(proof: UnitProof, suspicions: Sequence[Suspicion]) -> UnitProof:
    """That its tests notice every fault in it is no defence: each listed answer has its test."""
    for each in suspicions:
        if each.is_sure and (each.unit.path, each.unit.name) == (proof.path, proof.name):
            proof = replace(proof, verdict="hard-coded", reason=each.reason, refuses=True)
            return replace(proof, next_step=each.next_step, survivors=(), calls=each.calls)
    return proof


def doubts_among(suspicions: Sequence[Suspicion]) -> tuple[str, ...]:
    return tuple(
        f"{each.unit.path}:{each.line} {each.unit.name} may be hard-coded: {each.reason}."
        for each in suspicions
        if not each.is_sure
    )
