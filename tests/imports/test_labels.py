"""Notes and an item's own number are no criteria, and groups of criteria are no notes."""

import pytest

from cadence.formats.imports.reading import read_spec

BOLD, HEADING = "**Acceptance Criteria:**", "## Acceptance Criteria"
PLAIN = "- It is due\n- It ends\n"
STEPS = "**Given** a\n**When** b\n**Then** it is due\n\n**Given** c\n**Then** it ends\n"


def read(label, listing):
    return read_spec({"story.md": f"# Story 1.1: Loans\n\n{label}\n\n{listing}\n"}, {})


@pytest.mark.parametrize(
    ("label", "listing"),
    [
        (BOLD, f"{STEPS}\n**Implementation notes:**\n- Ask staff"),
        (BOLD, f"{STEPS}**Technical Notes**\n1. Ask staff"),
        (BOLD, f"{STEPS}\n**Prerequisites:** Story 1\n\n**Rollout**:\n\n* Ask staff"),
        (BOLD, f"{PLAIN}\n**Files to touch:**\n- Ask staff"),
        (BOLD, f"{PLAIN}Notes:\n- Ask staff"),
        (BOLD, f"{PLAIN}\n_Open questions:_\n- Ask staff"),
        (HEADING, f"{PLAIN}\n**Out of scope**\n- Ask staff"),
        (HEADING, f"{PLAIN}\n### Dev Notes\n- [ ] Ask staff"),
        (HEADING, f"{STEPS}\n**Rollout:**\n- Ask staff"),
        (HEADING, "1. It is due\n2. It ends\n\n**Notes:**\n1. Ask staff"),
        (BOLD, "**Lending:**\n- It is due\n\n**Notes:**\n- Ask staff\n\n**Fines:**\n- It ends"),
    ],
)
def test_notes_are_left_out_and_named(label, listing):
    spec = read(label, listing)
    assert [item.title for item in spec.items] == ["It is due", "It ends"]
    assert not [item for item in spec.items if "otes" in item.text]
    (remark,) = spec.remarks
    assert "Ask staff` stands among criteria" in remark.message


@pytest.mark.parametrize(
    ("label", "listing"),
    [
        (BOLD, "**Lending:**\n- It is due\n\n**Fines:**\n- It ends"),
        (BOLD, "- It is due\n\n**Errors:**\n- Given a fine, When paid, Then it ends"),
        (BOLD, "1. It is due\n\n**Errors:**\n2. It ends"),
        (BOLD, "- It is due\n\n**Note:** fines differ.\n\n- It ends"),
        (BOLD, "- It is due\n\nFor fines:\n- It ends"),
        (BOLD, "- AC1: It is due\n\n**Notes**\n- AC2: It ends"),
        (HEADING, "- It is due\n\n**Error handling:**\n- It ends"),
        (HEADING, "- It is due\n\n### Fines\n- It ends"),
        (HEADING, "- It is due\n\n### Technical criteria\n- It ends"),
    ],
)
def test_a_label_may_group_criteria(label, listing):
    spec = read(label, listing)
    assert ([item.title for item in spec.items], spec.remarks) == (["It is due", "It ends"], ())


@pytest.mark.parametrize(
    "shape",
    [
        *("- [ ] **AC{n}:** {words}", "- **AC-{n}**: {words}", "- AC{n}: {words}"),
        *("{n}. **AC-2.3.{n}** \u2013 {words}", "- [AC{n}] {words}", "* AC #{n} - {words}"),
        *("**AC{n}:** {words}", "AC-0{n}. {words}", "- `REQ-00{n}` {words}", "- AC{n} {words}"),
        *("- **AC{n}: {words}** - and so on", "- **Criterion {n}:** Given a, then {words}"),
        *("### AC{n}: {words}\nGiven a\nThen b", "### AC{n}\nGiven a\nThen {words}"),
        *("**AC{n}:** Given a\nWhen b\nThen {words}", "- **AC{n}**\n  {words}"),
    ],
)
def test_an_items_own_id_is_no_title(shape):
    listing = "\n".join(shape.format(n=n, words=w) for n, w in ((1, "It is due"), (2, "It ends")))
    spec = read(HEADING, listing)
    assert [item.title for item in spec.items] == ["It is due", "It ends"]
    assert not [item for item in spec.items if "AC" in item.text]


def test_bullets_below_an_id_are_its_own():
    spec = read(HEADING, "**AC1:** Loans\n- are due\n- end\n\n**AC2:** Fines\n\n- are paid")
    assert [item.text for item in spec.items] == ["Loans\n- are due\n- end", "Fines\n\n- are paid"]


def test_a_column_of_ids_is_no_title():
    spec = read(HEADING, "| ID | Criterion |\n|--|--|\n| AC-1 | It is due |")
    assert [item.text for item in spec.items] == ["Criterion: It is due"]


@pytest.mark.parametrize(
    "words", ["AC 230 volts are supplied", "AC3 audio plays", "S3: it is kept"]
)
def test_words_that_look_like_an_id_stay(words):
    assert [item.text for item in read(HEADING, f"- {words}").items] == [words]
