"""Each format, read into a DRAFT."""

from pathlib import Path

import pytest

CORPUS = Path(__file__).parents[3] / "shared/corpus"
STORY = "### User Story 1 - Loans\n\n**Acceptance Scenarios**:\n\n"
ONE, TWO = "Given a book, When it is lent, Then it is due", "Given a fine, When paid, Then it ends"


def places(library):
    return [(each.id, each.title, each.source) for each in library.draft.criteria]


@pytest.mark.ac("01-01/AC-1")
@pytest.mark.parametrize("path", ["speckit", "speckit/spec.md", "speckit/tasks.md"])
def test_spec_kit(library, path):
    found = library.imported(path)
    assert (found["format"], found["draft"]) == ("speckit", "01-01")
    assert found["path"] == ".cadence/phases/01-speckit/01-01-DRAFT.md"
    assert places(library) == [
        ("AC-1", "It is due in 21 days", ("speckit/spec.md", 13)),
        ("AC-2", "The desk refuses the sixth", ("speckit/spec.md", 14)),
        ("AC-3", "A fine of 10 cents a day is charged", ("speckit/spec.md", 23)),
    ]
    second = library.draft.criteria[1]
    assert (second.given, second.then) == (
        "a member with five loans",
        "the desk refuses the sixth.",
    )
    assert library.draft.title == "Library loans"
    assert found["criteria"][2]["source"] == {"path": "speckit/spec.md", "line": 23}
    assert found["criteria"][2]["group"] == "User Story 2 - Return a book (Priority: P2)"
    assert library.notes() == []


@pytest.mark.ac("01-01/AC-1")
def test_kiro(library):
    assert library.imported("kiro")["format"] == "kiro"
    assert places(library) == [
        ("AC-1", "The desk SHALL set it due in 21 days", ("kiro/requirements.md", 15)),
        ("AC-2", "The desk SHALL refuse the sixth", ("kiro/requirements.md", 16)),
        (
            "AC-3",
            "THE desk SHALL charge 10 cents for each overdue day",
            ("kiro/requirements.md", 22),
        ),
    ]
    assert library.draft.objective.endswith("A desk that lends books.")
    assert library.notes() == []


@pytest.mark.ac("01-01/AC-1")
@pytest.mark.parametrize("path", ["openspec", "openspec/specs/loans/spec.md"])
def test_openspec(library, path):
    found, spec = library.imported(path), "openspec/specs/loans/spec.md"
    assert (found["format"], len(found["tasks"])) == ("openspec", 2)
    assert places(library) == [
        ("AC-1", "A loan is due in three weeks", (spec, 6)),
        ("AC-2", "A sixth loan is refused", (spec, 10)),
        ("AC-3", "An overdue book is fined", (spec, 22)),
    ]
    assert library.draft.criteria[1].text.endswith("```\n#### Scenario: Not one\n```")


@pytest.mark.ac("01-01/AC-1")
def test_gherkin(library):
    assert library.imported("gherkin/loans.feature")["format"] == "gherkin"
    assert [each.source[1] for each in library.draft.criteria] == [10, 17, 25]
    first, second, outline = library.draft.criteria
    assert (first.title, first.given) == ("A loan is due in three weeks", "an open desk")
    assert '    """\n    Scenario: due in 21 days\n    """' in first.text
    assert "| a\\|b | 5 |" in second.text
    assert outline.text.endswith(
        "Examples:\n    | days | cents |\n    | 1 | 10 |\n    | 3 | 30 |\n```"
    )


@pytest.mark.parametrize(
    "outline",
    [
        "Feature: f\nScenario Outline: Fines\nGiven a <item> is <days> days late\n"
        "Then the fine is <cents>\nExamples: Short\n{first}\n@slow\nExamples: Long\n{second}",
        "#language: fr\nFonctionnalité: f\nPlan du scénario: Amendes\nSoit un <item>, <days> jours\n"
        "Alors on doit <cents>\nExemples:\n{first}\nExemples:\n{second}",
    ],
    ids=["english", "french"],
)
def test_the_cells_of_an_outline_are_stated_values(library, outline):
    first = "| item | days | cents | remark |\n| book | 1 | 10 | unused |"
    second = "| cents | days | item |\n# The cap.\n| 2.50 | 90 | a\\|b |"
    library.write({"fines.feature": outline.format(first=first, second=second)})
    library.imported("fines.feature")
    (criterion,) = library.draft.criteria
    assert list(map(str, criterion.values)) == ['"book"', "1", "10", "2.50", "90", '"a|b"']


