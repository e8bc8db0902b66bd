"""How far criteria are proven, and by what."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from cadence.model.draft import Criterion
from cadence.model.record import Lines, Outcome, Record
from cadence.model.replay import Replayed
from cadence.model.stated import Met

Result = Literal["yes", "no", "n/a", "unknown", "not-run"]
Verdict = Literal["proven", "passing", "unproven", "attested", "waived"]
UnitVerdict = Literal[
    "proven", "guarded", "unchecked", "not-run", "hard-coded", "exempt", "unknown"
]
Floor = Literal["proven", "passing"]
Fault = tuple[str, int, str]
"""A path, a line, and the broken code that stands there."""

CHECKS = ("linked", "passed", "asserted", "exercised", "failed_before", "sensitive", "stated")
JOINT_CHECKS = CHECKS[2:6]
"""One test must meet these together."""
MOST_COLUMNS = 240
"""Of a line of source code that a report quotes."""


def clipped(text: str) -> str:
    """With each line cut at `MOST_COLUMNS`. Generated code may have lines of megabytes."""
    rows = text.split("\n")
    return "\n".join(f"{row[: MOST_COLUMNS - 1]}…" if row[MOST_COLUMNS:] else row for row in rows)


@dataclass(frozen=True, slots=True)
class Check:
    result: Result
    reason: str = ""
    next_step: str = ""
    how: str = ""

    @property
    def holds(self) -> bool:
        return self.result in ("yes", "n/a")


YES = Check("yes")
NOTHING_STATED = Check("n/a", "it states no value")
_NO_CALLS = Check("n/a", "its evidence records no calls")


@dataclass(frozen=True, slots=True)
class Excerpt:
    """Source code to be shown. Long lines are cut here, so that no view can forget to."""

    path: str
    line: int
    text: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", clipped(self.text))


@dataclass(frozen=True, slots=True)
class Survivor:
    """A way to break the code that no test noticed."""

    path: str
    line: int
    before: str
    after: str
    hint: str
    observed: str = ""
    """What a call gave, and what it gave with this fault. It never enters a committed file."""
    input: str = ""
    """A call that tells it from the real code, if one was found. It is never committed either."""

    @property
    def fault(self) -> Fault:
        """The same for one breakage, whichever tests missed it and whatever they observed."""
        return self.path, self.line, self.after

    @property
    def diff(self) -> str:
        indent = len(self.before) - len(self.before.lstrip())
        sides = (("-", self.before), ("+", self.after))
        return "\n".join(
            f"{sign} {row[:indent].lstrip()}{row[indent:]}"
            for sign, text in sides
            for row in text.split("\n")
        )


@dataclass(frozen=True)
class TestProof:
    __test__ = False

    nodeid: str
    outcome: Outcome
    checks: Mapping[str, Check]
    source: Excerpt | None = None
    assertions: tuple[Excerpt, ...] = ()
    reached: Lines = field(default_factory=dict)
    """The changed lines that it ran or relied on."""
    digest: str = ""
    """Of its body: the same after it is renamed or moved."""
    strength: str = ""
    """`value` if it was seen to check values, else `asserted` if its source holds a check that ran."""
    uses_product: bool = False
    helpers: str = ""
    """A digest of the other functions of test code that it ran. Its checks may be in those."""

    @property
    def is_guard(self) -> bool:
        """It passes with and without the change."""
        return self.checks["failed_before"].how == "passed"


@dataclass(frozen=True)
class CriterionProof:
    criterion: Criterion
    checks: Mapping[str, Check]
    tests: tuple[TestProof, ...] = ()
    """The one that gets furthest comes first."""
    survivors: tuple[Survivor, ...] = ()
    mutants: int = 0
    warnings: tuple[str, ...] = ()
    vouched: Literal["attested", "waived"] | None = None
    note: str = ""
    """The words of the person who attested or waived it."""
    evidence: str = "tests"
    """What kind of evidence it has: `tests`, `command-only`, `manual`, or a plugin's own."""
    values: tuple[Met, ...] = ()
    """Each value that the criterion states, with where it was met. Only a full run gives them."""

    def __post_init__(self) -> None:
        # Evidence that records no calls, such as a plugin's, need not answer `stated`.
        if "stated" not in self.checks:
            object.__setattr__(self, "checks", {**self.checks, "stated": _NO_CALLS})

    @property
    def verdict(self) -> Verdict:
        results = {check.result for check in self.checks.values()}
        if self.vouched:
            return self.vouched
        if "no" in results:
            return "unproven"
        return "passing" if results & {"unknown", "not-run"} else "proven"

    @property
    def label(self) -> str:
        """The verdict as people should read it."""
        if self.verdict == "passing" and self.checks["passed"].result == "not-run":
            return "to attest" if self.evidence == "manual" else "not run"
        if self.verdict == "proven" and self.checks["failed_before"].how == "keep":
            return "proven (keep)"  # It is the unchanged side of another criterion's rule.
        is_weaker = self.evidence not in ("tests", "manual")
        return f"{self.verdict} ({self.evidence})" if is_weaker else self.verdict

    @property
    def shortfall(self) -> tuple[str, Check] | None:
        """The check that most stands between this criterion and `proven`."""
        for result in ("no", "unknown", "not-run"):
            for name, check in self.checks.items():
                if check.result == result:
                    return name, check
        return None

    @property
    def is_guard(self) -> bool:
        passed = [test for test in self.tests if test.outcome == "passed"]
        return bool(passed) and all(test.is_guard for test in passed)

    def reaches(self, floor: Floor) -> bool:
        if self.verdict == "passing":
            return floor == "passing" and self.checks["passed"].holds
        return self.verdict != "unproven"


