"""What one run of tests did: the facts on which a test runner and the judge meet."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from cadence.base.redact import redacted
from cadence.model.calls import Call
from cadence.model.replay import Answer, Seed
from cadence.model.stated import Sighting
from cadence_pytest_plugin.protocol.nodeid import function_of

Lines = Mapping[str, frozenset[int]]
Outcome = Literal[
    "passed", "failed", "skipped", "xfailed", "xpassed", "rerun", "rewritten", "crashed",
    "deselected", "not-run",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Frame:
    """A line of the project, as in a traceback."""

    path: str
    line: int
    function: str = ""


@dataclass(frozen=True, slots=True)
class Failure:
    """Why a test, or the collection of a file, failed."""

    kinds: tuple[str, ...]
    """The exception's class and its ancestors, by Python's names. Empty if they are not reported."""
    message: str
    frames: tuple[Frame, ...] = ()
    """Those in the project, outermost first."""
    in_teardown: bool = False
    """The test's setup and body did not fail."""
    is_assertion: bool = False
    """The runner itself says that a check failed. For pytest, the frames tell that instead."""

    @property
    def headline(self) -> str:
        """Redacted before it is cut, since half a secret is harder to recognise."""
        return redacted(self.message).partition("\n")[0][:160]

    def __str__(self) -> str:
        if not self.kinds:
            return self.headline or "no message"
        error = f"{self.kinds[0]}: {self.headline}" if self.headline else self.kinds[0]
        if not self.in_teardown:
            return error
        place = f" at {self.frames[0].path}:{self.frames[0].line}" if self.frames else ""
        return f"in teardown{place}, {error}"


@dataclass(frozen=True, slots=True)
class Claim:
    """A criterion's id that a test carries, and where it stands."""

    id: str
    via: Literal["marker", "row", "name", "docstring", "title"]


_DENIED = {
    "change": "the sandbox stopped it from changing {}",
    "reach": "the sandbox stopped it from reaching {}",
    "signal": "the sandbox stopped it from signalling process {}",
    "start": "it starts `{}`, which this system cannot confine",
}


@dataclass(frozen=True, slots=True)
class Denial:
    """Something that the sandbox did not let a run do."""

    action: Literal["change", "reach", "signal", "start"]
    target: str
    at: float = 0.0
    """On the system's monotonic clock."""

    def __str__(self) -> str:
        return _DENIED[self.action].format(self.target)


@dataclass(frozen=True, slots=True)
class Test:
    """One test in one run. Each parameter set is a test of its own."""

    __test__ = False

    nodeid: str
    outcome: Outcome = "not-run"
    failure: Failure | None = None
    skip_reason: str = ""
    kind: Literal["function", "doctest", "other"] = "function"
    path: str = ""
    """The file that defines it, which for an inherited method is not the node id's."""
    name: str = ""
    titles: tuple[str, ...] = ()
    """For a runner that knows tests by titles: its suites', outermost first, and then its own."""
    params_digest: str = ""
    """A digest of its parameters."""
    has_indirect_row: bool = False
    """A fixture or a hook supplies some of them."""
    has_unstable_id: bool = False
    """pytest gave it another id in this run than in the one that the plan goes by."""
    docstring: str = ""
    examples: tuple[int, ...] = ()
    """The lines of a doctest's examples that expect some output."""
    claims: tuple[Claim, ...] = ()
    scenario: Frame | None = None
    """Where the Gherkin scenario that it runs stands."""
    lines: Lines = field(default_factory=dict)
    """All that it ran, with its fixtures, threads and child processes."""
    own_lines: Lines = field(default_factory=dict)
    """Those that ran between its setup and its teardown."""
    reads: frozenset[str] = frozenset()
    reads_source: bool = False
    """It opened a changed Python file, and not to run it."""
    calls: tuple[Call, ...] = field(default=(), compare=False)
    """Those that its own code made. Only runs in the sandbox record them."""
    sightings: tuple[Sighting, ...] = field(default=(), compare=False)
    """Every plain value in its calls. Only the control of a criterion that states values has them."""
    seeds: tuple[Seed, ...] = field(default=(), compare=False)
    """The calls through which it reached changed functions. Only the control has them."""
    trace_gap: str = ""
    """Why some of its lines may have gone unseen."""
    failed_in_setup: bool = False
    started: float = field(default=0.0, compare=False)
    """On the system's monotonic clock."""
    seconds: float = field(default=0.0, compare=False)
    """From its setup to the end of its teardown. 0 if that is not known."""
    denials: tuple[Denial, ...] = ()

    @property
    def gets_a_result(self) -> bool:
        """Whether some call of the product gave it more than None or its own input."""
        return any(call.runs_product and not call.gives_nothing for call in self.calls)


