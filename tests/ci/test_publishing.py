"""JUnit, annotations and the job summary."""

import re
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from cadence.views.proof.cases import Case
from cadence.views.proof.github import annotations
from cadence.views.proof.junit import junit_xml
from cadence.views.proof.markdown import job_summary
from cadence.views.proof.result import Entry, Result, Section
from cadence.views.text import printable
from tests.support.repo import DRAFT, Repo
from tests.support.settled import CODE, NEW_CODE, NEW_TESTS, OLD_CODE, TESTS

_PIECES = [*"a :,%|`\\<>&*_[]\n\r\x00\x1b\x85\u2028\ud800\uffff", "::", "##[", "<b>", "]]>", "@me"]
_PIECES += ["#1", "1.", ":tada:", "www.a.b", "$", "```", "(", ")", "-", "!", "a_b"]
awkward = st.lists(st.sampled_from(_PIECES)).map("".join)


@pytest.fixture
def page(monkeypatch, tmp_path):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "page.md"))
    (tmp_path / "page.md").write_text("Earlier\n")
    return tmp_path / "page.md"


def outcomes(path):
    cases = ElementTree.parse(path).iter("testcase")
    return {each.get("name"): each[0].tag.replace("system-out", "passed") for each in cases}


def commands(text):
    """The lines that GitHub's runner would obey."""
    lines = re.split(r"[\r\n]", text)
    return [line for line in lines if line.lstrip().startswith("::") or "##[" in line]


def test_a_regression_reaches_all_three(fresh, page):
    fresh.edit(CODE, "count > 9", "count > 10")
    result = fresh.cadence("verify", "phase", "--all", "--json", "--junit=../out/j.xml", cwd="src")
    assert result.json["ok"] is False
    assert outcomes(fresh.root / "out/j.xml") == {"AC-1 Case 1": "failure", "AC-2 Case 2": "passed"}
    (error,) = commands(result.text)
    assert error.startswith(
        f"::error title=To fix (Cadence),file={TESTS},line=6::01-01/AC-1 Case 1: "
    )
    assert page.read_text().startswith("Earlier\n## Cadence: Refused")
    assert "- holds: `AC-2` Case 2" in page.read_text()


def test_what_was_not_checked_is_skipped_and_an_error_fails(fresh):
    result = fresh.cadence("verify", "phase", "--all", "--no-test-run", "--junit=j.xml")
    assert set(outcomes(fresh.root / "j.xml").values()) == {"skipped"}
    assert commands(result.text) == []
    fresh.cadence("verify", "phase", "--all", "--shards=none", "--junit=j.xml")
    assert outcomes(fresh.root / "j.xml") == {"verify": "failure"}


def test_an_open_draft_in_a_monorepo(tmp_path, page):
    repo = Repo(tmp_path / "top/shop", top=tmp_path / "top").base({CODE: OLD_CODE})
    repo.approved("", "", "", "- kind: manual").write({CODE: NEW_CODE, TESTS: NEW_TESTS})
    result = repo.cadence("verify", "coverage", f"--junit={tmp_path}/j.xml")
    assert list(outcomes(tmp_path / "j.xml").values()) == ["passed", "passed", "failure", "skipped"]
    line = repo.read(DRAFT).splitlines().index("### AC-3: Case 3") + 1
    assert f"file=shop/{DRAFT},line={line}::AC-3 Case 3: `linked` is no" in commands(result.text)[0]


def test_a_guard_does_not_fail_a_proven_change(fresh, page):
    fresh.write({TESTS: NEW_TESTS + "def test_one():\n    assert price(1) == 10\n"})
    result = fresh.cadence("verify", "changes", "--base=origin/main", "--junit=j.xml")
    found = outcomes(fresh.root / "j.xml")
    assert (result.status, found[f"{TESTS}::test_one"]) == (0, "skipped")
    assert found[f"{TESTS}::test_bulk"] == "passed"
    assert "## Cadence: OK" in page.read_text()


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_title_gives_the_runner_no_command(fresh, flags):
    fresh.edit(DRAFT, "Case 1", "##[error]hello")
    result = fresh.cadence("verify", "phase", "--all", "--no-test-run", *flags)
    assert ("hello" in result.out, commands(result.text)) == (True, [])
    assert not flags or result.json["results"][0]["perAc"][0]["title"] == "##[error]hello"


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(awkward)
@example("###[x]\n :::error::x\\|`")
def test_users_words_stay_words(text):
    case = Case(f"g{text}", f"n{text}", "failed", "drifted", (f"m{text}",), (f"f{text}", 1))
    assert commands(printable(text)) == []
    entry = Entry(text, (text,), f"n{text}", (f"f{text}", 1))
    table = Section(f"t{text}", rows=((text, "last"),), header=("a", "b"))
    listed = Section("List", (Entry(f"c{text}", is_code=True),), rows=(("a", text),))
    result = Result(False, text, (entry,), (table, listed))
    (command,) = commands("\n".join(annotations(result, ".")))
    assert re.fullmatch(r"::error title=[^:,]+,file=[^:,]+,line=1::.*", command)
    assert len(ElementTree.fromstring(junit_xml([case])).findall("*/testcase/failure")) == 1

    blocks = MarkdownIt("commonmark").enable("table").parse(job_summary(result, f"d{text}"))
    kinds = [block.type for block in blocks]
    counts = [kinds.count(kind) for kind in ("heading_open", "list_item_open", "fence", "td_open")]
    assert (counts, "html_block" in kinds) == ([4, 3, 1, 2], False)
    parts = [part for block in blocks for part in block.children or ()]
    assert {part.type for part in parts} <= {"text", "code_inline", "strong_open", "strong_close"}
    assert [part.type for part in parts].count("strong_open") == 1
    plain = [part.content for part in parts if part.type == "text"]
    assert "last" in plain
    # GitHub makes mentions, links, emoji and formulas of these, wherever they are plain text.
    assert not any(re.search(r"[@#$]|:\w|\.\w", words) for words in plain)


def test_githubs_limits_are_kept_and_failures_come_first():
    notes = Section("Notes", (Entry("n" * 900),) * 10, "notice")
    result = Result(False, "Refused.", (Entry("Mend it."),) * 30, (notes,) * 300)
    text = job_summary(result, ".")
    assert len(text.encode()) < 1024 * 1024
    assert (text.count("Mend it."), "And 10 more" in text, "too long" in text) == (20, True, True)
    levels = [line.split()[0] for line in annotations(result, ".")]
    assert levels == ["::error"] * 10 + ["::notice"] * 10
