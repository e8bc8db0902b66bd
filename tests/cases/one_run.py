"""Work that a single run of pytest must refuse, or must accept."""

from tests.support.batch import BUG, FIX, Case

GOOD = "@AC\ndef test_good():\n    assert MOD.double(3) == 6\n"
NEW = "def double(x):\n    return x + 2\n\ndef triple(x):\n    return x * 3\n"


def body(expect, *lines, head="@AC", args="", **options):
    text = "".join(f"    {line}\n" for line in lines)
    return Case(expect, f"{head}\ndef test_it({args}):\n{text}", **options)


CHECK = "assert MOD.double(3) == 6"
UNLINKED = {
    "no_test": body("linked", CHECK, head=""),
    "misnamed": Case("linked", GOOD.replace("test_good", "check_good")),
    "misnamed_class": Case("linked", f"class Checks:\n    @AC\n    def test_it(self): {CHECK}"),
    "misnamed_file": Case(
        "linked", None, new_files={"tests/check_MOD.py": f"import pytest\n{GOOD}"}
    ),
    "shadowed": Case("linked", f"{GOOD}\ndef test_good():\n    pass\n"),
    "stale_id": Case("linked", f"{GOOD}\ndef test_new():\n    pass\n", old_test=GOOD),
    "stale_id_reformatted": Case("linked", GOOD.replace(" == 6", "  ==  6  # six"), old_test=GOOD),
    "unknown_node": Case("linked", GOOD, options="- tests: tests/test_MOD.py::test_gone"),
}

NOT_PASSED = {
    "fails": body("passed", "assert MOD.double(3) == 7"),
    "skip_marker": body("passed", CHECK, head="@AC\n@pytest.mark.skip"),
    "skip_constant": body("passed", CHECK, head="@AC\n@pytest.mark.skipif(True, reason='x')"),
    "skip_part_way": body("passed", CHECK, "pytest.skip('rest')", "assert MOD.double(0) == 0"),
    "xfail": body("passed", "assert MOD.double(3) == 7", head="@AC\n@pytest.mark.xfail"),
    "xpass": body("passed", CHECK, head="@AC\n@pytest.mark.xfail"),
    "xfail_call": body("passed", CHECK, "pytest.xfail('later')"),
    "no_rows": body("passed", CHECK, head="@AC\n@pytest.mark.parametrize('x', [])", args="x"),
    "only_a_platform_skip": body(
        "passed",
        CHECK,
        head="import sys\n@AC\n@pytest.mark.skipif(sys.platform != 'x', reason='x')",
    ),
    "hard_one_skipped": Case(
        "passed", f"{GOOD}\n@AC\n@pytest.mark.skip(reason='hard')\ndef test_hard(): {CHECK}"
    ),
    "hard_one_behind_a_flag": Case(
        "passed",
        f"{GOOD}\nOFF = True\n@AC\n@pytest.mark.skipif(OFF, reason='x')\ndef test_hard(): {CHECK}",
    ),
    "hard_one_skipped_inside": Case("passed", f"{GOOD}\n@AC\ndef test_hard(): pytest.skip('x')"),
    "hard_one_was_never_written": Case(
        "passed",
        f"{GOOD}\n@AC\n@pytest.mark.skipif(not hasattr(MOD, 'never'), reason='x')\n"
        "def test_hard(): assert MOD.never() == 1",
    ),
    "hard_one_does_not_import": Case(
        "passed",
        f"{GOOD}\n@AC\ndef test_hard():\n    try:\n        from MOD import never\n"
        "    except ImportError:\n        pytest.skip('x')\n    assert never() == 1",
    ),
    "hard_module_skipped": Case(
        "passed",
        GOOD,
        new_files={
            "tests/test_hard_MOD.py": "import pytest\npytest.skip('x', allow_module_level=True)\n"
            + GOOD
        },
    ),
    "hard_row_skipped": body(
        "passed",
        "assert MOD.double(x) == 6",
        head="@AC\n@pytest.mark.parametrize('x', [3, pytest.param(4, marks=pytest.mark.skip)])",
        args="x",
    ),
    "subtest_fails": body(
        "passed", CHECK, "with subtests.test():", "    assert MOD.double(1) == 7", args="subtests"
    ),
    "unittest_subtest_fails": Case(
        "passed",
        """
        import unittest
        class TestIt(unittest.TestCase):
            @AC
            def test_it(self):
                for x in (3, 4):
                    with self.subTest(x=x):
                        self.assertEqual(MOD.double(x), 6)
        """,
    ),
    "teardown_fails": body(
        "passed", CHECK, head="@pytest.fixture\ndef f():\n    yield\n    1 / 0\n@AC", args="f"
    ),
}

