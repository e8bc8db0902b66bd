"""The six gates that ask a model."""

from functools import partial
from typing import get_args

from cadence.formats.state.review import review_suffix
from cadence.gates.bounds import own_changes
from cadence.hookspecs import Gate, Outcome, Settling, Stage, Work, hookimpl
from cadence.model.proof import Problem
from cadence.model.review import Finding, Review, ReviewGate, ReviewRequest
from cadence.reviewers.diffs import file_diff
from cadence.reviewers.rounds import review
from cadence.workspace.project import Phase, Project

_STAGES: dict[ReviewGate, Stage] = {
    "spec-review": "spec",
    "plan-review": "approve",
    "per-task-verify": "task",
    "deep-verify": "settle",
    "code-review": "settle",
    "security-audit": "settle",
}
_SET_ONE = (
    "Set one, as in `cadence config set reviewer.provider claude` (or anthropic, openai, local, "
    "codex). A DRAFT that is approved must then be approved again."
)


@hookimpl
def cadence_gates() -> list[Gate[Work]]:
    return [
        Gate(gate, partial(no_objection, gate), order, stages=(stage,))
        for order, (gate, stage) in enumerate(_STAGES.items(), 300)
    ]


def no_objection(gate: ReviewGate, work: Work) -> Outcome:
    if (reviewer := work.reviewer()) is None:
        needed = [Problem("The strict profile needs a reviewer, and none is set.", _SET_ONE)]
        return Outcome(needed if work.profile == "strict" else [], "no reviewer is set", ran=False)
    # Work that is refused anyway is still unfinished, so its review uses up no round.
    refusals = {result.gate for result in work.results if result.status == "refused"}
    keep = not work.dry_run and refusals <= set(get_args(ReviewGate))
    record = Phase(work.path).file(review_suffix(gate))
    lock = Project(work.root).local / "review.lock" if keep else None
    request = _request(gate, work)
    return _outcome(
        gate, review(request, reviewer, work.config.reviewer, record, lock, work.progress)
    )


def _request(gate: ReviewGate, work: Work) -> ReviewRequest:
    if gate in ("spec-review", "plan-review"):
        return ReviewRequest(gate, work.draft)
    files = own_changes(work)
    diff = {file.path: file_diff(file.old, file.new, file.path) for file in files}
    evidence = work.report if isinstance(work, Settling) else None
    return ReviewRequest(gate, work.draft, diff, evidence, work.task)


def _outcome(gate: ReviewGate, verdict: Review) -> Outcome:
    last, left = verdict.round, verdict.rounds_left
    hand_over = f"Have a person read the findings. They may pass `--waive {gate} --reason TEXT`."
    step = f"Fix it, and try again (rounds left: {left})." if left else hand_over
    problems = [
        Problem(_described(finding), step) for finding in last.findings if finding.blocks(gate)
    ]
    if verdict.status == "exhausted":
        message = "Every round ended in a refusal, so the newest work was not reviewed. The last:"
        problems.insert(0, Problem(message, step))
    warnings = [_described(finding) for finding in last.findings if not finding.blocks(gate)]
    warnings += [f"{path} was not reviewed: the service failed." for path in last.unread]
    return Outcome(problems, f"by {last.reviewer}", warnings=warnings)


def _described(finding: Finding) -> str:
    place = f"{finding.path}:{finding.line}" if finding.line else finding.path
    about = " ".join(filter(None, [finding.severity, finding.criterion, place]))
    return f"{about}: {finding.message}"
