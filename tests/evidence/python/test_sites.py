from textwrap import indent

import pytest

from cadence.evidence.python.assertions.sites import only_awaits_errors, sites_in
from tests.support.in_memory import source_of, texts_of

HOLLOW, CAN_FAIL = True, False


def function_with(body):
    source = source_of("def test_it(expectation, snapshot):\n" + indent(body, "    "))
    return source.definitions["test_it"], source


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("f(1)", []),
        ("assert f(1) == 2\nself.assertIsNotNone(f(1))", [CAN_FAIL, CAN_FAIL]),
        ("fake.assert_called_once_with(1)", [CAN_FAIL]),
        ("snapshot.match(f(1))", [CAN_FAIL]),
        ("check = Check()\ncheck.run()", []),
        ("for x in []: assert x == 1", []),
        ("ok = True\nassert ok\nself.assertEqual(ok, 1)", [HOLLOW, HOLLOW]),
        ("with raises(ValueError):\n    f(1)", [CAN_FAIL]),
        ("with raises(ValueError):\n    raise ValueError", [HOLLOW]),
        ("pytest.raises(ValueError)", [HOLLOW]),
        ("with expectation:\n    f(1)", [CAN_FAIL]),
    ],
)
def test_the_checks_in_a_function(body, expected):
    assert [site.is_hollow for site in sites_in(*function_with(body))] == expected


@pytest.mark.parametrize(
    ("body", "trigger", "expected"),
    [
        ("if f(1) != 2:\n    pytest.fail()", "if f(1) != 2:", CAN_FAIL),
        ("if 1 == 2:\n    pytest.fail()", "if 1 == 2:", HOLLOW),
        ("if f(1) is None:\n    raise AssertionError", "if f(1) is None:", CAN_FAIL),
        ("try:\n    f(1)\nexcept Late:\n    assert False", "f(1)", CAN_FAIL),
        ("try:\n    f(1)\n    fail()\nexcept Late:\n    pass", "f(1)", CAN_FAIL),
        ("for x in f():\n    break\nelse:\n    fail()", "for x in f():", CAN_FAIL),
        ("if f(1) == 2:\n    return\nfail()", "if f(1) == 2:", CAN_FAIL),
    ],
)
def test_a_failure_counts_through_what_keeps_the_test_from_it(body, trigger, expected):
    function, source = function_with(body)
    [site] = sites_in(function, source)
    assert (texts_of([site.trigger], source), site.is_hollow) == ([trigger], expected)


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