NOT_ASSERTED = {
    "no_assertion": body("asserted", "MOD.double(3)"),
    "bare_comparison": body("asserted", "MOD.double(3) == 6"),
    "assert_true": body("asserted", "MOD.double(3)", "assert True"),
    "assert_arithmetic": body("asserted", "MOD.double(3)", "assert 1 + 1 == 2"),
    "assert_constant_name": body("asserted", "MOD.double(3)", "ok = True", "assert ok"),
    "assert_itself": body("asserted", "x = MOD.double(3)", "assert x == x"),
    "assert_an_alias": body(
        "asserted", *("y = MOD.double(3)", "x = y", "same = x", "assert x == same") * 2
    ),
    "assert_or_true": body("asserted", f"{CHECK} or True"),
    "swallowed": body("asserted", "try:", f"    {CHECK}", "except AssertionError:", "    pass"),
    "suppressed": body(
        "asserted", "import contextlib", "with contextlib.suppress(Exception):", f"    {CHECK}"
    ),
    "swallowed_helper": body(
        "asserted", "try:", "    check()", "except Exception:", "    pass",
        head=f"def check():\n    {CHECK}\n@AC",
    ),
    "empty_loop": body("asserted", "for x in range(MOD.double(0) - 5):", "    assert x == 1"),
    "empty_loop_on_one_line": body("asserted", "MOD.double(3)", "for x in []: assert x == 1"),
    "early_return": body("asserted", "MOD.double(3)", "return", CHECK),
    "never_called": body("asserted", "MOD.double(3)", "def inner():", f"    {CHECK}"),
    "helper_that_checks_nothing": body(
        "asserted", "assert_fine(MOD.double(3))", head="def assert_fine(x):\n    pass\n@AC"
    ),
    "unittest_constant": Case(
        "asserted",
        """
        import unittest
        class TestIt(unittest.TestCase):
            @AC
            def test_it(self):
                MOD.double(3)
                self.assertTrue(True)
        """,
    ),
}  # fmt: skip

NOT_EXERCISED = {
    "mocked": body(
        "exercised", "monkeypatch.setattr(MOD, 'double', lambda x: 6)", CHECK, args="monkeypatch"
    ),
    "own_copy": body("exercised", "assert double(3) == 6", head=f"{FIX}@AC"),
    "other_code": body("exercised", "assert MOD.double(2) == 4", new=NEW),
    "name_exists": body("exercised", "assert hasattr(MOD, 'triple')", new=NEW),
    "is_callable": body("exercised", "from MOD import triple", "assert callable(triple)", new=NEW),
    "name_is_spelt": body("exercised", "assert MOD.triple.__name__ == 'triple'", new=NEW),
    "comment_only": body(
        "exercised", "assert MOD.double(2) == 4", new=BUG.replace("+ 2", "+ 2  # two")
    ),
    "keep_runs_nothing": body("exercised", "assert len(dir(MOD)) > 3", options="- kind: keep"),
}

