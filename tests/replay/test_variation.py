"""Properties of the inputs that a replay makes up."""

from functools import partial
from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from cadence.evidence.replay.comparison import described, mismatches
from cadence.evidence.replay.variation import Variation, oddness, smaller
from cadence.model.replay import Answer, Data, Status
from cadence_pytest_plugin.runtime.replay.data import InputEncoder, ResultEncoder, decode

SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5)
)
VALUES = st.recursive(
    SCALARS
    | st.binary(max_size=3)
    | st.dates()
    | st.decimals(places=2, allow_nan=False, allow_infinity=False),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=6,
)
quick = settings(max_examples=25, derandomize=True, deadline=None, database=None)


def data(value):
    return Data.of(InputEncoder((), lambda _: None).encode(value))


@quick
@given(VALUES)
def test_each_input_keeps_its_type_can_be_made_and_is_the_same_every_time(value):
    seed = (("x", data(value)),)
    assert decode(seed[0][1].node) == value
    inputs = Variation([3, "a"], [seed]).inputs(20)
    assert inputs == Variation([3, "a"], [seed]).inputs(20)
    for _, arguments in inputs:
        assert type(decode(arguments[0][1].node)) is type(value)
        assert all(
            oddness(less, seed) < oddness(arguments, seed) for less in smaller(arguments, seed)
        )


@quick
@given(VALUES, VALUES)
def test_equal_results_never_differ(one, other):
    assert not differ(one, one)
    assert one != other or not differ(one, other)


def test_a_tuple_keeps_its_length_unless_the_tests_vary_that():
    def lengths(*tuples):
        inputs = Variation([], [(("x", data(each)),) for each in tuples]).inputs(40)
        return {len(arguments[0][1].parts) for _, arguments in inputs}

    assert lengths(("a", 1), ("b", 2)) == {2}
    assert {0, 1} < lengths((1, (2, 3)), (1, 2, (3, 4)))


class Order:
    def __init__(self, total):
        self.note, self.total = "long " * 20, total

    def __repr__(self):
        raise AttributeError("half made")


def test_of_a_large_result_only_the_part_that_differs_is_shown():
    was, now = (
        Answer(Status.RETURNED, Data.of(ResultEncoder({}).encode(Order(n)))) for n in (1, 2)
    )
    assert described(was, now, *mismatches(was, now)) == ("1 at .total of the result", "2")


def differ(one, other):
    was, now = (Answer(Status.RETURNED, Data.of(ResultEncoder({}).encode(v))) for v in (one, other))
    return bool(mismatches(was, now))


def test_how_a_function_is_put_together_is_no_difference():
    assert not differ(partial(round, ndigits=1), lambda number: round(number, 1))
    assert differ(partial(round, ndigits=1), None)


def test_where_a_huge_result_is_cut_off_is_no_difference():
    table = {str(n): n for n in range(1000)}
    old = SimpleNamespace(first=1, table=table)
    assert not differ(old, SimpleNamespace(added=[0] * 50, first=1, table=table))
    assert differ(old, SimpleNamespace(added=[0] * 50, first=1, table=table | {"5": 0}))


def test_an_object_that_holds_itself_is_written_down_once():
    node = SimpleNamespace(size=1)
    node.parent = node
    assert [field.parts[0].kind for field in Data.of(ResultEncoder({}).encode(node)).parts] == [
        "int",
        "cut",
    ]
