"""Prints entries for commits.toml, by the rule at the top of that file. Cadence has no part."""

import argparse
import ast
from collections.abc import Iterator
from pathlib import Path

from changes import Function, changed_files, changed_tests, is_product_file, source_at
from parent import on_parent
from project import Project, all_pass


def code(source: str) -> str:
    """A module's syntax tree without its docstrings."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | Function) and ast.get_docstring(node):
            del node.body[0]
    return ast.dump(tree)


def changes_product(project: Project, commit: str) -> bool:
    return any(
        code(source_at(project, f"{commit}^", path)) != code(source_at(project, commit, path))
        for path in changed_files(project, commit)
        if is_product_file(path)
    )


def candidates(project: Project, start: str) -> Iterator[tuple[str, bool]]:
    """Yield each fitting commit, latest first, and whether its tests pass on its parent."""
    for commit in project.git("rev-list", "--min-parents=1", "--max-parents=1", start).split():
        try:
            tests = changed_tests(project, commit)
            if not tests or not changes_product(project, commit):
                continue
        except SyntaxError:
            continue
        project.check_out(commit)
        if all_pass(project.outcomes(tests)):
            yield commit, all_pass(on_parent(project, commit, tests))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds repo and venv; local changes are lost")
    parser.add_argument("start", help="the commit to walk back from")
    parser.add_argument("--count", type=int, default=6, help="commits that fail on their parent")
    options = parser.parse_args()
    project = Project(options.folder.resolve())
    start = project.git("rev-parse", options.start).strip()
    failing = 0
    for commit, passes in candidates(project, start):
        names = f'project = "{project.folder.name}", commit = "{commit}"'
        print(f"  {{ {names}, passes_on_parent = {str(passes).lower()} }},", flush=True)
        failing += not passes
        if failing == options.count:
            break
    project.check_out(start)


if __name__ == "__main__":
    main()
