"""What each test made of each broken version of the code."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field

from cadence.evidence.results.differences import Difference


class MutantResult(enum.Enum):
    """What one test did on one mutant, decoy or revert. Only the first four say anything of it."""

    KILLED = enum.auto()
    """A check of its own failed, although all that came back to it had kept its shape."""
    KILLED_BY_WEAK_CHECK = enum.auto()
    """A check failed, but something had lost its shape, which even `is not None` notices."""
    CRASHED = enum.auto()
    """The code raised or hung before any check could fail."""
    SURVIVED = enum.auto()
    """The test passed."""
    NOT_LOADED = enum.auto()
    """The test lacked a name, or was not collected."""
    NOT_EXECUTED = enum.auto()
    """The mutated code never ran, or had no other value to give."""
    FLAKY = enum.auto()
    """The test failed, and not when that was repeated."""
    DENIED = enum.auto()
    """The test did not pass, and the sandbox had stopped something that it did."""


_NOTICED = (MutantResult.KILLED, MutantResult.KILLED_BY_WEAK_CHECK, MutantResult.CRASHED)


@dataclass(frozen=True)
class Observation:
    """One test on one variant."""

    result: MutantResult
    differences: tuple[Difference, ...] = ()
    """How the variant changed what came back to the test."""
    is_repeated: bool = False
    """The test failed each time, and still passes on the unchanged code."""

    @property
    def is_noticed(self) -> bool:
        """Whether the test failed because of the variant, in any way."""
        return self.result in _NOTICED

    @property
    def is_catch(self) -> bool:
        """Whether it shows that the test checks values."""
        return self.result is MutantResult.KILLED and self.is_repeated

    @property
    def shows_in_public(self) -> bool:
        """Whether more than a private attribute differs, which a test is not meant to look at."""
        return any("._" not in difference.place for difference in self.differences)


@dataclass
class Matrix:
    """The results of variants by tests, keyed by `Variant.id` and the test's node id.

    It is sparse: a test meets only variants of code that it runs, and a budget ends the search.
    One matrix serves all the criteria and units of a run, so that they share results.
    """

    _by_variant: dict[str, dict[str, Observation]] = field(default_factory=dict)

    def add(self, variant_id: str, results: Mapping[str, Observation]) -> None:
        """Keep these tests' results. A later result of the same test replaces the earlier."""
        self._by_variant.setdefault(variant_id, {}).update(results)

    def results_of(self, variant_id: str) -> Mapping[str, Observation]:
        """The result of each test that was run on the variant."""
        return self._by_variant.get(variant_id, {})
