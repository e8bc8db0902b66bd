"""Reads what passed and what failed from a command's output.

The output may be cut by `tail` or by the host, and tests can print anything. So a name counts
only if its file exists, and a run is complete only if its names add up to its own summary.
"""

from __future__ import annotations

import re

from cadence.base.redact import plain, redacted
from cadence.memory.repository import Repository
from cadence.memory.runs.commands import Call, located, test_id

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cadence.model.memory import Run

_MOST_FAILURES = 50
_LONGEST_LINE = 1000
_NOT_STARTED = (126, 127)
_PYTEST_MISUSED = (4, 5)
_ID = r"([^\s:][^:\n]*?\.\w+(?:::[\w.:]+(?:\[.*?\])?)?)"
_SUMMARIES = {
    "pytest": r"(?m)^[= ]*(\d+ [a-z][a-z0-9 ,]*) in [\d.]+s\b.*",
    "unittest": r"(?m)^Ran (\d+) tests? in .*\n\n(OK|FAILED|NO TESTS RAN)(.*)",
    "ruff check": r"(?m)^(?:All checks passed!|Found (\d+) errors?(?: \(.* (\d+) remaining.)?\.)$",
    "ruff format": r"(?m)^(?:(\d+) files? would be reformatted|\d+ files? (?:alr|left|refor)).*",
    "mypy": r"(?m)^(?:Success: no issues found|Found (\d+) errors? in \d+ file).*",
}
# node --test, Jest, Vitest, Mocha and Cargo, then the programs that start them.
_FAILED = (
    r"(?m)^(?:[#\u2139] fail [1-9]| *Test(?:s| Suites| Files):? +[1-9]\d* failed"
    r"| +[1-9]\d* failing|test result: FAILED|make(?:\[\d+\])?: \*\*\* |npm (?:error|ERR!) )"
)
_PASSED = r"(?m)^(?:[#\u2139] fail 0| *Tests:? +(?:\d+ \w+, )*[1-9]\d* passed| +[1-9]\d* passing)"
_COMPLAINT = r"(?m)^ *(?:not ok |FAIL|[\u25cf\u2716\u00d7] |\d+\) |.{0,80}[Ee]rror\b).*"


def runs_of(
    calls: list[Call], repository: Repository, output: str, status: int | None
) -> list[Run]:
    """The runs whose result is known."""
    output = "\n".join(line[:_LONGEST_LINE] for line in plain(output).splitlines())
    runs = []
    for call in calls:
        run = call.as_run(repository)
        own = call.owns_failure if status else call.owns_success
        if _never_started(call, output, status if own else None):
            continue
        alike = [other for other in calls if _kind(other) == _kind(call)]
        part = _part(output, call, alike)
        if part is not None:
            _Reader(run, repository, call.folder, part).read()
        said = (part or output).replace(f"{repository.root}/", "")
        _settle(run, said, status if own else None)
        if run["passed"] is not None:
            runs.append(run)
    return runs


def _never_started(call: Call, output: str, status: int | None) -> bool:
    """A mistyped command is not a failure of the project, and no later run would close it."""
    if status in _NOT_STARTED or (call.tool == "pytest" and status in _PYTEST_MISUSED):
        # pytest reports a conftest.py that cannot be imported as misuse too.
        return "while loading conftest" not in output
    complaints = [f"No rule to make target '{word}'." for word in call.arguments]
    complaints += [f": No module named {call.tool.split()[0]}", " Missing script: "]
    return any(complaint in output for complaint in complaints)


def _kind(call: Call) -> str:
    return call.tool if call.tool in _SUMMARIES else ""


def _part(output: str, call: Call, alike: list[Call]) -> str | None:
    """This call's share of the output, if that can be told."""
    if len(alike) == 1:
        return output
    summary = _SUMMARIES.get(call.tool)
    ends = [found.end() for found in re.finditer(summary, output)] if summary else []
    if len(ends) != len(alike):
        return None
    at = alike.index(call)
    return output[[0, *ends][at] : ends[at]]


def _settle(run: Run, output: str, status: int | None) -> None:
    """Weigh the exit status against what the output said."""
    if run["failures"] or status:
        run["passed"] = False
    elif status == 0 and run["passed"] is None and not run["counts"] and run["tool"] != "unittest":
        run["passed"] = run["complete"] = True
    if len(run["failures"]) > _MOST_FAILURES:
        run["failures"] = dict(list(run["failures"].items())[:_MOST_FAILURES])
        run["complete"] = False
    unnamed = run["counts"].get("failed", 0) > len(run["failures"]) and not run["complete"]
    if run["passed"] is False and (unnamed or not run["failures"]):
        output = redacted(output)  # A line alone may not show that it is part of a secret.
        lines = re.findall(_COMPLAINT, output)[:3] or output.strip().splitlines()[-2:]
        run["failures"][""] = " | ".join(map(str.strip, lines))


