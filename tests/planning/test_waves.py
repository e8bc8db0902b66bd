from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cadence.errors import CadenceError
from cadence.formats.text import globs
from cadence.model.draft import Task
from cadence.planning.overlap import overlaps
from cadence.planning.waves import class_of, prerequisites, waves


def task(number, files="", depends="", **values):
    return Task(f"T{number}", "", 0, tuple(files.split()), depends=tuple(depends.split()), **values)


def plan(*tasks, finished=()):
    return waves(prerequisites(tasks, finished, ()))


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("src/a.py", "./src/a.py", True),
        ("src/a.py", "src/b.py", False),
        ("src/*.py", "src/new.py", True),
        ("src/*.py", "src/sub/new.py", False),
        ("src/**/*.py", "src/sub/new.py", True),
        ("src/a*.py", "src/*b.py", True),
        ("src/a*.py", "src/b*.py", False),
        ("**/*.py", "**/*.md", False),
        ("**/*.py", "docs/a.md", False),
        ("**/*.py", "Makefile", False),
        ("src/", "src/deep/a.py", True),
        ("src", "**/*.py", True),
        ("src", "src2/a.py", False),
        ("v1.2", "v1.2/a.py", True),
        ("src/{a,b}.py", "src/b.*", True),
        ("src/{a,b}.py", "src/c.py", False),
        ("app/[id].py", "app/[id].py", True),
        ("src\\A.py", "src/a.py", True),
    ],
)
def test_overlap(one, other, expected):
    assert overlaps(one, other, {"Makefile"}) is expected
    assert overlaps(other, one, {"Makefile"}) is expected


FOLDERS = st.lists(st.sampled_from(["a", "b", "*", "**", "a*", "?"]), max_size=2)
NAMES = st.sampled_from(["a.py", "*.py", "a*.py", "*b.py", "*", "**", "*.md", "{a,b}.*", "a"])
PATTERNS = st.builds(lambda folders, name: "/".join([*folders, name]), FOLDERS, NAMES)
PATHS = [f"{d}{n}" for d in ("", "a/", "b/", "a/a/", "a/b/") for n in ("a.py", "ab.py", "b.md")]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(PATTERNS, PATTERNS)
def test_patterns_that_match_one_file_overlap(one, other):
    shared = [path for path in PATHS if globs.matches(path, one) and globs.matches(path, other)]
    assert overlaps(one, other) or not shared


def test_waves_follow_dependencies_and_shared_files():
    tasks = task(1, "a.py"), task(2, "b.py"), task(3, "*.py"), task(4, "x.md", "T3"), task(5)
    assert plan(*tasks) == [["T1", "T2", "T5"], ["T3"], ["T4"]]
    assert plan(*tasks, finished={"T1", "T2"}) == [["T3", "T5"], ["T4"]]


def test_a_dependency_on_a_later_task_with_the_same_file_is_no_cycle():
    assert plan(task(1, "a.py", "T2"), task(2, "a.py")) == [["T2"], ["T1"]]


def test_a_cycle_is_named_in_the_order_of_waiting():
    with pytest.raises(CadenceError, match="T1 -> T2 -> T3 -> T1"):
        plan(task(1, "", "T2"), task(2, "", "T3"), task(3, "", "T1"), task(4))


def test_an_unknown_dependency_is_named():
    with pytest.raises(CadenceError, match=r"T1 .* depends on T9"):
        plan(task(1, "", "T9"))


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.permutations(range(6)), st.lists(PATTERNS, min_size=6, max_size=6), st.randoms())
def test_no_wave_holds_a_dependency_or_a_shared_file(order, patterns, random):
    needs = {
        n: [f"T{m}" for m in order[:at] if random.random() < 0.3] for at, n in enumerate(order)
    }
    tasks = [task(n, patterns[n], " ".join(needs[n])) for n in range(6)]
    wave = {name: at for at, names in enumerate(plan(*tasks)) for name in names}
    assert all(wave[name] < wave[each.id] for each in tasks for name in each.depends)
    for one, other in combinations(tasks, 2):
        assert wave[one.id] != wave[other.id] or not overlaps(one.files[0], other.files[0])


def test_classes():
    tasks = [task(1, "a"), task(2, "a b"), task(3, "a b c d"), task(4, "", "T1 T2")]
    tasks.append(task(5, "a", task_class="complex"))
    assert [class_of(each) for each in tasks] == ["mechanical", "standard", *["complex"] * 3]
