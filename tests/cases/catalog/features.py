"""Honest work that is hard to judge on the base or on mutants, such as code that is new."""

from tests.support.batch import HONEST, Case

CASES = {
    "crash_fixed": Case(
        HONEST,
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
                assert calc.first([]) == 0
            """,
    ),
    "presence_before_the_value": Case(
        HONEST,
        old="""
            import re
            WORD = re.compile('a')
            def find(t):
                return WORD.match(t)
            """,
        new="""
            import re
            WORD = re.compile('[ab]')
            def find(t):
                return WORD.match(t)
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                found = calc.find('b')
                assert found is not None
                assert found.group() == 'b'
            """,
    ),
    "new_module": Case(
        HONEST,
        old=None,
        # With the name or the body of a function that another case removes, it would be taken for a move.
        new="""
            def doubled(number):
                return number + number
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.doubled(3) == 6
            """,
    ),
    "new_name_imported": Case(
        HONEST,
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
            def test_it():
                assert triple(2) == 6
            """,
    ),
    "new_function_that_raises": Case(
        HONEST,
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
                with pytest.raises(ValueError):
                    calc.parse('')
            """,
    ),
    "new_class": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            class Box:
                def __init__(self):
                    self.items = []
                def add(self, x):
                    self.items.append(x)
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                box = calc.Box()
                box.add(1)
                assert box.items == [1]
            """,
    ),
    "returns_a_function": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def double(x):
                return x + 2
            def doubler():
                return double
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.doubler()(2) == 4
            """,
    ),
    "returns_a_callable_object": Case(
        HONEST,
        old="""
            class Add:
                def __init__(self): pass
                def __call__(self, x):
                    return x + 2
            """,
        new="""
            class Add:
                def __init__(self): pass
                def __call__(self, x):
                    return x + 2
            def adder():
                return Add()
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.adder()(2) == 4
            """,
    ),
    "factory": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            class A: ...
            class B: ...
            def make(k):
                if k == 'a':
                    return A()
                return B()
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert isinstance(calc.make('a'), calc.A)
            """,
    ),
    "type_fixed": Case(
        HONEST,
        old="""
            def half(x):
                return x / 2
            """,
        new="""
            def half(x):
                return x // 2
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert isinstance(calc.half(4), int)
            """,
    ),
    "new_dataclass": Case(
        HONEST,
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
                assert calc.P(1).tags == []
            """,
    ),
    "new_equality": Case(
        HONEST,
        old="""
            class Add:
                def __init__(self): pass
                def __call__(self, x):
                    return x + 2
            """,
        new="""
            class Add:
                def __init__(self): pass
                def __call__(self, x):
                    return x + 2
                def __eq__(self, other):
                    return True
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.Add() == calc.Add()
            """,
    ),
    "new_flag": Case(
        HONEST,
        old="""
            import argparse
            def parser():
                p = argparse.ArgumentParser()
                return p
            """,
        new="""
            import argparse
            def parser():
                p = argparse.ArgumentParser()
                p.add_argument('--dry', action='store_true'); return p
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.parser().parse_args(['--dry']).dry is True
            """,
    ),
    "new_log_line": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            import logging
            def audit(user):
                logging.warning(user)
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it(caplog):
                calc.audit('a')
                assert caplog.messages == ['a']
            """,
    ),
    "new_validator": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def check(x):
                assert x > 0
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                with pytest.raises(AssertionError):
                    calc.check(0)
            """,
    ),
    "new_row_in_a_long_signature": Case(
        HONEST,
        old="""
            def f(
                a=7,
            ):
                return a
            """,
        new="""
            def f(
                a=7,
                b=0,
            ):
                return b
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.f(b=2) == 2
            """,
    ),
    "renamed_and_kept": Case(
        HONEST,
        options="- kind: keep",
        old="""
            def double(x):
                return x * 2
            """,
        new="""
            def twice(x):
                return x * 2
            """,
        old_test="""
            import pytest
            import calc


            def test_good():
                assert calc.double(3) == 6
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_good():
                assert calc.twice(3) == 6
            """,
    ),
    "expectation_in_rows": Case(
        HONEST,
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
            @pytest.mark.parametrize('outcome', [pytest.raises(ValueError)])
            def test_it(outcome):
                with outcome:
                    calc.parse('')
            """,
    ),
    "only_the_length_is_known": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            import uuid
            def key():
                return uuid.uuid4().hex
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert len(calc.key()) == 32
            """,
    ),
    "delegates_to_a_mock": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def get(client):
                return client.fetch()
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                from unittest.mock import Mock
                c = Mock()
                assert calc.get(c) is c.fetch.return_value
            """,
    ),
    "returns_itself": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            class A:
                def add(self):
                    return self
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                a = calc.A()
                assert a.add() is a
            """,
    ),
    "swallows_an_error": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def number(t):
                try:
                    return int(t)
                except ValueError:
                    return None
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.number('x') is None
            """,
    ),
    "built_by_an_earlier_row": Case(
        HONEST,
        old="""
            KEPT = []
            def size(x):
                if not KEPT:
                    KEPT.append(1)
                return x * KEPT[0]
            """,
        new="""
            KEPT = []
            def size(x):
                if not KEPT:
                    KEPT.append(2)
                return x * KEPT[0]
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            @pytest.mark.parametrize('x, y', [(0, 0), (3, 6)])
            def test_it(x, y):
                assert calc.size(x) == y
            """,
    ),
    "new_generator": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def ones(n):
                for _ in range(n):
                    yield 1
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert list(calc.ones(2)) == [1, 1]
            """,
    ),
    "new_output": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def greet(name):
                print(
                    f'hi {name}'
                )
            """,
        test=r"""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it(capsys):
                calc.greet('é')
                assert capsys.readouterr().out == 'hi é\n'
            """,
    ),
    "mutants_loop_for_ever": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def double(x):
                return x + 2
            def count(n):
                i = 0
                while i != n:
                    i += 2
                return i
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.count(4) == 4
            """,
    ),
    "with_a_guard": Case(
        HONEST,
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
    "compares_with_a_word": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def case(how, t):
                if how == 'upper':
                    return t.upper()
                return t
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.case('upper', 'a') == 'A'
            """,
    ),
}

NEEDS_ITS_NEIGHBOUR = {
    "needs_its_neighbour": Case(
        HONEST,
        test="""
            import pytest
            import calc

            SEEN = []
            def test_first():
                SEEN.append(3)
            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.double(SEEN[0]) == 6
            """,
    ),
}
