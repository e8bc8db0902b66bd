import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from cadence.errors import FormatError
from cadence.formats.plans.draft import parse_draft
from cadence.formats.plans.templates import TEMPLATES, render_draft
from cadence.formats.text.ids import criterion_id, task_id
from cadence.model.runners import Runners

ROOT = Path(__file__).parents[2]
PATH = ".cadence/phases/01-slugs/01-01-DRAFT.md"
FRONT = "---\nphase: 01-slugs\nid: 01-01\ntier: standard\n---\n"
CLEAN = f"""{FRONT}
# 01-01 — Slugs

## Objective

Make slugs.

## Acceptance Criteria

### AC-1: Joins words
Given a title
When it is slugified
Then hyphens join the words

### AC-2: Keeps digits
Given a number
When it is slugified
Then the digits stay
- kind: keep

## Tasks

### T1: Write it
- files: `src/slug.py`, `tests/test_slug.py`
- action: write slugify
- verify: pytest
- done: AC-1, AC-2

## Boundaries

- DO NOT edit `src/old.py`
"""


def read(text):
    return parse_draft(text, PATH)


def meaning(draft):
    criteria = [replace(criterion, line=0, text="") for criterion in draft.criteria]
    tasks = [replace(task, line=0) for task in draft.tasks]
    return replace(draft, criteria=criteria, tasks=tasks, front={}, sections={})


def with_lines(lines):
    return read(CLEAN.replace("- kind: keep", lines))


def sub(pattern, replacement):
    return re.sub(pattern, replacement, CLEAN, flags=re.MULTILINE)


def test_clean_draft():
    draft = read(CLEAN)
    assert (draft.id, draft.phase, draft.title) == ("01-01", "01-slugs", "Slugs")
    assert (draft.tier, draft.objective, draft.notes) == ("standard", "Make slugs.", ())
    first, second = draft.criteria
    assert (first.id, first.title, first.line, first.kind) == ("AC-1", "Joins words", 15, "change")
    assert (second.given, second.when) == ("a number", "it is slugified")
    assert (second.then, second.kind) == ("the digits stay", "keep")
    assert second.text == "Given a number\nWhen it is slugified\nThen the digits stay"
    (task,) = draft.tasks
    assert (task.id, task.title, task.done) == ("T1", "Write it", ("AC-1", "AC-2"))
    assert task.files == ("src/slug.py", "tests/test_slug.py")
    assert (task.action, task.verify) == ("write slugify", "pytest")
    assert draft.boundaries == ("DO NOT edit `src/old.py`",)


STEP = r"^(Given|When|Then) "
TYPED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeff" + CLEAN,
    "blank lines first": "\n\n" + CLEAN,
    "title on top": "# My plan\n\n" + CLEAN,
    "plain title on top": "My plan\n" + CLEAN,
    "no front matter": CLEAN.removeprefix(FRONT),
    "capital keys": sub(r"^(phase|id|tier):", lambda m: m[0].upper()),
    "capital tier": sub("standard", "Standard"),
    "no last line end": CLEAN.rstrip(),
    "trailing spaces": CLEAN.replace("\n", "  \n"),
    "double spaced": CLEAN.replace("\n", "\n\n"),
    "no blank lines": CLEAN.replace("\n\n", "\n"),
    "all indented": sub("^", "    "),
    "steps indented": sub(r"^(Given|When|Then|- kind)", r"    \1"),
    "lower case": sub(r"^(## .*|### (AC|T)|Given|When|Then)", lambda m: m[0].lower()),
    "upper case": sub(r"^(## .*|Given|When|Then|- \w+:)", lambda m: m[0].upper()),
    "dash": sub(r"^(### \S+):", r"\1 -"),
    "em dash": sub(r"^(### \S+):", r"\1 —"),
    "no separator": sub(r"^(### \S+):", r"\1"),
    "spaced id": sub("### AC-", "### AC 0"),
    "task spelled out": sub("### T1", "### Task 1"),
    "no space after hashes": sub(r"^(##+) ", r"\1"),
    "no-break space": sub(r"^(##+) ", "\\1\u00a0"),
    "closing hashes": sub(r"^(##+) .*", r"\g<0> \1"),
    "bold id": sub(r"^### (\S+)", r"### **\1**"),
    "bold heading": sub(r"^(##+) (.*)", r"\1 **\2**"),
    "deeper": sub("^##", "###"),
    "one level": sub("^###", "##"),
    "bold sections": sub(r"^## (.*)", r"**\1**"),
    "underlined sections": sub(r"^## (.*)", r"\1\n------"),
    "numbered sections": sub(r"^## (.*)", r"## 1. \1:"),
    "rules": sub(r"\n^(##)", r"---\n\1").replace("Slugs\n---", "Slugs\n"),
    "bold steps": sub(STEP, r"**\1** "),
    "bold steps with colon": sub(STEP, r"**\1:** "),
    "bulleted steps": sub(STEP, r"- **\1**: "),
    "numbered steps": sub(STEP, r"1. \1 "),
    "quoted steps": sub(STEP, r"> \1 "),
    "one line": sub(r"\n(When|Then)", lambda m: f", {m[1].lower()}"),
    "fenced steps": sub(r"^Given.*\n.*\n.*", r"```gherkin\n\g<0>\n```"),
    "wrapped": sub(r"(hyphens|slug.py`,|write|DO NOT) ", r"\1\n  "),
    "star bullets": sub("^- ", "* "),
    "bold keys": sub(r"^- (\w+):", r"- **\1:**"),
    "bare keys": sub(r"^- (\w+):", r"\1:"),
    "bare files": sub(r"`(\S+slug.py)`", r"\1"),
    "listed files": sub(r",? (`\S+slug.py`)", r"\n  - \1 (new)"),
    "range": sub("AC-1, AC-2", "ac1..ac2 (not AC-9)"),
    "comments": sub(r"^(Then.*|###.*)", r"\1 <!-- a\nb -->\n<!--\n```\n- kind: manual\n-->"),
    "details": sub("^### AC-2", "\n<details>\n### AC-2"),
    "example": sub("^### AC-2", "````\n```\n### AC-9: x\n- kind: manual\n```\n````\n### AC-2"),
    "later remarks": CLEAN + "\n## As built\n\n### AC-1 was hard\n\nWhen we tried it, it broke.\n",
}


