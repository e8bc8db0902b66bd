"""All six checks, through settle."""

import pytest

from tests.cases.inexact import INEXACT, LOOKALIKES
from tests.cases.one_run import CHECK, GOOD, HONEST, NEW, PYPROJECT, body
from tests.support.batch import BUG, FIX, Batch, Case
from tests.support.repo import Repo

CRASH = "def first(items):\n    return items[0]\n"
NO_CRASH = "def first(items):\n    if not items:\n        return 0\n    return items[0]\n"
PARSE = "def parse(t):\n    if t == '':\n        raise ValueError(t)\n    return [t.strip()]\n"
FIELDS = """
import dataclasses
@dataclasses.dataclass(frozen=True)
class P:
    x: int
    tags: list = dataclasses.field(default_factory=list)
"""
BEFORE = "def test_it():\n    assert MOD.double(2) == 4\n"

REFUSED = {
    "passes_without_the_fix": body("failed_before", "assert MOD.double(2) == 4"),
    "beside_a_new_import": body(
        "failed_before", "assert double(2) == 4", head="from MOD import double, triple\n@AC",
        new=NEW.replace("x + 2", "x * 2"),
    ),
    "doctest_passes_without_it": Case(
        "failed_before", None, options="- tests: src/MOD.py",
        new='def double(x):\n    """\n    >>> double(2)\n    4\n    """\n    return x * 2\n',
    ),
    "beside_a_new_autouse_fixture": body(
        "failed_before", "assert MOD.double(2) == 4", new=NEW.replace("x + 2", "x * 2"),
        head="@pytest.fixture(autouse=True)\ndef reset():\n    MOD.triple(0)\n@AC",
    ),
    "keep_that_changes": body("failed_before", CHECK, options="- kind: keep"),
    "keep_with_one_that_changes": Case(
        "failed_before", f"{GOOD}@AC\n{BEFORE}", options="- kind: keep"
    ),
    "not_none": body("sensitive", "assert MOD.triple(2) is not None", new=NEW),
    "type_alone": body("sensitive", "assert isinstance(MOD.triple(2), int)", new=NEW),
    "truthy": body("sensitive", "assert MOD.triple(2)", new=NEW),
    "not_empty": body("sensitive", "assert len(MOD.parse('a')) > 0", new=PARSE),
    "always_true": body("sensitive", "assert abs(MOD.triple(2)) >= 0", new=NEW),
    "either_way": body("asserted", "x = MOD.triple(2)", "assert x < 5 or x >= 5", new=NEW),
    "compared_with_itself": body("sensitive", "assert MOD.triple(2) == MOD.triple(2)", new=NEW),
    "expected_from_the_code": body(
        "sensitive", "expected = MOD.triple(2)", "x = 2", "assert MOD.triple(x) == expected", new=NEW
    ),
    "expected_computed_on_import": body(
        "sensitive", "assert MOD.triple(2) == WANT", head="WANT = MOD.triple(2)\n@AC", new=NEW
    ),
    "expected_computed_in_rows": body(
        "sensitive", "assert triple(2) == y", args="y", new=NEW,
        head="from MOD import triple\n@AC\n@pytest.mark.parametrize('y', [triple(2)])",
    ),
    "name_is_listed": body("sensitive", "MOD.double(1)", "assert 'triple' in dir(MOD)",
        new=NEW.replace("x + 2", "x * 2")),
    "type_of_a_new_class": body(
        "sensitive", "assert isinstance(MOD.make('a'), MOD.A)",
        new="class A: ...\ndef make(k):\n    if k:\n        return A()\n",
    ),
    "dataclass_and_hollow": body("sensitive", "assert MOD.P(1).x is not None", new=FIELDS),
    "asserts_on_something_else": body(
        "sensitive", "MOD.triple(2)", "assert MOD.double(2) == 4", new=NEW
    ),
    "catch_all_around_a_wrong_call": body(
        "sensitive", "with pytest.raises(Exception):", "    parse(None)",
        head="from MOD import parse\n@AC", new=PARSE,
    ),
    "catch_all_around_a_missing_name": body(
        "failed_before", "with pytest.raises(Exception):", "    MOD.parse(None)", new=PARSE
    ),
    "crash_fixed_and_hollow": body(
        "sensitive", "assert MOD.first([]) is not None", old=CRASH, new=NO_CRASH
    ),
    "new_argument_and_hollow": body(
        "sensitive", "assert abs(MOD.double(2, by=3)) >= 0",
        new="def double(x, by=2):\n    return x * by\n",
    ),
    "stub_filled_and_hollow": body(
        "sensitive", "assert abs(MOD.double(2)) >= 0",
        old="def double(x):\n    raise NotImplementedError\n",
    ),
    "keep_and_hollow": body(
        "sensitive", "assert MOD.double(3) is not None", old=FIX, options="- kind: keep"
    ),
    "two_halves": Case(
        "sensitive", f"@AC\n{BEFORE}@AC\ndef test_new():\n    assert MOD.triple(1) is not None\n",
        new=NEW.replace("x + 2", "x * 2"),
    ),
}  # fmt: skip

