"""Makes a `Record` of a command's JUnit reports. It has outcomes and messages, and no lines."""

import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from cadence.base.redact import redacted
from cadence.errors import FormatError
from cadence.evidence.sources.commands import ending
from cadence.formats.external.junit_results import Result, parse_results
from cadence.hookspecs import Ran
from cadence.model.record import Failure, Record, RunFault, Test
from cadence.workspace.files import MAX_BYTES

if TYPE_CHECKING:
    from cadence.sandbox.variant import CommandRun

PLACEHOLDER = "{report}"
_LONGEST_MESSAGE = 160
_NO_REPORT = (
    f"Have `junit.command` write JUnit XML to {PLACEHOLDER}, or name its files in `junit.reports`."
)


def read_record(ran: "Ran | CommandRun", reports: list[Path]) -> Record:
    """The record of one run. It has a fault if the reports do not explain how the command ended."""
    ended = f"`junit.command` {ending(ran)}"
    results = []
    try:
        for report in reports:
            results += _results_in(report)
    except FormatError as error:
        return Record(fault=RunFault(f"{ended}, and {error.message}", error.next_step))
    if not results:
        return Record(fault=RunFault(f"{ended}, and reports no test", _NO_REPORT))
    tests = _tests_of(results, ran.folder)
    has_failure = any(test.outcome == "failed" for test in tests.values())
    if ran.status is None or (ran.status and not has_failure):
        message = f"{ended}, for a reason that its report omits"
        return Record(tests, fault=RunFault(message, "Run it, and fix what fails."))
    return Record(tests, status=1 if has_failure else 0)


def passed(record: Record, name: str) -> bool:
    """Whether the record has that test, and it passed the first time."""
    return name in record.tests and record.tests[name].outcome == "passed"


def _results_in(report: Path) -> list[Result]:
    try:
        if report.stat().st_size > MAX_BYTES:
            step = "Have the runner leave the tests' output out of it, or write several reports."
            raise FormatError(report.name, None, f"is over the limit of {MAX_BYTES:,} bytes", step)
        content = report.read_bytes()
    except OSError as error:
        problem = f"cannot be read ({error.strerror})"
        raise FormatError(report.name, None, problem, _NO_REPORT) from error
    return parse_results(content, report.name) if content else []


def _tests_of(results: list[Result], folder: Path) -> dict[str, Test]:
    """Each result under an id that no other has: a second `works` is `works[2]`.

    The run's folder is taken out of titles and messages, so that they read the same in a copy.
    """
    tests = {}
    seen: Counter[str] = Counter()
    prefix = f"{folder}{os.sep}"
    for result in results:
        titles = tuple(title.replace(prefix, "") for title in result.titles)
        message = redacted(result.message.replace(prefix, ""))[:_LONGEST_MESSAGE]
        name = "::".join(titles)
        seen[name] += 1
        nodeid = f"{name}[{seen[name]}]" if seen[name] > 1 else name
        is_failed, is_skipped = result.outcome == "failed", result.outcome == "skipped"
        tests[nodeid] = Test(
            nodeid,
            result.outcome,
            failure=Failure((), message, is_assertion=result.is_assertion) if is_failed else None,
            skip_reason=(message or "no reason is given") if is_skipped else "",
            kind="other",
            titles=titles,
        )
    return tests