@pytest.mark.parametrize("text", TYPED.values(), ids=TYPED)
def test_typed_variants_mean_the_same(text):
    assert text != CLEAN
    assert meaning(read(text)) == meaning(read(CLEAN))


REFUSED = {
    "duplicate": (sub("### AC-2", "### ac 01"), 20, "AC-1 is used twice (first on line 15)"),
    "duplicate task": (sub("^## Bound", "### t1: x\n## Bound"), 34, "T1 is used twice"),
    "empty file": ("", 1, "no acceptance criteria"),
    "no criteria": ("# x\n## Acceptance Criteria\nIt works.\n", 2, "no acceptance criteria"),
    "empty criterion": (sub("^## Tasks", "### AC-3\n## Tasks"), 26, "AC-3 is empty"),
    "letter": (sub("### AC-2", "### AC-2b"), 20, "not a well-formed criterion"),
    "decimal": (sub("### AC-2", "#### AC-1.1"), 20, "not a well-formed criterion"),
    "two ids": (sub("### AC-2", "### AC-2, AC-3"), 20, "not a well-formed criterion"),
    "no number": (sub("### AC-2", "### AC-"), 20, "not a well-formed criterion"),
    "task letter": (sub("### T1", "### T1a"), 28, "not a well-formed task"),
    "no id": (sub("### AC-2: ", "### "), 20, "belong to no criterion"),
    "no first id": (sub("### AC-1: .*", ""), 13, "belong to no criterion"),
    "no task id": (sub("### T1: ", "### "), 28, "belong to no task"),
    "bold line": (sub("### (AC-2.*)", r"**\1**"), 20, "is not a heading"),
    "bold duplicate": (sub("### AC-2(.*)", r"**AC-1\1**"), 20, "is not a heading"),
    "bullet": (sub("### AC-2", "- [ ] AC-2"), 20, "is not a heading"),
    "indented": (sub("### AC-2", "    ### AC-2"), 20, "is not a heading"),
    "task bullet": (sub("### T1", "- T1"), 28, "is not a heading"),
    "stray section": (sub("### AC-2", "## Notes\n### AC-2"), 20, "hides AC-2 (line 21)"),
    "among tasks": (sub("^## Bound", "### AC-3: x\n## Bound"), 26, "hides AC-3"),
    "stray task": (CLEAN + "### T2: x\n", 34, "hides T2"),
    "cut option": (sub("- kind", "### Notes\n- kind"), 24, "belong to no criterion"),
    "cut step": (sub("Then the d", "# Result\nThen the d"), 23, "belong to no criterion"),
    "open fence": (sub("### AC-2", "```\n### AC-2"), 20, "never closed, and hides line 21"),
    "fence closed late": (sub("### AC-2", "```\n### AC-2") + "```py\nx\n```\n", 20, "never closed"),
    "fence paired": (sub("### AC-2", "```\n### AC-2") + "```\nx\n```\n", 20, "never closed"),
    "open comment": (sub("- kind", "<!-- x\n- kind"), 24, "comment is never closed"),
    "comment closed late": (sub("### AC-2", "<!--\n### AC-2") + "<!-- -->", 20, "never closed"),
    "kind": (sub("keep$", "kep"), 24, "Did you mean `keep`?"),
    "tier": (sub("standard", "quickfx"), 4, "Did you mean `quick-fix`?"),
    "two kinds": (sub("keep$", "keep\n- kind: change"), 25, "conflict"),
    "manual and run": (sub("keep$", "manual\n- run: make"), 20, "conflict"),
    "empty run": (sub("kind: keep", "run:"), 24, "no command"),
    "remark after run": (sub("kind: keep", "run: `make` twice"), 24, "text after"),
    "placeholder": (sub("the digits stay", "_(outcome)_"), 23, "placeholder"),
    "open front matter": (sub("standard\n---", "standard"), 1, "never closed"),
    "key twice": (sub("^tier", "id: 02-01\ntier"), 4, "set twice"),
    "id is a path": (sub("id: 01-01", "id: ../x"), 3, "cannot be an id"),
    "id is a list": (sub("id: 01-01", "id: [a]"), 3, "not a single value"),
    "bad yaml": (sub("^tier", "hooks:\n  - a: b: c\ntier"), 5, "not YAML"),
    "yaml loop": (sub("^tier", "a: &a [*a]\ntier"), 4, "alias"),
    "deep yaml": (sub("^tier", "a: " + "[" * 2000 + "\ntier"), 4, "limit of 16"),
    "deep list": (sub("- kind: keep", "- " * 200 + "x"), 24, "limit of 32"),
    "deep quote": (sub("- kind: keep", "> " * 200 + "x"), 24, "limit of 32"),
    "too long": ("x" * 4_000_001, None, "limit of 4,000,000"),
    "too many lines": ("\n" * 100_001, None, "limit of 100,000"),
}


