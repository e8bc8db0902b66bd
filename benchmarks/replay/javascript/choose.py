"""Prints entries for javascript.toml, by the rule at the top of that file. Cadence has no part."""

import argparse
import re
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from changes import changed_files, source_at

from javascript.changed_tests import TEST_FILE, changed_code, changed_test_files
from javascript.projects import NodeProject, load_project, read_list
from javascript.syntax import SOURCE_FILE, parse, words

PRODUCT_FOLDER = re.compile(r"(packages/[^/]+/)?(src|lib)/")
MOST_FILES = 8


def is_product_file(path: str) -> bool:
    return bool(
        PRODUCT_FOLDER.match(path) and SOURCE_FILE.search(path) and not TEST_FILE.search(path)
    )


def changed_product(project: NodeProject, commit: str) -> list[str]:
    """The product's files that differ in more than comments and layout."""
    found = []
    for path in filter(is_product_file, changed_files(project, commit)):
        old, new = (source_at(project, each, path).encode() for each in (f"{commit}^", commit))
        if words(parse(path, old)) != words(parse(path, new)):
            found.append(path)
    return found


def fits(project: NodeProject, commit: str) -> bool:
    """All of the rule that needs no run."""
    if not any(map(is_product_file, changed_files(project, commit))):
        return False
    tests = changed_test_files(project, commit)
    product = changed_product(project, commit) if tests else []
    packages = {PRODUCT_FOLDER.match(path)[1] for path in product}
    if len(packages) != 1 or len(product + tests) > MOST_FILES:
        return False
    return any(changed_code(project, commit, path)[1] for path in tests)


def candidates(project: NodeProject, start: str, log: Path) -> Iterator[tuple[str, bool]]:
    """Yield each fitting commit, latest first, and whether its tests pass on its parent."""
    for commit in project.git("rev-list", "--min-parents=1", "--max-parents=1", start).split():
        if not fits(project, commit):
            continue
        project.check_out(commit)
        suite = project.run_tests(log)
        print(f"  # {commit[:8]}: exit {suite.status}, {suite.wall:.1f} s, CPU {suite.cpu:.1f} s")
        if not suite.status:
            project.git("restore", f"--source={commit}^", "--", *changed_product(project, commit))
            yield commit, not project.run_tests(log, changed_test_files(project, commit)).status


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="as for javascript.run; local changes are lost")
    parser.add_argument("project", choices=read_list()["projects"])
    options = parser.parse_args()
    project = load_project(options.folder, options.project)
    entry = read_list()["projects"][options.project]
    with tempfile.TemporaryDirectory() as scratch:
        found = candidates(project, entry["start"], Path(scratch, "suite"))
        for commit, passes in islice(found, entry["count"]):
            names = f'project = "{options.project}", commit = "{commit}"'
            print(f"  {{ {names}, passes_on_parent = {str(passes).lower()} }},", flush=True)
    project.check_out(entry["start"])


if __name__ == "__main__":
    main()
