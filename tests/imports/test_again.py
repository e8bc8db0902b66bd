"""A source that changes after its import."""

import json
import re

import pytest

KIRO = "kiro/requirements.md"
DUE = "1. WHEN a member borrows a book THEN the desk SHALL set it due in 21 days\n"
SIXTH = "2. IF a member has five loans THEN the desk SHALL refuse the sixth\n"
NEW = "1. WHILE the power is out THE lamp SHALL glow red\n"
COMMAND = f"`cadence draft import {KIRO}`"


def fates(found):
    return [(each["id"], each["status"]) for each in found["criteria"] + found["removed"]]


@pytest.mark.ac("01-01/AC-7")
def test_check_names_what_changed_came_and_went(library):
    library.imported("kiro")
    library.edit(KIRO, SIXTH, "")
    library.edit(KIRO, "21 days", "14 days")
    library.write({KIRO: library.read(KIRO) + NEW})
    assert library.notes() == [
        f"The source, {KIRO}, has changed since its import. Run {COMMAND}.",
        f"AC-1 has changed at {KIRO}:15.",
        f"{KIRO}:22 is a new criterion: WHILE the power is out THE lamp SHALL glow red",
        f"AC-2 is no longer in {KIRO}.",
        "Tasks changed in the source: T1, T2, T3.",
    ]
    library.imported("kiro")
    assert library.notes() == []


@pytest.mark.ac("01-01/AC-7")
def test_check_tells_other_edits_from_those_of_criteria(library):
    library.imported("kiro", "--only", "Requirement 2")
    (library.root / KIRO).write_bytes(library.read(KIRO).replace("\n", "\r\n").encode("utf-8-sig"))
    library.edit("kiro/tasks.md", "[ ]", "[x]")
    assert library.notes() == []
    library.edit(KIRO, "21 days", "14 days")
    (note,) = library.notes()
    assert "has changed, though no imported criterion has" in note
    assert note.endswith(f"`cadence draft import {KIRO} --only 'Requirement 2'`.")


@pytest.mark.ac("01-01/AC-7")
def test_a_moved_source_can_be_named_again(library):
    library.imported("kiro")
    (library.root / "kiro").rename(library.root / "moved")
    (note,) = library.notes()
    assert f"{KIRO} does not exist" in note
    assert note.endswith("`cadence draft import NEW_PATH 01-kiro 01`.")
    assert fates(library.imported("moved", "01-kiro", "01")) == [
        (f"AC-{number}", "kept") for number in (1, 2, 3)
    ]
    assert library.draft.criteria[0].source == ("moved/requirements.md", 15)


@pytest.mark.ac("01-01/AC-8")
def test_ids_and_the_users_lines_survive(library):
    library.imported("kiro")
    library.edit(library.path, "md:15` (Requirement 1: Borrowing)", "md:15`\n- kind: keep")
    library.edit(library.path, "## Tasks", "### AC-4: Mine\nThen it is mine\n\n## Tasks")
    library.edit(library.path, "overdue day\n\n- source", "overdue day\nSay so.\n\n- source")
    library.edit(KIRO, DUE + SIXTH, NEW + DUE.replace("21", "14").replace("1.", "2."))
    found = library.imported("kiro")
    assert fates(found)[:4] == [
        ("AC-5", "added"),
        ("AC-1", "changed"),
        ("AC-3", "kept"),
        ("AC-2", "removed"),
    ]
    assert found["overwritten"] == {}
    assert [(c.id, c.kind, c.source and c.source[1]) for c in library.draft.criteria] == [
        ("AC-1", "keep", 16),
        ("AC-3", "change", 22),
        ("AC-4", "change", None),
        ("AC-5", "change", 15),
    ]
    assert library.draft.criteria[0].text.endswith("due in 14 days")
    assert library.draft.criteria[1].text.endswith("\nSay so.")
    assert library.draft.tasks[1].done == ("AC-1",)


@pytest.mark.ac("01-01/AC-8")
def test_a_removed_id_is_never_given_out_again(library):
    library.imported("gherkin")
    whole = library.read("gherkin/loans.feature")
    library.write({"gherkin/loans.feature": whole.partition("  Rule: Returning")[0]})
    assert fates(library.imported("gherkin/loans.feature"))[-1] == ("AC-3", "removed")
    library.edit("gherkin/loans.feature", "    @quick", "    Scenario: New\n    Then so\n")
    assert fates(library.imported("gherkin")) == [
        ("AC-4", "added"),
        ("AC-1", "kept"),
        ("AC-2", "kept"),
    ]


@pytest.mark.ac("01-01/AC-8")
def test_a_move_needs_no_new_approval(library):
    library.imported("kiro")
    library.base({})
    assert library.cadence("draft", "approve").status == 0
    library.edit(KIRO, DUE + SIXTH, f"\n\n{SIXTH}{DUE}")
    assert "Criteria: 3 kept." in library.cadence("draft", "import", "kiro").out
    assert [each.source[1] for each in library.draft.criteria] == [18, 17, 24]
    assert "has not changed" in library.cadence("draft", "approve").out
    library.edit(KIRO, "21 days", "14 days")
    assert "criteria changed, so run" in library.cadence("draft", "import", "kiro").out


