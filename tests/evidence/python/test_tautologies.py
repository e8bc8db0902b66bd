import ast

import pytest

from cadence.evidence.python.assertions.tautologies import as_expression, cannot_fail


def parsed(text):
    return ast.parse(text, mode="eval").body


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 1 == 2", True),
        ("len('abc') == 3", True),
        ("x == x", True),
        ("(x == 1, 'message')", True),
        ("(item > 0 for item in x)", True),
        ("x == 1 or True", True),
        ("True and x == x", True),
        ("x == 1 or False", False),
        ("True and x == 1", False),
        ("f(1) == f(1)", False),
        ("x is not None", False),
        ("len(x) == 2", False),
    ],
)
def test_whether_an_expression_cannot_fail(text, expected):
    assert cannot_fail(parsed(text), {}) is expected


@pytest.mark.parametrize(
    ("values", "text", "expected"),
    [
        ({"a": "1"}, "a == 1", True),
        ({"a": "[]"}, "a == [1]", False),
        ({"a": "f()", "b": "f()"}, "a == b", False),
        ({"a": "b", "b": "a"}, "a == 1", False),
    ],
)
def test_a_name_stands_for_its_value(values, text, expected):
    known = {name: parsed(value) for name, value in values.items()}
    assert cannot_fail(parsed(text), known) is expected


@pytest.mark.parametrize(
    ("call", "meaning"),
    [
        ("self.assertEqual(a, b, 'message')", "a == b"),
        ("self.assertIs(a, b)", "a is b"),
        ("self.assertTrue(a)", "a"),
    ],
)
def test_an_assertion_method_stands_for_an_expression(call, meaning):
    assert ast.unparse(as_expression(parsed(call))) == meaning
