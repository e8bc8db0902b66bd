"""Honest tests that cannot name the exact result, and the hollow ones that look like them."""

from tests.cases.one_run import NEW, body

EQUAL = (
    "class P:\n    def __init__(self, x):\n        self.x = x\n"
    "    def __eq__(self, other):\n        return self.x == other.x\n"
)
HASHED = {"old": EQUAL, "new": f"{EQUAL}    def __hash__(self):\n        return hash(self.x)\n"}
LOOK = "TABLE = dict(a=int, b=len)\ndef look(key):\n    return TABLE[key]\n"
UPPER = "def up(text):\n    return text.upper()\n"
STATS = "def stats(n):\n    out = {{}}\n    if n > {}:\n        out['calls'] = n\n    return out\n"
NEEDS = (
    "class M:\n    def __init__(self, text=None):\n        if {}:\n"
    "            raise TypeError('missing 1 required argument')\n        self.text = text\n"
)
BOOK = """\
import pathlib
def CharField(limit): ...
def show(book):
    return pathlib.Path(__file__).with_suffix('.txt').read_text().format(**vars(book))
class Book:
    def __init__(self, **given):
        vars(self).update({name: given[name] for name in given if vars(Book)[name] is None})
"""
MODEL = {
    "old": BOOK,
    "new": f"{BOOK}    sub = CharField(200)\n",
    "old_files": {"src/MOD.txt": "by"},
    "new_files": {"src/MOD.txt": "by {sub}"},
}
DATACLASS = "import dataclasses\n@dataclasses.dataclass\nclass C:\n    a: int = 1\n"
WAS_NONE = {"old": "def double(x):\n    return None\n"}
CRASHED = {"old": "def double(x):\n    return x / 0\n"}
CASE = "import unittest; case = unittest.TestCase()"

INEXACT = {
    "equal_objects_hash_alike": body(None, "assert hash(MOD.P(1)) == hash(MOD.P(1))", **HASHED),
    "equal_objects_in_a_set": body(None, "assert len({MOD.P(1), MOD.P(1)}) == 1", **HASHED),
    "nothing_is_found": body(
        None, "assert MOD.get({}, 'a') is None", new="def get(d, key):\n    return d.get(key)\n"
    ),
    "a_lookup_raises": body(None, "with pytest.raises(KeyError):", "    MOD.look('z')", new=LOOK),
    "a_lookup_raises_in_a_thread": body(
        None, "import asyncio", "with pytest.raises(KeyError):",
        "    asyncio.run(asyncio.to_thread(MOD.look, 'z'))", new=LOOK,
    ),
    "the_products_own_any": body(
        None, "from MOD import ANY", "assert MOD.kind('*') == ANY",
        new="ANY = 255\ndef kind(text):\n    return ANY if text == '*' else 1\n",
    ),
    "a_class_is_chosen": body(None, "assert MOD.look('a') is int", new=LOOK),
    "a_function_is_chosen": body(None, "assert MOD.look('b') is len", new=LOOK),
    "only_the_call_matters": body(
        None, "from unittest.mock import Mock", "c = Mock()", "MOD.sync(c)",
        "c.fetch.assert_called_once()", new="def sync(client):\n    return client.fetch()\n",
    ),
    "results_differ": body(
        None, "assert MOD.key() != MOD.key()",
        new="import uuid\ndef key():\n    return uuid.uuid4().hex\n",
    ),
    "result_is_ordered": body(
        None, "r = MOD.order([3, 1, 2])", "assert all(a <= b for a, b in zip(r, r[1:]))",
        new="def order(items):\n    return sorted(items)\n",
    ),
    "something_is_gone": body(
        None, "assert '<' not in MOD.safe('<b>')",
        new="import html\ndef safe(text):\n    return html.escape(text)\n",
    ),
    "large_and_approximate": body(
        None, "assert MOD.hertz(1) == pytest.approx(1e9)", new="def hertz(g):\n    return g * 1e9\n"
    ),
    "automatic_enum": body(
        None, "assert [each.name for each in MOD.C] == ['A']",
        new="import enum\nclass C(enum.Enum):\n    A = enum.auto()\n",
    ),
    "a_key_is_added": body(
        None, "assert MOD.stats(1)['calls'] == 1", old=STATS.format(1), new=STATS.format(0)
    ),
    "the_base_raises_a_type_error_itself": body(
        None, "assert MOD.M('').text == ''", old=NEEDS.format("not text"),
        new=NEEDS.format("text is None"),
    ),
    "new_model_field": body(None, "assert MOD.Book(sub='a').sub == 'a'", **MODEL),
    "new_field_in_a_template": body(None, "assert MOD.show(MOD.Book(sub='a')) == 'by a'", **MODEL),
    "a_helper_checks_each_input": body(
        None, "check(MOD.first([1]), 1)", "check(MOD.first([]), None)",
        head="def check(got, want):\n    assert got == want\n@AC",
        old="def first(items):\n    return items[0]\n",
        new="def first(items):\n    for item in items:\n        return item\n",
    ),
    "message_starts_with_timeout": body(None, "assert MOD.triple(2) == 6, 'Timeout x 3'", new=NEW),
    "attribute_named_parameters": body(
        None, "assert 'id' in MOD.Route('/id').parameters",
        new="class Route:\n    def __init__(self, p):\n        self.parameters = p.split('/')\n",
    ),
    "base_raises_with_no_message": body(
        None, "assert MOD.f() == 1", old="def f():\n    raise ImportError\n",
        new="def f():\n    return 1\n",
    ),
}  # fmt: skip

