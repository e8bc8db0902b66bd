"""What the HTML report shows: one phase in full and every phase in brief, or a branch's changes."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from cadence.base.secret_files import WITHHELD
from cadence.engine.extensions.gating import earlier_results, gate_log
from cadence.engine.state.phases import NEW_DRAFT, named_phase, now, open_phases, tasks_of
from cadence.engine.verify.criteria import verify_coverage
from cadence.errors import CadenceError, FormatError, NoDraftError
from cadence.evidence.change.roles import FileRoles
from cadence.evidence.contract import differences, terms_of, unapproved
from cadence.formats.results.report import report_data
from cadence.formats.results.summary_view import measured, parse_account
from cadence.model.draft import Draft
from cadence.model.phase_view import FileVersions, PhaseView
from cadence.model.proof import Report
from cadence.model.recheck import PhasesVerified
from cadence.workspace.files import read_text
from cadence.workspace.processes import Progress, silent
from cadence.workspace.project import Phase, Project
from cadence.workspace.repository import git
from cadence.workspace.repository.versions import find_version

_HEADING = re.compile(r"^# +(?:[\d-]+ +[\u2014\u2013:-] +)?(.+)", re.MULTILINE)


@dataclass(frozen=True)
class ReportPage:
    project: str
    made_at: str
    phase: Phase | None
    """None on the page of a branch's changes."""
    account: PhaseView
    draft: Draft | None
    files: Mapping[str, FileVersions]
    """Those that changed, and those that hold a linked test."""
    history: tuple[tuple[Phase, PhaseView], ...]
    """The newest comes first."""


def build_report(
    project: Project,
    name: str | None = None,
    number: str | None = None,
    progress: Progress = silent,
) -> ReportPage:
    """With no name: the active DRAFT, which is measured now, or else the last one settled."""
    history = {phase: _stored(project, phase) for phase in project.phases()}
    active = open_phases(project)
    phase = named_phase(project, name, number) if name else _likeliest(active, history)
    account, draft = history[phase], None
    try:
        draft = phase.draft()
        if active == [phase] and account.state == "open":
            account = _measure(project, phase, draft, progress)
        else:
            account = _with_faults(account, *_edited_criteria(project, account, draft))
    except CadenceError as error:
        account = _with_faults(account, f"{error.message.rstrip('.')}. {error.next_step}")
    history[phase] = account
    files = {each.path: each for each in _files(project, account)}
    newest_first = sorted(history.items(), key=lambda each: _recency(each[1]), reverse=True)
    return ReportPage(project.root.name, now(), phase, account, draft, files, tuple(newest_first))


def report_on_changes(
    project: Project, report: Report, phases: PhasesVerified | None = None
) -> ReportPage:
    """With the criteria and units of those `phases` whose checks were all repeated.

    Each other test stands for a criterion. It gets a number, which fits beside a line of the diff.
    """
    proofs, units = [], list(report.functions)
    for result in phases.results if phases else ():
        units += result.functions
        for checked in result.criteria if result.base else ():
            if checked.proof:
                criterion = replace(checked.criterion, id=f"{result.draft}/{checked.criterion.id}")
                proofs.append(replace(checked.proof, criterion=criterion))
    for number, proof in enumerate(report.criteria, 1):
        criterion = replace(proof.criterion, id=f"Test-{number}", title=proof.criterion.id)
        proofs.append(replace(proof, criterion=criterion))
    report = replace(report, criteria=tuple(proofs), functions=tuple(units))
    account = replace(measured(report_data(report, ok=True)), id="changes", report=report)
    files = {each.path: each for each in _files(project, account)}
    return ReportPage(project.root.name, now(), None, account, None, files, ())


def _recency(account: PhaseView) -> tuple[object, ...]:
    numbers = [int(each) for each in re.findall("[0-9]{1,9}", account.id)]
    return account.state == "open", account.at, numbers


def _likeliest(active: list[Phase], history: Mapping[Phase, PhaseView]) -> Phase:
    if not history:
        raise NoDraftError("There is no phase to report on.", NEW_DRAFT)
    return max(active or history, key=lambda phase: _recency(history[phase]))


def _with_faults(account: PhaseView, *faults: str) -> PhaseView:
    return replace(account, faults=tuple(dict.fromkeys((*account.faults, *faults))))


def _stored(project: Project, phase: Phase) -> PhaseView:
    """A damaged file is named on the page, and does not keep the other phases from it."""
    path, account = phase.file("SUMMARY.json"), PhaseView(phase.id, "open")
    try:
        if path.exists():
            account = parse_account(read_text(path), str(path.relative_to(project.root)))
    except FormatError as error:
        account = PhaseView(phase.id, "damaged", faults=(f"{error.message}. {error.next_step}",))
    if account.id != phase.id:
        account = _with_faults(account, f"The SUMMARY is that of {account.id}.")
    return replace(account, id=phase.id, title=account.title or _title(phase))


def _title(phase: Phase) -> str:
    """Without parsing the DRAFT, which would be slow for thousands."""
    try:
        found = _HEADING.search(read_text(phase.draft_path))
    except FormatError:
        found = None
    return found[1].strip() if found else phase.name


def _measure(project: Project, phase: Phase, draft: Draft, progress: Progress) -> PhaseView:
    verified = verify_coverage(project, full=True, progress=progress)
    contract, log = phase.contract(), gate_log(phase)
    faults = ["The DRAFT is not approved, so its criteria may still change."]
    if contract:
        changes = unapproved(project, phase, draft)
        faults = [f"Changed since approval: {each.term}." for each in changes]
    return replace(
        measured(report_data(verified.report, verified.ok)),
        title=draft.title,
        amendments=contract.amendments if contract else (),
        gates=tuple(earlier_results(log)),
        waivers=tuple(log.waivers),
        tasks=tasks_of(phase, draft),
        faults=tuple(faults),
    )


def _edited_criteria(project: Project, account: PhaseView, draft: Draft) -> Iterator[str]:
    if account.terms:
        for each in differences(account.terms, terms_of(project, draft)):
            if each.term.startswith("AC-"):
                yield f"The DRAFT was edited after it was settled: {each.term}."


def _files(project: Project, account: PhaseView) -> Iterator[FileVersions]:
    if not (report := account.report):
        return
    paths = list(dict.fromkeys([*report.files, *(each.path for each in account.tests.values())]))
    base, layout = git.commit_of(project.root, report.base) or "", FileRoles(project)
    olds = git.contents_at(project.root, base, paths) if base else {}
    for path in paths:
        old = olds.get(path, b"")
        new = _as_measured(project, report, base, path) if path in report.files else old
        lost = "" if base else f"The base, {report.base[:12]}, is not in this clone."
        if new is None:
            lost = "The version that was measured is neither in the tree nor in a commit."
        if report.files.get(path) == WITHHELD:
            lost = "Its name says that it holds secrets."
        yield FileVersions(path, layout.role(path), old, new or b"", lost)


def _as_measured(project: Project, report: Report, base: str, path: str) -> bytes | None:
    digest = report.files[path]
    return b"" if digest is None else find_version(project.root, base, path, digest)
