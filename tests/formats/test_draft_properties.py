from hypothesis import given, settings
from hypothesis import strategies as st

from cadence.errors import FormatError
from cadence.formats.plans.draft import parse_draft
from cadence.formats.plans.templates import title_line

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
words = st.lists(st.sampled_from(["a", "café", "`x<y`", "5", "it's", "日本"]), min_size=1).map(
    " ".join
)
criteria = st.tuples(
    words,
    words,
    st.sampled_from(["change", "keep", "manual"]),
    st.sampled_from(["### AC-{}: ", "#### ac{} - ", "### **AC 0{}** ", "###AC-{}. "]),
    st.sampled_from(["Then ", "- **then:** ", "THEN ", "* Then: "]),
    st.sampled_from(["", "```\n### AC-99: x\n```", "<!-- - kind: x -->", "---", "#### More"]),
)
PIECES = [
    *("---", "id: [", "a: &a", "## Tasks", "## Acceptance Criteria", "# x", "===", "```", "~~~"),
    *("<!--", "-->", "### T1", "- done: AC-1..", "- run:", "- tests: `a[", "- kind:", "- files: {"),
    *(
        "Given",
        "then",
        "And",
        "\n",
        "\n\n",
        "\n",
        "\r",
        "    ",
        "\t",
        "> ",
        "- ",
        "`",
        "\0",
        "\x0c",
    ),
]


@seeded
@given(st.lists(criteria, min_size=1, max_size=5), st.sampled_from(["\n", "\r\n"]))
def test_what_was_written_is_read(written, line_end):
    text = "## Acceptance Criteria\n" + "".join(
        f"{heading.format(number)}{title}\n{step}{then}\n\n{noise}\n- kind: {kind}\n"
        for number, (title, then, kind, heading, step, noise) in enumerate(written, 1)
    )
    draft = parse_draft(text.replace("\n", line_end), "01-01-DRAFT.md")
    assert [(c.id, c.title, c.then, c.kind) for c in draft.criteria] == [
        (f"AC-{number}", *parts[:3]) for number, parts in enumerate(written, 1)
    ]


@seeded
@given(*[st.lists(st.sampled_from(PIECES), max_size=12).map("".join)] * 3)
def test_noise_never_loses_a_criterion_silently(top, middle, end):
    text = f"{top}\n### AC-1: a\nThen b\n{middle}\n### AC-2: c\nThen d\n{end}"
    try:
        draft = parse_draft(text, "01-01-DRAFT.md")
    except FormatError as error:
        assert error.line and error.next_step
    else:
        is_enclosed = any(text.count(mark) > 1 for mark in ("```", "~~~")) or "-->" in text
        assert is_enclosed or [c.id for c in draft.criteria] == ["AC-1", "AC-2"]


@seeded
@given(st.text(alphabet="ab \n#\\<!->`*:\u2014", min_size=1))
def test_titles_stay_text(title):
    draft = parse_draft(f"{title_line('01-01', title)}\n### AC-1: a\nThen b\n", "01-01-DRAFT.md")
    assert draft.title == (" ".join(title.split()) or "01-01")
