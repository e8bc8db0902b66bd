"""What each test made of each broken version of the code."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field


class MutantResult(enum.Enum):
    """What one test did on one mutant, decoy or revert. Only the first three say anything of it."""

    KILLED = enum.auto()
    """An assertion on a value failed."""
    SURVIVED = enum.auto()
    """The test passed."""
    KILLED_BY_WEAK_CHECK = enum.auto()
    """Only a check of presence or type failed, such as `is not None`. That counts as a miss."""
    SURVIVED_OPTIONAL = enum.auto()
    """The test did not kill a variant that it is not expected to kill."""
    ERROR = enum.auto()
    """The code crashed or hung before any assertion could fail."""
    NOT_EXECUTED = enum.auto()
    """The mutated code never ran, or had no other value to give."""
    FLAKY = enum.auto()
    """The test failed, and not when that was repeated."""
    DENIED = enum.auto()
    """The test did not pass, and the sandbox had stopped something that it did."""


@dataclass
class Matrix:
    """The results of variants by tests, keyed by `Variant.id` and the test's node id.

    It is sparse: a test meets only variants of code that it runs, and a budget ends the search.
    One matrix serves all the criteria of a run, so that they share results.
    """

    _by_variant: dict[str, dict[str, MutantResult]] = field(default_factory=dict)

    def add(self, variant_id: str, results: Mapping[str, MutantResult]) -> None:
        """Keep these tests' results. A later result of the same test replaces the earlier."""
        self._by_variant.setdefault(variant_id, {}).update(results)

    def result(self, variant_id: str, nodeid: str) -> MutantResult | None:
        """What the test did on the variant, or None if it was not run on it."""
        return self.results_of(variant_id).get(nodeid)

    def results_of(self, variant_id: str) -> Mapping[str, MutantResult]:
        """The result of each test that was run on the variant."""
        return self._by_variant.get(variant_id, {})
