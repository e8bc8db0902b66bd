"""What goes into a run in the sandbox, and what comes out."""

import enum
import hashlib
import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from cadence.model.record import Denial, Record, Test
from cadence.sandbox.copying.working_copy import Files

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


@dataclass(frozen=True)
class Variant:
    """A version of the project to run: today's tree, with `files` written over it."""

    kind: VariantKind
    files: Files = field(default_factory=dict)
    mutation: str = ""
    """The id of the mutant or decoy that the files hold, if they hold one."""

    @property
    def id(self) -> str:
        """A name that is the same in every process, and so can key a result.

        A mutant goes by its own id, which outlasts edits elsewhere in its file. Any other variant
        goes by its kind and the contents of its files.
        """
        if self.mutation:
            return self.mutation
        digest = hashlib.sha256()
        for path, data in sorted(self.files.items()):
            contents = None if data is None else hashlib.sha256(data).hexdigest()
            digest.update(ascii((path, contents)).encode())
        return f"{self.kind.value}:{digest.hexdigest()[:16]}"

    @property
    def is_control(self) -> bool:
        """The control may reach any server. Other variants reach only what it did."""
        return self.kind is VariantKind.CONTROL

    @property
    def has_base_code(self) -> bool:
        """The base runs in a working copy of its own, so that it can start beside the control."""
        return self.kind is VariantKind.BASE


CONTROL = Variant(VariantKind.CONTROL)


@dataclass(frozen=True)
class TestRun:
    __test__ = False

    record: Record
    seconds: float
    denials: Sequence[Denial] = ()
    """All of them. Each test of the record also holds those that befell it."""
    services: frozenset[str] = frozenset()
    exceeded: str = ""
    """What it did to pass a limit, if it was stopped for that."""
    reached: bool = False
    """The mutant's own code ran."""

    def beyond(self, usual: Sequence[Denial]) -> "TestRun":
        """Without the denials that the unchanged code meets too, and takes in its stride."""
        if not self.denials:
            return self
        tests = {
            nodeid: replace(test, denials=unusual(test.denials, usual, str(test.failure)))
            for nodeid, test in self.record.tests.items()
        }
        record = replace(self.record, tests=tests)
        return replace(self, record=record, denials=unusual(self.denials, usual, ""))


@dataclass(frozen=True)
class CommandRun:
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
    """Those that the control did not meet, or that it survived and this run's failure names."""
    known = set(map(_kind_of, usual))
    is_blamed = "PermissionError" in said
    return tuple(d for d in denials if is_blamed or d.target in said or _kind_of(d) not in known)


def _kind_of(denial: Denial) -> tuple[object, ...]:
    """A cache gives each write a new temporary name, of the same length."""
    folder, name = os.path.split(denial.target)
    if denial.action == "change" and _TEMPORARY_NAME.search(name):
        return folder, len(name)
    return denial.action, denial.target


def services_among(addresses: Collection[str]) -> frozenset[str]:
    """The servers that may keep state from one run to the next."""
    return frozenset(
        address
        for address in addresses
        if not address.endswith((":53", ":0")) and not any(part in address for part in _STATELESS)
    )


def with_denials(record: Record, denials: Sequence[Denial]) -> Record:
    """Give each test what was denied while it ran, or before any test did."""
    if not denials:
        return record
    first = min((test.started for test in record.tests.values() if test.started), default=0)

    def befell(test: Test) -> tuple[Denial, ...]:
        end = test.started + test.seconds if test.seconds else float("inf")
        return tuple(d for d in denials if d.at < first or test.started <= d.at <= end)

    tests = {nodeid: replace(test, denials=befell(test)) for nodeid, test in record.tests.items()}
    return replace(record, tests=tests)
