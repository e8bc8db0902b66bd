"""`.cadence/.gitattributes`, which has GitHub fold the files that no reviewer needs to read."""

from pathlib import Path

from cadence.workspace.files import write_text
from cadence.workspace.project import Project

_ATTRIBUTES = (
    "# Cadence writes these. The DRAFT and SUMMARY.md beside them are for reviewers.\n"
    "/phases/**/*.json linguist-generated\n"
)


def missing_attributes(project: Project) -> dict[Path, str]:
    """What to write. A file that is there belongs to the project, even if it is empty."""
    path = project.home / ".gitattributes"
    return {} if path.exists() else {path: _ATTRIBUTES}


def mark_generated_files(project: Project) -> None:
    for path, text in missing_attributes(project).items():
        write_text(path, text)