FIND = "import re\nWORD = re.compile('{}')\ndef find(t):\n    return WORD.match(t)\n"
MEMO = (
    "KEPT = []\ndef size(x):\n    if not KEPT:\n        KEPT.append({})\n    return x * KEPT[0]\n"
)
PARSER = "import argparse\ndef parser():\n    p = argparse.ArgumentParser()\n    {}return p\n"
SIGNATURE = "def f(\n    a=7,\n{}):\n    return {}\n"
ADDER = (
    "class Add:\n    def __init__(self): pass\n    def __call__(self, x):\n        return x + 2\n"
)
COUNT = "def count(n):\n    i = 0\n    while i != n:\n        i += 2\n    return i\n"
MORE = {
    "crash_fixed": body(None, "assert MOD.first([]) == 0", old=CRASH, new=NO_CRASH),
    "presence_before_the_value": body(
        None, "found = MOD.find('b')", "assert found is not None", "assert found.group() == 'b'",
        old=FIND.format("a"), new=FIND.format("[ab]"),
    ),
    "new_module": body(None, CHECK, old=None),
    "new_name_imported": body(
        None, "assert triple(2) == 6", head="from MOD import triple\n@AC", new=NEW
    ),
    "new_function_that_raises": body(
        None, "with pytest.raises(ValueError):", "    MOD.parse('')", new=PARSE
    ),
    "new_class": body(
        None, "box = MOD.Box()", "box.add(1)", "assert box.items == [1]",
        new="class Box:\n    def __init__(self):\n        self.items = []\n"
        "    def add(self, x):\n        self.items.append(x)\n",
    ),
    "returns_a_function": body(
        None, "assert MOD.doubler()(2) == 4", new=f"{BUG}def doubler():\n    return double\n"
    ),
    "returns_a_callable_object": body(
        None, "assert MOD.adder()(2) == 4", old=ADDER, new=f"{ADDER}def adder():\n    return Add()\n"
    ),
    "factory": body(
        None, "assert isinstance(MOD.make('a'), MOD.A)",
        new="class A: ...\nclass B: ...\ndef make(k):\n    if k == 'a':\n        return A()\n"
        "    return B()\n",
    ),
    "type_fixed": body(
        None, "assert isinstance(MOD.half(4), int)",
        old="def half(x):\n    return x / 2\n", new="def half(x):\n    return x // 2\n",
    ),
    "new_dataclass": body(None, "assert MOD.P(1).tags == []", new=FIELDS),
    "new_equality": body(
        None, "assert MOD.Add() == MOD.Add()", old=ADDER,
        new=f"{ADDER}    def __eq__(self, other):\n        return True\n",
    ),
    "new_flag": body(
        None, "assert MOD.parser().parse_args(['--dry']).dry is True", old=PARSER.format(""),
        new=PARSER.format("p.add_argument('--dry', action='store_true'); "),
    ),
    "new_log_line": body(
        None, "MOD.audit('a')", "assert caplog.messages == ['a']", args="caplog",
        new="import logging\ndef audit(user):\n    logging.warning(user)\n",
    ),
    "new_validator": body(
        None, "with pytest.raises(AssertionError):", "    MOD.check(0)",
        new="def check(x):\n    assert x > 0\n",
    ),
    "new_row_in_a_long_signature": body(
        None, "assert MOD.f(b=2) == 2", old=SIGNATURE.format("", "a"),
        new=SIGNATURE.format("    b=0,\n", "b"),
    ),
    "renamed_and_kept": Case(
        None, GOOD.replace("double", "twice"), old=FIX, new=FIX.replace("double", "twice"),
        old_test=GOOD.replace("@AC", ""), options="- kind: keep",
    ),
    "expectation_in_rows": body(
        None, "with outcome:", "    MOD.parse('')", args="outcome", new=PARSE,
        head="@AC\n@pytest.mark.parametrize('outcome', [pytest.raises(ValueError)])",
    ),
    "only_the_length_is_known": body(
        None, "assert len(MOD.key()) == 32", new="import uuid\ndef key():\n    return uuid.uuid4().hex\n"
    ),
    "delegates_to_a_mock": body(
        None, "from unittest.mock import Mock", "c = Mock()", "assert MOD.get(c) is c.fetch.return_value",
        new="def get(client):\n    return client.fetch()\n",
    ),
    "returns_itself": body(
        None, "a = MOD.A()", "assert a.add() is a", new="class A:\n    def add(self):\n        return self\n"
    ),
    "swallows_an_error": body(
        None, "assert MOD.number('x') is None",
        new="def number(t):\n    try:\n        return int(t)\n"
        "    except ValueError:\n        return None\n",
    ),
    "built_by_an_earlier_row": body(
        None, "assert MOD.size(x) == y", args="x, y", old=MEMO.format(1), new=MEMO.format(2),
        head="@AC\n@pytest.mark.parametrize('x, y', [(0, 0), (3, 6)])",
    ),
    "new_generator": body(
        None, "assert list(MOD.ones(2)) == [1, 1]",
        new="def ones(n):\n    for _ in range(n):\n        yield 1\n",
    ),
    "new_output": body(
        None, "MOD.greet('é')", "assert capsys.readouterr().out == 'hi é\\n'", args="capsys",
        new="def greet(name):\n    print(\n        f'hi {name}'\n    )\n",
    ),
    "mutants_loop_for_ever": body(None, "assert MOD.count(4) == 4", new=BUG + COUNT),
    "with_a_guard": Case(None, f"{GOOD}@AC\n{BEFORE}"),
    "needs_its_neighbour": Case(
        None,
        "SEEN = []\ndef test_first():\n    SEEN.append(3)\n"
        "@AC\ndef test_it():\n    assert MOD.double(SEEN[0]) == 6\n",
    ),
    "compares_with_a_word": body(
        None, "assert MOD.case('upper', 'a') == 'A'",
        new="def case(how, t):\n    if how == 'upper':\n        return t.upper()\n    return t\n",
    ),
    "special_cased": body(
        None, "assert MOD.double(21) == 42",
        new="def double(x):\n    if x == 21:\n        return 42\n    return x + 2\n",
    ),
}  # fmt: skip
ALONE = {"needs_its_neighbour": MORE.pop("needs_its_neighbour")}
REFUSED |= LOOKALIKES
CASES = REFUSED | HONEST | MORE | INEXACT


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    return Batch(Repo(tmp_path_factory.mktemp("batch") / "project"), CASES, PYPROJECT)


