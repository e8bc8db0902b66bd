"""The resources, read on demand. No URI is ever joined to a path."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from cadence.errors import CadenceError
from cadence.formats.text import versioned_json
from cadence.formats.text.diagnostics import nearest
from cadence.workspace.files import read_text
from cadence.workspace.project import Project, find_project, shown

_MARKDOWN, _JSON = "text/markdown", "application/json"


class NoResourceError(CadenceError):
    """A URI names nothing, or a file that this project does not have."""


@dataclass(frozen=True)
class Resource:
    """What can be read under one URI, or under one for each phase."""

    path: str
    description: str
    mime_type: str
    read: Callable[..., str]
    """Takes the project, and the phase if the URI names one."""

    @property
    def uri(self) -> str:
        return f"cadence://{self.path}"

    @property
    def name(self) -> str:
        return self.path.replace("/{phase}/", "-")

    @property
    def is_template(self) -> bool:
        return "{" in self.path


def read(folder: Path, uri: str) -> tuple[str, str]:
    """The resource's text, and its MIME type."""
    for resource in RESOURCES:
        if found := re.fullmatch(
            "([^/]+)".join(map(re.escape, resource.uri.split("{phase}"))), uri
        ):
            return resource.read(
                find_project(folder), *map(unquote, found.groups())
            ), resource.mime_type
    step = f"Did you mean {nearest(uri[:100], (resource.uri for resource in RESOURCES))}?"
    raise NoResourceError(f"There is no resource {uri:.100}.", step)


def _state(project: Project, as_json: bool) -> str:
    from cadence.engine.state.status import status
    from cadence.views.loop.status import status_data, status_lines

    found = status(project)
    return versioned_json.dumps(status_data(found)) if as_json else "\n".join(status_lines(found))


def _recommendations(project: Project) -> str:
    from cadence.engine.planning.recommendations import recommend
    from cadence.views.planning.recommendations import advice_data

    return versioned_json.dumps(advice_data(recommend(project)))


def _inside(project: Project, path: Path) -> str:
    # A repository can bring a symbolic link to any file of this machine.
    if not path.resolve().is_relative_to(project.home.resolve()):
        raise CadenceError(f"{shown(path)} leads outside .cadence/.", "Replace the link by a file.")
    return read_text(path)


def _prose(project: Project, name: str) -> str:
    if not (path := project.home / name).exists():
        raise NoResourceError(f"This project has no {shown(path)}.", "Write one, if you want one.")
    return _inside(project, path)


def _of_phase(project: Project, name: str, suffix: str) -> str:
    """By its folder, that folder's number or a DRAFT's id. Of several, the last."""
    phases = [
        phase
        for phase in project.phases()
        if name in (phase.name, phase.id, phase.name.partition("-")[0])
    ]
    if not phases:
        near = nearest(name[:100], project.folders())
        step = f"Did you mean {near}?" if near else "Start one with cadence_draft_new."
        raise NoResourceError(f"No phase `{name:.100}` has a DRAFT.", step)
    paths = [phase.file(suffix) for phase in phases if phase.file(suffix).exists()]
    if not paths:
        raise NoResourceError(f"{name} is not settled, so it has no SUMMARY.", "Settle it first.")
    return _inside(project, paths[-1])


RESOURCES = (
    Resource("state", "Where the loop stands", "text/plain", partial(_state, as_json=False)),
    Resource("state.json", "Where the loop stands", _JSON, partial(_state, as_json=True)),
    Resource("roadmap", "ROADMAP.md", _MARKDOWN, partial(_prose, name="ROADMAP.md")),
    Resource("project", "PROJECT.md", _MARKDOWN, partial(_prose, name="PROJECT.md")),
    Resource("recommendations", "The ranked ideas", _JSON, _recommendations),
    *(
        Resource(
            f"phase/{{phase}}/{name}", f"A phase's {file}", kind, partial(_of_phase, suffix=file)
        )
        for name, file, kind in (
            ("draft", "DRAFT.md", _MARKDOWN),
            ("summary", "SUMMARY.md", _MARKDOWN),
            ("summary.json", "SUMMARY.json", _JSON),
        )
    ),
)
