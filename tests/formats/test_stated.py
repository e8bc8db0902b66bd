"""Which values a criterion states."""

import pytest

from cadence.errors import FormatError
from cadence.formats.plans.draft import parse_draft


def criterion(body, version=2):
    text = f"## Acceptance Criteria\n\n### AC-1: A title with 99\n{body}\n"
    return parse_draft(text, "01-01-DRAFT.md", version).criteria[0]


def values(body):
    return ", ".join(map(str, criterion(body).values))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('When "90s" or "2h" is parsed\nThen it is 90 or 7,200 seconds', '"90s", "2h", 90, 7200'),
        ("When `sign_up()` runs\nThen `errors.BadError` is raised", "`sign_up()`, BadError"),
        ("When the user's name is 'Al'\nThen 20 percent, or $1.50, is added", '"Al", 20%, 1.50'),
        ("When it is \u201cdone\u201d\r\nThen the status is `404`", '"done", 404'),
        ("Then it takes no more than 5 tries", "5"),
        ('Then it says "do not go" and 7', '"do not go", 7'),
        ("The system SHALL keep 3 copies. It is quick.", "3"),
        # What a sentence only mentions.
        ('Then it gives 1 instead of 2, and no longer says "x"', "1"),
        ("Then it does not raise KeyError", ""),
        ("Then it exits 2 (it was 0)", "2"),
        ("Given Python 3.12, UTF-8, RFC 3339, v1.2.3, issue 7, #12, AC-2 and 2024-01-31", ""),
        ('When `tool run --fast` or "tool run --fast" keeps the newest `N`\nThen it is `True`', ""),
        ("Then " + "word " * 20 + "5", ""),
        ("Then " + "word " * 18 + "\nAnd it is 5", "5"),
        ("Then it works\n```python\nassert f(3) == 4\n```", ""),
        ("Then it is 5\n- run: true", ""),
        # A line replaces the list.
        ('Then it is 5\n- values: "2h", 7200 and `tool --fast`', '"2h", 7200, "tool --fast"'),
        ("Then it is 5\n- Values: None", ""),
    ],
)
def test_values(body, expected):
    assert values(body) == expected


def test_the_columns_of_an_examples_table_that_the_steps_use():
    found = criterion(
        'When "<text>" is parsed\nThen it is <seconds>\n\nExamples:\n'
        "  | text | seconds | why |\n  | 2h | 7200 | hours |\n  | a\\|b | 0 | junk |\n"
    )
    assert [(value.text, value.is_outcome) for value in found.values] == [
        ("2h", False),
        ("7200", True),
        ("a|b", False),
        ("0", True),
    ]


def test_a_line_that_lists_something_else_is_refused():
    with pytest.raises(FormatError, match="no value"):
        criterion("Then it is 5\n- values: whatever fits")


def test_version_1_states_nothing_and_keeps_the_line_as_text():
    old = criterion("Then it is 5\n- values: 6", version=1)
    assert (old.values, "values: 6" in old.text) == ((), True)