@dataclass(frozen=True)
class Problem:
    message: str
    next_step: str = ""


@dataclass(frozen=True)
class UnitProof:
    """The verdict on one changed function, module-level name or data file."""

    path: str
    name: str
    """Such as `Cart.total`. A data file has none."""
    line: int
    verdict: UnitVerdict
    reason: str
    """It holds no recorded value, so it may be committed."""
    tests: tuple[str, ...] = ()
    """Those that notice a fault in it, or else those that run it."""
    next_step: str = ""
    refuses: bool = False
    survivors: tuple[Survivor, ...] = ()
    """For an unchecked unit, faults in it that no test noticed."""
    calls: tuple[str, ...] = ()
    """For a hard-coded unit, the calls that show it. They are recorded, and never committed."""

    @property
    def holds(self) -> bool:
        """Whether it leaves no doubt. An unknown unit leaves one, even if it does not refuse."""
        return self.verdict in ("proven", "guarded", "exempt")

    @property
    def title(self) -> str:
        """Such as `cart.py:12 Cart.total`, or a data file's path."""
        return f"{self.path}:{self.line} {self.name}" if self.name else self.path

    @property
    def problem(self) -> Problem:
        return Problem(f"{self.title} is {self.verdict}: {self.reason}.", self.next_step)


@dataclass(frozen=True)
class Suite:
    """Whether the tests that the base had are all still there, and still pass."""

    ran: int
    problems: tuple[Problem, ...] = ()
    failed_on_base: tuple[str, ...] = ()
    retired: tuple[str, ...] = ()
    """Tests that are gone or no longer run, with no objection."""
    moved: Mapping[str, str] = field(default_factory=dict)
    changed_expectations: Mapping[str, str] = field(default_factory=dict)
    """Each edited test whose old version fails on the new code, with the diff of the edit."""

    def __post_init__(self) -> None:
        diffs = {name: clipped(diff) for name, diff in self.changed_expectations.items()}
        object.__setattr__(self, "changed_expectations", diffs)

    def without_known_errors(self, record: Record) -> Record:
        """Modules that the base could not collect either do not spoil the others' evidence."""
        fresh = (each for each in record.uncollected if each.nodeid not in self.failed_on_base)
        return replace(record, uncollected=tuple(fresh))


@dataclass(frozen=True)
class Report:
    draft: str | None
    base: str
    criteria: tuple[CriterionProof, ...]
    full: bool = False
    errors: tuple[Problem, ...] = ()
    """Faults in the links or the run. With any of them, nothing is accepted."""
    warnings: tuple[str, ...] = ()
    changed: tuple[Excerpt, ...] = ()
    """Every changed product line that a test could run."""
    suite: Suite | None = None
    files: Mapping[str, str | None] = field(default_factory=dict)
    """The SHA-256 of each file that differed from the base; None if it was deleted."""
    functions: tuple[UnitProof, ...] = ()
    """The verdict on each changed unit. Only a full run gives them."""
    unrun: tuple[Excerpt, ...] | None = None
    """The changed lines that no test of the whole suite runs, if the units were judged."""
    replayed: Replayed | None = None
    """How the new code compares with the old on inputs that no test chose, if that was tried."""

    def missed_by(self, *criteria: CriterionProof) -> list[Excerpt]:
        reached = {
            (path, line)
            for criterion in criteria
            for test in criterion.tests
            for path, lines in test.reached.items()
            for line in lines
        }
        return [each for each in self.changed if (each.path, each.line) not in reached]

    @property
    def unreached(self) -> list[Excerpt]:
        """None are named if it is unknown what some test runs."""
        if self.unrun is not None:
            return list(self.unrun)
        checks = (test.checks["exercised"] for each in self.criteria for test in each.tests)
        is_unseen = any(check.result == "unknown" and check.next_step for check in checks)
        return [] if is_unseen else self.missed_by(*self.criteria)

    @property
    def stray_lines(self) -> list[Excerpt]:
        """The unreached lines, less those of a unit that is reported as not run at all."""
        units = sorted(self.functions, key=lambda unit: unit.line)
        lines = []
        for excerpt in self.unreached:
            # A changed line lies in a changed unit, which is the last one to start above it.
            above = [u for u in units if u.path == excerpt.path and u.line <= excerpt.line]
            if not above or above[-1].verdict != "not-run":
                lines.append(excerpt)
        return lines

    @property
    def not_checked(self) -> list[str]:
        """The checks that a quick run leaves to a full one."""
        states_values = any(each.criterion.values for each in self.criteria)
        return [] if self.full else list(CHECKS[4 : None if states_values else -1])

    @property
    def problems(self) -> list[Problem]:
        """What refuses the work, and belongs to no criterion or unit."""
        return [*(self.suite.problems if self.suite else ()), *self.errors]

    @property
    def untested(self) -> list[UnitProof]:
        """The units that refuse the work."""
        return [unit for unit in self.functions if unit.refuses]

    def meets(self, floor: Floor) -> bool:
        """Whether a verification succeeds. What a person must attest is left to settle."""
        if self.errors or self.untested:
            return False
        if not self.full:
            return all(each.verdict != "unproven" for each in self.criteria)
        return all(
            each.reaches(floor)
            or (each.verdict == "passing" and each.checks["passed"].result == "not-run")
            for each in self.criteria
        )
