"""The matcher of old tests to today's. Here a test's id is `FILE::NAME::BODY`."""

from cadence.evidence.change.matching import Key, Matcher
from cadence.evidence.suite.matching import match_parameter_sets
from cadence.model.record import Test


def file(test):
    return test.split("::")[0]


def name(test):
    return test.split("::")[1]


def body(test):
    return test.split("::")[2] or None


BY_NAME, BY_BODY = Key(name, name), Key(body, body)


def pairs(old, today, keys):
    matcher = Matcher(today)
    matcher.match(old, keys)
    return matcher.pairs


def test_an_earlier_key_is_tried_on_every_test_before_a_later_one():
    old, today = ["f::a::1", "f::b::2"], ["f::a::2"]
    assert pairs(old, today, [BY_BODY, BY_NAME]) == {"f::b::2": "f::a::2"}
    assert pairs(old, today, [BY_NAME, BY_BODY]) == {"f::a::1": "f::a::2"}


def test_twins_are_dealt_in_order_and_each_only_once():
    found = pairs(["f::a::1", "f::b::1", "f::c::1"], ["g::x::1", "g::y::1"], [BY_BODY])
    assert found == {"f::a::1": "g::x::1", "f::b::1": "g::y::1"}


def test_the_nearest_twin_wins():
    key = Key(body, body, distance=lambda old, new: (name(old) != name(new),))
    assert pairs(["f::a::1"], ["g::x::1", "g::a::1", "h::a::1"], [key]) == {"f::a::1": "g::a::1"}


def test_a_key_without_a_value_leaves_the_test_to_the_next_key():
    assert pairs(["f::a::"], ["g::x::", "g::a::2"], [BY_BODY, BY_NAME]) == {"f::a::": "g::a::2"}


def test_a_rule_may_refuse_a_twin_or_stand_alone():
    def in_same_file(old, new):
        return file(old) == file(new)

    old, today = ["f::a::1"], ["g::a::2", "f::b::3"]
    assert pairs(old, today, [Key(name, name, allows=in_same_file)]) == {}
    assert pairs(old, today, [Key(allows=in_same_file)]) == {"f::a::1": "f::b::3"}


def test_two_records_of_one_old_test_take_one_of_todays():
    matcher = Matcher(["g::x::2", "g::y::3"])
    matcher.match(["f::a::1", "f::a::2", "f::a::3"], [BY_BODY], id_of=name)
    assert (matcher.pairs, list(matcher.free)) == ({"a": "g::x::2"}, ["g::y::3"])


def test_a_known_pair_may_share_a_test_and_no_key_can_take_it():
    matcher = Matcher(["g::x::1"])
    matcher.assign("f::a::1", "g::x::1")
    matcher.assign("f::b::1", "g::x::1")
    matcher.match(["f::c::1"], [BY_BODY])
    assert matcher.pairs == {"f::a::1": "g::x::1", "f::b::1": "g::x::1"}


def test_todays_tests_are_not_read_when_none_is_lost():
    read = []
    found = pairs(["f::a::1"], ["f::a::1", "f::b::2"], [BY_NAME, Key(body, read.append)])
    assert (found, read) == ({"f::a::1": "f::a::1"}, [])


def test_parameter_sets_are_paired_by_values_then_by_id_then_by_place():
    def sets(**values):
        return [Test(f"f.py::t[{label}]", params_digest=value) for label, value in values.items()]

    old = sets(a="1", b="2", c="3", d="4")
    new = sets(b="1", c="5", e="6")
    found = {nodeid: test.nodeid for nodeid, test in match_parameter_sets(old, new, {}).items()}
    assert found == {
        "f.py::t[a]": "f.py::t[b]",
        "f.py::t[c]": "f.py::t[c]",
        "f.py::t[b]": "f.py::t[e]",
    }
