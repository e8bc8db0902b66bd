"""Seeded properties of the readers, and of a second import."""

from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from cadence.errors import FormatError
from cadence.formats.imports.entries import criterion_entry, task_entry
from cadence.formats.imports.matching import revisions
from cadence.formats.imports.merging import empty_draft, merge
from cadence.formats.imports.reading import read_spec
from cadence.formats.plans.draft import parse_draft

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)

PIECES = [
    *("### Requirement: ", "#### Scenario: ", "### User Story 1", "#### Acceptance Criteria"),
    *("1. ", "- ", "- [ ] T1 ", "  ", "**Given** ", "WHEN ", "Then ", "- run: ", "- kind: manual"),
    *("### AC-1: ", "## Tasks", "```", "~~~", "<!--", "-->", "_(x)_", "|", "---", "===", "`", "#"),
    *("Feature: ", "Scenario: ", "Rule: ", '"""', "book", "本", "\\", "*", ":", "\t", "\x0c"),
]
lines = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)
soup = st.lists(lines, max_size=10).map("\n".join)
STARTS = {
    "a/spec.md": "### Requirement: R\n#### Scenario: ",
    "b/spec.md": "### User Story 1\n**Acceptance Scenarios**:\n1. ",
    "requirements.md": "#### Acceptance Criteria\n- ",
    "a.feature": "Feature: F\nScenario: ",
}
names = st.lists(st.text("abcdefgh", min_size=6, max_size=6), min_size=1, max_size=8, unique=True)


def imported(spec, old=(), text=None):
    entries = [criterion_entry(item, spec.format) for item in spec.items]
    criteria = revisions(old, entries, "AC-", ())
    tasks = revisions((), [task_entry(step, []) for step in spec.steps], "T", ())
    text = text or empty_draft("01-01", "01-x", spec.title, f"Meet it. {spec.summary}")
    return [each.new for each in criteria if each.new], merge(text, "d", criteria, tasks).text


@seeded
@given(st.sampled_from(sorted(STARTS)), soup, soup)
def test_whatever_is_read_reaches_the_draft_as_text(path, text, tasks):
    spec = None
    with suppress(FormatError):
        spec = read_spec({path: STARTS[path] + text}, {"tasks.md": f"- [ ] T1 {tasks}"})
    if spec:
        entries, written = imported(spec)
        draft = parse_draft(written, "d")
        assert [(c.id, c.title, c.text, c.source) for c in draft.criteria] == [
            (e.id, e.title, e.text, (e.path, e.line)) for e in entries
        ]
        assert {(c.kind, c.run, c.tests) for c in draft.criteria} == {("change", "", ())}
        assert len(draft.tasks) == len(spec.steps)


def kiro(words, end="\n"):
    items = (f"{n}. THE desk SHALL {word} {word}x {word}y" for n, word in enumerate(words, 1))
    return read_spec({"requirements.md": end.join(["#### Acceptance Criteria", *items])}, {})


@seeded
@given(names, names, st.randoms(use_true_random=False), st.sampled_from(["\n", "\r\n", "\n\n"]))
def test_ids_follow_their_words(first, others, random, end):
    old, text = imported(kiro(first))
    second = list(dict.fromkeys([*random.sample(first, len(first) // 2), *others]))
    random.shuffle(second)
    new, text = imported(kiro(second, end), old, text)
    ids = {entry.text: entry.id for entry in old}
    assert all(ids.get(entry.text, entry.id) == entry.id for entry in new)
    assert {c.id: c.text for c in parse_draft(text, "d").criteria} == {e.id: e.text for e in new}
    assert len({entry.id for entry in new}) == len(second)
    assert imported(kiro(second, end), new, text)[1] == text
