from textwrap import indent

import pytest
from cadence.evidence.python.assertions.strength import Strength

from cadence.evidence.python.assertions.sites import only_awaits_errors, sites_in
from tests.support.in_memory import source_of, texts_of


def function_with(body):
    source = source_of("def test_it(expectation, snapshot):\n" + indent(body, "    "))
    return source.definitions["test_it"], source


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("f(1)", []),
        ("assert f(1) == 2\nself.assertIsNotNone(f(1))", [Strength.VALUE, Strength.PRESENCE]),
        ("fake.assert_called_once_with(1)", [Strength.VALUE]),
        ("snapshot.match(f(1))", [Strength.VALUE]),
        ("check = Check()\ncheck.run()", []),
        ("for x in []: assert x == 1", []),
        ("from unittest.mock import ANY\nassert f(1) == ANY", [Strength.HOLLOW]),
        ("assert f(1) == ANY", [Strength.VALUE]),
        ("expected = f(1)\nassert f(1) == expected", [Strength.PRESENCE]),
        ("expected = f(1)\nreload()\nassert f(1) == expected", [Strength.VALUE]),
        ("with raises(ValueError):\n    f(1)", [Strength.VALUE]),
        ("with raises(Exception):\n    f(1)", [Strength.CATCH_ALL]),
        ("with raises(Exception, match='late'):\n    f(1)", [Strength.VALUE]),
        ("with raises(ValueError):\n    raise ValueError", [Strength.HOLLOW]),
        ("pytest.raises(ValueError)", [Strength.HOLLOW]),
        ("with expectation:\n    f(1)", [Strength.VALUE]),
        ("ok = False\ntry:\n    f(1)\nexcept:\n    ok = True\nassert ok", [Strength.CATCH_ALL]),
    ],
)
def test_the_checks_in_a_function(body, expected):
    assert [site.strength for site in sites_in(*function_with(body))] == expected


@pytest.mark.parametrize(
    ("body", "trigger", "expected"),
    [
        ("if f(1) != 2:\n    pytest.fail()", "if f(1) != 2:", Strength.VALUE),
        ("if f(1) is None:\n    raise AssertionError", "if f(1) is None:", Strength.PRESENCE),
        ("try:\n    f(1)\nexcept Late:\n    assert False", "f(1)", Strength.PRESENCE),
        ("try:\n    f(1)\n    fail()\nexcept Late:\n    pass", "f(1)", Strength.VALUE),
        ("try:\n    f(1)\n    fail()\nexcept Exception:\n    pass", "f(1)", Strength.CATCH_ALL),
        ("for x in f():\n    break\nelse:\n    fail()", "for x in f():", Strength.VALUE),
        ("if f(1) == 2:\n    return\nfail()", "if f(1) == 2:", Strength.VALUE),
    ],
)
def test_a_failure_counts_through_what_keeps_the_test_from_it(body, trigger, expected):
    function, source = function_with(body)
    [site] = sites_in(function, source)
    assert (texts_of([site.trigger], source), site.strength) == ([trigger], expected)


@pytest.mark.parametrize(
    ("body", "awaits"),
    [
        ("with raises(Late):\n    f(1)", True),
        ("with raises(Late) as caught:\n    f(1)\nassert caught.value.days == 2", True),
        ("self.assertRaises(Late, f, 1)\nself.assertEqual(f(2), 6)", False),
        ("f(1)", False),
    ],
)
def test_only_awaits_errors(body, awaits):
    assert only_awaits_errors(*function_with(body)) is awaits