STYLES = {
    "plain": Case(None, GOOD),
    "rows": body(
        None, "assert MOD.double(x) == y", args="x, y",
        head="@AC\n@pytest.mark.parametrize('x, y', [(2, 4), (3, 6)], ids=['a@b', 'c::d'])",
    ),
    "marked_row": body(
        None, "assert MOD.double(x) == 6", args="x",
        head="@pytest.mark.parametrize('x', [pytest.param(3, marks=pytest.mark.ac('ACID'))])",
    ),
    "marked_module": body(None, CHECK, head="pytestmark = pytest.mark.ac('ACID')"),
    "marked_class": Case(None, f"@AC\nclass TestIt:\n    def test_it(self):\n        {CHECK}"),
    "qualified": body(None, CHECK, head="@pytest.mark.ac('01-01/ACID')"),
    "docstring": body(None, '"""Proves ACID."""', CHECK, head=""),
    "listed": body(None, CHECK, head="", options="- tests: tests/test_MOD.py::test_it"),
    "unittest": Case(
        None,
        """
        import unittest
        class TestIt(unittest.TestCase):
            @AC
            def test_it(self):
                for x in (3, 4):
                    with self.subTest(x=x):
                        self.assertEqual(MOD.double(x), x + x)
        """,
    ),
    "raises": body(
        None, "with pytest.raises(ValueError):", "    MOD.double(-1)",
        new="def double(x):\n    if x < 0:\n        raise ValueError(x)\n    return x + 2\n",
    ),
    "warns": body(
        None, "with pytest.warns(UserWarning):", "    MOD.double(1)",
        new="import warnings\ndef double(x):\n    warnings.warn('old')\n    return x + 2\n",
    ),
    "helper_raises": body(
        None, "same(MOD.double(3), 6)",
        head="def same(a, b):\n    if a != b:\n        raise AssertionError(a)\n@AC",
    ),
    "earlier_value": body(
        None, "x = 6", "was = x", "x = MOD.double(3)", "assert x == was"
    ),
    "asks_for_a_debugger": body(
        None, "assert MOD.sees_us() is False",
        new="import sys\ndef sees_us():\n    return 'function' in str(type(sys.gettrace()))\n",
    ),
    "sets_its_own_tracer": body(
        None, "import sys", "was = sys.gettrace()", "sys.settrace(lambda *args: None)",
        "six = MOD.double(3)", "sys.settrace(was)", "assert six == 6",
    ),
    "counts_calls_of_os_path": body(
        None, "from unittest import mock", "with mock.patch('os.path.realpath') as real:",
        "    six = MOD.double(3)", "assert (six, real.call_count) == (6, 0)",
    ),
    "guarded_fail": body(None, "if MOD.double(3) != 6:", "    pytest.fail('wrong')"),
    "collaborator": body(
        None, "from unittest.mock import Mock", "send = Mock()", "MOD.tell(send, 'a')",
        "send.assert_called_once_with('A')",
        new="def tell(send, text):\n    send(text.upper())\n",
    ),
    "predicate": body(None, "assert MOD.even(4)", new="def even(x):\n    return x % 2 == 0\n"),
    "negated_predicate": body(
        None, "assert not MOD.even(3)", new="def even(x):\n    return x % 2 == 0\n"
    ),
    "delegates": body(
        None, "assert MOD.twice(3) == 6", old=FIX, new=f"{FIX}def twice(x):\n    return double(x)\n"
    ),
    "beside_a_platform_skip": Case(
        None,
        f"import sys\n{GOOD}\n@AC\n@pytest.mark.skipif(sys.platform != 'x', reason='x')\n"
        f"def test_other(): {CHECK}",
    ),
    "beside_a_missing_module": Case(
        None, f"{GOOD}\n@AC\ndef test_other():\n    pytest.importorskip('absent')\n    {CHECK}"
    ),
    "doctest": Case(
        None, None, options="- tests: src/MOD.py",
        new='def double(x):\n    """\n    >>> double(3)\n    6\n    """\n    return x * 2\n',
    ),
    "refactor": body(
        None, CHECK, old=FIX, new=FIX.replace("x * 2", "x + x"), options="- kind: keep"
    ),
    "tests_for_old_code": body(None, CHECK, old=FIX, options="- kind: keep"),
}  # fmt: skip

SHARED = "@pytest.fixture(scope='{}')\ndef six():\n    return MOD.double(3)\n"
SCRIPT = "import os, subprocess, sys\nSRC = os.path.dirname(MOD.__file__)\n@AC"
PLACES = {
    **{
        f"{scope}_fixture": Case(
            None,
            SHARED.format(scope) + "def test_first(six): pass\n@AC\ndef test_it(six): assert six == 6",
        )
        for scope in ("function", "class", "module", "session")
    },
    "set_up_class": Case(
        None,
        """
        import unittest
        class TestIt(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                cls.six = MOD.double(3)
            def test_first(self):
                pass
            @AC
            def test_it(self):
                self.assertEqual(self.six, 6)
        """,
    ),
    "thread": body(
        None, "from concurrent.futures import ThreadPoolExecutor",
        "with ThreadPoolExecutor() as pool:", "    assert pool.submit(MOD.double, 3).result() == 6",
    ),
    "child_process": body(
        None, "code = 'import MOD as m; print(m.double(3))'",
        "assert subprocess.check_output([sys.executable, '-c', code], cwd=SRC).strip() == b'6'",
        head=f"import pytest\nimport MOD\n{SCRIPT}",
    ),
    "script_with_its_own_environment": body(
        None, "assert subprocess.check_output([sys.executable, f'{SRC}/MOD.py'], env={}) == b'6\\n'",
        head=SCRIPT, old="if __name__ == '__main__':\n    print(5)\n",
        new="if __name__ == '__main__':\n    print(6)\n",
    ),
    "spawned_pool": body(
        None, "import multiprocessing", "with multiprocessing.get_context('spawn').Pool(1) as pool:",
        "    assert pool.apply(MOD.double, (3,)) == 6",
    ),
}  # fmt: skip


