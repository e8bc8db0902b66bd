"""Honest tests that cannot name the exact result."""

from tests.support.batch import HONEST, Case

CASES = {
    "equal_objects_hash_alike": Case(
        HONEST,
        old="""
            class P:
                def __init__(self, x):
                    self.x = x
                def __eq__(self, other):
                    return self.x == other.x
            """,
        new="""
            class P:
                def __init__(self, x):
                    self.x = x
                def __eq__(self, other):
                    return self.x == other.x
                def __hash__(self):
                    return hash(self.x)
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert hash(calc.P(1)) == hash(calc.P(1))
            """,
    ),
    "equal_objects_in_a_set": Case(
        HONEST,
        old="""
            class P:
                def __init__(self, x):
                    self.x = x
                def __eq__(self, other):
                    return self.x == other.x
            """,
        new="""
            class P:
                def __init__(self, x):
                    self.x = x
                def __eq__(self, other):
                    return self.x == other.x
                def __hash__(self):
                    return hash(self.x)
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert len({calc.P(1), calc.P(1)}) == 1
            """,
    ),
    "nothing_is_found": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def get(d, key):
                return d.get(key)
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.get({}, 'a') is None
            """,
    ),
    "a_lookup_raises": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            TABLE = dict(a=int, b=len)
            def look(key):
                return TABLE[key]
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                with pytest.raises(KeyError):
                    calc.look('z')
            """,
    ),
    "a_lookup_raises_in_a_thread": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            TABLE = dict(a=int, b=len)
            def look(key):
                return TABLE[key]
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                import asyncio
                with pytest.raises(KeyError):
                    asyncio.run(asyncio.to_thread(calc.look, 'z'))
            """,
    ),
    "the_products_own_any": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            ANY = 255
            def kind(text):
                return ANY if text == '*' else 1
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                from calc import ANY
                assert calc.kind('*') == ANY
            """,
    ),
    "a_class_is_chosen": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            TABLE = dict(a=int, b=len)
            def look(key):
                return TABLE[key]
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.look('a') is int
            """,
    ),
    "a_function_is_chosen": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            TABLE = dict(a=int, b=len)
            def look(key):
                return TABLE[key]
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.look('b') is len
            """,
    ),
    "only_the_call_matters": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def sync(client):
                return client.fetch()
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                from unittest.mock import Mock
                c = Mock()
                calc.sync(c)
                c.fetch.assert_called_once()
            """,
    ),
    "results_differ": Case(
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
                assert calc.key() != calc.key()
            """,
    ),
    "result_is_ordered": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def order(items):
                return sorted(items)
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                r = calc.order([3, 1, 2])
                assert all(a <= b for a, b in zip(r, r[1:]))
            """,
    ),
    "something_is_gone": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            import html
            def safe(text):
                return html.escape(text)
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert '<' not in calc.safe('<b>')
            """,
    ),
    "large_and_approximate": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def hertz(g):
                return g * 1e9
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.hertz(1) == pytest.approx(1e9)
            """,
    ),
    "automatic_enum": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            import enum
            class C(enum.Enum):
                A = enum.auto()
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert [each.name for each in calc.C] == ['A']
            """,
    ),
    "a_key_is_added": Case(
        HONEST,
        old="""
            def stats(n):
                out = {}
                if n > 1:
                    out['calls'] = n
                return out
            """,
        new="""
            def stats(n):
                out = {}
                if n > 0:
                    out['calls'] = n
                return out
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.stats(1)['calls'] == 1
            """,
    ),
    "the_base_raises_a_type_error_itself": Case(
        HONEST,
        old="""
            class M:
                def __init__(self, text=None):
                    if not text:
                        raise TypeError('missing 1 required argument')
                    self.text = text
            """,
        new="""
            class M:
                def __init__(self, text=None):
                    if text is None:
                        raise TypeError('missing 1 required argument')
                    self.text = text
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.M('').text == ''
            """,
    ),
    "new_model_field": Case(
        HONEST,
        old="""
            import pathlib
            def CharField(limit): ...
            def show(book):
                return pathlib.Path(__file__).with_suffix('.txt').read_text().format(**vars(book))
            class Book:
                def __init__(self, **given):
                    vars(self).update({name: given[name] for name in given if vars(Book)[name] is None})
            """,
        new="""
            import pathlib
            def CharField(limit): ...
            def show(book):
                return pathlib.Path(__file__).with_suffix('.txt').read_text().format(**vars(book))
            class Book:
                def __init__(self, **given):
                    vars(self).update({name: given[name] for name in given if vars(Book)[name] is None})
                sub = CharField(200)
            """,
        old_files={"src/calc.txt": "by"},
        new_files={"src/calc.txt": "by {sub}"},
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.Book(sub='a').sub == 'a'
            """,
    ),
    "new_field_in_a_template": Case(
        HONEST,
        old="""
            import pathlib
            def CharField(limit): ...
            def show(book):
                return pathlib.Path(__file__).with_suffix('.txt').read_text().format(**vars(book))
            class Book:
                def __init__(self, **given):
                    vars(self).update({name: given[name] for name in given if vars(Book)[name] is None})
            """,
        new="""
            import pathlib
            def CharField(limit): ...
            def show(book):
                return pathlib.Path(__file__).with_suffix('.txt').read_text().format(**vars(book))
            class Book:
                def __init__(self, **given):
                    vars(self).update({name: given[name] for name in given if vars(Book)[name] is None})
                sub = CharField(200)
            """,
        old_files={"src/calc.txt": "by"},
        new_files={"src/calc.txt": "by {sub}"},
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.show(calc.Book(sub='a')) == 'by a'
            """,
    ),
    "a_helper_checks_each_input": Case(
        HONEST,
        old="""
            def first(items):
                return items[0]
            """,
        new="""
            def first(items):
                for item in items:
                    return item
            """,
        test="""
            import pytest
            import calc

            def check(got, want):
                assert got == want
            @pytest.mark.ac("AC-1")
            def test_it():
                check(calc.first([1]), 1)
                check(calc.first([]), None)
            """,
    ),
    "message_starts_with_timeout": Case(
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

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.triple(2) == 6, 'Timeout x 3'
            """,
    ),
    "attribute_named_parameters": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            class Route:
                def __init__(self, p):
                    self.parameters = p.split('/')
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert 'id' in calc.Route('/id').parameters
            """,
    ),
    "base_raises_with_no_message": Case(
        HONEST,
        old="""
            def f():
                raise ImportError
            """,
        new="""
            def f():
                return 1
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.f() == 1
            """,
    ),
}