@pytest.mark.parametrize(("text", "line", "words"), REFUSED.values(), ids=REFUSED)
def test_refusals_name_the_line_and_the_next_step(text, line, words):
    with pytest.raises(FormatError) as caught:
        read(text)
    assert words in str(caught.value)
    assert (caught.value.path, caught.value.line) == (PATH, line)
    assert caught.value.next_step


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (sub("AC-1, AC-2", "AC-7"), 32, "names AC-7"),
        (sub("- verify", "- depends: T4\n- verify"), 31, "names T4"),
        (sub("Then the d.*", ""), 20, "AC-2 has no Then"),
        (sub("- kind: keep", "- test: a.py::b"), 24, "Did you mean `tests:`?"),
        (sub("- kind: keep", "run: make"), 24, "read as text"),
        (sub("- kind: keep", "\n    - kind: manual"), 25, "read as text"),
        (sub("- kind: keep", "<!--\n### AC-3: x\n-->"), 25, "inside a comment"),
        (sub("- kind: keep", "### Aside\nIt is old."), 24, "part of no criterion"),
        (sub("id: 01-01", "id: 01-02"), 3, "the file's name says 01-01"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_doubts_are_notes(text, line, words):
    (note,) = read(text).notes
    assert note.line == line
    assert words in note.message


@pytest.mark.parametrize(
    "lines",
    [
        "- tests: t/a b.py::x[1, 2], t/c.py::C::y",
        "- tests: `t/a b.py::x[1, 2]` and `t/c.py::C::y` (slow).",
        "- tests: `t/a b.py::x[1, 2], t/c.py::C::y`",
        "- tests: t/a b.py::x[1, 2] t/c.py::C::y",
        "- Tests: t/a b.py::x[1, 2],\nt/c.py::C::y",
        "- tests:\n  - t/a b.py::x[1, 2]\n  - `t/c.py::C::y`",
        "- tests: t/a b.py::x[1, 2]\n- tests: t/c.py::C::y",
    ],
)
def test_test_lists(lines):
    assert with_lines(lines).criteria[1].tests == ("t/a b.py::x[1, 2]", "t/c.py::C::y")


def test_replaces_spells_criteria_one_way():
    criterion = with_lines("- replaces: `01-01/ac 02`, t/a.py::x").criteria[1]
    assert criterion.replaces == ("01-01/AC-2", "t/a.py::x")


@pytest.mark.parametrize(
    ("lines", "command"),
    [
        ("- run: grep -c  'a, b' *.py | wc # x", "grep -c  'a, b' *.py | wc # x"),
        ("- run: ``echo `date` x``", "echo `date` x"),
        ("- run: `grep '<!-- x -->' a`", "grep '<!-- x -->' a"),
        ("- run: make \\\n  all", "make \\\nall"),
        ("- run: make\n  all", "make all"),
        ("- run:\n  ```sh\n  cd a\n  make\n  ```", "cd a\nmake"),
    ],
)
def test_commands_stay_verbatim(lines, command):
    assert with_lines(lines).criteria[1].run == command


def test_text_holds_all_but_options_and_comments():
    extra = "#### Examples\n| a | `<!-- b -->` |\n```\n<!-- c -->\n- run: x\n```"
    lines = f"- tests: a.py::b\nAnd no sign <!-- why --> is lost\n- kind: keep\nsee below\n{extra}"
    criterion = with_lines(lines).criteria[1]
    assert criterion.text.endswith(f"stay\nAnd no sign  is lost\nsee below\n{extra}")
    assert (criterion.tests, criterion.kind, criterion.run) == (("a.py::b",), "keep", "")


def test_a_wrapped_sentence_starts_no_step():
    criterion = with_lines("when it is signed\nAnd zero too").criteria[1]
    assert criterion.when == "it is slugified"
    assert criterion.then == "the digits stay when it is signed and zero too"


def test_criteria_alone_are_enough():
    draft = read("### AC-1: x\nThen y\n")
    assert (draft.id, draft.phase, draft.title) == ("01-01", "01-slugs", "01-01")
    assert (draft.tasks, draft.boundaries, draft.notes) == ((), (), ())
    assert parse_draft("# 07-02: Plan\n### AC-1: x\nThen y\n", "plan.md").id == "07-02"


def test_front_matter_is_yaml_of_strings_or_split_lines():
    nested = read(sub("^tier", "hooks:\n  - event: Stop\n    max: 01\ntier"))
    assert nested.front["hooks"] == [{"event": "Stop", "max": "01"}]
    split = read(sub("^tier", "note: fix: `this` [now\nrequiredSkills: a, b\ntier"))
    assert (split.front["note"], split.front["requiredSkills"]) == ("fix: `this` [now", "a, b")


def test_sections_serve_a_spec():
    draft = read(CLEAN + "## Open Questions\n<!-- x -->\n- Why?\n")
    assert draft.sections["open questions"] == "- Why?"


@pytest.mark.parametrize("template", [None, *TEMPLATES])
def test_templates_are_refused_until_their_criteria_are_filled(template):
    title = 'a\n--- "b": {c} <!-- d --> \\# #'
    text = render_draft(
        runners=Runners(),
        draft_id="01-01",
        phase="01: x",
        title=title,
        tier="complex",
        template=template,
    )
    with pytest.raises(FormatError, match="placeholder"):
        read(text)
    text = re.sub(r"(AC-1:|Given|When|Then) _\(.*", r"\1 words", text)
    for blank in re.findall(r"(?m)^  (?:>>> )?(_\(.*)", text):
        with pytest.raises(FormatError, match=f"example still holds .*{re.escape(blank)}") as error:
            read(text)
        assert blank in text.split("\n")[error.value.line - 1]
        text = text.replace(blank, "1")
    assert [example.code for example in read(text).criteria[0].examples] == [">>> 1\n>>> 1\n1"]
    draft = read(re.sub(r"(?s)- example:.*```\n", "", text))
    assert draft.criteria[0].examples == ()
    assert (draft.title, draft.phase, draft.tier) == (title.replace("\n", " "), "01: x", "complex")
    assert [c.kind for c in draft.criteria] == ["keep" if template == "refactor" else "change"]
    assert [(task.id, task.files, task.done) for task in draft.tasks] == [("T1", (), ("AC-1",))]
    assert (draft.objective, draft.boundaries, len(draft.notes)) == ("", (), 3)


def test_ids():
    assert [criterion_id(text) for text in ("ac 01", "AC1", " Ac_1", "AC\u20111")] == ["AC-1"] * 4
    assert [task_id(text) for text in ("t1", "T-01", "task 1")] == ["T1"] * 3
    assert {criterion_id(text) for text in ("AC", "AC-1b", "T1", "01-01/AC-1")} == {None}
    assert task_id("AC-1") is None


def test_the_manual_example_reads():
    example = (ROOT / "docs/drafts.md").read_text("utf-8").split("```")[1].removeprefix("markdown")
    draft = read(example)
    assert (len(draft.criteria), len(draft.tasks), draft.notes) == (1, 1, ())


def test_heavy_libraries_load_only_when_needed():
    code = (
        "import sys; from cadence.formats.plans.draft import parse_draft\n"
        "assert 'markdown_it' not in sys.modules\n"
        f"parse_draft({CLEAN!a}, 'x'); assert 'yaml' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0
