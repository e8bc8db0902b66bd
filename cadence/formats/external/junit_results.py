"""Reading the JUnit XML that other test runners write."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from cadence.errors import FormatError
from cadence.formats.text.decoding import MAX_NESTING, TOO_DEEP
from cadence.model.record import Outcome

# Runners copy a test's output into the file, colours and all, although XML forbids them.
_FORBIDDEN = re.compile(rb"\x1b\[[\d;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f]|&#(?:27|x1[bB]);")
_OUTCOMES: dict[str, Outcome] = {
    "failure": "failed",
    "error": "failed",
    "skipped": "skipped",
    "flakyFailure": "rerun",
    "flakyError": "rerun",
}
_STATED: dict[str, Outcome] = {"skipped": "skipped", "xfailed": "xfailed", "rerun": "rerun"}
"""The values of the property that `jest_properties.cjs` gives a test."""
_STACK_FRAME = re.compile(r"\n[ \t]+at ")
_SCRIPT = re.compile(r"\.\w+$")
_STEP = "Have the command write JUnit XML, and nothing else, to that file."


@dataclass(frozen=True)
class Result:
    """One test case of a report."""

    titles: tuple[str, ...]
    """Of its suites, outermost first, then of its class, then its own."""
    outcome: Outcome
    message: str = ""
    is_assertion: bool = False


def parse_results(report: bytes, path: str) -> list[Result]:
    """The report comes as bytes, since XML names its own encoding."""
    # In UTF-16, the bytes that would be removed are halves of ordinary characters.
    if b"\0" not in report[:4]:
        report = _FORBIDDEN.sub(b"", report).strip()
    try:
        root = ElementTree.fromstring(report)
        if root.tag not in ("testsuites", "testsuite"):
            raise FormatError(path, None, f"is not JUnit XML (it holds <{root.tag}>)", _STEP)
        if root.get("name") == "jest tests":
            _check_jest_settings(root, path)
        return list(_results(root, (), 1))
    except RecursionError as error:
        raise FormatError(path, None, f"is not read: {TOO_DEEP}", _STEP) from error
    except ElementTree.ParseError as error:
        raise FormatError(path, None, f"is not XML ({error})", _STEP) from error
    except (LookupError, ValueError) as error:
        step = 'Have the command write its report with `encoding="UTF-8"`.'
        raise FormatError(path, None, f"is not in a readable encoding ({error})", step) from error


def _check_jest_settings(root: Element, path: str) -> None:
    """Refuses a report that jest-junit wrote without our settings, as it would be misread."""
    for suite in root.findall("testsuite"):
        name, count = _text(suite, "name"), suite.get("tests", "")
        if not _SCRIPT.search(name):
            problem = f"names a suite `{name}`, not after its file, and may leave files out"
            step = (
                "Let the `JEST_JUNIT_*` variables reach jest unchanged, or give it "
                "`JEST_JUNIT_SUITE_NAME={filepath}` and `JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true`."
            )
            raise FormatError(path, None, problem, step)
        # The suite's counts leave a todo out, although it is listed like a pass.
        failed, skipped = suite.get("failures", "0"), suite.get("skipped", "0")
        if all(number.isdecimal() for number in (count, failed, skipped)):
            unmarked = [case for case in suite.findall("testcase") if _is_plain_pass(case)]
            if len(unmarked) > int(count) - int(failed) - int(skipped):
                problem = f"does not say which test of {name} is a `test.todo`"
                step = "Use jest-junit 16 or later, or write `test.skip` with a body in its place."
                raise FormatError(path, None, problem, step)


def _is_plain_pass(case: Element) -> bool:
    return _result(case, ()).outcome == "passed"


def _results(element: Element, suites: tuple[str, ...], depth: int) -> Iterator[Result]:
    if depth > MAX_NESTING:
        raise RecursionError
    if element.tag == "testsuite":
        suites = (*suites, _text(element, "name"))
    for child in element:
        if child.tag == "testcase":
            yield _result(child, suites)
        elif child.tag in ("testsuite", "testsuites"):
            yield from _results(child, suites, depth + 1)


def _result(case: Element, suites: tuple[str, ...]) -> Result:
    group = _text(case, "classname")
    # Node gives every test the class `test`, and Vitest joins the suites to the title.
    names = (*suites, "" if group == "test" else group, *_text(case, "name").split(" > "))
    titles = tuple(dict.fromkeys(filter(None, names))) or ("unnamed",)
    found = {child.tag: child for child in case}
    if "skipped" in found and "failure" in found:
        return Result(titles, "xfailed", _text(found["skipped"], "message"))
    for tag, outcome in _OUTCOMES.items():
        if (detail := found.get(tag)) is not None:
            words = f"{detail.get('type', '')} {detail.text or ''}"
            before_stack = _STACK_FRAME.split((detail.text or "").strip(), maxsplit=1)[0]
            message = _text(detail, "message") or " ".join(before_stack.split())
            is_assertion = tag == "failure" and re.search("(?i)assert|expect", words)
            return Result(titles, outcome, message, bool(is_assertion))
    if (stated := case.find("properties/property[@name='cadence.outcome']")) is not None:
        return Result(titles, _STATED.get(stated.get("value", ""), "skipped"))
    is_off = case.get("status") in ("notrun", "disabled", "skipped")
    return Result(titles, "skipped" if is_off else "passed")


def _text(element: Element, name: str) -> str:
    # Node escapes quotes twice.
    return " ".join(element.get(name, "").replace("&quot;", '"').split())
