"""`cadence draft tests`: a failing test for each criterion that has none."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from cadence.engine.extensions.evidence import EvidenceSources
from cadence.engine.state.phases import active_phase, base_of
from cadence.engine.state.runners import ProjectRunners
from cadence.errors import CadenceError
from cadence.evidence.change.diff import Change
from cadence.evidence.change.roles import pytest_settings
from cadence.evidence.links.linker import Linker
from cadence.evidence.runs.executor import open_executor
from cadence.evidence.runs.requests import request_for
from cadence.formats.external.pytest_config import words
from cadence.formats.plans.skeletons import function_names, name_like, skeleton, snake_case
from cadence.model.draft import Criterion, Draft
from cadence.workspace.files import read_text, with_line_ends_of, write_text
from cadence.workspace.interpreter import find_python
from cadence.workspace.processes import Progress, silent
from cadence.workspace.project import Phase, Project


@dataclass(frozen=True)
class Skeletons:
    draft: str
    path: Path
    tests: dict[str, str]
    """Each criterion that got one, and its node id."""
    left: tuple[str, ...] = ()
    """Criteria that lack a test too, and whose work is not in Python."""


def write_skeletons(project: Project, progress: Progress = silent) -> Skeletons:
    phase = active_phase(project)
    draft, change = phase.draft(), Change(project, base_of(project, phase, None))
    name = _file_name(project, phase, change)
    path = project.root / name
    if path.exists() and (error := change.now(name).error):
        raise CadenceError(f"No test can be added: {error}.", "Fix it, then try again.")
    untested, runners = _untested(project, draft, change, progress), ProjectRunners(project)
    criteria = []
    for criterion in untested:
        if runners.of_tasks(task for task in draft.tasks if criterion.id in task.done).has_pytest:
            criteria.append(criterion)
    left = tuple(criterion.id for criterion in untested if criterion not in criteria)
    if left and not criteria:
        message = f"Skeletons are for pytest, and the work on {', '.join(left)} is not in Python."
        raise CadenceError(message, f"Write a test with `{left[0]}` in its title.")
    pattern = _pattern(project, "python_functions", "test")
    names = function_names(criteria, pattern, change.now(name).definitions)
    if criteria:
        _append(path, [skeleton(draft.id, c, n) for c, n in zip(criteria, names, strict=True)])
    tests = {
        criterion.id: f"{name}::{test}" for criterion, test in zip(criteria, names, strict=True)
    }
    return Skeletons(draft.id, path, tests, left)


def _untested(
    project: Project, draft: Draft, change: Change, progress: Progress
) -> list[Criterion]:
    args = [*project.config.pytest_args, "--collect-only"]
    plan, python = request_for(change, draft), find_python(project)
    with open_executor(change, plan, project.config, python, args, progress) as executor:
        executor.runner.announce("Collecting the tests")
        record = executor.run_in_tree({**executor.request, "only": True}).record
        links = Linker(project, draft, change, record).links
        sources = EvidenceSources(executor)
        return [
            criterion
            for criterion in draft.criteria
            if not (criterion.run or criterion.tests or criterion.kind == "manual")
            and not criterion.examples
            and not (links[criterion.id].tests or links[criterion.id].uncollected)
            and _is_left_to_pytest(draft, criterion, sources)
        ]


def _is_left_to_pytest(draft: Draft, criterion: Criterion, sources: EvidenceSources) -> bool:
    """A skeleton would take the place of what another evidence source has for it."""
    proof = sources.proof(draft, criterion)
    if proof and (linked := proof.checks["linked"]).result == "no":
        message = f"Skeletons are for pytest, and {criterion.id} needs {proof.evidence} evidence."
        raise CadenceError(message, linked.next_step)
    return proof is None


def _pattern(project: Project, key: str, default: str) -> str:
    patterns = words(pytest_settings(project)[1].get(key, []))
    usable = (
        pattern
        for pattern in patterns
        if "/" not in pattern and ("*" in pattern or "." not in pattern)
    )
    return next(usable, default)


def _file_name(project: Project, phase: Phase, change: Change) -> str:
    stem = snake_case(f"{phase.id} {phase.name.partition('-')[2]}")
    layout = change.layout
    modules = [path for path in layout.files if layout.is_test_module(path)]
    is_suffixed = 2 * sum(path.endswith("_test.py") for path in modules) > len(modules)
    usual = "*_test.py" if is_suffixed else "test_*.py"
    name = name_like(_pattern(project, "python_files", usual), stem)
    earlier = (path for path in modules if path.rpartition("/")[2] == name)
    return next(earlier, None) or (_folder(project, modules) / name).as_posix()


def _folder(project: Project, modules: list[str]) -> Path:
    """The highest folder of tests within `testpaths`, where there is one."""
    root, (settings, values) = project.root, pytest_settings(project)
    home = settings.parent if settings else root
    named = [
        path
        for pattern in words(values.get("testpaths", []))
        for path in sorted(home.glob(pattern))
    ]
    tops = [p.relative_to(root) for p in named if p.is_dir() and p.is_relative_to(root)]
    folders = Counter(Path(path).parent for path in modules)
    inside = [f for f in folders if not tops or any(map(f.is_relative_to, tops))]
    ranked = sorted(inside, key=lambda folder: (len(folder.parts), -folders[folder]))
    return next(iter([*ranked, *tops]), Path("tests"))


def _append(path: Path, tests: list[str]) -> None:
    old = read_text(path) if path.exists() else ""
    imports = [] if re.search(r"(?m)^import pytest\s*(#|$)", old) else ["import pytest"]
    parts = [part.rstrip("\n") for part in [old, *imports, *tests] if part]
    write_text(path, with_line_ends_of(path, "\n\n\n".join(parts) + "\n"))
