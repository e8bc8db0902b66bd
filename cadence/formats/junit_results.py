"""Reading the JUnit XML that other test runners write."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree import ElementTree

from cadence.errors import FormatError
from cadence.formats.decoding import MAX_NESTING, TOO_DEEP
from cadence.model.record import Outcome

# Runners copy a test's output into the file, colours and all, although XML forbids them.
_FORBIDDEN = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f]|&#(?:27|x1[bB]);")
_OUTCOMES: dict[str, Outcome] = {
    "failure": "failed",
    "error": "failed",
    "skipped": "skipped",
    "flakyFailure": "rerun",
    "flakyError": "rerun",
}
_STEP = "Have the command write JUnit XML, and nothing else, to that file."


@dataclass(frozen=True)
class Result:
    titles: tuple[str, ...]
    """Of its suites, outermost first, then of its class, then its own."""
    outcome: Outcome
    message: str = ""
    is_assertion: bool = False


def parse_results(text: str, path: str) -> list[Result]:
    try:
        root = ElementTree.fromstring(_FORBIDDEN.sub("", text).strip())
        if root.tag not in ("testsuites", "testsuite"):
            raise FormatError(path, None, f"is not JUnit XML (it holds <{root.tag}>)", _STEP)
        return list(_results(root, (), 1))
    except RecursionError as error:
        raise FormatError(path, None, f"is not read: {TOO_DEEP}", _STEP) from error
    except (ElementTree.ParseError, ValueError) as error:
        raise FormatError(path, None, f"is not XML ({error})", _STEP) from error


def _results(element: ElementTree.Element, suites: tuple[str, ...], depth: int) -> Iterator[Result]:
    if depth > MAX_NESTING:
        raise RecursionError
    if element.tag == "testsuite":
        suites = (*suites, _text(element, "name"))
    for child in element:
        if child.tag == "testcase":
            yield _result(child, suites)
        elif child.tag in ("testsuite", "testsuites"):
            yield from _results(child, suites, depth + 1)


def _result(case: ElementTree.Element, suites: tuple[str, ...]) -> Result:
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
            message = _text(detail, "message") or " ".join((detail.text or "").split())
            is_assertion = tag == "failure" and re.search("(?i)assert|expect", words)
            return Result(titles, outcome, message[:160], bool(is_assertion))
    is_off = case.get("status") in ("notrun", "disabled", "skipped")
    return Result(titles, "skipped" if is_off else "passed")


def _text(element: ElementTree.Element, name: str) -> str:
    # Node escapes quotes twice.
    return " ".join(element.get(name, "").replace("&quot;", '"').split())
