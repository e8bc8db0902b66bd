import pytest

from cadence.errors import FormatError
from cadence.formats.external.junit_results import parse_results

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
    results = parse_results(REPORT.encode(), "r.xml")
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
        parse_results(text.encode(), "r.xml")


@pytest.mark.parametrize("encoding", ["UTF-8", "ISO-8859-1", "windows-1252", "UTF-16", "UTF-16BE"])
def test_a_report_is_read_in_its_declared_encoding(encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?><testsuite><testcase name="café"/>'
    (result,) = parse_results(f"{text}</testsuite>\r\n".encode(encoding), "r.xml")
    assert result.titles == ("café",)


@pytest.mark.parametrize("encoding", ["Shift_JIS", "no-such"])
def test_an_encoding_that_cannot_be_read_is_named(encoding):
    with pytest.raises(FormatError, match="is not in a readable encoding"):
        parse_results(f'<?xml version="1.0" encoding="{encoding}"?><testsuite/>'.encode(), "r.xml")


def jest_report(suite, second_case):
    return (
        f'<testsuites name="jest tests"><testsuite name="{suite}" failures="0" skipped="0" '
        f'tests="1"><testcase name=" adds" time="0"/>{second_case}</testsuite></testsuites>'
    ).encode()


def test_a_jest_todo_is_skipped():
    stated = '<properties><property name="cadence.outcome" value="skipped"/></properties>'
    report = jest_report("a.test.js", f'<testcase name=" later" time="0">{stated}</testcase>')
    assert [result.outcome for result in parse_results(report, "r.xml")] == ["passed", "skipped"]


@pytest.mark.parametrize(
    ("suite", "case", "step"),
    [
        ("AC-1 doubling", "", "JEST_JUNIT_SUITE_NAME"),
        ("a.test.js", '<testcase name=" later" time="0"/>', "jest-junit 16"),
    ],
)
def test_a_jest_report_that_would_be_misread_is_refused(suite, case, step):
    with pytest.raises(FormatError, match=step):
        parse_results(jest_report(suite, case), "r.xml")
