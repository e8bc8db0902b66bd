import re
from dataclasses import replace
from pathlib import Path

import pytest

from cadence.errors import FormatError
from cadence.formats.plans.draft import parse_draft
from cadence.formats.plans.spec import approved_text, parse_spec, render_spec, seeded_draft
from cadence.model.runners import Runners

PATH = "01-slugs/01-01-SPEC.md"
FRONT = "---\nphase: 01-slugs\nid: 01-01\nstatus: PENDING\n---\n"
BODY = """\
# 01-01 — Slugs

## Objective
Make slugs.

## Acceptance Criteria

### AC-1: Joins
Given two words
When they are slugified
Then a hyphen joins them

### AC-2: Builds
- run:
  ```
  make
  make check
  ```

## Constraints
- DO NOT edit `legacy.py`

## Open Questions
- None yet.
- Do accents stay?
"""
CORPUS = sorted(Path(__file__).parents[3].glob("shared/corpus/cadence-ts/phases/*/*-SPEC.md"))


def seed(text):
    draft = seeded_draft(text, PATH, draft_id="01-01", phase="01-slugs", title="", tier="complex")
    return parse_draft(draft, "01-01-DRAFT.md")


def criteria(plan):
    return [replace(each, line=0) for each in plan.criteria]


@pytest.mark.parametrize(
    "text",
    [
        FRONT + BODY,
        BODY,
        "\ufeff" + (FRONT + BODY).replace("\n", "\r\n"),
        "# Notes\n\n" + FRONT.replace("status", "Status") + BODY,
        FRONT.replace("status: PENDING\n", "") + BODY,
        BODY.replace("## Acceptance Criteria", "").replace("## Objective\nMake slugs.", ""),
    ],
)
def test_a_spec_as_people_save_it_is_approved_and_seeds_a_draft(text):
    spec = parse_spec(text, PATH)
    assert (spec.status, spec.open_questions) == ("PENDING", ("Do accents stay?",))
    approved = approved_text(text, PATH)
    assert parse_spec(approved, PATH).status == "APPROVED"
    assert approved_text(approved, PATH) == approved
    draft = seed(approved)
    assert criteria(draft) == criteria(spec.plan)
    assert (draft.title, draft.tier, draft.objective) == ("Slugs", "complex", spec.plan.objective)
    assert draft.boundaries == ("DO NOT edit `legacy.py`",)
    assert draft.tasks[0].done == ("AC-1", "AC-2")


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("a hyphen", "anything", "EDITED"),
        ("`legacy.py`", "`other.py`", "EDITED"),
        ("a hyphen", "a\nhyphen", "APPROVED"),
        ("- Do accents stay?", "", "APPROVED"),
    ],
)
def test_only_a_change_of_meaning_undoes_an_approval(old, new, status):
    assert parse_spec(approved_text(FRONT + BODY, PATH).replace(old, new), PATH).status == status


def test_the_template_must_be_filled_in():
    text = render_spec(spec_id="01-01", phase="01-slugs", title="{x}", runners=Runners())
    with pytest.raises(FormatError, match="AC-1 still holds the template's placeholder"):
        parse_spec(text, PATH)
    text = re.sub(r"(AC-1:|Given|When|Then) _\(.*", r"\1 words", text)
    with pytest.raises(FormatError, match="AC-1's example still holds"):
        parse_spec(text, PATH)
    filled = re.sub(r"(?m)^(  (?:>>> )?)_\(.*", r"\g<1>1", text)
    assert [example.code for example in seed(filled).criteria[0].examples] == [">>> 1\n>>> 1\n1"]


@pytest.mark.skipif(not CORPUS, reason="../shared/corpus is absent")
def test_the_typescript_tools_specs_are_approved_and_seed_whole():
    for path in CORPUS:
        spec = parse_spec(path.read_text(), str(path))
        assert spec.status == "APPROVED"
        assert criteria(seed(path.read_text())) == criteria(spec.plan)
