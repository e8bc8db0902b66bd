"""What goes into a run in the sandbox, and what comes out."""

import enum
import hashlib
import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from cadence.model.record import Denial, Record
from cadence.sandbox.copying.working_copy import Files

if TYPE_CHECKING:
    from cadence_pytest_plugin.protocol.replay import Plan

# A lookup of a host or a user, or a line of the system's log, leaves nothing that a test meets.
_STATELESS = ("/nscd/", "/systemd/", "/sss/", "/dev/log", "mDNSResponder")
_TEMPORARY_NAME = re.compile(r"(?i)te?mp|\d")


class VariantKind(enum.Enum):
    """How a variant differs from today's tree."""

    CONTROL = "control"
    """Not at all. A failure on another variant means something only if this one passes."""
    BASE = "base"
    """It has the base's product code."""
    REVERT = "revert"
    """A part of the work is undone: a data file, say, or the edits to the tests."""
    MUTANT = "mutant"
    """One statement of the product is broken."""
    DECOY = "decoy"
    """One result of the product is swapped for a wrong one of the same shape."""


class Detail(enum.IntEnum):
    """How much a run must record of each test. Each takes in those before it, and is slower."""

    OUTCOME = enum.auto()
    CALLS = enum.auto()
    LINES = enum.auto()


@dataclass(frozen=True)
class Variant:
    """A version of the project to run: today's tree, with `files` written over it."""

    kind: VariantKind
    files: Files = field(default_factory=dict)
    mutation: str = ""
    """The id of the mutant or decoy that the files hold, if they hold one."""
    spared: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each test, the keys of the calls during which the mutant leaves the code as it is."""
    replay: "Plan | None" = None
    """Calls to make again. Nobody chose their arguments, so such a run reaches no server."""

    @property
    def id(self) -> str:
        """A name that is the same in every process, and so can key a result.

        A mutant goes by its own id, which outlasts edits elsewhere in its file. Any other variant
        goes by its kind and the contents of its files.
        """
        if self.mutation:
            return f"{self.mutation}:sparing" if self.spared else self.mutation
        digest = hashlib.sha256()
        for path, data in sorted(self.files.items()):
            contents = None if data is None else hashlib.sha256(data).hexdigest()
            digest.update(ascii((path, contents)).encode())
        return f"{self.kind.value}:{digest.hexdigest()[:16]}"

    @property
    def is_control(self) -> bool:
        """The control may reach any server. Other variants reach only what it did."""
        return self.kind is VariantKind.CONTROL and self.replay is None

    @property
    def has_base_code(self) -> bool:
        """The base runs in a working copy of its own, so that it can start beside the control."""
        return self.kind is VariantKind.BASE


CONTROL = Variant(VariantKind.CONTROL)


@dataclass(frozen=True)
class TestRun:
    """One run of tests on a variant: the recorder's record, and what the sandbox saw."""

    __test__ = False

    record: Record
    seconds: float
    denials: Sequence[Denial] = ()
    """All of them. Each test of the record also holds those that befell it."""
    services: frozenset[str] = frozenset()
    """The servers that it reached, and that may keep state."""
    exceeded: str = ""
    """What it did to pass a limit, if it was stopped for that."""
    reached: bool = False
    """The mutant's own code ran."""

    def beyond(self, usual: Sequence[Denial]) -> "TestRun":
        """This run, without the denials that the unchanged code meets too and survives."""
        if not self.denials:
            return self
        tests = {}
        for nodeid, test in self.record.tests.items():
            tests[nodeid] = replace(test, denials=unusual(test.denials, usual, str(test.failure)))
        record = replace(self.record, tests=tests)
        return replace(self, record=record, denials=unusual(self.denials, usual, ""))


@dataclass(frozen=True)
class CommandRun:
    """One run of a shell command on a variant."""

    status: int | None
    """None if it was stopped, or could not be confined and so never ran."""
    output: str
    folder: Path
    began_ns: int = 0
    """By the file system's clock. An older file is not of this run."""
    seconds: float = 0
    denials: Sequence[Denial] = ()
    services: frozenset[str] = frozenset()
    exceeded: str = ""


def unusual(denials: Iterable[Denial], usual: Sequence[Denial], said: str) -> tuple[Denial, ...]:
    """The denials that the control did not meet, or that this run's failure, `said`, blames."""
    known = set(map(_kind_of, usual))
    found = []
    for denial in denials:
        is_blamed = "PermissionError" in said or denial.target in said
        if is_blamed or _kind_of(denial) not in known:
            found.append(denial)
    return tuple(found)


def _kind_of(denial: Denial) -> tuple[object, ...]:
    """A key that is equal for the same denial in two runs.

    A cache gives each write a new temporary name of the same length, such as `tmp3f9a`.
    """
    folder, name = os.path.split(denial.target)
    if denial.action == "change" and _TEMPORARY_NAME.search(name):
        return folder, len(name)
    return denial.action, denial.target


def services_among(addresses: Collection[str]) -> frozenset[str]:
    """The servers that may keep state from one run to the next."""
    return frozenset(filter(_may_keep_state, addresses))


def _may_keep_state(address: str) -> bool:
    # Port 53 is DNS, and no server listens on port 0.
    return not address.endswith((":53", ":0")) and not any(part in address for part in _STATELESS)


def with_denials(record: Record, denials: Sequence[Denial]) -> Record:
    """The record, where each test has what was denied while it ran, or before any test did."""
    if not denials:
        return record
    first = min((test.started for test in record.tests.values() if test.started), default=0)

    tests = {}
    for nodeid, test in record.tests.items():
        end = test.started + test.seconds if test.seconds else float("inf")
        own = [
            denial for denial in denials if denial.at < first or test.started <= denial.at <= end
        ]
        tests[nodeid] = replace(test, denials=tuple(own))
    return replace(record, tests=tests)