LOOKALIKES = {
    "own_hash": body("sensitive", "p = MOD.P(1)", "assert hash(p) == hash(p)", **HASHED),
    "same_small_number": body("sensitive", "assert MOD.triple(2) is MOD.triple(2)", new=NEW),
    "wrong_call_raises": body(
        "sensitive", "with pytest.raises(TypeError):", "    MOD.triple(None)", new=NEW
    ),
    "unittest_type_alone": body(
        "sensitive", CASE, "case.assertIsInstance(MOD.up('a'), str)", new=UPPER
    ),
    "type_by_name": body("sensitive", "assert type(MOD.up('a')).__name__ == 'str'", new=UPPER),
    "type_in_a_variable": body(
        "sensitive", "ok = type(MOD.up('a')) is str", "assert ok", new=UPPER
    ),
    "either_bool": body(
        "sensitive", "r = MOD.ok(1)", "assert r is True or r is False",
        new="def ok(x):\n    return bool(x)\n",
    ),
    "not_is_none": body("sensitive", "assert not MOD.double(2) is None", **WAS_NONE),
    "assert_false_is_none": body("sensitive", CASE, "case.assertFalse(MOD.double(2) is None)", **WAS_NONE),
    "length_on_the_right": body(
        "sensitive", "assert 0 < len(MOD.up('a'))", old="def up(text):\n    return ''\n", new=UPPER
    ),
    "equal_to_anything": body(
        "asserted", "from unittest.mock import ANY", "assert MOD.double(2) == ANY", **CRASHED
    ),
    "about_itself": body("asserted", "r = MOD.double(2)", "assert r == pytest.approx(r)", **CRASHED),
    "only_the_builder_asserts": body(
        "sensitive", "MOD.double(built(2))", **CRASHED,
        head="def sane(n):\n    assert n + 1 == 3\ndef built(n):\n    sane(n)\n    return n\n@AC",
    ),
    "product_named_like_a_checker": body(
        "asserted", "verify.double(2)", head="import pytest\nimport MOD as verify\n@AC", **CRASHED
    ),
    "new_field_and_any_page": body(
        "sensitive", "assert MOD.show(MOD.Book(sub='a')).startswith('by')", **MODEL
    ),
    "only_the_child_exits_well": body(
        "sensitive", "import subprocess, sys", "code = 'import MOD; print(MOD.up(\"a\"))'",
        "assert subprocess.run([sys.executable, '-c', code], cwd='src').returncode == 0", new=UPPER,
        head="import pytest\n@AC",
    ),
    "only_the_thread_ends_well": body(
        "sensitive", "import threading", "done = []",
        "thread = threading.Thread(target=lambda: done.append('' + MOD.up('a')))",
        "thread.start(); thread.join()", "assert len(done) == 1", new=UPPER,
    ),
    "a_flag_says_that_nothing_raised": body(
        "sensitive", "try:", "    MOD.rate()", "    ok = True", "except Exception:",
        "    ok = False", "assert ok is True", new="def rate():\n    return dict(a=2)['a']\n",
    ),
    "new_template_and_any_text": body(
        "sensitive", "assert len(MOD.page()) > 1", new_files={"src/MOD.txt": "Total"},
        new="import pathlib\ndef page():\n"
        "    return pathlib.Path(__file__).with_suffix('.txt').read_text()\n",
    ),
    "neither_none_nor_empty": body(
        "sensitive", "r = MOD.double(2)", "assert not (r is None or r == '')", **WAS_NONE
    ),
    "asserts_on_an_old_field": body(
        "sensitive", "assert MOD.C(retries=5).a == 1", old=DATACLASS,
        new=f"{DATACLASS}    retries: int = 3\n",
    ),
    "reads_the_source": body(
        "sensitive", "MOD.double(2)", "from pathlib import Path",
        "assert 'x * 2' in Path(MOD.__file__).read_text()",
    ),
}  # fmt: skip
