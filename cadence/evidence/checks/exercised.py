"""`exercised`: whether a test that passed ran the changed code, or under `keep` any product code."""

from cadence.evidence.checks.analysis import Analysis
from cadence.model.draft import Kind
from cadence.model.proof import YES, Check
from cadence.model.record import Test

_COMPILED = (".c", ".cc", ".cpp", ".h", ".hpp", ".pyx", ".pxd", ".rs", ".go", ".f90")
_MOST_PATHS_SHOWN = 3


def check_exercised(test: Test, kind: Kind, analysis: Analysis) -> Check:
    """The check, from the lines that the test ran and the files that it opened."""
    if kind == "keep":
        return _ran_product(test, analysis)
    return _ran_change(test, analysis)


def _ran_product(test: Test, analysis: Analysis) -> Check:
    reach = analysis.reach
    if reach.product_statements(test) or reach.product_relied_on(test):
        return YES
    if reach.reads_changed_data(test):
        return Check("n/a", "it reads a changed data file")
    step = "Call the real code, not a mock or a copy of it."
    return _why_unseen(test, analysis) or Check("no", "it runs no product code", step)


def _ran_change(test: Test, analysis: Analysis) -> Check:
    change, reach = analysis.change, analysis.reach
    if (
        reach.executed_changes(test)
        or reach.import_time_changes(test)
        or reach.uses_what_was_removed(test)
    ):
        return YES
    if reach.reads_changed_data(test):
        return Check("n/a", "it reads a changed data file, and runs no changed line")
    if not change.product:
        return Check(
            "no",
            f"no product code has changed since {change.base[:8]}",
            "Make the change. If it is in that commit already, name an earlier base; "
            "if you are testing old code, add `- kind: keep` to the criterion.",
        )
    paths = [file.path for file in change.product]
    shown = ", ".join(paths[:_MOST_PATHS_SHOWN])
    if len(paths) > _MOST_PATHS_SHOWN:
        shown += ", …"
    step = "Call the changed code itself, not a mock or a copy of it."
    return _why_unseen(test, analysis) or Check("no", f"it runs no changed line of {shown}", step)


def _why_unseen(test: Test, analysis: Analysis) -> Check | None:
    """An answer if the test may have run the change without our seeing it, or cannot have."""
    change = analysis.change
    for file in change.product:
        if elsewhere := analysis.record.loaded_elsewhere.get(file.path):
            why = f"it imports {elsewhere}, which is an outdated copy of {file.path}"
            return Check("no", why, "Install the project editable: `pip install -e .`.")
        if file.path in test.lines and change.code(file.path).error:
            return Check("unknown", change.code(file.path).error)
        if file.path.endswith(_COMPILED) and not test.titles:
            why = f"{file.path} is compiled, so its lines cannot be followed"
            return Check("unknown", why, "Prove it with a `- run:` command that builds it.")
    return Check("unknown", test.trace_gap) if test.trace_gap else None
