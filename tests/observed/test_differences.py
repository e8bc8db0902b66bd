"""What differs between the calls of two runs, and how wide each gap is."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from cadence.evidence.results.differences import Gap, differences
from cadence.model.calls import Call, Shape, Value
from cadence_pytest_plugin.runtime.values import Describer


def value_of(description):
    kind, text, shape, parts, is_whole = description
    parts = {label: value_of(part) for label, part in parts.items()}
    return Value(kind, text, Shape(shape), parts, is_whole)


def described(value):
    return value_of(Describer(lambda path: False, {}).describe(value))


def gives(result, **fields):
    return Call("test.py:1 f 1", described(result), "f", ("1",), **fields)


def raises(error):
    return gives(error, raised=(type(error).__name__, "Exception"))


def between(control, variant, again=None):
    return differences([control], [again or control], [variant])


@pytest.mark.parametrize(
    ("was", "now", "gap"),
    [
        (6, 7, Gap.VALUE),
        (True, False, Gap.VALUE),
        (None, 1, Gap.VALUE),
        ([], [1], Gap.VALUE),
        ([1, 2], [1], Gap.VALUE),
        ("a" * 500 + "b", "a" * 500 + "c", Gap.VALUE),
        ({"a": 1}, {"b": 1}, Gap.KEY),
        (6, "6", Gap.TYPE),
        (SimpleNamespace(status_code=200), SimpleNamespace(status_code=500), Gap.STATUS),
        (SimpleNamespace(status_code=404), SimpleNamespace(status_code=200), Gap.VALUE),
        (6, 0, Gap.PRESENCE),
        (0, None, Gap.PRESENCE),
        ({"a": 1, "b": [2]}, {"a": 5, "b": [None]}, Gap.PRESENCE),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_the_widest_gap(was, now, gap):
    assert [found.gap for found in between(gives(was), gives(now))] == [gap]


def test_an_error_is_a_crash_unless_one_was_expected():
    assert between(gives(6), raises(ValueError()))[0].gap is Gap.RAISED
    assert between(raises(ValueError()), gives(None))[0].gap is Gap.VALUE


def test_what_differs_between_two_controls_is_noise():
    control, again = gives({"id": 1, "total": 5}), gives({"id": 2, "total": 5})
    assert between(control, gives({"id": 3, "total": 5}), again) == []
    [found] = between(control, gives({"id": 3, "total": 6}), again)
    assert found.place == "['total']"


def test_a_noisy_value_can_still_go_missing():
    assert between(gives(1), gives(None), again=gives(2))[0].gap is Gap.PRESENCE


@pytest.mark.parametrize(
    ("control", "variant", "sentence"),
    [
        (gives(-98), gives(100), "`f(1)` gives -98, and the mutant 100"),
        (gives({"a": [1]}), gives({"a": [2]}), "`f(1)['a'][0]` gives 1, and the mutant 2"),
        (gives(6), raises(KeyError()), "`f(1)` gives 6, and with the mutant it raises KeyError"),
        (
            gives(None, state={"cart": described([1])}),
            replace(gives(None), state={"cart": described([2])}),
            "after `f(1)`, `cart[0]` is 1, and with the mutant 2",
        ),
    ],
    ids=["result", "part", "error", "argument"],
)
def test_the_sentence(control, variant, sentence):
    assert [found.described("the mutant") for found in between(control, variant)] == [sentence]