@dataclass(frozen=True, slots=True)
class Uncollected:
    """A module or folder that failed, or was skipped, while it was being collected."""

    nodeid: str
    skipped: bool
    failure: Failure


@dataclass(frozen=True, slots=True)
class Read:
    """A file that was opened, and the project's code that opened it."""

    path: str
    stack: tuple[Frame, ...]


@dataclass(frozen=True, slots=True)
class RunFault:
    """Why a run's results cannot be taken for the whole truth, in its runner's words."""

    message: str
    next_step: str


@dataclass(frozen=True)
class Record:
    """One run, by any test runner. A fact that the runner cannot tell keeps its default."""

    tests: Mapping[str, Test] = field(default_factory=dict)
    uncollected: tuple[Uncollected, ...] = ()
    reads: tuple[Read, ...] = ()
    import_lines: Lines = field(default_factory=dict)
    """Those of functions that ran before any test did, if the run was asked for them."""
    lines_outside_tests: Lines = field(default_factory=dict)
    """The bodies of modules and classes, and what ran between tests, if all lines were asked for."""
    other_lines: Mapping[str, Lines] = field(default_factory=dict)
    """Those that are in no test's `lines`, by the node id of the test that ran them, or by ""."""
    trace_gap: str = ""
    """Why some of the run's lines may have gone unseen."""
    answers: Mapping[int, Answer] = field(default_factory=dict)
    """What each call of a replay did, by its id."""
    loaded_elsewhere: Mapping[str, str] = field(default_factory=dict)
    """Project files that were imported from elsewhere with other contents, and from where."""
    status: int | None = None
    """pytest's exit status, or None if the process died first."""
    final_status: int | None = None
    """The same after every hook has had its say, if the record was read that late."""
    missing_names: tuple[str, ...] = ()
    """Private names that the recorder needs, and that this pytest or a plugin lacks."""
    stopped: bool = False
    """It ended early because of a limit on failures."""
    cpu_seconds: float = 0.0
    seconds: float = field(default=0.0, compare=False)
    """From the recorder's start to pytest's end. 0 if that is not known."""
    process_groups: tuple[int, ...] = ()
    output: str = ""
    fault: RunFault | None = None
    """Such as a report that cannot be read. pytest's `status` and `uncollected` tell its faults."""
    denials: tuple[Denial, ...] = ()
    """Those of the whole run, from a runner that cannot tell which test each befell."""
    runner: str = "pytest"
    """As a message names it. Of several, the one whose run ended worst."""

    @property
    def errors(self) -> list[Uncollected]:
        return [module for module in self.uncollected if not module.skipped]

    @property
    def ended_early(self) -> bool:
        """It died or was interrupted. A limit on failures, which the user set, is neither."""
        return self.status not in (0, 1, 5) and not self.stopped

    @property
    def has_unexplained_status(self) -> bool:
        """pytest failed for more than its tests, as it does over `max_warnings`."""
        if self.final_status != 1:
            return self.final_status not in (None, 0, 5)
        is_red = any(test.outcome in ("failed", "crashed") for test in self.tests.values())
        return not (is_red or self.errors)

    def why_uncollected(self, nodeid: str) -> Uncollected | None:
        for module in self.uncollected:
            if module.nodeid in ("", ".") or nodeid.startswith(
                (f"{module.nodeid}::", f"{module.nodeid}/")
            ):
                return module
        return None


def row_ids(record: Record, tests: Iterable[Test]) -> dict[str, list[str]]:
    """The ids of all the rows of these tests' functions, in the order of their collection."""
    functions = {function_of(test.nodeid) for test in tests}
    found: dict[str, list[str]] = {}
    for nodeid in record.tests:
        function = function_of(nodeid)
        if function != nodeid and function in functions:
            found.setdefault(function, []).append(nodeid)
    return found


def joined_lines(parts: Iterable[Lines]) -> Lines:
    """Each file's lines that are in any of the parts."""
    lines: dict[str, frozenset[int]] = {}
    for part in parts:
        for path, numbers in part.items():
            lines[path] = lines.get(path, frozenset()) | numbers
    return lines
