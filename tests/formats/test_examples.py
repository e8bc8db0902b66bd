"""How `- example:` fences are read, and what approval freezes of them."""

import json

import pytest

from cadence.errors import FormatError
from cadence.evidence.contract import differences, terms_of
from cadence.formats.plans.draft import parse_draft
from cadence.formats.state.contract import dump_contract
from cadence.model.draft import Example
from cadence.model.loop import Contract
from cadence.workspace.project import Project

HEAD = "## Acceptance Criteria\n\n### AC-1: Prices\nThen it is 6\n"
LOOP = "- example:\n  ```python\n  for n in (1, 2):\n      total = n\n      assert total\n  ```\n"


def criterion(body):
    return parse_draft(HEAD + body, "01-01-DRAFT.md").criteria[0]


def test_each_example_has_its_code_and_line_and_is_no_part_of_the_text():
    found = criterion(LOOP + "- Example: zero\n\n~~~\n\n>>> 0\n0\n~~~\n```python\nshown()\n```\n")
    assert found.examples == (
        Example("for n in (1, 2):\n    total = n\n    assert total", 7),
        Example(">>> 0\n0", 15),
    )
    assert found.text == "Then it is 6\n```python\nshown()\n```"


@pytest.mark.parametrize("body", ["- example: a cart\n", "- example:\n  ```json\n  {}\n  ```\n"])
def test_without_a_fence_of_python_it_is_text_and_a_note_says_so(body):
    draft = parse_draft(HEAD + body, "01-01-DRAFT.md")
    assert draft.criteria[0].examples == ()
    assert [note.line for note in draft.notes] == [5]


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        (LOOP + "- run: `true`\n", "`run:` and `example:`, which conflict"),
        (LOOP + "- kind: manual\n", "`kind: manual` and `example:`, which conflict"),
        ("- example:\n  ```python\n  ```\n", "is empty"),
        ("- example:\n  ```python\n  assert 1\n", "never closed"),
    ],
)
def test_errors(body, problem):
    with pytest.raises(FormatError, match=problem):
        criterion(body)


def test_approval_freezes_indentation_but_not_line_ends_or_the_margin(tmp_path):
    def terms(text):
        return terms_of(Project(tmp_path), parse_draft(text, "01-01-DRAFT.md"))

    frozen = terms(HEAD + LOOP)
    assert terms((HEAD + LOOP).replace("\n", "  \r\n")) == frozen
    assert terms(HEAD + LOOP.replace("\n  ", "\n")) == frozen
    moved = terms(HEAD + LOOP.replace("      assert", "  assert"))
    assert [each.term for each in differences(frozen, moved)] == ["AC-1 example 1"]


def test_under_a_contract_of_version_1_an_example_is_text(tmp_path):
    phase = Project(tmp_path).phase("01-x", "01-01")
    phase.draft_path.parent.mkdir(parents=True)
    phase.draft_path.write_text(HEAD + LOOP)
    stored = json.loads(dump_contract(Contract("01-01", "abc", "main", "", False, {})))
    assert stored["schemaVersion"] == 2
    phase.file("CONTRACT.json").write_text(json.dumps(stored | {"schemaVersion": 1}))

    assert phase.draft().criteria[0].examples == ()
    assert phase.draft().criteria[0].text == "Then it is 6\n" + LOOP.rstrip()
    assert len(phase.draft(to_approve=True).criteria[0].examples) == 1