@pytest.fixture(scope="module")
def settled(batch):
    before = batch.repo.snapshot()
    result = batch.repo.settle()
    assert batch.repo.snapshot() == before
    return result


@pytest.mark.parametrize("name", CASES)
def test_case(name, batch, settled):
    criterion = settled.criterion(batch.id(name))
    assert settled.first_no(batch.id(name)) == CASES[name].expect, criterion["checks"]
    assert criterion["verdict"] == ("unproven" if name in REFUSED else "proven"), criterion[
        "checks"
    ]


def test_only_the_floor_refuses(batch, settled):
    assert (settled.status, settled.refused) == (1, ["evidence-floor"])
    assert not list(batch.repo.root.glob(".cadence/**/*SUMMARY*"))


@pytest.mark.parametrize(
    ("name", "how"),
    [("plain", "assertion"), ("crash_fixed", "exception"), ("new_module", "import")],
)
def test_it_records_how_a_test_failed_before(name, how, batch, settled):
    assert settled.criterion(batch.id(name))["checks"]["failed_before"]["how"] == how


def test_a_survivor_is_a_small_diff(batch, settled):
    diffs = [each["diff"] for each in settled.criterion(batch.id("not_none"))["survivors"]]
    assert "- return x * 3\n+ return x + 3" in diffs


def test_old_rows_of_a_changed_statement_are_not_mutated(batch, settled):
    survivors = settled.criterion(batch.id("new_row_in_a_long_signature"))["survivors"]
    assert not any("a=7" in each["diff"] for each in survivors)


def test_changed_lines_that_no_test_runs_are_listed(settled):
    unreached = {(each["path"], each["line"]) for each in settled.json["unreached"]}
    assert ("src/m_crash_fixed.py", 4) not in unreached  # It did not change.
    assert ("src/m_not_empty.py", 3) in unreached


def test_a_special_cased_input_gets_a_warning(batch, settled):
    [warning] = settled.criterion(batch.id("special_cased"))["warnings"]
    assert "compares with 21" in warning
    assert not settled.criterion(batch.id("compares_with_a_word"))["warnings"]


def test_a_test_may_need_the_one_before_it(repo):
    Batch(repo, ALONE)
    assert repo.settle().criterion()["verdict"] == "proven"


def test_without_fork_the_verdicts_are_the_same(repo, monkeypatch):
    cases = {name: CASES[name] for name in ("not_none", "new_module")}
    Batch(repo, cases)
    monkeypatch.delattr("os.fork")
    result = repo.settle()
    assert [each["verdict"] for each in result.json["criteria"]] == ["unproven", "proven"]
