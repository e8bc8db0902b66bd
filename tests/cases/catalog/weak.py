"""Tests that pass without the change, or that do not notice when it is broken."""

from tests.support.batch import Case, Refused

CASES = {
    "passes_without_the_fix": Case(
        Refused("failed_before", "it passes without the change"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.double(2) == 4
            """,
    ),
    "beside_a_new_import": Case(
        Refused("failed_before", "it passes without the change"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def double(x):
                return x * 2

            def triple(x):
                return x * 3
            """,
        test="""
            import pytest
            import calc

            from calc import double, triple
            @pytest.mark.ac("AC-1")
            def test_it():
                assert double(2) == 4
            """,
    ),
    "doctest_passes_without_it": Case(
        Refused("failed_before", "it passes without the change"),
        options="- tests: src/calc.py",
        old="""
            def double(x):
                return x + 2
            """,
        new='''
            def double(x):
                """
                >>> double(2)
                4
                """
                return x * 2
            ''',
        test=None,
    ),
    "beside_a_new_autouse_fixture": Case(
        Refused("failed_before", "it passes without the change"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def double(x):
                return x * 2

            def triple(x):
                return x * 3
            """,
        test="""
            import pytest
            import calc

            @pytest.fixture(autouse=True)
            def reset():
                calc.triple(0)
            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.double(2) == 4
            """,
    ),
    "keep_that_changes": Case(
        Refused("failed_before", "a `keep` test must pass on the base, and it fails"),
        options="- kind: keep",
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.double(3) == 6
            """,
    ),
    "keep_with_one_that_changes": Case(
        Refused("failed_before", "a `keep` test must pass on the base, and it fails"),
        options="- kind: keep",
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_good():
                assert calc.double(3) == 6
            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.double(2) == 4
            """,
    ),
    "not_none": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def double(x):
                return x + 2

            def triple(x):
                return x * 3
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.triple(2) is not None
            """,
    ),
    "type_alone": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def double(x):
                return x + 2

            def triple(x):
                return x * 3
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert isinstance(calc.triple(2), int)
            """,
    ),
    "truthy": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def double(x):
                return x + 2

            def triple(x):
                return x * 3
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.triple(2)
            """,
    ),
    "not_empty": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def parse(t):
                if t == '':
                    raise ValueError(t)
                return [t.strip()]
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert len(calc.parse('a')) > 0
            """,
    ),
    "always_true": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def double(x):
                return x + 2

            def triple(x):
                return x * 3
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert abs(calc.triple(2)) >= 0
            """,
    ),
    "either_way": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def double(x):
                return x + 2

            def triple(x):
                return x * 3
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                x = calc.triple(2)
                assert x < 5 or x >= 5
            """,
    ),
    "compared_with_itself": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def double(x):
                return x + 2

            def triple(x):
                return x * 3
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.triple(2) == calc.triple(2)
            """,
    ),
    "compared_with_an_alias": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="",
        new="""
            def triple(x):
                return x * 3
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                x = calc.triple(2)
                same = x
                assert x == same
            """,
    ),
    "expected_from_the_code": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def double(x):
                return x + 2

            def triple(x):
                return x * 3
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                expected = calc.triple(2)
                x = 2
                assert calc.triple(x) == expected
            """,
    ),
    "expected_computed_on_import": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def double(x):
                return x + 2

            def triple(x):
                return x * 3
            """,
        test="""
            import pytest
            import calc

            WANT = calc.triple(2)
            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.triple(2) == WANT
            """,
    ),
    "expected_computed_in_rows": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def double(x):
                return x + 2

            def triple(x):
                return x * 3
            """,
        test="""
            import pytest
            import calc

            from calc import triple
            @pytest.mark.ac("AC-1")
            @pytest.mark.parametrize('y', [triple(2)])
            def test_it(y):
                assert triple(2) == y
            """,
    ),
    "name_is_listed": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def double(x):
                return x * 2

            def triple(x):
                return x * 3
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                calc.double(1)
                assert 'triple' in dir(calc)
            """,
    ),
    "type_of_a_new_class": Case(
        Refused("sensitive", "it notices only that a result is missing"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            class A: ...
            def make(k):
                if k:
                    return A()
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert isinstance(calc.make('a'), calc.A)
            """,
    ),
    "dataclass_and_hollow": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            import dataclasses
            @dataclasses.dataclass(frozen=True)
            class P:
                x: int
                tags: list = dataclasses.field(default_factory=list)
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.P(1).x is not None
            """,
    ),
    "asserts_on_something_else": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def double(x):
                return x + 2

            def triple(x):
                return x * 3
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                calc.triple(2)
                assert calc.double(2) == 4
            """,
    ),
    "catch_all_around_a_wrong_call": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def parse(t):
                if t == '':
                    raise ValueError(t)
                return [t.strip()]
            """,
        test="""
            import pytest
            import calc

            from calc import parse
            @pytest.mark.ac("AC-1")
            def test_it():
                with pytest.raises(Exception):
                    parse(None)
            """,
    ),
    "catch_all_around_a_missing_name": Case(
        Refused("failed_before", "it passes without the change"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def parse(t):
                if t == '':
                    raise ValueError(t)
                return [t.strip()]
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                with pytest.raises(Exception):
                    calc.parse(None)
            """,
    ),
    "crash_fixed_and_hollow": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def first(items):
                return items[0]
            """,
        new="""
            def first(items):
                if not items:
                    return 0
                return items[0]
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.first([]) is not None
            """,
    ),
    "new_argument_and_hollow": Case(
        Refused("sensitive", "it passes with the old code put back"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def double(x, by=2):
                return x * by
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert abs(calc.double(2, by=3)) >= 0
            """,
    ),
    "stub_filled_and_hollow": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                raise NotImplementedError
            """,
        new="""
            def double(x):
                return x * 2
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert abs(calc.double(2)) >= 0
            """,
    ),
    "keep_and_hollow": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        options="- kind: keep",
        old="""
            def double(x):
                return x * 2
            """,
        new="""
            def double(x):
                return x * 2
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.double(3) is not None
            """,
    ),
    "two_halves": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def double(x):
                return x * 2

            def triple(x):
                return x * 3
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.double(2) == 4
            @pytest.mark.ac("AC-1")
            def test_new():
                assert calc.triple(1) is not None
            """,
    ),
}
