import pytest

from cadence.formats.globs import ignore_patterns, matches, matches_any


@pytest.mark.parametrize(
    ("pattern", "named", "other"),
    [
        ("./src/", "src/a/b.py", "src2/b.py"),
        ("src/*.py", "src/a.py", "src/a/b.py"),
        ("src/**/*.{py,pyi}", "src/a.pyi", "src/a.pyc"),
        ("app/[id]/page.py", "app/[id]/page.py", "app/x/page.py"),
        ("src\\a.py", "src/a.py", "a.py"),
    ],
)
def test_globs(pattern, named, other):
    assert (matches(named, pattern), matches(other, pattern)) == (True, False)


def test_an_ignore_pattern_with_an_exception_is_left_to_git():
    patterns = ignore_patterns("# note\r\n*.log\r\n/out/\r\n*.json\r\n!keep.json\r\n")
    paths = ["a/b.log", "out/a", "a/out/a", "keep.json"]
    assert [matches_any(path, patterns) for path in paths] == [True, True, False, False]
