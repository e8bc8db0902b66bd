import pytest

from cadence.errors import FormatError
from cadence.formats.junit_results import parse_results

REPORT = """
<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="shop.CartTest">
  <testcase classname="shop.CartTest" name="sums > adds"><system-out>\x1b[32mok</system-out></testcase>
  <testcase name="flaky"><flakyFailure message="once"/></testcase>
  <testcase name="throws"><error type="NullPointerException">at line 3</error></testcase>
  <testcase name="differs"><failure type="AssertionFailedError" message="1 is not 2"/></testcase>
  <testcase name="off" status="notrun"/>
</testsuite>
"""


def test_outcomes():
    results = parse_results(REPORT, "r.xml")
    assert results[0].titles == ("shop.CartTest", "sums", "adds")
    assert [(each.outcome, each.message, each.is_assertion) for each in results] == [
        ("passed", "", False),
        ("rerun", "once", False),
        ("failed", "at line 3", False),
        ("failed", "1 is not 2", True),
        ("skipped", "", False),
    ]


@pytest.mark.parametrize(
    "text",
    ["TAP version 13", REPORT[:200], "<html/>", "<testsuite>" * 5000 + "</testsuite>" * 5000],
    ids=["tap", "cut", "html", "deep"],
)
def test_what_is_no_report_is_named(text):
    with pytest.raises(FormatError, match=r"r\.xml: is not"):
        parse_results(text, "r.xml")
