"""Makes a `Record` of a job's results. Each test gets the id of its definition in the source."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cadence.evidence.javascript import titles
from cadence.evidence.javascript.source import Source
from cadence.evidence.javascript.statement import Statement
from cadence.evidence.runs.node.failures import Failures
from cadence.evidence.runs.node.journal import Journal
from cadence.model.record import Claim, Failure, Outcome, Record, Test, Uncollected
from cadence_pytest_plugin.protocol import claims

_FOCUSED = Failure(("Focused",), "it has `.only`, which keeps the file's other tests from running")
Facts = Mapping[str, Any]


class RecordReader:
    """Reads the results of one job."""

    def __init__(
        self,
        root: Path,
        source_of: Callable[[str], Source | None],
        failures: Failures,
        journal: Journal | None = None,
    ) -> None:
        """`source_of` gives a file of tests as the job had it. A `journal` adds lines and calls."""
        self._root, self._source_of = root, source_of
        self._failures, self._journal = failures, journal

    def record(self, results: Facts, runner: str) -> Record:
        tests: dict[str, Test] = {}
        uncollected = []
        for file in sorted(results["files"], key=lambda file: str(file["path"])):
            path = Path(os.path.relpath(file["path"], self._root)).as_posix()
            if failure := file.get("failure"):
                uncollected.append(Uncollected(path, False, self._failures.of_a_file(failure)))
            for test in self._tests_in(path, file["tests"]):
                # Two projects may run one file, as for two environments. A pass must be in both.
                known = tests.get(test.nodeid)
                if known is None or known.outcome == "skipped" or test.outcome == "failed":
                    tests[test.nodeid] = test
        errors = [str(self._failures.of_a_test(failure)) for failure in results["failures"]]
        is_red = errors or uncollected or any(test.outcome == "failed" for test in tests.values())
        status = int(bool(is_red))
        return Record(
            tests,
            tuple(uncollected),
            status=status,
            final_status=status,
            output="\n".join(errors),
            runner=runner,
        )

    def _tests_in(self, path: str, results: Iterable[Facts]) -> Iterator[Test]:
        source = self._source_of(path)
        definitions = _Definitions(source.tests if source else [])
        seen: Counter[tuple[str, str]] = Counter()
        for facts in results:
            given = filter(None, map(str, facts["titles"]))
            shown = tuple(title.replace(str(self._root), titles.ROOT) for title in given)
            definition = definitions.of(shown, facts.get("line"))
            names = (
                (*definition.scope, definition.name)
                if definition
                else tuple(map(titles.as_name, shown))
            )
            function = "::".join((path, *names))
            label = _label(shown, names)
            seen[function, label] += 1
            label = titles.repeated(label, seen[function, label]).strip()
            test = Test(
                f"{function}[{label}]" if label else function,
                _outcome(facts, definition),
                skip_reason="todo" if facts["status"] == "todo" else "no reason is given",
                path=path,
                name=".".join(names),
                titles=shown,
                params_digest=hashlib.sha256(ascii(label).encode()).hexdigest()[:16]
                if label
                else "",
                claims=tuple(Claim(name, "title") for name in claims.in_text(" ".join(shown))),
                failed_in_setup=bool(facts.get("failed_in_setup")),
                seconds=facts["seconds"],
            )
            yield self._with_its_failure(test, facts)

    def _with_its_failure(self, test: Test, facts: Facts) -> Test:
        test, raised = self._journal.added_to(test) if self._journal else (test, [])
        if failure := facts.get("failure"):
            return replace(test, failure=self._failures.of_a_test(failure, raised))
        return replace(test, failure=_FOCUSED) if test.outcome == "failed" else test


def _outcome(facts: Facts, definition: Statement | None) -> Outcome:
    marks = definition.marks if definition else set()
    if facts["status"] != "passed":
        return "failed" if facts["status"] == "failed" else "skipped"
    if marks & titles.FOCUSED:
        return "failed"
    if facts["is_expected_to_fail"] or marks & titles.EXPECTED_TO_FAIL:
        return "xfailed"
    return "rerun" if facts["was_retried"] else "passed"


def _label(shown: tuple[str, ...], names: tuple[str, ...]) -> str:
    """What tells it from the other tests of its definition: the titles that were filled in."""
    if titles.is_written_as(shown, names):
        return ""
    return " > ".join(name for name in map(titles.as_name, shown) if name not in names) or "row"


class _Definitions:
    """Finds the call in a file that defined each test of a run."""

    def __init__(self, tests: list[Statement]) -> None:
        self._tests = tests
        self._by_names: dict[tuple[str, ...], list[Statement]] = {}
        for test in tests:
            title = test.titled.name if test.titled else test.name
            self._by_names.setdefault((*test.scope, title), []).append(test)
        self._words = {test: titles.written_words((*test.scope, test.name)) for test in tests}

    def of(self, shown: tuple[str, ...], line: int | None) -> Statement | None:
        """By its very titles, or else by its place and the words that were not filled in."""
        if alike := self._by_names.get(tuple(map(titles.as_name, shown))):
            # Twins run in their order. One that is left may be defined in a loop.
            return alike.pop(0) if alike[1:] else alike[0]
        here = [test for test in self._tests if line and test.first <= line <= test.end]
        fitting = [test for test in here if titles.has_words(shown, self._words[test])]
        if not fitting:
            fitting = [test for test in self._tests if titles.has_words(shown, self._words[test])]
        return max(fitting, key=lambda test: len("".join(self._words[test])), default=None)
