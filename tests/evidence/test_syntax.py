"""Any source that the project's Python accepts can be compared, broken and shown."""

import ast
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cadence.evidence.language.edits import edits_between
from cadence.evidence.python.mutants import mutants_of
from cadence.evidence.python.syntax.parsing import _parsed_by
from cadence.evidence.python.syntax.source import Source
from cadence.model.proof import MOST_COLUMNS, Excerpt, Problem, Suite
from cadence.views.text import problem_lines

LONG = {
    "sum": "x" + " + x" * 900,
    "sum on many lines": "(x" + "\n        + x  # More." * 300 + "\n    )",
    "calls": "x" + ".strip()" * 400,
    "choices": "".join(f"{n} if x == {n} else " for n in range(300)) + "0",
    "signs": "-" * 400 + "x",
    "sum in a string": "f'{x" + " + x" * 400 + "}'",
    "strings in a sum": "x" + " + f'{x!r:>{x}}'" * 200,
    "huge integer": "x + 0x" + "f" * 5000,
}
NEW_SYNTAX = """
type Pair[T] = tuple[T, T]
def same(x):
    return x + 1
def last[T](items: list[T]) -> str:
    return f"{"\\n".join(items)}'''{'"' + "'"}" + items[{}] + f"{'\\n'.join(items)}"
"""


def source_of(text, python=sys.executable):
    return Source("code.py", text.encode(), lambda: python)


def assert_mutants_compile(source):
    mutants = [
        mutant for statement in source.statements for mutant in mutants_of(statement, source)
    ]
    assert mutants
    for mutant in (*mutants[:6], *mutants[-3:]):
        broken = mutant.mutated_file()
        assert broken.count(b"\n") == source.data.count(b"\n")
        yield broken


@pytest.fixture(scope="module")
def newer_python():
    names = (f"python3.{minor}" for minor in range(15, 11, -1))
    places = [*filter(None, map(shutil.which, names)), sys.executable]
    for python in places:
        if subprocess.run([python, "-c", "type A = int"], capture_output=True).returncode == 0:
            return str(python)
    pytest.skip("needs Python 3.12 or later")


@pytest.mark.parametrize("expression", LONG.values(), ids=LONG)
def test_a_long_expression_is_compared_and_broken(expression):
    old, new = (source_of(f"def f(x):\n    return {expression}{end}\n") for end in ("", " + 1"))
    assert [statement.first for statement in edits_between(old, new).changed] == [2]
    for broken in assert_mutants_compile(new):
        compile(broken, "code.py", "exec")


def test_the_deep_end_of_an_expression_counts_and_its_layout_does_not():
    def total(first, plus):
        return source_of(f"A = {first}{f'{plus}x' * 400}\n")

    assert not edits_between(total("a - b", " + "), total("a-b", "+"))
    assert edits_between(total("a - b", " + "), total("a + b", " + "))
    assert "first" in {getattr(n, "id", "") for n in total("first", "+").statements[0].nodes}


def test_a_long_chain_of_elif_is_read():
    rows = "".join(f"elif x == {n}:\n    y = {n}\n" for n in range(1100))
    assert source_of(f"if x:\n    y = 0\n{rows}").statements[-1].first == 2202


def test_a_survivor_on_a_long_line_shows_the_place_that_differs():
    source = source_of(f"TABLE = {list(range(5000))}\n")
    survivor = mutants_of(source.statements[0], source)[2500].as_survivor()
    assert "2498, 2499, 2500" in survivor.before
    assert "2498, 2500, 2500" in survivor.after
    assert len(survivor.before) == len(survivor.after) == MOST_COLUMNS


def test_quoted_lines_are_cut():
    text, cut = "short\n" + "x" * 9000, "short\n" + "x" * (MOST_COLUMNS - 1) + "…"
    [line] = problem_lines([Problem(f"test[{'x' * 9000}] is a new failure.")])
    assert (len(line), line.endswith("x] is a new failure.")) == (1003, True)
    assert Excerpt("a.py", 1, text).text == cut
    assert Suite(1, changed_expectations={"test": text}).changed_expectations == {"test": cut}


def test_another_interpreter_gives_the_same_tree():
    text = Path(ast.__file__).read_text() + "\nA = 1e999, 2j, b'\\xff', ..., '\\ud800', None\n"
    trees = (_parsed_by(sys.executable, text), ast.parse(text))
    assert len({ast.dump(tree, include_attributes=True) for tree in trees}) == 1


def test_newer_syntax_is_compared_and_broken(newer_python):
    old, new = (source_of(NEW_SYNTAX.replace("{}", at), newer_python) for at in ("0", "-1"))
    assert [statement.first for statement in edits_between(old, new).changed] == [6]
    for broken in assert_mutants_compile(new):
        assert source_of(broken.decode(), newer_python).error == ""
    plain = source_of("def same(x):\n    return  x + 1\n")
    assert edits_between(plain, new).removed == []


def test_a_syntax_error_is_named_with_its_line():
    assert "code.py cannot be parsed (line 2: " in source_of("A = 1\nB = (]\n").error
