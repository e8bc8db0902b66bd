import pytest

from cadence.errors import FormatError
from cadence.formats.plans.draft import parse_draft
from cadence.formats.settings.hook_rules import check_rules
from cadence.formats.text.globs import (
    MAX_SPELLINGS,
    ignore_patterns,
    matches,
    matches_any,
    spellings,
)


@pytest.mark.parametrize(
    ("pattern", "named", "other"),
    [
        ("./src/", "src/a/b.py", "src2/b.py"),
        ("src/*.py", "src/a.py", "src/a/b.py"),
        ("src/**/*.{py,pyi}", "src/a.pyi", "src/a.pyc"),
        ("app/[id]/page.py", "app/[id]/page.py", "app/x/page.py"),
        ("{a,b/{c,d}}/x.py", "b/d/x.py", "b/x.py"),
        ("{{name}}/*.{py,md}", "{{name}}/a.md", "name/a.md"),
        ("src\\a.py", "src/a.py", "a.py"),
    ],
)
def test_globs(pattern, named, other):
    assert (matches(named, pattern), matches(other, pattern)) == (True, False)


def test_an_ignore_pattern_with_an_exception_is_left_to_git():
    patterns = ignore_patterns("# note\r\n*.log\r\n/out/\r\n*.json\r\n!keep.json\r\n")
    paths = ["a/b.log", "out/a", "a/out/a", "keep.json"]
    assert [matches_any(path, patterns) for path in paths] == [True, True, False, False]


def test_braces_in_an_ignore_pattern_offer_no_choice():
    assert not matches_any("a.py", ignore_patterns("*.{py,log}\n"))


def test_many_stars_do_not_backtrack():
    path = "a/" * 60 + "a" * 200
    assert matches(path, "**/a/" * 30 + "*a" * 50)
    assert not matches(path, "**/a/" * 30 + "*a" * 50 + "*b")


def test_too_many_choices_are_refused_where_they_are_typed():
    assert len(set(spellings("{0,1,2,3,4,5,6,7,8,9}" * 3))) == MAX_SPELLINGS
    glob = "{a,b}" * 40
    with pytest.raises(FormatError, match=r"d\.md:3: .* limit of 1,000 choices"):
        parse_draft(f"### AC-1: a\nThen b\n### T1: c\n- files: `{glob}`", "d.md")
    with pytest.raises(FormatError, match="limit of 1,000 choices"):
        check_rules([{"path": glob, "decision": "deny_tool"}], "config.toml", "config.toml")
