"""The `OldSuite` for pytest, which reads the tests' source and runs only the tests in doubt."""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from cadence.evidence.change.reach import Reach
from cadence.evidence.checks.outcomes import unsupported
from cadence.evidence.checks.wording import PYTEST_WORDING
from cadence.evidence.language.syntax import body_digest
from cadence.evidence.links.scenarios import scenario_text
from cadence.evidence.python.assertions.sites import only_awaits_errors, sites_in
from cadence.evidence.python.testing.bodies import (
    called_names,
    names_used_by,
)
from cadence.evidence.python.testing.defined_tests import defined_tests
from cadence.evidence.python.testing.failures import gist, is_assertion, lacks_a_name
from cadence.evidence.python.testing.suspects import either
from cadence.evidence.runs.executor import Executor
from cadence.evidence.suite.masking import Masking
from cadence.evidence.suite.matching import SuiteMatches
from cadence.evidence.suite.new_input import NewInput
from cadence.evidence.suite.old_suite import FAILING, PASSING, AllowedChanges, MaskedTest, OldSuite
from cadence.evidence.suite.old_tests import OldTests
from cadence.evidence.suite.rows import Rows
from cadence.evidence.suite.supplied_parameters import is_accounted_for, shrunk_functions
from cadence.model.proof import Check
from cadence.model.record import Failure, Record, Test
from cadence.model.scripts import is_script
from cadence_pytest_plugin.protocol.nodeid import file_of, function_of, names_of, prefixes

# What `pytest.skip()`, unittest's `skipTest()` and `pytest.xfail()` raise.
_RAISED_TO_SWITCH_OFF = {"Skipped", "SkipTest", "XFailed"}


