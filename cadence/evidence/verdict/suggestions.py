"""Which unlinked tests may be about a criterion. This is a guess, and proves nothing."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cadence.evidence.change.diff import Change
from cadence.evidence.change.reach import Reach
from cadence.evidence.language.syntax import Statement
from cadence.evidence.python.testing.bodies import docstring_of
from cadence.formats.text.globs import matches_any
from cadence.formats.text.similarity import Likeness, spelled_words, words
from cadence.model.draft import Criterion, Draft
from cadence.model.record import Record, Test
from cadence_pytest_plugin.protocol.nodeid import file_of, function_of, names_of

_MOST = 3
_LEAST = 0.2
"""The score of a test that runs a changed line and shares no word is above this."""
# What each hint adds to a score. The words that a test shares with a criterion add up to 2.
_NAMES_A_FUNCTION = 0.3
_RUNS_A_CHANGE = 0.4
_RUNS_A_FILE_OF_ITS_TASK = 0.1
_RUNS_ALL_CHANGES = 0.1
_FILLERS = words(
    "test tests py given when then and but a an the it its is are be of to in on for with "
    "as by that this or if shall should must system scenario feature gherkin can their what no"
)


@dataclass(frozen=True)
class Suggestion:
    """A test that may be about a criterion, and the reasons to think so."""

    nodeid: str
    passed: bool
    changed_lines: int
    functions: tuple[str, ...]
    """Product functions that it runs, and that the criterion seems to name."""
    words: tuple[str, ...]
    """Those of its name that the criterion has too."""


@dataclass(frozen=True)
class _Candidate:
    """A test function, with all its parameter sets."""

    nodeid: str
    passed: bool
    name: frozenset[str]
    """The words of its name."""
    about: frozenset[str]
    """The words of its file's name and its docstring."""
    changed: frozenset[Statement]
    """The changed statements that it runs."""
    functions: dict[str, frozenset[str]]
    """The product functions that it runs, each with the words of its name."""


def _words(text: str) -> frozenset[str]:
    return words(text) - _FILLERS


class Suggester:
    """Ranks the unlinked tests for a criterion, by shared words and by the code that they run.

    For "Refunds are capped", `test_refund_cap` comes first by its words. `test_limit` may follow,
    if it runs a changed function called `refund`.
    """

    def __init__(self, draft: Draft, change: Change, record: Record, linked: Iterable[str]) -> None:
        """`record` has traced every test."""
        self._draft, self._change, self._reach = draft, change, Reach(change, record)
        taken = set(map(function_of, linked))
        unlinked: dict[str, list[Test]] = {}
        for test in record.tests.values():
            function = function_of(test.nodeid)
            if test.outcome in ("passed", "failed") and function not in taken:
                unlinked.setdefault(function, []).append(test)
        self._candidates = [self._candidate(name, unlinked[name]) for name in sorted(unlinked)]
        texts = [_words(f"{criterion.title} {criterion.text}") for criterion in draft.criteria]
        self._callers: Counter[str] = Counter()
        for candidate in self._candidates:
            texts.append(candidate.name.union(candidate.about, *candidate.functions.values()))
            self._callers.update(candidate.functions.keys())
        self._likeness = Likeness(texts)

    def _candidate(self, nodeid: str, tests: Sequence[Test]) -> _Candidate:
        reach, first = self._reach, tests[0]
        changed: set[Statement] = set()
        names = set()
        for test in tests:
            changed.update(reach.executed_changes(test), reach.import_time_changes(test))
            for statement in reach.product_statements(test):
                if statement.scope:
                    names.add(statement.scope[-1])
        written = self._change.now(first.path).definitions.get(first.name)
        about = f"{file_of(nodeid).rpartition('/')[2]} {docstring_of(written)}"
        return _Candidate(
            nodeid,
            all(test.outcome == "passed" for test in tests),
            _words(" ".join(names_of(nodeid))),
            _words(about),
            frozenset(changed),
            {name: _words(name) for name in sorted(names)},
        )

    def suggest(self, criterion: Criterion) -> list[Suggestion]:
        """The few best tests, leaving out any that is less than half as likely as the best."""
        if not self._candidates:
            return []
        title, text = _words(criterion.title), _words(f"{criterion.title} {criterion.text}")
        files: list[str] = []
        for task in self._draft.tasks:
            if criterion.id in task.done:
                files += task.files
        scores = {test.nodeid: self._score(test, title, text, files) for test in self._candidates}
        best = sorted(self._candidates, key=lambda test: -scores[test.nodeid])[:_MOST]
        least = max(_LEAST, scores[best[0].nodeid] / 2)
        return [self._suggestion(test, text) for test in best if scores[test.nodeid] >= least]

    def _score(
        self, test: _Candidate, title: frozenset[str], text: frozenset[str], files: list[str]
    ) -> float:
        """`files` are those of the tasks that serve the criterion."""
        score = self._likeness.between(test.name, title)
        score += self._likeness.between(test.name | test.about, text)
        named = [self._named(name, stems, text) for name, stems in test.functions.items()]
        score += _NAMES_A_FUNCTION * max(named, default=0)
        if not test.changed:
            # With no product code, a test can prove nothing, whatever its name.
            return score if test.functions or not test.passed else 0
        score += _RUNS_A_CHANGE
        paths = {statement.path for statement in test.changed}
        if any(matches_any(path, files) for path in paths):
            score += _RUNS_A_FILE_OF_ITS_TASK
        share = len(test.changed) / len(self._reach.changed)
        return score + _RUNS_ALL_CHANGES * share

    def _named(self, function: str, stems: frozenset[str], text: frozenset[str]) -> float:
        """How fully the text names a function, up to 1. One that every test calls tells little."""
        shared = self._likeness.weight(stems & text)
        if not shared:
            return 0
        rarity = 1 - (self._callers[function] - 1) / len(self._candidates)
        return rarity * shared / self._likeness.weight(stems)

    def _suggestion(self, test: _Candidate, text: frozenset[str]) -> Suggestion:
        named = []
        for name, stems in test.functions.items():
            is_rare = self._callers[name] <= len(self._candidates) / 2 + 1
            if stems and stems <= text and is_rare:
                named.append(name)
        functions = sorted(named, key=lambda name: self._callers[name])[:_MOST]
        spelled = spelled_words(" ".join(names_of(test.nodeid)))
        shared = tuple(dict.fromkeys(word for word in spelled if _words(word) & text))
        return Suggestion(test.nodeid, test.passed, len(test.changed), tuple(functions), shared)
