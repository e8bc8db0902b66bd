"""From the findings of a replay to the differences that a report shows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from cadence.evidence.python.replay_targets import Target
from cadence.evidence.replay.comparison import described, pinning
from cadence.evidence.replay.exploration import Site, conditions_for
from cadence.evidence.replay.search import DifferenceSearch, Finding, in_turns_by_function
from cadence.evidence.replay.thoroughness import ran_every_line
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

    Most differences in a feature are its purpose. One counts as pinned if a test that fails on
    the base calls the same function, runs the same changed lines, and gets the same sort of outcome.
    """

    def __init__(self, targets: Sequence[Target], intent: Intent, runner: ReplayRunner) -> None:
        self._targets, self._intent = targets, intent
        self._search = DifferenceSearch(runner)

    def judge(self, sites: Sequence[Site]) -> Replayed:
        comparable = [site for site in sites if self._is_comparable(site)]
        findings = self._search.run(comparable, self._is_news, self._refuses)
        compared = [target for target in self._targets if self._was_compared(target)]
        return Replayed(
            tuple(map(self._difference, self._one_for_each_cause(self._in_order(findings)))),
            calls=len(self._search.compared),
            compared=tuple(target.id for target in compared if target.changed),
            not_compared={
                target.id: _why_not(target, sites)
                for target in self._targets
                if target.changed and target.changed.before and target not in compared
            },
            claims_to_keep=bool(self._intent.kept),
            invalid=tuple(each for each in self._intent.invalid if _has_excused(each, sites)),
            ran_every_line=tuple(target.id for target in compared if self._ran_every_line(target)),
        )

    def _ran_every_line(self, target: Target) -> bool:
        old, new = self._search.compared_on_base, self._search.compared
        return target.changed is not None and ran_every_line(target.changed, old, new)

    def _is_comparable(self, site: Site) -> bool:
        is_redecorated = any(t.has_new_decorators and _is_called(t, site) for t in self._targets)
        return not is_redecorated and any(map(_has_an_old_version, site.targets))

    def _is_news(self, finding: Finding) -> bool:
        return self._refuses(finding) or not self._is_pinned(finding)

    def _refuses(self, finding: Finding) -> bool:
        """It ran no function that is meant to change."""
        ran = [target for target in self._targets if _ran(target, finding.new)]
        return all(target.id in self._intent.kept for target in ran or finding.site.targets)

    def _is_pinned(self, finding: Finding) -> bool:
        for other in self._search.of_seeds:
            is_noticed = other.trial.test in self._intent.failing_on_base
            is_alike = other.site is finding.site and other.outcomes == finding.outcomes
            if is_noticed and is_alike and self._route(other) == self._route(finding):
                return True
        return False

    def _route(self, finding: Finding) -> object:
        """The targets that the new code ran, each with the changed lines that it ran."""
        route = []
        for target in self._targets:
            if _ran(target, finding.new):
                ran = finding.new.lines[target.path]
                changed = target.changed.changed if target.changed else ()
                firsts = [each.first for each in changed if not ran.isdisjoint(each.lines)]
                route.append((target.id, *firsts))
        return tuple(route)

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

    def _one_for_each_cause(self, findings: Sequence[Finding]) -> list[Finding]:
        """One slip shows for many inputs, and through each caller. The most direct call is kept."""
        by_cause: dict[object, Finding] = {}
        for finding in sorted(findings, key=lambda each: not self._is_direct(each)):
            by_cause.setdefault((self._cause(finding), self._is_pinned(finding)), finding)
        return [finding for finding in findings if finding in by_cause.values()]

    def _cause(self, finding: Finding) -> object:
        """A result of another type is one change, whichever lines made it."""
        old, new = finding.old, finding.new
        if old.result and new.result:
            kinds = (old.result.kind, new.result.kind)
            if kinds[0] != kinds[1] and "None" not in kinds:
                return finding.site.function, kinds
        return self._route(finding), old.status, new.status, new.raised

    def _is_direct(self, finding: Finding) -> bool:
        return any(_is_called(target, finding.site) for target in finding.site.targets)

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


def _is_called(target: Target, site: Site) -> bool:
    """Whether it is the site's own function, and not one that the site leads to."""
    seed = site.seeds[0].seed
    return seed.targets.get(target.id) == 0 and target.name.rpartition(".")[2] == seed.name


def _ran(target: Target, answer: Answer) -> bool:
    return any(line in target.lines for line in answer.lines.get(target.path, ()))


def _why_not(target: Target, sites: Sequence[Site]) -> str:
    statuses = [a.status for site in sites if target in site.targets for a in site.answers.values()]
    if target.has_new_decorators:
        return _REDECORATED
    if not statuses:
        return _NOT_REACHED
    return _WHY_NOT.get(statuses[0], _NOT_ACCEPTED)


def _has_excused(declaration: str, sites: Sequence[Site]) -> bool:
    for site in sites:
        has_invalid = any(answer.status is Status.INVALID for answer in site.answers.values())
        if has_invalid and conditions_for(site.function, [declaration]):
            return True
    return False
