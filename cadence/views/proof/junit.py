"""JUnit XML, with a suite for each DRAFT and a case for each criterion or unit in doubt."""

import re
from collections.abc import Sequence
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from cadence.views.proof.cases import Case
from cadence.views.text import printable


def _legal(text: str) -> str:
    """XML cannot hold control characters, even as references."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))


def _counts(cases: Sequence[Case]) -> dict[str, str]:
    states = [each.state for each in cases]
    counts = (len(states), states.count("failed"), 0, states.count("skipped"))
    return dict(zip(("tests", "failures", "errors", "skipped"), map(str, counts), strict=True))


def junit_xml(cases: Sequence[Case]) -> bytes:
    root = Element("testsuites", _counts(cases), name="cadence")
    for group, members in groupby(cases, key=lambda each: each.group):
        own = list(members)
        SubElement(root, "testsuite", _counts(own), name=_legal(group)).extend(map(_case, own))
    indent(root)
    document: bytes = tostring(root, "utf-8", xml_declaration=True)
    return document + b"\n"


def _case(case: Case) -> Element:
    element = Element("testcase", classname=_legal(case.group), name=_legal(case.name), time="0")
    if case.place:
        element.attrib |= {"file": _legal(case.place[0]), "line": str(case.place[1])}
    if case.state != "passed":
        tag = "failure" if case.state == "failed" else "skipped"
        message = _legal(": ".join([case.label, *case.messages[:1]]))
        SubElement(element, tag, message=message).text = _legal("\n".join(case.messages))
    checks = (f"{name}: {check.result}" for name, check in case.checks.items())
    SubElement(element, "system-out").text = _legal("\n".join([case.label, *checks]))
    return element
