"""Describing a value must neither run the project's code nor use the value up."""

import datetime
import io
import sys
from types import ModuleType

import pytest

from cadence_pytest_plugin.runtime.values import Describer

PROJECT = """
import datetime, enum

ran = []

def spy(name, result=None):
    def method(*arguments):
        ran.append(name)
        return result
    return method

class Noisy:
    total = property(spy("property"))
    __repr__ = __str__ = spy("repr", "")
    __bool__ = spy("bool", True)
    __len__ = spy("len", 1)
    __eq__ = spy("eq", True)
    __iter__ = spy("iter", iter(()))
    __getitem__ = spy("getitem")
    __getattr__ = __getattribute__ = spy("getattr")

class Cart(Noisy):
    def __init__(self):
        self.count = 2

class Slotted:
    __slots__ = ("count", "unset")
    __getattribute__ = spy("getattr")
    def __init__(self):
        self.count = 2

class Text(Noisy, str): pass
class Number(Noisy, int): pass
class Rows(Noisy, list): pass
class Table(Noisy, dict): pass

class Colour(enum.Enum):
    RED = 1
    __repr__ = spy("repr", "")
"""


@pytest.fixture
def project(monkeypatch):
    module = ModuleType("described_project")
    module.__file__ = "project.py"
    monkeypatch.setitem(sys.modules, module.__name__, module)
    exec(PROJECT, vars(module))
    return module


@pytest.fixture
def describer():
    return Describer(lambda path: path == "project.py", {"/copy": "/project"})


def texts(description):
    """The value's own text, and those of its parts."""
    _, text, _, parts, _ = description
    return text, {label: part[1] for label, part in parts.items()}


@pytest.mark.parametrize(
    ("expression", "text", "parts"),
    [
        ("Cart()", "Cart", {".count": "2"}),
        ("Slotted()", "Slotted", {".count": "2"}),
        ("Text('a')", "'a'", {}),
        ("Number(5)", "5", {}),
        ("Rows([7])", "1 item", {"[0]": "7"}),
        ("Table(a=1)", "1 item", {"['a']": "1"}),
        ("Colour.RED", "Colour.RED", {}),
        ("[Cart(), Cart]", "2 items", {"[0]": "Cart", "[1]": "Cart"}),
    ],
)
def test_no_code_of_the_project_runs(project, describer, expression, text, parts):
    value = eval(expression, vars(project))
    project.ran.clear()
    description = describer.describe(value)
    describer.brief(value)
    assert project.ran == []
    assert texts(description) == (text, parts)


def test_an_iterator_and_a_stream_are_not_used_up(describer):
    numbers, stream = (number for number in (1, 2)), io.StringIO("text")
    describer.describe([numbers, stream])
    assert (list(numbers), stream.read()) == ([1, 2], "text")


def test_a_cycle_and_a_huge_value_have_a_small_description(describer):
    value = {"rows": [list(range(1000))] * 1000, "text": "a" * 10**6, "number": 10**5000}
    value["self"] = value
    assert len(repr(describer.describe(value))) < 10_000


def test_what_varies_from_run_to_run_is_left_out(describer):
    assert describer.brief("/copy/a <job at 0x7f3a>") == "'/project/a <job>'"


def test_no_hook_of_a_key_a_time_zone_or_a_metaclass_runs():
    ran = []

    def noting(name, result):
        return lambda *_: ran.append(name) or result

    key = type("Key", (), {"__hash__": noting("hash", 1)})()
    lazy = type("Lazy", (), {"__dict__": property(noting("dict", {}))})()
    zone = type("Zone", (datetime.tzinfo,), {"__repr__": noting("repr", "")})()
    meta = type("Meta", (type,), {"__eq__": noting("eq", False), "__hash__": type.__hash__})
    values = [{key: 1}, lazy, datetime.datetime(2020, 1, 1, tzinfo=zone), meta("Model", (), {})()]
    describer = Describer(lambda path: path == __file__, {})
    ran.clear()
    described = [describer.describe(value)[0] for value in values]
    assert describer.brief(values[0]) == "{<Key>: 1}"
    assert (described, ran) == (["dict", "object", "datetime", "object"], [])
