"""From the findings of a replay to the differences that a report shows."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from cadence.evidence.python.replay_targets import Target
from cadence.evidence.replay.comparison import described, pinning
from cadence.evidence.replay.exploration import Site, conditions_for
from cadence.evidence.replay.search import DifferenceSearch, Finding, in_turns_by_function
from cadence.evidence.runs.replay_runner import ReplayRunner, Trial
from cadence.model.replay import Answer, Difference, Replayed, Status

_WHY_NOT = {
    Status.BLOCKED: "it writes files, starts processes or uses the network",
    Status.ENDLESS: "it takes too long",
}
_NOT_REACHED = "no linked test reaches it by a call that can be made again"
_REDECORATED = "its decorators changed, and no test reaches it through a caller"
_NOT_ACCEPTED = "the old code accepts none of the tests' calls"


@dataclass(frozen=True)
class Intent:
    """What the work says of behaviour."""

    kept: Collection[str] = ()
    """The targets that must behave as they did."""
    failing_on_base: Collection[str] = ()
    """The tests that would notice a return to the old code."""
    invalid: Sequence[str] = ()
    """The declarations of invalid inputs."""


class DifferenceJudge:
    """Says which differences refuse the work, and which of the others a reviewer should see.

    Most differences in a feature are its purpose. One counts as pinned if it is of the same kind as
    that of a call which a test makes, and that test fails on the base.
    """

    def __init__(self, targets: Sequence[Target], intent: Intent, runner: ReplayRunner) -> None:
        self._targets, self._intent = targets, intent
        self._search = DifferenceSearch(runner)

    def judge(self, sites: Sequence[Site]) -> Replayed:
        comparable = [site for site in sites if any(map(_has_an_old_version, site.targets))]
        findings = self._search.run(comparable, self._is_news, self._refuses)
        distinct: dict[str, Finding] = {}
        for finding in self._in_order(findings):
            distinct.setdefault(str(finding.trial), finding)
        compared = [target for target in self._targets if self._was_compared(target)]
        return Replayed(
            tuple(map(self._difference, self._nearest_to_their_cause(distinct.values()))),
            calls=len(self._search.compared),
            compared=tuple(target.id for target in compared if target.changed),
            not_compared={
                target.id: _why_not(target, sites)
                for target in self._targets
                if target.changed and target.changed.before and target not in compared
            },
            claims_to_keep=bool(self._intent.kept),
            invalid=tuple(each for each in self._intent.invalid if _has_excused(each, sites)),
        )

    def _is_news(self, finding: Finding) -> bool:
        return self._refuses(finding) or not self._is_pinned(finding)

    def _refuses(self, finding: Finding) -> bool:
        """It ran no function that is meant to change."""
        ran = [target for target in self._targets if _ran(target, finding.new)]
        return all(target.id in self._intent.kept for target in ran or finding.site.targets)

    def _is_pinned(self, finding: Finding) -> bool:
        for other in self._search.of_seeds:
            if other.trial.test in self._intent.failing_on_base and other.kind == finding.kind:
                return True
        return False

    def _in_order(self, findings: Sequence[Finding]) -> list[Finding]:
        """Those that refuse come first, and those that are pinned last."""
        ordered = in_turns_by_function(sorted(findings, key=self._expectedness))
        return sorted(ordered, key=lambda each: (not self._refuses(each), self._is_pinned(each)))

    def _expectedness(self, finding: Finding) -> tuple[float, ...]:
        """Least for a likely input that now crashes, or whose function no test shows to change."""
        has_new_sign, varied, *size = finding.oddness
        is_a_crash = not finding.new.accepts
        is_meant_to_change = any(other.site is finding.site for other in self._search.of_seeds)
        return has_new_sign, varied > 1, not is_a_crash, is_meant_to_change, *size

    def _nearest_to_their_cause(self, findings: Iterable[Finding]) -> list[Finding]:
        """A difference shows through each caller too. Those that add no line to it are left out."""
        shown: dict[object, Finding] = {}
        for finding in findings:
            lines = [
                finding.new.lines.get(target.path, frozenset()).intersection(target.lines)
                for target in self._targets
            ]
            is_own = any(target.name == finding.site.function for target in self._targets)
            cause = (tuple(lines), finding.new.status, finding.kind if is_own else None)
            shown.setdefault(cause, finding)
        return list(shown.values())

    def _difference(self, finding: Finding) -> Difference:
        trial, first = finding.trial, finding.mismatches[0]
        was, now = described(finding.old, finding.new, first)
        return Difference(
            finding.site.function,
            str(trial),
            was,
            now,
            pinned=self._is_pinned(finding),
            refuses=self._refuses(finding),
            assertion=pinning(str(trial), finding.old, first),
            condition=_declaration_for(trial),
            tests=tuple(dict.fromkeys(seed.test for seed in finding.site.seeds)),
        )

    def _was_compared(self, target: Target) -> bool:
        return any(_ran(target, answer) for answer in self._search.compared)


def _declaration_for(trial: Trial) -> str:
    """What would declare this input invalid. It is "" if no plain parameter was varied."""
    usual = dict(trial.seed.arguments)
    varied = []
    for name, value in trial.arguments:
        has_objects = any(part.kind == "new" for part in value.walk())
        if value != usual[name] and value.is_literal and not has_objects and name.isidentifier():
            varied.append(f"{name} == {value}")
    return f"{trial.seed.function}: {' and '.join(varied)}" if varied else ""


def _has_an_old_version(target: Target) -> bool:
    return target.changed is None or bool(target.changed.before)


def _ran(target: Target, answer: Answer) -> bool:
    return any(line in target.lines for line in answer.lines.get(target.path, ()))


def _why_not(target: Target, sites: Sequence[Site]) -> str:
    statuses = [a.status for site in sites if target in site.targets for a in site.answers.values()]
    if not statuses:
        return _REDECORATED if target.has_new_decorators else _NOT_REACHED
    return _WHY_NOT.get(statuses[0], _NOT_ACCEPTED)


def _has_excused(declaration: str, sites: Sequence[Site]) -> bool:
    for site in sites:
        has_invalid = any(answer.status is Status.INVALID for answer in site.answers.values())
        if has_invalid and conditions_for(site.function, [declaration]):
            return True
    return False
