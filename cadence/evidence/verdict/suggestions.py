"""Which unlinked tests may be about a criterion. This is a guess, and proves nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cadence.evidence.change.diff import Change
from cadence.evidence.python.reach import Reach
from cadence.evidence.python.syntax.source import Statement
from cadence.evidence.python.testing.bodies import docstring_of
from cadence.formats.text.globs import matches_any
from cadence.formats.text.similarity import Likeness, spelled_words, words
from cadence.model.draft import Criterion, Draft
from cadence.model.record import Record, Test
from cadence_pytest_plugin.protocol.nodeid import file_of, function_of, names_of

_MOST = 3
_LEAST = 0.2
"""The score of a test that runs a changed line and shares no word is above this."""
_FILLERS = words(
    "test tests py given when then and but a an the it its is are be of to in on for with "
    "as by that this or if shall should must system scenario feature gherkin can their what no"
)


@dataclass(frozen=True)
class Suggestion:
    nodeid: str
    passed: bool
    changed_lines: int
    functions: tuple[str, ...]
    """Product functions that it runs, and that the criterion seems to name."""
    words: tuple[str, ...]
    """Those of its name that the criterion has too."""


@dataclass(frozen=True)
class _Candidate:
    """A test function, with all its rows."""

    nodeid: str
    passed: bool
    name: frozenset[str]
    about: frozenset[str]
    """The words of its file's name and its docstring."""
    changed: frozenset[Statement]
    functions: dict[str, frozenset[str]]


def _words(text: str) -> frozenset[str]:
    return words(text) - _FILLERS


class Suggester:
    def __init__(self, draft: Draft, change: Change, record: Record, linked: Iterable[str]) -> None:
        """`record` has followed every test."""
        self._draft, self._change, self._reach = draft, change, Reach(change, record)
        rows, taken = defaultdict(list), set(map(function_of, linked))
        for test in record.tests.values():
            if test.outcome in ("passed", "failed") and function_of(test.nodeid) not in taken:
                rows[function_of(test.nodeid)].append(test)
        self._candidates = [self._candidate(name, tests) for name, tests in sorted(rows.items())]
        texts = [_words(f"{each.title} {each.text}") for each in draft.criteria]
        texts += [
            each.name.union(each.about, *each.functions.values()) for each in self._candidates
        ]
        self._likeness = Likeness(texts)
        self._callers = Counter(name for each in self._candidates for name in each.functions)

    def _candidate(self, nodeid: str, tests: Sequence[Test]) -> _Candidate:
        reach, first = self._reach, tests[0]
        changed = (
            s
            for test in tests
            for s in (*reach.executed_changes(test), *reach.import_time_changes(test))
        )
        names = {s.scope[-1] for test in tests for s in reach.product_statements(test) if s.scope}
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
        title, text = _words(criterion.title), _words(f"{criterion.title} {criterion.text}")
        files = [f for task in self._draft.tasks if criterion.id in task.done for f in task.files]
        scored = [(self._score(each, title, text, files), each) for each in self._candidates]
        scored.sort(key=lambda pair: -pair[0])
        least = max(_LEAST, scored[0][0] / 2) if scored else 0
        return [self._suggestion(each, text) for score, each in scored[:_MOST] if score >= least]

    def _score(
        self, test: _Candidate, title: frozenset[str], text: frozenset[str], files: list[str]
    ) -> float:
        likeness = self._likeness
        own = likeness.between(test.name, title) + likeness.between(test.name | test.about, text)
        called = 0.3 * max((self._named(*each, text) for each in test.functions.items()), default=0)
        if not test.changed:
            # With no product code, a test can prove nothing, whatever its name.
            return own + called if test.functions or not test.passed else 0
        is_in_task = any(matches_any(path, files) for path in {each.path for each in test.changed})
        share = len(test.changed) / len(self._reach.changed)
        return own + called + 0.4 + 0.1 * is_in_task + 0.1 * share

    def _named(self, function: str, stems: frozenset[str], text: frozenset[str]) -> float:
        """How fully the text names a function. One that every test calls tells little."""
        shared = self._likeness.weight(stems & text)
        rarity = 1 - (self._callers[function] - 1) / len(self._candidates)
        return shared and rarity * shared / self._likeness.weight(stems)

    def _suggestion(self, test: _Candidate, text: frozenset[str]) -> Suggestion:
        named = (name for name, stems in test.functions.items() if stems and stems <= text)
        telling = (name for name in named if self._callers[name] <= len(self._candidates) / 2 + 1)
        functions = sorted(telling, key=self._callers.__getitem__)[:_MOST]
        spelled = spelled_words(" ".join(names_of(test.nodeid)))
        shared = tuple(dict.fromkeys(word for word in spelled if _words(word) & text))
        return Suggestion(test.nodeid, test.passed, len(test.changed), tuple(functions), shared)
