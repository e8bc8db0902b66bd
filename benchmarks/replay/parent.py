"""Runs the working tree's tests against the code of a commit's parent."""

from changes import belongs_to_tests, changed_files
from project import Project


def on_parent(project: Project, commit: str, tests: set[str]) -> dict[str, str]:
    """Run the tests with all else that the commit changed put back, then return to the commit."""
    rest = [path for path in changed_files(project, commit) if not belongs_to_tests(path)]
    if not rest:
        return project.outcomes(tests)
    present = [path for path in rest if (project.repo / path).exists()]
    project.git("restore", f"--source={commit}^", "--", *rest)
    project.forget_bytecode()
    try:
        return project.outcomes(tests)
    finally:
        for path in set(rest) - set(present):
            (project.repo / path).unlink(missing_ok=True)
        if present:
            project.git("restore", f"--source={commit}", "--", *present)
        project.forget_bytecode()
