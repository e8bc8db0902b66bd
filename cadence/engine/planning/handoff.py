"""`cadence handoff` and `cadence resume`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from cadence.engine.state.phases import LAST_REPORT, base_of
from cadence.engine.state.status import Status, status
from cadence.engine.verify.criteria import verify_coverage
from cadence.errors import CadenceError, UsageError
from cadence.evidence.change.diff import Change
from cadence.formats.results.report import report_data
from cadence.formats.state import handoff as page
from cadence.formats.text import versioned_json
from cadence.formats.text.escaping import code
from cadence.hook_policy.activity import activity
from cadence.model.planning.handoff import Facts
from cadence.planning import handoffs
from cadence.planning.handoffs import Found, listed_paths
from cadence.workspace.files import read_text, write_text
from cadence.workspace.processes import Progress, silent
from cadence.workspace.project import Project, shown

Verdicts = dict[str, page.HandoffVerdict]
_MOST_DENIALS = 5


@dataclass(frozen=True)
class Resumed:
    found: Found | None
    candidates: tuple[Found, ...]
    is_local: bool
    changes: tuple[str, ...]
    warnings: tuple[str, ...]
    now: Status


def write(
    project: Project,
    label: str = "",
    *,
    force: bool = False,
    use_git: bool = True,
    run_tests: bool = True,
    progress: Progress = silent,
) -> Found:
    path = project.home / "handoff" / page.file_name(versioned_json.timestamp(), label)
    _check_free(path, force)
    loop = status(project)
    verdicts = _verdicts(project, loop, run_tests, progress)
    facts = _facts(loop, verdicts)
    facts = handoffs.with_git(facts, project.root) if use_git else facts
    state, work = list(_state(facts, loop)), [*_work(loop, verdicts), *_denials(project, facts)]
    with project.lock():
        _check_free(path, force)
        write_text(path, page.dump_handoff(versioned_json.timestamp(), label, facts, state, work))
    return handoffs.load(path, project)


def latest(project: Project) -> Found:
    """The freshest handoff of this checkout."""
    found, damaged = handoffs.search(project, everywhere=False)
    if not found:
        raise (
            damaged[0]
            if damaged
            else CadenceError("There is no handoff.", "Run `cadence handoff`.")
        )
    return found[0]


def resume(
    project: Project, *, everywhere: bool = True, pick: int | None = None, path: Path | None = None
) -> Resumed:
    """It runs no test and writes nothing. `pick` counts from 1, the freshest."""
    candidates, damaged = handoffs.search(project, everywhere)
    if pick and pick > len(candidates):
        raise UsageError(f"There is no handoff {pick}.", "`cadence resume --list` numbers them.")
    found = candidates[(pick or 1) - 1] if candidates else None
    if path:
        known = (each for each in candidates if each.path.resolve() == path.resolve())
        found = next(known, None) or handoffs.load(path, project)
    checkout = found.project if found else project
    now = status(checkout)
    facts = handoffs.with_git(_facts(now, _recorded(checkout, now)), checkout.root)
    changes = handoffs.changes(found.handoff.facts, facts, checkout.root) if found else []
    warnings = tuple(f"Passed over {error.message}." for error in damaged)
    return Resumed(found, tuple(candidates), checkout == project, tuple(changes), warnings, now)


def _check_free(path: Path, force: bool) -> None:
    if path.exists() and not force:
        raise CadenceError(
            f"{shown(path)} exists.", "Give another label, or replace it with --force."
        )


def _facts(loop: Status, verdicts: Verdicts) -> Facts:
    facts = Facts(
        position=loop.position,
        tier=loop.draft.tier if loop.draft else "",
        tasks={name: task.status for name, task in loop.tasks.items()},
        verdicts={name: each.verdict for name, each in verdicts.items()},
    )
    return replace(facts, phase=loop.phase.name, draft=loop.phase.id) if loop.phase else facts


def _verdicts(project: Project, loop: Status, run_tests: bool, progress: Progress) -> Verdicts:
    if not loop.draft:
        return {}
    recorded = _recorded(project, loop)
    if all(each.id in recorded for each in loop.draft.criteria):
        return recorded
    reason = "no run has seen these files"
    if run_tests:
        try:
            verified = verify_coverage(project, progress=progress)
            return page.standings(report_data(verified.report, verified.ok))
        except CadenceError as error:  # Broken tests are when a handoff is most needed.
            reason = error.message
    unknown = page.HandoffVerdict("not-run", reason)
    return {each.id: recorded.get(each.id, unknown) for each in loop.draft.criteria}


def _recorded(project: Project, loop: Status) -> Verdicts:
    """The last run's verdicts, if it saw the DRAFT and the files as they are now."""
    path = project.local / LAST_REPORT
    if not (loop.phase and loop.draft and path.exists()):
        return {}
    if loop.phase.draft_path.stat().st_mtime_ns > path.stat().st_mtime_ns:
        return {}
    try:
        change = Change(project, base_of(project, loop.phase, None))
        with versioned_json.reading(read_text(path), shown(path), 1) as report:
            seen = (report["draft"], report["base"], report["files"])
            is_current = seen == (loop.draft.id, change.base, change.digests())
            found = page.standings(report) if is_current else {}
    except CadenceError:  # It is only a cache.
        return {}
    return {name: each for name, each in found.items() if each.verdict != "not-run"}


def _state(facts: Facts, loop: Status) -> Iterator[str]:
    title = f" ({loop.draft.title})" if loop.draft else ""
    yield f"Loop: {facts.position} {facts.draft}{title}".strip()
    yield f"Next command: {code(loop.command)}. {loop.reason}"
    if facts.head:
        apart = "" if facts.ahead is None else f", {facts.ahead} ahead and {facts.behind} behind"
        yield f"Git: {facts.branch or 'a detached HEAD'} at {facts.head[:12]}{apart}"
        yield f"Uncommitted: {listed_paths(facts.uncommitted or ()) or 'nothing'}"


def _denials(project: Project, facts: Facts) -> list[str]:
    """So that the next session does not try the same again."""
    reasons = dict.fromkeys(each.reason for each in activity(project.root, facts.draft).denials)
    return [f"A hook denied: {reason}" for reason in list(reasons)[-_MOST_DENIALS:]]


def _work(loop: Status, verdicts: Verdicts) -> Iterator[str]:
    if not loop.draft:
        yield _why_no_work(loop)
        return
    for each in loop.draft.criteria:
        verdict, reason = verdicts[each.id]
        yield f"{each.id} {each.title}: {verdict}" + (f" ({reason})" if reason else "")
    titles = {task.id: task.title for task in loop.draft.tasks}
    for name, done in loop.tasks.items():
        notes = f" ({done.notes})" if done.notes else ""
        yield f"{name} {titles.get(name, loop.draft.title)}: {done.status}{notes}"


def _why_no_work(loop: Status) -> str:
    if not loop.phase:
        return loop.reason
    if loop.position == "SPEC":
        return f"{loop.phase.id} has a SPEC, and no DRAFT yet."
    return f"The DRAFT {loop.phase.id} needs fixing: {loop.reason}"
