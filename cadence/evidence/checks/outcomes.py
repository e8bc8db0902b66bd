"""What `linked` and `passed` both ask of a run: whether it broke, and what the user left out."""

from dataclasses import dataclass

from cadence.evidence.links.linker import Links
from cadence.evidence.python.testing.failures import advice
from cadence.model.proof import Check
from cadence.model.record import Record, Test
from cadence_pytest_plugin.protocol.nodeid import prefixes

FIX = "Fix the test or the code."
LEFT_OUT = Check("not-run", "left out of this run")
_FIX_THE_RUN = "Fix it: a run that cannot collect proves nothing."


@dataclass(frozen=True)
class UserSelection:
    """How the user narrowed a run."""

    selects: bool = False
    """By `-k` or the like, so that a deselected test is the user's choice."""
    paths: tuple[str, ...] = ("",)
    """Where tests were collected."""
    runs_nothing: bool = False

    def leaves_out(self, nodeid: str) -> bool:
        """Whether the test lies outside all the paths that were collected."""
        return set(self.paths).isdisjoint(prefixes(nodeid))

    def passes_over(self, test: Test, record: Record) -> bool:
        """Whether a collected test did not run by the user's choice, as with `-k` or `-x`."""
        if test.outcome == "deselected":
            return self.selects
        return test.outcome == "not-run" and (record.stopped or self.runs_nothing)

    def leaves_out_some(self, links: Links, record: Record) -> bool:
        """Whether the user left out any of a criterion's tests."""
        missing = list(links.unmatched)
        missing += [test.nodeid for test in links.uncollected if not test.shadowed]
        if any(self.leaves_out(nodeid) for nodeid in missing):
            return True
        return any(self.passes_over(test, record) for test in links.tests)


def unsupported(record: Record) -> Check | None:
    """Why nothing can be concluded from a run whose pytest is not as the recorder expects."""
    if not record.missing_names:
        return None
    names = ", ".join(record.missing_names)
    reason = f"Cadence cannot follow this version of pytest or of a plugin, which lacks {names}"
    return Check("unknown", reason, "Upgrade Cadence, or pin the version that you had before.")


def broken_run(record: Record) -> Check | None:
    """A refusal if the run died, or could not collect a file. None if it is whole."""
    if record.fault:
        return Check("no", record.fault.message, record.fault.next_step)
    if record.errors:
        error = record.errors[0]
        reason = f"{error.nodeid or 'conftest.py'} cannot be collected ({error.failure})"
        return Check("no", reason, advice(error.failure, _FIX_THE_RUN))
    if record.ended_early:
        last = record.output.strip().splitlines()[-3:]
        detail = f" ({' / '.join(filter(None, map(str.strip, last)))})" if last else ""
        step = "Run pytest, and fix what stops it: a run that dies proves nothing."
        return Check("no", f"pytest ended early{detail}", step)
    return None