class PytestSuite(OldSuite):
    """Finds out about the base's tests without running them all on the base.

    First comes the replay: the old versions of the edited test files, on today's code. A test that
    passes there and today needs no more. The rest are in doubt, and only they run on the base.
    """

    wording = PYTEST_WORDING

    def __init__(
        self, executor: Executor, now: Record, old: OldTests, allowed: AllowedChanges
    ) -> None:
        self.now = now
        self.allowed = allowed
        self.runner = old.runner
        self._executor = executor
        self._change = executor.change
        self._old = old
        self._replaced = frozenset(allowed.replaced)
        self._reach = Reach(executor.change, now)
        self._rows = Rows(executor.change, old, now)

    @cached_property
    def base(self) -> Record:
        in_doubt = sorted({*self._in_doubt(), *self._shrunk})
        return self._old.on_base(in_doubt) if in_doubt else Record(status=0)

    @cached_property
    def old_tests(self) -> Mapping[str, Test]:
        return {**self.base.tests, **self._replay.tests}

    @property
    def current(self) -> Mapping[str, Test]:
        return self._matches.of

    @property
    def moved(self) -> Mapping[str, str]:
        return self._matches.moved

    def function_of(self, nodeid: str) -> str:
        return function_of(nodeid)

    def is_replaced(self, nodeid: str) -> bool:
        has_its_title = is_script(file_of(nodeid)) and not self._replaced.isdisjoint(
            names_of(nodeid)
        )
        return has_its_title or not self._replaced.isdisjoint(prefixes(nodeid))

    def gist(self, failure: Failure | None) -> str:
        return gist(failure)

    def was_edited(self, old: Test, current: Test) -> bool:
        """Marks, other parameter sets, a move and a rename in the product do not count."""
        change = self._change
        if old.scenario and current.scenario:
            was = scenario_text(change.before(old.scenario.path).text, old.scenario)
            return was != scenario_text(change.now(current.scenario.path).text, current.scenario)
        if current.kind == "other" or not change.is_edited(current):
            return False
        if current.kind == "doctest":
            return _examples(old.docstring) != _examples(current.docstring)
        is_same_function = function_of(old.nodeid) == function_of(current.nodeid)
        if is_same_function and old.params_digest != current.params_digest:
            return True
        language = change.language(current.path)
        is_alike = body_digest(change.old_definition(old)) == body_digest(
            change.definition(current)
        )
        has_new_body = not is_alike and (not is_same_function or language.has_new_body(current))
        return has_new_body and not language.renames.existed(current)

    def passed_on_base(self, old: Test) -> bool:
        on_base = self.base.tests.get(old.nodeid)
        # An old test that passes on the new code counts as passed, whatever a copy makes of it.
        for result in (on_base, self._replay.tests.get(old.nodeid)):
            if result and result.outcome in PASSING:
                return True
        if not self._may_have_passed(on_base):
            return False
        current = self.current.get(old.nodeid)
        return not current or current.outcome not in PASSING or bool(self._diff(old, current))

    def failure_on_new_code(self, old: Test, current: Test) -> str:
        """A failure for a name that the work renamed does not count: the test only followed it."""
        replayed = self._replay.tests.get(old.nodeid)
        if replayed:
            fails, failure = replayed.outcome in FAILING, replayed.failure
        elif error := self._replay.why_uncollected(old.nodeid):
            fails, failure = True, error.failure
        else:
            # A replay that never started has shown nothing of an edit.
            fails, failure = self._replay.ended_early and bool(self._diff(old, current)), None
        renames = self._change.language(old.path).renames
        if not fails or (lacks_a_name(failure) and renames.survives(old)):
            return ""
        return str(failure or "it does not finish")

    def describe_edit(self, old: Test, current: Test, failure: str) -> str:
        unseen = f"Its own text is the same. With the old helpers and data: {failure}"
        return self._diff(old, current) or unseen

    def only_gained_input(self, old: Test) -> bool:
        return old.nodeid in self._gained_input

    def is_lost_row(self, old: Test) -> bool:
        function = function_of(old.nodeid)
        is_there = self.moved.get(function, function) in self._functions_today
        return is_there and old.nodeid not in self.current

    def is_taken_over(self, old: Test) -> bool:
        is_row = old.nodeid != function_of(old.nodeid)
        is_gone = is_row and old.nodeid not in self.current
        return is_gone and self._rows.is_taken_over(old, self.allowed.linked)

    def passes_on_new_code(self, old: Test) -> bool:
        replayed = self._replay.tests.get(old.nodeid)
        return replayed is not None and replayed.outcome not in FAILING

    def tested_dead_code(self, old: Test) -> bool:
        """One that gets as far as a wrong value has met a change in code that is still there."""
        replayed = self._replay.tests.get(old.nodeid)
        if replayed and replayed.failure and is_assertion(replayed.failure):
            return False
        dead = [each.unit for each in self._change.removals if not each.why_alive]
        used = names_used_by(old.name, self._change.before(old.path))
        if old.titles:  # Its suite or a helper of its file may be what names the code.
            used = set(re.findall(r"[\w$]+", self._change.old_code(old.path).text))
        return any(unit.name.rpartition(".")[2] in used for unit in dead)

    def only_awaited_errors(self, old: Test) -> bool:
        source = self._change.before(old.path)
        written = source.definitions.get(old.name)
        if written is None:
            return False
        # One with no check of its own, which now meets an error, only ever showed that none came.
        has_crashed = old.failure is not None and not is_assertion(old.failure)
        today = self._change.now(old.path).definitions.get(old.name)
        calls_as_much = called_names(written) <= called_names(today)  # A helper may have checked.
        is_a_smoke_test = has_crashed and calls_as_much and not sites_in(written, source)
        return is_a_smoke_test or only_awaits_errors(written, source)

    def is_no_longer_supplied(self, old: Test) -> bool:
        """It is absent even with the base's test files, so no edit of theirs took it away."""
        nodeid = old.nodeid
        if nodeid in self._replay.tests or self._replay.why_uncollected(nodeid):
            return False
        return function_of(nodeid) in self._shrunk

    def is_accounted_for(self, old: Test) -> bool:
        return is_accounted_for(old.nodeid, self._change, self.now, self.allowed.linked)

    def masked_tests(self) -> list[MaskedTest]:
        pairs = []
        for nodeid, replayed in self._replay.tests.items():
            current = self.current.get(nodeid)
            if current is None or self.is_replaced(nodeid):
                continue
            if replayed.outcome == "failed" and current.outcome in PASSING:
                pairs.append((replayed, current))
        suspects_by_test = Masking(self._change, self._old).find(pairs)
        masked = []
        for replayed, current in pairs:
            if suspects := suspects_by_test.get(current.nodeid):
                masked.append(MaskedTest(current.nodeid, replayed.failure, either(suspects)))
        return masked

    def reworded(self) -> Iterator[tuple[Test, Test]]:
        """Each passing test that lost a statement, and its old version as that goes on today's code.

        An old version that crashes there is left out, since it shows nothing of what it checked.
        """
        for nodeid, old in self._replay.tests.items():
            current = self.current.get(nodeid)
            if (
                not current
                or current.outcome != "passed"
                or old.kind != "function"
                or self.is_replaced(nodeid)
            ):
                continue
            met_a_wrong_value = (
                old.failure and is_assertion(old.failure) and not self.only_awaited_errors(old)
            )
            has_shrunk = self._change.language(old.path).has_shrunk(old, current)
            if has_shrunk and (old.outcome == "passed" or met_a_wrong_value):
                yield old, current

    def lost_since_approval(self) -> list[str]:
        """One that is still there under another name is known by the digest of its body."""
        if not self.allowed.uncommitted:
            return []
        present = set(self._functions_today)
        for file in self._change.tests:
            if file.is_python and file.new is not None:
                for test in defined_tests(self._change.now(file.path)):
                    present.update((test.nodeid, body_digest(test.statement)))
        approved = self.allowed.uncommitted.items()
        return [nodeid for nodeid, digest in approved if present.isdisjoint((nodeid, digest))]

    def unsupported(self) -> list[Check]:
        return list(filter(None, map(unsupported, (self.now, self._replay, self.base))))

    @property
    def _replay(self) -> Record:
        return self._old.on_new_code

    @cached_property
    def _functions_today(self) -> set[str]:
        return set(map(function_of, self.now.tests))

    @cached_property
    def _gained_input(self) -> set[str]:
        """Of the unlinked tests that fail as they were, those that only supply more input now."""
        pairs = []
        for nodeid, replayed in self._replay.tests.items():
            current = self.current.get(nodeid)
            if replayed.outcome != "failed" or current is None or current.outcome not in PASSING:
                continue
            if function_of(current.nodeid) not in self.allowed.linked:
                pairs.append((replayed, current))
        return NewInput(self._change, self._old, self.now, self.allowed.linked).find(pairs)

    @cached_property
    def _shrunk(self) -> frozenset[str]:
        """The test functions that have fewer parameter sets than on the base."""
        return frozenset(shrunk_functions(self._change, self.now, self._old))

    @cached_property
    def _matches(self) -> SuiteMatches:
        return self._match(self.old_tests.values())

    def _match(self, old: Iterable[Test]) -> SuiteMatches:
        # With no DRAFT, nothing can say that a new test replaces an old one but its name.
        by_words = self.allowed.without_draft
        return SuiteMatches(self._change, self.now, list(old), self._rows, by_words=by_words)

    def _in_doubt(self) -> Iterator[str]:
        """Selectors of what matters only if it passed on the base. "" stands for all."""
        replay = self._replay
        for test in self.now.tests.values():
            if test.outcome not in PASSING and not self._is_off_as_ever(test):
                # A failure runs with the rest of its file, in case it passes only after those.
                yield file_of(test.nodeid) if test.outcome in FAILING else function_of(test.nodeid)
        for module in (*self.now.uncollected, *replay.uncollected):
            yield "" if module.nodeid == "." else module.nodeid
        yield from self._lost_or_edited()
        yield from self._files_that_lost_examples()
        never_started = replay.ended_early and replay.output and not replay.tests
        if never_started or self.now.has_unexplained_status:
            yield ""

    def _lost_or_edited(self) -> Iterator[str]:
        """Replayed tests that do not pass today, and those that fail with no link to excuse it."""
        matches = self._match(self._replay.tests.values())
        for nodeid, replayed in self._replay.tests.items():
            current = matches.of.get(nodeid)
            passes_today = current is not None and current.outcome in PASSING
            if replayed.outcome in FAILING:
                is_linked = current and function_of(current.nodeid) in self.allowed.linked
                if not (passes_today and is_linked):
                    yield file_of(nodeid)
                continue
            is_off_as_before = (
                replayed.outcome not in PASSING and current and current.nodeid == nodeid
            )
            if not (passes_today or is_off_as_before):
                yield nodeid

    def _files_that_lost_examples(self) -> Iterator[str]:
        """A doctest stands in product code or docs, which the replay does not put back."""
        if not any(test.kind == "doctest" for test in self.now.tests.values()):
            return
        for file in self._change.files.values():
            if file.role != "test" and _prompts(file.old) - _prompts(file.new):
                yield file.path

    def _is_off_as_ever(self, test: Test) -> bool:
        """Whether its old marks switched it off as well, so that it cannot have passed on the base.

        That holds for `skipif(sys.platform == "linux")`. It does not for a call of `pytest.skip()`
        or a mark that reads changed code, since the product's change can sway those.
        """
        replayed = self._replay.tests.get(test.nodeid)
        if test.outcome in FAILING or (replayed and replayed.outcome != test.outcome):
            return False
        if replayed is None and (self._old.is_whole or test.path in self._change.files):
            return False
        if test.outcome == "deselected":
            return True
        failure = test.failure
        if failure and failure.frames and not _RAISED_TO_SWITCH_OFF.isdisjoint(failure.kinds):
            return False
        return not self._change.data and not self._reach.marks_read_the_change(test)

    def _may_have_passed(self, on_base: Test | None) -> bool:
        """Whether it failed on the base for what may be the sandbox's fault, or a stale database's."""
        if on_base is None or on_base.outcome not in FAILING:
            return False
        if self._change.base_doubt:
            return True
        return bool(on_base.denials or (self.runner.state and self._executor.has_migration))

    def _diff(self, old: Test, current: Test) -> str:
        """The edit of the test's own text, or "" if its body means the same."""
        before, today = self._change.old_code(old.path), self._change.code(current.path)
        was, now = before.definitions.get(old.name), today.definitions.get(current.name)
        if body_digest(was) == body_digest(now):
            return ""
        lines = difflib.unified_diff(before.whole(was), today.whole(now), lineterm="", n=1)
        return "\n".join(list(lines)[2:])  # The first two would name the files.


def _prompts(data: bytes | None) -> set[bytes]:
    """The lines that start a doctest's example."""
    lines = map(bytes.strip, (data or b"").splitlines())
    return {line for line in lines if line.startswith(b">>>")}


def _examples(docstring: str) -> list[tuple[str, str]]:
    """The source and the expected output of each example."""
    import doctest  # Late, since it brings the debugger with it.

    examples = doctest.DocTestParser().get_examples(docstring)
    return [(example.source, example.want) for example in examples]