def test_a_named_scenario_keeps_its_id_through_a_rewrite(library):
    library.imported("openspec")
    library.edit("openspec/specs/loans/spec.md", "a member borrows a book", "x y z p q r s t u v")
    library.edit("openspec/specs/loans/spec.md", "it is due in 21 days", "e f g h i j k l m n")
    assert fates(library.imported("openspec"))[0] == ("AC-1", "changed")


@pytest.mark.parametrize(
    ("ours", "theirs", "conflict"),
    [
        (("21 days\n\n", "21 days\nHolidays count.\n\n"), ("21 days", "14 days"), "AC-1"),
        (("AC-1: The desk", "AC-1: Our desk"), ("21 days", "14 days"), "AC-1"),
        (("sixth\n\n", "sixth\n<!-- Ask Ann. -->\n\n"), (SIXTH, ""), "AC-2"),
        (("### T2: Limit", "### T2: Cap"), (SIXTH, ""), "T2"),
    ],
)
def test_an_edit_on_both_sides_is_refused(library, ours, theirs, conflict):
    library.imported("kiro")
    library.edit(library.path, *ours)
    library.edit(KIRO, *theirs)
    files = (library.path, library.path.replace("DRAFT.md", "IMPORT.json"))
    before = list(map(library.read, files))
    line = before[0].partition(f"### {conflict}:")[0].count("\n") + 1
    for flags in ([], ["--dry-run"]):
        result = library.cadence("draft", "import", "kiro", *flags)
        assert (result.status, list(map(library.read, files))) == (1, before)
        assert f"{library.path}:{line}: {conflict} was edited here" in result.err
        assert f"Cut {conflict} out of the DRAFT, and import again." in result.err
    library.write({library.path: re.sub(rf"### {conflict}:.*\n([^#].*\n|\n)*", "", before[0])})
    library.imported("kiro")
    assert library.notes() == []


def test_the_same_edit_on_both_sides_and_option_lines_are_no_conflict(library):
    library.imported("kiro")
    library.edit(library.path, "21 days\n\n", "14 days\n\n")
    library.edit(library.path, "sixth\n\n", "sixth\n\n- kind: keep\n")
    library.edit(KIRO, DUE + SIXTH, DUE.replace("21", "14"))
    library.imported("kiro")
    assert [criterion.id for criterion in library.draft.criteria] == ["AC-1", "AC-3"]
    assert library.draft.criteria[0].title.endswith("14 days")


def test_a_criterion_deleted_from_the_draft_is_missed(library):
    library.imported("gherkin")
    library.write({library.path: library.read(library.path).partition("### AC-3")[0]})
    assert library.notes() == ["AC-3 (gherkin/loans.feature:25) is missing from this DRAFT."]
    assert library.imported("gherkin")["restored"] == ["AC-3"]
    assert len(library.draft.criteria) == 3


def test_a_source_line_that_names_no_place_is_text_and_so_is_frozen(library):
    library.imported("kiro")
    library.edit(library.path, "21 days\n\n", "21 days\n- source: the desk's own clock\n\n")
    assert library.draft.criteria[0].text.endswith("\n- source: the desk's own clock")
    assert library.draft.criteria[0].source == (KIRO, 15)


def test_other_drafts_are_never_overwritten(library):
    library.cadence("draft", "new", "01-mine", "01")
    result = library.cadence("draft", "import", "kiro", "01-mine", "01")
    assert (result.status, "already has the id 01-01" in result.err) == (1, True)
    assert library.imported("kiro")["draft"] == "02-01"


def test_after_settling_a_new_draft_has_the_same_ids(library):
    library.imported("kiro")
    library.write({library.path.replace("DRAFT.md", "SUMMARY.json"): "{}"})
    library.edit(KIRO, DUE, "")
    found = library.imported("kiro")
    assert (found["draft"], [c.id for c in library.draft.criteria]) == ("02-01", ["AC-2", "AC-3"])


@pytest.mark.parametrize(
    ("damage", "message"),
    [({"retired": ["AC-x"]}, "is damaged"), ({"schemaVersion": 2}, "Upgrade pytest-cadence")],
)
def test_a_damaged_record_is_named(library, damage, message):
    library.imported("kiro")
    record = library.path.replace("DRAFT.md", "IMPORT.json")
    library.write({record: json.dumps(json.loads(library.read(record)) | damage)})
    result = library.cadence("draft", "import", "kiro")
    assert result.status == 1
    assert "01-01-IMPORT.json" in result.err
    assert message in result.err


def test_the_users_example_outlasts_a_change_of_its_criterion(library):
    library.imported("kiro")
    fence = "\n- example:\n  ```python\n  days = due()\n\n  assert days == 21\n  ```"
    library.edit(library.path, "md:15` (Requirement 1: Borrowing)", f"md:15`{fence}")
    library.edit(KIRO, "21 days", "14 days")
    library.imported("kiro")
    first = library.draft.criteria[0]
    assert "14 days" in first.text
    assert [example.code for example in first.examples] == ["days = due()\n\nassert days == 21"]
