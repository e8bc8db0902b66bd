"""The facts that the loop tells project memory."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from cadence.base.redact import redacted
from cadence.errors import CadenceError
from cadence.memory import ledger, tree
from cadence.memory.api import place_of
from cadence.memory.notes import new_capture, new_run, note
from cadence.memory.place import ENGINE
from cadence.memory.repository import Repository
from cadence.memory.runs.commands import located
from cadence.memory.store import Store
from cadence.model.loop import Summary, TaskStatus
from cadence.model.memory import Capture, Evidence, Note, Run
from cadence.workspace.project import Phase, Project

_STUCK = {"BLOCKED": "is blocked", "NEEDS_CONTEXT": "needs an answer"}
_MOST_FILES = 200


def tell_task(project: Project, phase: Phase, task: str, status: TaskStatus, notes: str) -> None:
    """A task that is stuck is an open thread, until its status changes."""

    def fill(capture: Capture, repository: Repository) -> None:
        key = _key(repository, phase, task)
        if status not in _STUCK:
            capture["ends"].append(key)
            return
        subject = task if task == phase.id else f"{task} of {phase.id}"
        text, evidence = f"{subject} {_STUCK[status]}", _while_open(repository, phase)
        capture["notes"].append(note("thread", ENGINE, "cadence build", text, notes, key, evidence))

    _tell(project, fill)


def tell_settle(project: Project, phase: Phase, summary: Summary) -> None:
    def fill(capture: Capture, repository: Repository) -> None:
        capture["runs"].append(_linked_tests(repository, project, summary))
        if summary.refusals:
            capture["notes"].append(_refusal(repository, phase, summary))
            return
        capture["ends"] += [
            _key(repository, phase, subject) for subject in ("settle", *summary.tasks)
        ]
        capture["notes"] += _facts(repository, project, phase, summary)

    _tell(project, fill)


def _tell(project: Project, fill: Callable[[Capture, Repository], None]) -> None:
    """Only where memory is in use. Its troubles never stop the loop: sessions report them."""
    with suppress(CadenceError, OSError):
        if not (store := Store(place_of(project.root))).exists():
            return
        repository = store.place.repository
        capture = new_capture(repository)
        fill(capture, repository)
        capture["tree"] = now = tree.measure(repository)
        for kept in capture["notes"]:
            kept["evidence"]["tree"] = now
        ledger.keep(store, capture)


def _key(repository: Repository, phase: Phase, subject: str) -> str:
    return f"loop {repository.relative(str(phase.draft_path))} {subject}"


def _while_open(repository: Repository, phase: Phase) -> Evidence:
    settled = repository.relative(str(phase.file("SUMMARY.json")))
    return {"anchor": repository.relative(str(phase.draft_path)), "until": settled}


def _linked_tests(repository: Repository, project: Project, summary: Summary) -> Run:
    """Those that passed, which closes their threads."""
    run = new_run("pytest", "cadence settle", repository.relative(str(project.root)))
    tests = (test for proof in summary.report.criteria for test in proof.tests)
    passed = (test.nodeid for test in tests if test.outcome == "passed")
    run["passes"] = [redacted(located(repository, str(project.root), name)) for name in passed]
    return run


def _refusal(repository: Repository, phase: Phase, summary: Summary) -> Note:
    text = f"Settling {phase.id} was refused by {', '.join(result.gate for result in summary.refusals)}"
    said = " ".join(problem.message for gate in summary.refusals for problem in gate.problems)
    evidence = _while_open(repository, phase)
    evidence["watches_tree"] = True
    key = _key(repository, phase, "settle")
    return note("thread", ENGINE, "cadence settle", text, said, key, evidence)


def _facts(
    repository: Repository, project: Project, phase: Phase, summary: Summary
) -> Iterator[Note]:
    changed = [name for name in summary.report.files if not name.startswith(".cadence/")]
    names = [repository.relative(str(project.root / name)) for name in changed[:_MOST_FILES]]
    anchor = repository.relative(str(phase.file("SUMMARY.json")))

    def fact(subject: str, text: str, quote: str, files: dict[str, str]) -> Note:
        evidence: Evidence = {"anchor": anchor, "files": files}
        key = _key(repository, phase, subject)
        return note("fact", ENGINE, "cadence settle", text, quote, key, evidence)

    verdicts = ", ".join(
        f"{proof.criterion.id} {proof.verdict}" for proof in summary.report.criteria
    )
    text = f"{phase.id} was settled: {verdicts}"
    yield fact("settled", text, summary.title, tree.digests(repository, names))
    for at, waiver in enumerate(summary.waivers):
        confirmed = waiver.confirmed_by.phrase
        text = f"{waiver.criterion or waiver.gate} was waived for {phase.id}; {confirmed}"
        yield fact(f"waiver {at}", text, waiver.reason, {})
