import ast

import pytest
from cadence.evidence.python.assertions.strength import (
    Strength,
    as_expression,
    only_looks,
    opposite,
    strength,
)

EXAMPLES = {
    Strength.HOLLOW: [
        "1 + 1 == 2",
        "x == x",
        "x == approx(x)",
        "(x == 1, 'message')",
        "x == 1 or x != 1",
        "x == 1 or True",
        "x == mock.ANY",
        "len(x) >= 0",
        "isinstance(x, object)",
        "isinstance(x, type(x))",
        "all(True for item in x)",
    ],
    Strength.PRESENCE: [
        "x is not None",
        "not (x is None)",
        "0 < len(x)",
        "isinstance(x, int)",
        "isinstance(x, column.type())",
        "type(x) is int",
        "hasattr(x, 'a') is True",
        "'total' in dir(x)",
        "'retry' in getsource(x)",
        "f(1) == f(1)",
        "x == 1 or x is not None",
        "all(item is not None for item in x)",
    ],
    Strength.TRUTH: ["x", "f(1)", "x.is_empty()"],
    Strength.VALUE: [
        "f(2) == 6",
        "x is None",
        "not x",
        "1 < x < 3",
        "len(x) == 2",
        "x is not None and x == 1",
        "x == 1 or False",
        "f(1) is f(1)",
        "hash(P(1)) == hash(P(1))",
        "re.match('a', x) is not None",
        "any(True for item in x)",
    ],
}


def parsed(text):
    return ast.parse(text, mode="eval").body


@pytest.mark.parametrize("expected", EXAMPLES)
def test_the_strength_of_an_expression(expected):
    found = {text: strength(parsed(text), {}) for text in EXAMPLES[expected]}
    assert found == dict.fromkeys(EXAMPLES[expected], expected)


@pytest.mark.parametrize(
    ("values", "text", "expected"),
    [
        ({"a": "1"}, "a == 1", Strength.HOLLOW),
        ({"a": "[]"}, "a == [1]", Strength.VALUE),
        ({"a": "f()", "b": "a"}, "a == b", Strength.HOLLOW),
        ({"a": "f()", "b": "f()"}, "a == b", Strength.VALUE),
        ({"a": "x is not None"}, "a", Strength.PRESENCE),
        ({"a": "b", "b": "a"}, "a == 1", Strength.VALUE),
    ],
)
def test_a_name_stands_for_its_value(values, text, expected):
    known = {name: parsed(value) for name, value in values.items()}
    assert strength(parsed(text), known) is expected


@pytest.mark.parametrize(
    ("call", "meaning"),
    [
        ("self.assertEqual(a, b, 'message')", "a == b"),
        ("self.assertIsNotNone(a)", "a is not None"),
        ("self.assertFalse(a)", "not a"),
        ("self.assertIsInstance(a, int)", "isinstance(a, int)"),
        ("np.testing.assert_allclose(a, b)", "a == b"),
    ],
)
def test_an_assertion_method_stands_for_an_expression(call, meaning):
    assert ast.unparse(as_expression(parsed(call))) == meaning


def test_the_opposite_of_a_condition():
    assert ast.unparse(opposite(parsed("a < 1 and not b"))) == "a >= 1 or b"


@pytest.mark.parametrize(
    ("text", "looks"),
    [
        ("assert hasattr(shop, 'RATE')", True),
        ("self.assertIsNotNone(shop.RATE)", True),
        ("assert shop.RATE == 2", False),
        ("assert price(2) is not None", False),
        ("assert issubclass(Late, Error)", False),
    ],
)
def test_only_looks(text, looks):
    assert only_looks(ast.parse(text).body[0]) is looks