@pytest.mark.parametrize(
    "listing",
    [
        f"- {ONE}\n- {TWO}",
        f"1) {ONE}\n\n2) {TWO}",
        f"1.1. {ONE}\n1.2. {TWO}",
        f"  1. {ONE}\n  1. {TWO}",
        f"- [ ] {ONE}\n- [x] {TWO}",
        f"{ONE}\n\n{TWO}",
        f"{ONE}\n{TWO}",
        f"1. {ONE}\n\n**Note**: fines differ.\n\n2. {TWO}",
        f"#### Lending\n1. {ONE}\n#### Paying\n1. {TWO}",
        f"#### Scenario 1: Lend\n{ONE}\n#### Scenario 2: Pay\n{TWO}",
        f"**Scenario 1: Lend**\n- {ONE}\n\n**Scenario 2**: Pay\n- {TWO}",
        f"```gherkin\nScenario: Lend\n  {ONE}\n\nScenario: Pay\n  {TWO}\n```",
        f"- {ONE}\n- {TWO}".replace(", When", "\n- When").replace(", Then", "\n- Then"),
        f"1. {ONE}\n2. {TWO}".replace(", When", "\n   - When").replace(", Then", "\n   - Then"),
        "| Given | When | Then |\n|--|--|--|\n| a | b | it is due |\n| c | d | it ends |",
        f"\x1b[32m1. {ONE}\x1b[0m\n2. {TWO}\0",
    ],
)
def test_criteria_are_found_however_they_are_listed(library, listing):
    library.write({"spec.md": f"{STORY}{listing}\n\n**Why this priority**: it matters.\n"})
    assert library.imported("spec.md")["notes"] == []
    assert [each.then for each in library.draft.criteria] == ["it is due", "it ends"]


@pytest.mark.parametrize(
    "label",
    [
        "#### acceptance criteria",
        "**Acceptance Criteria:**",
        "Acceptance criteria:",
        "#### 受け入れ基準",
    ],
)
def test_labels_as_people_type_them(library, label):
    library.edit("kiro/requirements.md", "#### Acceptance Criteria", label)
    found = library.imported("kiro", "--only", "1")
    assert (len(found["criteria"]), found["leftOut"]) == (2, 1)


def test_stories_inside_one_acceptance_section(library):
    text = f"## Acceptance Scenarios\n### Story 1\n1. {ONE}\n### Story 2\n1. {TWO}\n## End\n- x\n"
    found = library.write({"spec.md": text}).imported("spec.md", "--only", "2")
    assert (found["leftOut"], found["notes"]) == (1, [])
    assert [each.then for each in library.draft.criteria] == ["it ends"]


def test_a_folder_of_features_is_one_draft(library):
    library.write(
        {"gherkin/more/fr.feature": "#language: fr\nFonctionnalité: f\nScénario: s\nSoit x"}
    )
    assert len(library.imported("gherkin")["criteria"]) == 4
    assert library.draft.criteria[3].source == ("gherkin/more/fr.feature", 3)


@pytest.mark.ac("01-01/AC-2")
def test_spec_kit_tasks(library):
    found = library.imported("speckit")
    assert [(t.id, t.title, t.files, t.done) for t in library.draft.tasks] == [
        ("T1", "Create the package in src/library/", ("src/library/",), ()),
        (
            "T2",
            "Write `Loan` in `src/library/loans.py`",
            ("src/library/loans.py",),
            ("AC-1", "AC-2"),
        ),
        (
            "T3",
            "Limit the loans in src/library/desk.py and/or its helper",
            ("src/library/desk.py",),
            ("AC-1", "AC-2"),
        ),
        ("T7", "Charge fines in `fines.py`, with `math.ceil`", ("fines.py",), ("AC-3",)),
    ]
    assert [each["source"]["line"] for each in found["tasks"]] == [5, 9, 10, 14]
    tasks = library.cadence("status", "--json").json["tasks"]
    assert [each["status"] for each in tasks] == ["DONE", "PENDING", "PENDING", "PENDING"]


