"""Which tests a DRAFT's `replaces:` lines retire."""

from collections.abc import Iterator

from cadence.errors import CadenceError
from cadence.formats.text.ids import criterion_id
from cadence.model.draft import Draft
from cadence.workspace.project import Project
from cadence_pytest_plugin.protocol.nodeid import as_selector


def replaced_tests(project: Project, draft: Draft) -> list[str]:
    """The selectors that `replaces:` lines stand for."""
    selectors = []
    for entry in replaces_entries(draft):
        selectors += _replaced(project, entry)
    return selectors


def replaces_entries(draft: Draft) -> Iterator[str]:
    """Each entry of each line: a selector of tests, or a criterion such as `01-01/AC-2`."""
    for criterion in draft.criteria:
        yield from criterion.replaces


def _as_criterion(entry: str) -> tuple[str, str | None]:
    """The DRAFT and the criterion that it names. A test's title may end like one, and is none."""
    draft, _, name = entry.rpartition("/")
    return draft, None if "::" in entry else criterion_id(name)


def _replaced(project: Project, entry: str) -> list[str]:
    draft, criterion = _as_criterion(entry)
    if not criterion:
        return [as_selector(entry)]
    found = _settled_as(project, draft, criterion)
    if len(found) == 1:
        (tests,) = found.values()
        return list(tests)
    _refuse_ambiguous(entry, list(found))
    raise CadenceError(
        f"`replaces: {entry}` names no settled criterion.",
        "Write it like `01-01/AC-2`, with the id of a DRAFT that has a SUMMARY.",
    )


def check_replaces(project: Project, draft: Draft) -> None:
    """Raises if a line names two criteria. Before approval, it need not name a settled one yet."""
    for entry in replaces_entries(draft):
        owner, criterion = _as_criterion(entry)
        if criterion:
            _refuse_ambiguous(entry, list(_settled_as(project, owner, criterion)))


def _settled_as(project: Project, draft: str, criterion: str) -> dict[str, tuple[str, ...]]:
    """The tests of each settled criterion of that name, by its name with the phase's folder."""
    found = {}
    for phase in project.phases():
        whole = f"{phase.name}/{phase.id}"
        settled = phase.settled() if draft in (phase.id, whole) else None
        if settled and criterion in settled.tests:
            found[f"{whole}/{criterion}"] = settled.tests[criterion]
    return found


def _refuse_ambiguous(entry: str, names: list[str]) -> None:
    if len(names) > 1:
        choices = " or ".join(f"`{name}`" for name in names)
        raise CadenceError(
            f"`replaces: {entry}` is ambiguous: {len(names)} settled phases have that id.",
            f"Write {choices}, and approve the DRAFT.",
        )