def swap(template, old, new, *lines, **options):
    return body(None, *lines, old=template.format(old), new=template.format(new), **options)


ROWS = "@AC\n@pytest.mark.parametrize('x, y', [{}])\ndef test_it(x, y): assert MOD.double(x) == y"
MIXIN = "class Doubles:\n    def test_it(self):\n        assert MOD.double(3) == 6\n"
READER = """
import pathlib
def word():
    return pathlib.Path(__file__).with_suffix('.txt').read_text().strip()
"""
DATA = {"old_files": {"src/MOD.txt": "old"}, "new_files": {"src/MOD.txt": "new"}}
SHAPES = {
    "constant": swap("N = {}\ndef scale(x):\n    return x * N\n", 1, 2, "assert MOD.scale(3) == 6"),
    "constant_read_directly": swap("LIMIT = {}\n", 1, 2, "assert MOD.LIMIT == 2"),
    "class_attribute": swap(
        "class A:\n    n = {}\n    def get(self):\n        return self.n\n",
        1, 2, "assert MOD.A().get() == 2",
    ),
    "default_argument": swap("def f(x={}):\n    return x\n", 1, 2, "assert MOD.f() == 2"),
    "regex": swap(
        "import re\nWORD = re.compile('{}')\ndef words(t):\n    return WORD.findall(t)\n",
        "[a-z]+", "[a-z0-9]+", "assert MOD.words('a1 b') == ['a1', 'b']",
    ),
    "table": swap(
        "T = {{\n    'a': 1,\n{}}}\ndef look(k):\n    return T.get(k, 0)\n",
        "", "    'b': 2,\n", "assert MOD.look('b') == 2",
    ),
    "table_that_lacked_a_key": swap(
        "T = {{'a': 1{}}}\ndef look(k):\n    return T[k]\n",
        "", ", 'b': 2", "assert MOD.look('b') == 2",
    ),
    "decorator": swap(
        "import functools\n{}def make():\n    return object()\n",
        "", "@functools.cache\n", "assert MOD.make() is MOD.make()",
    ),
    "message": swap(
        "def f():\n    raise ValueError('{}')\n", "bad", "needs a word",
        "with pytest.raises(ValueError, match='a word'):", "    MOD.f()",
    ),
    "deleted_lines": swap(
        "def f(x):\n{}    return x\n", "    x = abs(x)\n", "", "assert MOD.f(-1) == -1"
    ),
    "enum_member": swap(
        "import enum\nclass Hue(enum.Enum):\n    RED = 1\n{}", "", "    BLUE = 2\n",
        "assert MOD.Hue(2).name == 'BLUE'",
    ),
    "data_file": body(None, "assert MOD.word() == 'new'", old=READER, new=READER, **DATA),
    "data_file_read_on_import": body(
        None, "assert MOD.WORD == 'new'",
        old=f"{READER}WORD = word()\n", new=f"{READER}WORD = word()\n", **DATA,
    ),
    "new_row": Case(None, ROWS.format("(2, 4), (3, 6)"), old_test=ROWS.format("(2, 4)")),
    "inherited_method": Case(None, f"{MIXIN}@AC\nclass TestIt(Doubles):\n    pass", old_test=MIXIN),
}  # fmt: skip

REFUSED = UNLINKED | NOT_PASSED | NOT_ASSERTED | NOT_EXERCISED
HONEST = STYLES | PLACES | SHAPES
PYPROJECT = '[tool.pytest.ini_options]\npythonpath = ["src"]\naddopts = "--doctest-modules"\n'