@pytest.mark.ac("01-01/AC-2")
def test_kiro_tasks(library):
    library.imported("kiro")
    assert [(t.id, t.title, t.files, t.done) for t in library.draft.tasks] == [
        ("T1", "Lend books", (), ("AC-1", "AC-2")),
        ("T2", "Limit the loans", ("src/library/desk.py",), ("AC-2",)),
        ("T3", "Test the whole desk", (), ("AC-1", "AC-2", "AC-3")),
    ]
    assert library.draft.tasks[1].action.startswith("Limit the loans (task 1.1) - Count them")


def test_a_tick_does_not_skip_the_strict_profiles_review(library):
    library.write({".cadence/config.toml": 'version = 1\nprofile = "strict"\n'})
    assert library.imported("speckit")["ticked"] == []


@pytest.mark.ac("01-01/AC-3")
@pytest.mark.parametrize("name", ["2", "US2", "user story 2", "return a BOOK"])
def test_one_story(library, name):
    result = library.cadence("draft", "import", "speckit", "--only", name)
    assert "--only left out 2 criteria." in result.out
    found = library.imported("speckit", "--only", "2")
    assert (found["draft"], found["leftOut"]) == ("01-01", 2)
    assert places(library) == [
        ("AC-1", "A fine of 10 cents a day is charged", ("speckit/spec.md", 23))
    ]
    assert [(task.id, task.done) for task in library.draft.tasks] == [("T1", ()), ("T7", ("AC-1",))]


@pytest.mark.ac("01-01/AC-3")
@pytest.mark.parametrize("path", ["kiro", "openspec", "gherkin"])
def test_each_requirement_gets_a_draft_of_its_own(library, path):
    first, second = (library.imported(path, "--only", name) for name in ("Borrowing", "2"))
    assert [(each["draft"], len(each["criteria"])) for each in (first, second)] == [
        ("01-01", 2),
        ("02-01", 1),
    ]


@pytest.mark.parametrize(("name", "problem"), [("9", "no story"), ("book", "several stories")])
def test_an_unclear_story_lists_the_choices(library, name, problem):
    result = library.cadence("draft", "import", "speckit", "--only", name)
    assert result.status == 2
    assert problem in result.err
    assert "2  User Story 2 - Return a book" in result.err


@pytest.mark.ac("01-01/AC-4")
@pytest.mark.parametrize(
    ("path", "text", "why"),
    [
        ("speckit/spec.md", f"\n## More\n{ONE}", "reads like a criterion, but is under no label"),
        ("speckit/spec.md", f"\n```\n{ONE}\n```", "reads like a criterion, but is in a code fence"),
        ("speckit/spec.md", f"\n\n<!-- {ONE} -->", "reads like a criterion, but is in a comment"),
        ("speckit/spec.md", "\n\n### User Story 3 - Renew", "lists no acceptance item"),
        ("kiro/requirements.md", "\n\n- Fines are rounded", "stands among criteria"),
        ("openspec/specs/loans/spec.md", "\n\n#### Scenario: Cards", "is removed with it"),
        ("openspec/specs/loans/spec.md", "\n## Other\n### Requirement: Renew", "has no scenario"),
        ("gherkin/loans.feature", "\n  Rule: More\n    scenario: Renew", "read as a description"),
        ("gherkin/loans.feature", "\n\n  # Scenario: Renew", "is in a comment"),
    ],
)
def test_what_is_left_out_is_named(library, path, text, why):
    before = library.imported(path, "--dry-run")["notes"]
    line = library.read(path).count("\n") + 3
    library.write({path: library.read(path) + text})
    found = library.imported(path)
    (note,) = [each for each in found["notes"] if each not in before]
    assert (note["path"], note["line"], len(found["criteria"])) == (path, line, 3)
    assert why in note["message"]
    assert f"{path}:{line}: note: Not imported" in library.cadence("draft", "import", path).out


