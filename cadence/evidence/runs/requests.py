"""What the recorder is told to look for."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from cadence.evidence.change.diff import Change
from cadence.evidence.language.units import UnitKind
from cadence.evidence.links.linker import selectors_of
from cadence.evidence.links.scenarios import feature_files
from cadence.model.draft import Draft
from cadence.workspace.repository import git
from cadence_pytest_plugin.protocol.nodeid import file_of

if TYPE_CHECKING:
    from cadence_pytest_plugin.protocol.request import RunRequest


def request_for(change: Change, draft: Draft | None) -> "RunRequest":
    """A request to run every test in the user's tree, and trace those that the DRAFT may link."""
    inside = change.root.relative_to(git.top_level(change.root))
    trees = [change.root, *(tree / inside for tree in git.worktrees(change.root))]
    return {
        "journal": "",
        "root": str(change.root),
        "other_checkouts": list(dict.fromkeys(map(str, trees))),
        "packages": change.layout.packages,
        "redirect": False,
        "absent": [],
        "draft": draft.id if draft else "",
        "edited": list(change.files),
        "selectors": [*selectors_of(draft), *feature_files(draft)] if draft else [],
        "data": change.data,
        "test_files": [],
        "lists_values": False,
        "replay_targets": {},
        "spared": {},
        "only_lines_of": [],
        "trace_imports": False,
        "files": [],
        "suite": False,
        "only": False,
        "run_untraced": [],
        "scratch": False,
        "aliases": {},
        "stub_missing_names": False,
        "cpu_seconds": 0,
        "serve": [],
    }


def only_these(
    request: "RunRequest", traced: Iterable[str] = (), untraced: Iterable[str] = ()
) -> "RunRequest":
    """A copy of the request that runs just these tests or files. Only `traced` ones get lines."""
    selectors, run_untraced = list(traced), list(untraced)
    return {
        **request,
        "draft": "",
        "selectors": selectors,
        "run_untraced": run_untraced,
        "files": sorted(set(map(file_of, selectors + run_untraced))),
        "only": True,
        "suite": bool(run_untraced),
    }


def following_units(change: Change, request: "RunRequest") -> "RunRequest":
    """A copy of the request that shows, for every test of the suite, which changed units it runs."""
    units = [changed.unit for changed in change.measured_units]
    if not units or "" in request["selectors"]:
        return request
    are_functions = all(unit.kind is UnitKind.FUNCTION for unit in units)
    # Settled tests need all their lines, and so does a unit that is only relied on.
    is_narrow = are_functions and not request["selectors"]
    paths = sorted({unit.path for unit in units}) if is_narrow else []
    return {**following_all(request), "only_lines_of": paths}


def following_all(request: "RunRequest") -> "RunRequest":
    """A copy of the request that runs the whole suite, and records the lines of every test."""
    # Node's runner puts off following the rest, so it must still be told which are wanted now.
    selectors = sorted({"", *request["selectors"]})
    return {**request, "suite": True, "only": False, "selectors": selectors, "trace_imports": True}
