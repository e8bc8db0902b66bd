import pytest

from cadence.evidence.python.testing import failures
from cadence.model.record import Failure, Frame


@pytest.mark.parametrize(
    ("kind", "message", "expected"),
    [
        ("ImportError", "cannot import name 'tax'", {"import", "name", "misfit"}),
        ("AbsentAtBase", "shop has no name 'tax'", {"import", "name", "misfit"}),
        ("AttributeError", "module 'a' has no attribute 'b'", {"import", "name", "misfit"}),
        ("AttributeError", "'Cart' object has no attribute 'tax'", {"name", "misfit"}),
        ("TypeError", "f() got an unexpected keyword argument 'x'", {"name", "misfit"}),
        ("TypeError", "f() takes 1 positional argument but 2 were given", {"misfit"}),
        ("NotImplementedError", "", set()),
        ("AssertionError", "assert 5 == 6", set()),
    ],
)
def test_what_a_failure_shows(kind, message, expected):
    failure = Failure((kind, "BaseException"), message)
    answers = {
        "import": failures.is_import_failure(failure),
        "name": failures.lacks_a_name(failure),
        "misfit": failures.does_not_fit(failure),
    }
    assert {question for question, holds in answers.items() if holds} == expected


def test_the_gist_leaves_out_what_differs_between_runs():
    failure = Failure(("OSError",), "<Cart at 0x7f3a> lost /tmp/run-7/cart.json\nand more")
    assert failures.gist(failure) == "OSError: <Cart at > lost cart.json"


def test_without_values_gives_the_innermost_place_and_no_message():
    failure = Failure(("KeyError",), "private", (Frame("test_shop.py", 3), Frame("shop.py", 9)))
    assert failures.without_values(failure) == "KeyError at shop.py:9"
