"""Whether the suite of `junit.command` stays whole."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from cadence.evidence.checks import doubts
from cadence.evidence.runs.executor import Executor
from cadence.evidence.sources.junit.links import JunitLinks, is_named, without_tokens, written
from cadence.evidence.sources.junit.runner import Runs, runs_in
from cadence.formats.external.junit_results import Result
from cadence.model.config import Config
from cadence.model.draft import Draft
from cadence.model.proof import Check, Problem, Report, Suite

_RETIRE = "Restore it, or name it on a `- replaces:` line of the criterion that retires it."
_LINK = "Restore the old behaviour, or link the test to the criterion that changes it."


def with_junit(
    report: Report, executor: Executor, config: Config, draft: Draft, replaced: Collection[str]
) -> Report:
    """The report, with that suite added to pytest's."""
    if not (report.suite and config.junit.command):
        return report
    runs = runs_in(executor, config.junit)
    if fault := runs.now.fault:
        problem = Problem(f"{fault.message}.", fault.next_step)
        return replace(report, suite=_joined(report.suite, Suite(0, (problem,))))
    links = JunitLinks(runs, draft, full=True)
    linked = {name for each in draft.criteria for name in links.of(each)[0]}
    suite = _joined(report.suite, _Comparison(runs, linked, replaced).suite())
    blind = runs.base.fault
    unchecked = [f"Lost tests may go unseen: on the base, {blind.message}."] if blind else []
    return replace(report, suite=suite, warnings=(*report.warnings, *unchecked))


def _joined(suite: Suite, ours: Suite) -> Suite:
    return Suite(
        suite.ran + ours.ran,
        suite.problems + ours.problems,
        suite.failed_on_base + ours.failed_on_base,
        suite.retired + ours.retired,
        {**suite.moved, **ours.moved},
        {**suite.changed_expectations, **ours.changed_expectations},
    )


class _Comparison:
    def __init__(self, runs: Runs, linked: Collection[str], replaced: Collection[str]) -> None:
        self._runs, self._linked, self._replaced = runs, linked, replaced
        self._now, self._base = runs.now.tests, runs.base.tests
        self._moved = dict(self._moves())
        self._red: list[str] = []
        self._retired: list[str] = []
        self._expectations: dict[str, str] = {}

    def suite(self) -> Suite:
        problems = (*self._failures(), *self._losses())
        red, retired = tuple(self._red), tuple(self._retired)
        return Suite(len(self._now), problems, red, retired, self._moved, self._expectations)

    def _failures(self) -> Iterator[Problem]:
        old_names = {new: old for old, new in self._moved.items()}
        for name, test in self._now.items():
            if test.outcome == "failed":
                old = self._base.get(old_names.get(name, name))
                what = test.message or "no message"
                if not old or old.outcome != "failed":
                    message = f"`{name}` is a new failure ({what})."
                    yield Problem(message, "Mend the code, or the test.")
                elif doubt := self._doubt_of_excuse(name, old):
                    message = f"`{name}` fails ({what}), and may be a new failure: {doubt.reason}."
                    yield Problem(message, doubt.next_step)
                else:
                    self._red.append(name)

    def _doubt_of_excuse(self, name: str, old: Result) -> Check | None:
        """Why a failure on the base may not be the doing of the base's code."""
        runs = self._runs
        if runs.change.base_doubt:
            return runs.change.base_doubt
        is_alike = old.message == self._now[name].message
        if runs.may_meet_todays_schema or (runs.state and not is_alike):
            return doubts.stale(runs.state)
        if is_alike:
            return None
        if runs.base.denials:
            return doubts.denied(runs.base.denials[0], "on the base")
        if not old.is_assertion:  # JUnit XML does not tell an error in set-up from any other.
            return doubts.not_set_up(old.message)
        copied = runs.control.tests.get(name)
        is_the_copys = copied is not None and copied.message == old.message
        return (
            doubts.failed_control(old.message, runs.control.denials, "") if is_the_copys else None
        )

    def _losses(self) -> Iterator[Problem]:
        for name in filter(self._runs.base.passed, self._base):
            heir = self._moved.get(name, name)
            outcome = self._now[heir].outcome if heir in self._now else None
            is_replaced = any(is_named(name, each) for each in self._replaced)
            if outcome in ("passed", "rerun"):
                yield from self._edit(name, heir, is_replaced or heir in self._linked)
            elif is_replaced:
                self._retired.append(name)
            elif outcome != "failed" and not self._was_empty_file(name):
                fate = f"is now {outcome}" if outcome else "is gone"
                yield Problem(f"`{name}` passed on the base and {fate}.", _RETIRE)

    def _was_empty_file(self, name: str) -> bool:
        """Node reports a file that holds no test as one that passed."""
        return name in self._runs.change.files

    def _edit(self, name: str, heir: str, is_allowed: bool) -> Iterator[Problem]:
        old = self._runs.old_tests.tests.get(name)
        if old and old.outcome == "failed" and self._runs.control.passed(heir):
            if is_allowed:
                self._expectations[heir] = f"The old version fails with: {old.message}"
            else:
                why = f"its old version fails on the new code ({old.message})"
                yield Problem(f"`{heir}` was made to fit: {why}.", _LINK)

    def _moves(self) -> Iterator[tuple[str, str]]:
        """A test keeps its title, but for tokens, or else keeps its body."""
        arrivals = [name for name in self._now if name not in self._base]
        for name in (name for name in self._base if name not in self._now):
            old = self._base[name].titles[-1]
            titles = {new: self._now[new].titles[-1] for new in arrivals}
            same = (n for n, t in titles.items() if without_tokens(t) == without_tokens(old))
            renamed = (n for n, t in titles.items() if self._has_body_of(old, t))
            if heir := next(same, None) or next(renamed, None):
                arrivals.remove(heir)
                yield name, heir

    def _has_body_of(self, old: str, new: str) -> bool:
        files = self._runs.change.tests
        bodies = {_body(file.old, old) for file in files} - {""}
        return any(_body(file.new, new) in bodies for file in files)


def _body(source: bytes | None, title: str) -> str:
    found = written("", source, title)
    return " ".join(found.text.replace(title, "", 1).split()) if found else ""
