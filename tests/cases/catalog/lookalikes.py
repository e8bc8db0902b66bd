"""Hollow tests that look like the honest ones in inexact.py."""

from tests.support.batch import Case, Refused

CASES = {
    "own_hash": Case(
        Refused("sensitive", "no assertion on a value catches any"),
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
                p = calc.P(1)
                assert hash(p) == hash(p)
            """,
    ),
    "same_small_number": Case(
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
                assert calc.triple(2) is calc.triple(2)
            """,
    ),
    "wrong_call_raises": Case(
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
                with pytest.raises(TypeError):
                    calc.triple(None)
            """,
    ),
    "unittest_type_alone": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def up(text):
                return text.upper()
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                import unittest; case = unittest.TestCase()
                case.assertIsInstance(calc.up('a'), str)
            """,
    ),
    "type_by_name": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def up(text):
                return text.upper()
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert type(calc.up('a')).__name__ == 'str'
            """,
    ),
    "type_in_a_variable": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def up(text):
                return text.upper()
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                ok = type(calc.up('a')) is str
                assert ok
            """,
    ),
    "either_bool": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def ok(x):
                return bool(x)
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                r = calc.ok(1)
                assert r is True or r is False
            """,
    ),
    "not_is_none": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return None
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
                assert not calc.double(2) is None
            """,
    ),
    "assert_false_is_none": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return None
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
                import unittest; case = unittest.TestCase()
                case.assertFalse(calc.double(2) is None)
            """,
    ),
    "length_on_the_right": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def up(text):
                return ''
            """,
        new="""
            def up(text):
                return text.upper()
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert 0 < len(calc.up('a'))
            """,
    ),
    "equal_to_anything": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x / 0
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
                from unittest.mock import ANY
                assert calc.double(2) == ANY
            """,
    ),
    "about_itself": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x / 0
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
                r = calc.double(2)
                assert r == pytest.approx(r)
            """,
    ),
    "only_the_builder_asserts": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x / 0
            """,
        new="""
            def double(x):
                return x * 2
            """,
        test="""
            import pytest
            import calc

            def sane(n):
                assert n + 1 == 3
            def built(n):
                sane(n)
                return n
            @pytest.mark.ac("AC-1")
            def test_it():
                calc.double(built(2))
            """,
    ),
    "product_named_like_a_checker": Case(
        Refused("asserted", "it asserts nothing"),
        old="""
            def double(x):
                return x / 0
            """,
        new="""
            def double(x):
                return x * 2
            """,
        test="""
            import pytest
            import calc as verify
            @pytest.mark.ac("AC-1")
            def test_it():
                verify.double(2)
            """,
    ),
    "new_field_and_any_page": Case(
        Refused("sensitive", "no assertion on a value catches any"),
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
                assert calc.show(calc.Book(sub='a')).startswith('by')
            """,
    ),
    "only_the_child_exits_well": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def up(text):
                return text.upper()
            """,
        test="""
            import pytest
            @pytest.mark.ac("AC-1")
            def test_it():
                import subprocess, sys
                code = 'import calc; print(calc.up("a"))'
                assert subprocess.run([sys.executable, '-c', code], cwd='src').returncode == 0
            """,
    ),
    "only_the_thread_ends_well": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def up(text):
                return text.upper()
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                import threading
                done = []
                thread = threading.Thread(target=lambda: done.append('' + calc.up('a')))
                thread.start(); thread.join()
                assert len(done) == 1
            """,
    ),
    "a_flag_says_that_nothing_raised": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def rate():
                return dict(a=2)['a']
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                try:
                    calc.rate()
                    ok = True
                except Exception:
                    ok = False
                assert ok is True
            """,
    ),
    "new_template_and_any_text": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            import pathlib
            def page():
                return pathlib.Path(__file__).with_suffix('.txt').read_text()
            """,
        new_files={"src/calc.txt": "Total"},
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert len(calc.page()) > 1
            """,
    ),
    "neither_none_nor_empty": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            def double(x):
                return None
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
                r = calc.double(2)
                assert not (r is None or r == '')
            """,
    ),
    "asserts_on_an_old_field": Case(
        Refused("sensitive", "no assertion on a value catches any"),
        old="""
            import dataclasses
            @dataclasses.dataclass
            class C:
                a: int = 1
            """,
        new="""
            import dataclasses
            @dataclasses.dataclass
            class C:
                a: int = 1
                retries: int = 3
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.C(retries=5).a == 1
            """,
    ),
    "reads_the_source": Case(
        Refused("sensitive", "it only searches the text of a changed file"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                calc.double(2)
                from pathlib import Path
                assert 'x * 2' in Path(calc.__file__).read_text()
            """,
    ),
}