class _Reader:
    """Fills in one run from its part of the output. Each tool has a method of its name."""

    def __init__(self, run: Run, repository: Repository, folder: str, output: str) -> None:
        self.run, self.repository, self.folder, self.output = run, repository, folder, output
        self.named = 0
        summary = _SUMMARIES.get(run["tool"])
        self.summary = [None, *re.finditer(summary, output)][-1] if summary else None

    def read(self) -> None:
        readers = {
            "pytest": self.pytest,
            "unittest": self.unittest,
            "ruff check": self.ruff_check,
            "ruff format": self.ruff_format,
            "mypy": self.mypy,
        }
        readers.get(self.run["tool"], self.other)()

    def fail(self, name: str, detail: str) -> None:
        name = located(self.repository, self.folder, name)
        if self.repository.has(name.partition("::")[0]):
            self.run["failures"].setdefault(name, detail.strip())
            self.named += 1

    def conclude(self, failed: int, finished: bool = True) -> None:
        self.run["counts"] |= {"failed": failed} if failed else {}
        self.run["complete"] = finished and self.named >= failed
        self.run["passed"] = False if failed else finished or None

    def pytest(self) -> None:
        listing = self.output.rpartition(" short test summary info ")[2]
        failure = rf"(?m)^(?:FAILED|ERROR|SUBFAILED(?:\[.*?\])?(?: ?\(.*?\))?) {_ID}(?: - (.*))?$"
        for name, detail in () if self._clean() else re.findall(failure, listing):
            self.fail(name, detail)
        if "PASSED" in self.output:
            progress = self.output.partition("= FAILURES =")[0]
            lines = re.findall(rf"(?m)^(?:{_ID} PASSED\b|(?:\[gw.*\] )?PASSED {_ID} ?$)", progress)
            names = [located(self.repository, self.folder, "".join(groups)) for groups in lines]
            self.run["passes"] = names[:2000]
        if not self.summary:
            return
        parts = [part.split(" ", 1) for part in self.summary[1].split(", ")]
        counts = {part[-1]: int(part[0]) for part in parts if part[0].isdigit()}
        known = ("passed", "skipped", "xfailed", "deselected")
        self.run["counts"] = {"passed": 0} | {
            name: counts[name] for name in known if name in counts
        }
        failed = sum(counts.get(name, 0) for name in ("failed", "error", "errors"))
        stopped = "\n!!" in f"\n{listing}"
        self.conclude(failed, finished=not stopped and bool(counts.get("passed") or failed))

    def _clean(self) -> bool:
        """Whether the summary reports no failure, whatever the tests themselves printed."""
        return bool(self.summary and not re.search(r"\d (?:failed|error)", self.summary[1]))

    def unittest(self) -> None:
        folders = [self.folder, *map(self.repository.path, self.run["targets"])]
        for block in self.output.split("=" * 70 + "\n")[1:]:
            if header := re.match(r"(?:FAIL|ERROR): (\S+) \(([\w.]+)\)", block):
                said = re.findall(r"(?m)^[\w.]+(?:Error|Exception)\b.*", block)
                self.fail(self._unittest_id(folders, *header.groups()), "".join(said[-1:]))
        if not self.summary:
            return
        counts = {k: int(n) for k, n in re.findall(r"(\w[\w ]*)=(\d+)", self.summary[3])}
        failed = counts.get("failures", 0) + counts.get("errors", 0)
        skipped = counts.get("skipped", 0) + counts.get("expected failures", 0)
        passed = max(int(self.summary[1]) - failed - skipped, 0)
        self.run["counts"] = {"passed": passed} | ({"skipped": skipped} if skipped else {})
        # A run that fails may have stopped early, or lost a whole module to its import.
        self.conclude(failed, finished=self.summary[2] == "OK" and passed > 0)

    def _unittest_id(self, folders: list[str], name: str, case: str) -> str:
        if "._FailedTest" in case:
            return test_id(folders, name)
        if not case.endswith(f".{name}") and not name.startswith(("setUp", "tearDown")):
            case = f"{case}.{name}"
        if case.startswith("__main__."):
            script = self.repository.path(self.run["targets"][0].partition("::")[0])
            return "::".join([script, *case.split(".")[1:]])
        return test_id(folders, case)

    def ruff_check(self) -> None:
        rule = r"(?:[A-Z]+\d+|[a-z-]+:) .*"
        for detail, name in re.findall(rf"(?m)^({rule})\n *--> (.+?):\d+:\d+$", self.output):
            if not detail.startswith("unformatted:"):
                self.fail(name, detail)
        for name, detail in re.findall(
            r"(?m)^(\S.*?):\d+:\d+: ((?:[A-Z]+\d+|invalid-).*)", self.output
        ):
            self.fail(name, detail)
        if self.summary:
            self.conclude(int(self.summary[2] or self.summary[1] or 0))

    def ruff_format(self) -> None:
        unformatted = r"(?m)^(?:Would reformat: (.+)|unformatted: .*\n *--> (.+?):\d+:\d+)$"
        for names in re.findall(unformatted, self.output):
            self.fail("".join(names), "would be reformatted")
        if self.summary:
            self.conclude(int(self.summary[1] or 0))

    def mypy(self) -> None:
        for name, detail in re.findall(r"(?m)^(\S.*?\.pyi?)[:\d]*: error: (.*)", self.output):
            self.fail(name, detail)
        if self.summary:
            self.conclude(int(self.summary[1] or 0), "prevented" not in self.summary[0])

    def other(self) -> None:
        if re.search(_FAILED, self.output):
            self.run["passed"] = False
        elif self.run["tool"].endswith((" test", "jest", "vitest")) and re.search(
            _PASSED, self.output
        ):
            self.run["passed"] = self.run["complete"] = True
