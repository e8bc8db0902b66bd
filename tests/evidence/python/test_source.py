import ast

import pytest

from cadence.evidence.python.syntax.nodes import last_name, root_name
from cadence.evidence.python.syntax.source import Source
from tests.support.in_memory import source_of, texts_of

CART = '''
    """A docstring is no statement."""
    class Cart:
        RATE = 2

        @cached
        def total(
            self,
        ):
            if self.empty: return 0
            return self.sum * RATE
'''


def test_a_header_runs_from_its_decorators_to_its_body():
    spans = [(found.first, found.last) for found in source_of(CART).statements]
    assert spans == [(2, 2), (3, 3), (5, 8), (9, 9), (9, 9), (10, 10)]


def test_a_statement_knows_what_is_around_it():
    source = source_of(CART)
    condition, early_return = source.by_line[9]
    total = source.definitions["Cart.total"]
    assert (early_return.scope, early_return.function) == (("Cart", "total"), total)
    assert list(early_return.ancestors()) == [condition, total, source.definitions["Cart"]]
    assert source.by_line[3][0].function is None


def test_a_body_holds_only_the_headers_of_inner_definitions():
    source = source_of(CART)
    assert [found.first for found in source.body(source.definitions["Cart"])] == [3, 5]
    assert texts_of(source.body(None), source) == ["class Cart:"]


def test_a_statement_on_several_lines_that_ran_is_listed_once():
    assert [found.first for found in source_of(CART).at(frozenset({10, 7, 6}))] == [5, 10]


def test_the_later_of_two_definitions_wins():
    assert source_of("def f(): pass\ndef f(): pass\n").definitions["f"].first == 2


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("a, b = c", {"a", "b"}),
        ("TABLE[key] = 1", {"TABLE"}),
        ("TABLE.update(a=1)", {"TABLE"}),
        ("del a.b", {"a"}),
        ("import a.b, c as d", {"a", "d"}),
        ("for n in numbers: total = n", {"n"}),
        ("register(TABLE)", set()),
    ],
)
def test_bound_names(text, names):
    assert source_of(text).statements[0].bound_names == names


@pytest.mark.parametrize(
    ("text", "root", "last"), [("a.b[c].d()", "a", "d"), ("a", "a", "a"), ("'x'.y[0]", "", "")]
)
def test_the_ends_of_an_expression(text, root, last):
    node = ast.parse(text, mode="eval").body
    assert (root_name(node), last_name(node)) == (root, last)


def test_a_bom_and_crlf_change_nothing():
    saved = Source("shop.py", b"\xef\xbb\xbfA = 1\r\nB = 2\r\n")
    assert texts_of(saved.statements, saved) == ["A = 1", "B = 2"]


def test_a_file_that_cannot_be_parsed_has_no_statements():
    source = source_of("A = (")
    assert source.statements == []
    assert source.error.startswith("shop.py cannot be parsed")