@pytest.mark.ac("01-01/AC-4")
def test_other_lists_are_counted(library):
    assert [(n["line"], n["message"]) for n in library.imported("speckit")["notes"]] == [
        (27, "Not imported: edge cases, 1 in all. They are not scenarios."),
        (31, "Not imported: functional requirements (FR), 2 in all. They are not scenarios."),
        (18, "Not imported: checkboxes with no task number, 1 in all."),
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("spec.md", f"{STORY}1. {ONE}\n\n```\n2. {TWO}\n", "spec.md:7: this code fence is never"),
        ("spec.md", f"# Loans\n\n{ONE}\n", "spec.md:3: has criteria under no heading that we know"),
        ("spec.md", "# Shopping\n\n- milk\n", "spec.md: is in no known format"),
        ("spec.md", STORY, "spec.md:1: has no criterion to import"),
        ("spec.md", STORY + "1. x\n" * 2001, "over the limit of 2,000 criteria"),
        (
            "a.feature",
            "Feature: f\nScenario: s\nGiven x\nnonsense\n",
            "a.feature:4: is not Gherkin",
        ),
        ("a.feature", "# language: xx\nFeature: f\n", "a.feature:1: is not Gherkin"),
        ("a.feature", "", "a.feature:1: has no criterion to import"),
    ],
    ids=range(8),
)
def test_bad_input_is_refused_and_nothing_is_written(library, name, text, message):
    result = library.write({name: text}).cadence("draft", "import", name, "--json")
    assert (result.status, result.json["ok"]) == (1, False)
    assert message in result.err
    assert not (library.root / ".cadence/phases").exists()


@pytest.mark.parametrize(
    ("path", "message"),
    [("nowhere", "does not exist"), (".", "several specs"), (".cadence", "holds no spec.md")],
)
def test_a_path_that_names_no_one_spec(library, path, message):
    result = library.cadence("draft", "import", path)
    assert result.status == 2
    assert message in result.err


@pytest.mark.ac("01-01/AC-5")
@pytest.mark.parametrize(
    "line",
    [
        "- run: `touch here`",
        "- Kind: manual",
        "- tests: tests/test_old.py",
        "- source: `other.feature:3`",
        "##### AC-9: Another",
        "##### T9: A task",
        "- AC-7: a bullet",
    ],
)
def test_a_specs_words_stay_text(library, line):
    steps = f"- **WHEN** it runs\n{line}\n- **THEN** it ends"
    library.write({"spec.md": f"### Requirement: R\n#### Scenario: _(name)_\n{steps}\n"})
    library.imported("spec.md")
    (found,) = library.draft.criteria
    assert (found.title, found.text) == ("(name)", f"```text\n{steps}\n```")
    assert (found.kind, found.run, found.tests, found.source) == ("change", "", (), ("spec.md", 2))
    assert library.draft.tasks == ()


@pytest.mark.ac("01-01/AC-6")
@pytest.mark.parametrize("has_project", [True, False])
def test_a_dry_run_writes_nothing(library, has_project):
    if not has_project:
        (library.root / ".cadence").rmdir()
    before = sorted(library.root.rglob("*"))
    result = library.cadence("draft", "import", "kiro", "--dry-run")
    assert result.out.splitlines() == [
        "Would create .cadence/phases/01-kiro/01-01-DRAFT.md from Kiro: 3 criteria, 3 tasks.",
        "  AC-1  line 15  The desk SHALL set it due in 21 days",
        "  AC-2  line 16  The desk SHALL refuse the sixth",
        "  AC-3  line 22  THE desk SHALL charge 10 cents for each overdue day",
        "Next: run it again without --dry-run.",
    ]
    assert sorted(library.root.rglob("*")) == before


def test_a_templates_blank_is_imported_and_noted(library):
    listing = "1. Given a book, When lent, Then [expected outcome]\n2. Given x\n   Then _(y)_"
    found = library.write({"spec.md": STORY + listing}).imported("spec.md")
    assert [(n["line"], n["message"]) for n in found["notes"]] == [
        (5, "`[expected outcome]` is still open.")
    ]
    assert [each.then for each in library.draft.criteria] == ["[expected outcome]", "_(y)_"]


def corpus_counts():
    for format in ("speckit", "openspec", "kiro", "gherkin"):
        sources = CORPUS / format / "SOURCES.md"
        for row in sources.read_text("utf-8").splitlines() if sources.exists() else ():
            if row.startswith("| `") and "**" in row:
                yield format, row.split("`")[1], int(row.split("**")[1].split()[0])


@pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus of real documents is not here")
@pytest.mark.parametrize(("format", "name", "count"), list(corpus_counts()))
def test_real_documents(library, format, name, count):
    found = library.imported(str(CORPUS / format / name))
    assert (found["format"], len(found["criteria"])) == (format, count)
    assert len(library.draft.criteria) == count
    assert library.notes() == []
