import pytest

from cadence.evidence.language.edits import edits_between
from cadence.evidence.python.syntax.edits import imports, only_adds_definitions, patches_on_import
from tests.support.in_memory import source_of, texts_of

OLD_TESTS = "from shop import price\ndef test_old(db):\n    assert price(1) == 3\n"


def test_layout_comments_docstrings_and_the_order_of_functions_are_no_edit():
    old = source_of("def a():\n    return f('x',1)\ndef b():\n    pass\n")
    new = source_of("""
        def b():
            "Does nothing."
            pass
        def a():
            return f(
                "x", 1,  # One.
            )
    """)
    assert not edits_between(old, new)


def test_an_altered_statement_is_both_changed_and_removed():
    old, new = source_of("A = 1\nB = 2\n"), source_of("A = 1\nB = 3\n")
    edits = edits_between(old, new)
    assert (texts_of(edits.removed, old), texts_of(edits.changed, new)) == (["B = 2"], ["B = 3"])


def test_moving_a_line_into_a_block_changes_it():
    old, new = source_of("if a:\n    b()\nc()\n"), source_of("if a:\n    b()\n    c()\n")
    assert texts_of(edits_between(old, new).changed, new) == ["c()"]


def test_a_deletion_in_a_function_is_reached_through_its_neighbours():
    old = source_of("def f():\n    a()\n    b()\n    c()\n    d()\n")
    new = source_of("def f():\n    a()\n    c()\n    d()\n")
    edits = edits_between(old, new)
    assert (edits.changed, texts_of(edits.beside_deletions, new)) == ([], ["a()", "c()"])


@pytest.mark.parametrize(
    ("text", "origins"),
    [
        ("import a.b", {"a": (0, "a", "")}),
        ("import a.b as c", {"c": (0, "a.b", "")}),
        ("from ..a.b import c as d", {"d": (2, "a.b", "c")}),
        ("from . import a", {"a": (1, "", "a")}),
        ("a = 1", {}),
    ],
)
def test_imports(text, origins):
    assert imports(source_of(text).statements[0]) == origins


@pytest.mark.parametrize(
    ("added", "is_harmless"),
    [
        ("def test_new():\n    assert price(2) == 6", True),
        ("from shop import tax", True),
        ("CASES = [1, 2]", True),
        ("from fakes import price", False),
        ("from fakes import *", False),
        ("@fixture\ndef db(): pass", False),
        ("@fixture(autouse=True)\ndef fresh(): pass", False),
        ("pytestmark = mark.skip", False),
        ("    assert price(0) == 0", False),
        ("configure()", False),
    ],
)
def test_which_additions_leave_the_old_tests_alone(added, is_harmless):
    assert only_adds_definitions(source_of(OLD_TESTS), source_of(OLD_TESTS + added)) is is_harmless


def test_an_import_may_gain_a_name():
    new = OLD_TESTS.replace("import price", "import price, tax")
    assert only_adds_definitions(source_of(OLD_TESTS), source_of(new))


@pytest.mark.parametrize(
    ("text", "patches"),
    [
        ("shop.RATE = 0", True),
        ("os.environ['MODE'] = 'fake'", True),
        ("patcher = mock.patch('shop.price').start()", True),
        ("configure()", True),
        ("CASES = load()", False),
        ("sys.path.insert(0, str(HERE))", False),
        ("pytest.importorskip('numpy')", False),
        ("def test_it():\n    shop.RATE = 0", False),
    ],
)
def test_patches_on_import(text, patches):
    assert patches_on_import(source_of(text).statements[-1]) is patches


@pytest.mark.parametrize(
    ("text", "reachable"),
    [
        ("RATE = 2", True),
        ("def f():\n    return 1", True),
        ("def f():\n    ...", False),
        ("rate: int", False),
        ("__all__ = ['f']", False),
        ("import os", False),
    ],
)
def test_can_be_reached(text, reachable):
    assert source_of(text).statements[-1].can_be_reached is reachable
