"""`asserted` and `exercised`: what one test that passed did while it ran."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from cadence.evidence.change.diff import Change
from cadence.evidence.python.assertions.executed import Assertions
from cadence.evidence.python.reach import Reach
from cadence.evidence.python.syntax.source import Statement
from cadence.evidence.python.testing.defined_tests import body_digest
from cadence.model.draft import Kind
from cadence.model.proof import JOINT_CHECKS, YES, Check, Excerpt, TestProof
from cadence.model.record import Lines, Record, Test
from cadence_pytest_plugin.protocol.nodeid import file_of

_COMPILED = (".c", ".cc", ".cpp", ".h", ".hpp", ".pyx", ".pxd", ".rs", ".go", ".f90")
_NOT_PASSED = Check("not-run", "the test did not pass")
LATER = Check("not-run", "settle and --full make this check")


class Examiner:
    def __init__(self, change: Change, record: Record) -> None:
        self.change, self._record = change, record
        self.assertions, self.reach = Assertions(change), Reach(change, record)

    def examine(self, test: Test, kind: Kind) -> TestProof:
        written = self._written(test)
        source = self._whole(written) if written else None
        if test.outcome != "passed":
            checks = dict.fromkeys(JOINT_CHECKS, _NOT_PASSED)
            return TestProof(test.nodeid, test.outcome, checks, source, digest=body_digest(written))
        asserted, assertions = self._asserted(test)
        reached = [*self.reach.executed_changes(test), *self.reach.import_time_changes(test)]
        exercised = self._ran_product(test) if kind == "keep" else self._ran_change(test, reached)
        checks = dict(zip(JOINT_CHECKS, (asserted, exercised, LATER, LATER), strict=True))
        lines, digest = _lines(reached), body_digest(written)
        proof = TestProof(test.nodeid, test.outcome, checks, source, assertions, lines, digest)
        return self._with_stored_strength(proof, test)

    def _with_stored_strength(self, proof: TestProof, test: Test) -> TestProof:
        """What a SUMMARY keeps, so that hollowing shows when the base is long gone."""
        found: set[str] = {each.strength for each in self.assertions.ran(test)[0]}
        found |= {"value"} if test.examples else set()
        strength = next((s for s in ("value", "truth", "catch-all", "presence") if s in found), "")
        uses = any(map(self.change.is_product, test.lines)) or self.reach.product_relied_on(test)
        return replace(proof, strength=strength, uses_product=bool(uses))

    def _written(self, test: Test) -> Statement | None:
        is_function = test.kind == "function"
        return self.change.now(test.path).definitions.get(test.name) if is_function else None

    def _whole(self, written: Statement) -> Excerpt:
        rows = self.change.now(written.path).whole(written)
        return Excerpt(written.path, written.first, "\n".join(rows))

    def _asserted(self, test: Test) -> tuple[Check, tuple[Excerpt, ...]]:
        if test.kind == "doctest":
            source = self.change.now(path := file_of(test.nodeid))
            found = tuple(Excerpt(path, line, source.segment(line, line)) for line in test.examples)
            step = "Show the expected output under an example."
            return (YES if found else Check("no", "no example expects any output", step)), found
        sites, why = self.assertions.ran(test)
        if sites:
            return YES, tuple(dict.fromkeys(self.change.excerpt(each.statement) for each in sites))
        if doubt := self._doubt(test):
            return Check("unknown", doubt, "Link a plain test function as well."), ()
        return Check("no", why, "Assert on the result that the criterion promises."), ()

    def _doubt(self, test: Test) -> str:
        if test.kind == "other":
            return "it is not a Python function, so its checks cannot be read"
        if test.path not in test.lines and test.trace_gap:
            return test.trace_gap
        return self.change.now(test.path).error or ("" if test.lines else "its lines were not seen")

    def _ran_product(self, test: Test) -> Check:
        if self.reach.product_statements(test) or self.reach.product_relied_on(test):
            return YES
        if self.reach.reads_changed_data(test):
            return Check("n/a", "it reads a changed data file")
        step = "Call the real code, not a mock or a copy of it."
        return self._unseen(test) or Check("no", "it runs no product code", step)

    def _ran_change(self, test: Test, reached: list[Statement]) -> Check:
        if reached or self.reach.uses_what_was_removed(test):
            return YES
        if self.reach.reads_changed_data(test):
            return Check("n/a", "it reads a changed data file, and runs no changed line")
        if not self.change.product:
            return Check(
                "no",
                f"no product code has changed since {self.change.base[:8]}",
                "Make the change. If it is in that commit already, name an earlier base; "
                "if you are testing old code, add `- kind: keep` to the criterion.",
            )
        paths = [file.path for file in self.change.product]
        shown = ", ".join(paths[:3]) + (", …" if paths[3:] else "")
        step = "Call the changed code itself, not a mock or a copy of it."
        return self._unseen(test) or Check("no", f"it runs no changed line of {shown}", step)

    def _unseen(self, test: Test) -> Check | None:
        """Why the test may have run the change without our seeing it, or cannot have."""
        for file in self.change.product:
            if elsewhere := self._record.loaded_elsewhere.get(file.path):
                why = f"it imports {elsewhere}, which is an outdated copy of {file.path}"
                return Check("no", why, "Install the project editable: `pip install -e .`.")
            if file.path in test.lines and (error := self.change.now(file.path).error):
                return Check("unknown", error)
            if file.path.endswith(_COMPILED):
                why = f"{file.path} is compiled, so its lines cannot be followed"
                return Check("unknown", why, "Prove it with a `- run:` command that builds it.")
        return Check("unknown", test.trace_gap) if test.trace_gap else None


def _lines(statements: Iterable[Statement]) -> Lines:
    lines = defaultdict(set)
    for each in statements:
        lines[each.path].add(each.first)
    return {path: frozenset(numbers) for path, numbers in lines.items()}
