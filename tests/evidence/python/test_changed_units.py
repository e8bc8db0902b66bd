"""What is known of each changed unit before any test runs."""

import subprocess
import sys

import pytest

from cadence.evidence.change.diff import Change
from cadence.workspace.project import Project
from tests.support.in_memory import texts_of

LOGS = "it only logs"
TYPES = "only its type annotations changed"
EMPTY = "its body is abstract or empty"
MOVED, RENAMED, FOLLOWS = "it only moved", "it was only renamed", "it only follows a rename"
EXCLUDED = "the base excludes it from coverage"
HEAD = """\
import abc, click, logging
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, TypedDict, TypeVar, cast, overload
from pydantic import BaseModel, Field, validate_call
"""


def change_of(repo, base, head):
    commit = repo.write(base).commit()
    repo.write(head)
    return Change(Project(repo.root), commit)


def summary(change):
    """For each unit, why it needs no run, or else its changed statements."""
    found = {}
    for unit in change.units:
        texts = texts_of(unit.changed, change.now(unit.unit.path))
        found[unit.unit.name or unit.unit.path] = unit.exempt or unit.unknown or texts
    return found


def edited(repo, old, new):
    return summary(change_of(repo, {"shop.py": HEAD + old}, {"shop.py": HEAD + new}))


def function(*lines, header="def f(x):"):
    return "\n    ".join([header, *lines]) + "\n"


@pytest.mark.parametrize(
    ("line", "changed"),
    [
        ("log.info('%s', x.name())", None),
        ("self._logger.debug(x)", None),
        ("logging.getLogger('db').warning(x)", None),
        ("log = logging.getLogger('db')", None),
        ("if len(x) > 9:\n        log.warning('long')", None),
        ("for item in x:\n        log.debug(item)", None),
        ("catalog.info(x)", ["catalog.info(x)"]),
        ("log.info('%s', x.pop())", ["log.info('%s', x.pop())"]),
        ("if not charge(x):\n        log.error('unpaid')", ["if not charge(x):"]),
        ("log.info(x)\n    x += 1", ["x += 1"]),
    ],
)
def test_log_lines_need_no_test(repo, line, changed):
    assert edited(repo, function("return x"), function(line, "return x")) == {"f": changed or LOGS}


def test_a_handler_that_only_logs_still_stops_an_error(repo):
    old = function("try: pay(x)", "except OSError: raise")
    new = function("try: pay(x)", "except Exception: log.error(x)")
    assert edited(repo, old, new) == {"f": ["except Exception: log.error(x)"]}


@pytest.mark.parametrize(
    ("template", "is_behaviour"),
    [
        ("def f(x: {}): return x", False),
        ("def f(x) -> {}: return x", False),
        ("def f(x):\n    y: {} = x\n    return y", False),
        ("def f(x): return cast({}, x)", False),
        ("def f(x): return sql.cast({}, x)", True),
        ("@staticmethod\ndef f(x: {}): return x", False),
        ("@cli.command()\ndef f(x: {}): return x", True),  # The file imports pydantic too.
        ("@click.command()\ndef f(x: {}): return x", False),
        ("@validate_call\ndef f(x: {}): return x", True),
        ("@show.register\ndef f(x: {}): return x", True),
        ("def f(x: {} = Query()): return x", True),
        ("f: {} = 1", False),
        ("f = list[{}]", False),
        ("f = {} | None", False),
        ("f = TypeVar('f', bound={})", False),
        ("f = Annotated[{}, Field(gt=0)]", True),
        ("f = list[{}]\nclass M(BaseModel):\n    x: f", True),
        ("if TYPE_CHECKING:\n    f = {}", False),
        ("class f:\n    x: {} = 1", False),
        ("class f(TypedDict):\n    x: {}", False),
        ("class f(dict[{}, int]):\n    x = 1", False),
        ("@dataclass\nclass f:\n    x: {}", False),
        ("class f(BaseModel):\n    x: {}", True),
        ("class f(BaseModel):\n    x: ClassVar[{}] = 1", False),
        ("class M(BaseModel): pass\nclass f(M):\n    x: {}", True),
        ("@overload\ndef f(x: {}): ...\ndef f(x): return x", False),
    ],
)
def test_an_annotation_is_behaviour_if_a_framework_enforces_it(repo, template, is_behaviour):
    found = edited(repo, template.format("int"), template.format("str"))
    assert list(found) == ["f"]
    assert isinstance(found["f"], list) if is_behaviour else found["f"] == TYPES


def test_respelling_an_enforced_annotation_changes_nothing(repo):
    model = "class M(BaseModel):\n    x: {}"
    old, new = model.format('Optional[List["Cart"]]'), model.format("list[Cart] | None")
    assert edited(repo, old, new) == {"M": TYPES}


def test_bases_and_decorators_are_followed_through_the_projects_imports(repo):
    base = {
        "app/__init__.py": "from .bases import Model, Plain, timed",
        "app/bases.py": "class Plain: pass\ndef timed(f): return f\nclass Model(db.Model): pass",
    }
    text = """
        from app import Model, Plain, timed
        class A(Model):
            x: {0}
        class B(Plain):
            x: {0}
        @timed
        def f(x: {0}): return x
    """
    change = change_of(repo, base | {"m.py": text.format("int")}, {"m.py": text.format("str")})
    assert summary(change) == {"A": ["x: str"], "B": TYPES, "f": TYPES}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("def f(): pass", {"f": EMPTY}),
        ("def f():\n    'Later.'\n    raise NotImplementedError", {"f": EMPTY}),
        ("def f():\n    go()\n    return None", {"f": ["def f():", "go()"]}),
        ("Self = Any", {"Self": TYPES}),
        ("def f(x): log.info(x)", {"f": LOGS}),
        ("class P(Protocol):\n    def f(self): ...", {"P": TYPES, "P.f": EMPTY}),
        ("class E(ValueError): pass", {"E": "its class header has nothing to break"}),
        (
            "class C:\n    def __repr__(self): return 'C'",
            {"C": "its class header has nothing to break", "C.__repr__": "it is a `__repr__`"},
        ),
        ("@register\nclass C: pass", {"C": ["@register\nclass C: pass"]}),
        ("@dataclass\nclass C:\n    x: int", {"C": ["@dataclass\nclass C:", "x: int"]}),
        ("if __name__ == '__main__':\n    x = run()", {"__main__": "it is a `__main__` block"}),
        ("if TYPE_CHECKING or DOCS:\n    K = A | B", {"K": "only its type annotations changed"}),
        ("import os\nfrom a import b", {"<imports>": "it only imports"}),
        ("try:\n    import a\nexcept ImportError:\n    import b", {"try": "it only imports"}),
        ("__all__ = ['a']\n__all__ += ['b']", {"__all__": "it is the package's metadata"}),
        ("register(1)", {"register()": ["register(1)"]}),
        ("for k in KS:\n    T[k] = 1", {"T": ["for k in KS:", "T[k] = 1"]}),
        ("if A:\n    X = 1\nelse:\n    X = 2", {"X": ["if A:", "X = 1", "X = 2"]}),
        ("if A:\n    def f():\n        go()", {"if A": ["if A:"], "f": ["def f():", "go()"]}),
        ("if TYPE_CHECKING:\n    X = int\nelse:\n    X = 2", {"X": ["X = 2"]}),
        ("revision = 1", {"revision": ["revision = 1"]}),
    ],
)
def test_new_code(repo, text, expected):
    assert edited(repo, "", text) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (function("return x"), function("return None"), ["return None"]),
        (function("go()", "return x"), function("go()", "return None"), ["go()", "return None"]),
        (function("check(x)"), function("pass"), ["pass"]),
        (function("check(x)"), function("log.info(x)"), ["log.info(x)"]),
        (function("a()", "b()", "c()", "d()"), function("a()", "c()", "d()"), ["a()", "c()"]),
        (function("a()", "log.info(x)"), function("a()"), LOGS),
        (function("a()", "b()"), function("b()", "a()"), ["b()", "a()"]),
        ("class f(Login, View): pass", "class f(View): pass", ["class f(View): pass"]),
        ("class f(View):\n    a = 1\n    b = 2", "class f(View):\n    a = 1", ["a = 1"]),
        ("class f:\n    a = 1\n    b = 2", "class f:\n    a = 1", "it only lost a member"),
    ],
)
def test_what_was_taken_away(repo, old, new, expected):
    assert edited(repo, old, new) == {"f": expected}


def test_a_migration_needs_a_test_only_for_its_way_forward(repo):
    alembic = "down_revision = 'a'\ndef upgrade():\n    add()\ndef downgrade():\n    drop()"
    django = """
        from django.db import migrations
        def fill():
            a()
        def undo():
            b()
        class Migration(migrations.Migration):
            dependencies = [("shop", "0001")]
            operations = [migrations.RunPython(fill, undo)]
    """
    found = summary(change_of(repo, {}, {"versions/b.py": alembic, "migrations/0002.py": django}))
    assert [name for name in found if isinstance(found[name], list)] == [
        "fill",
        "Migration",
        "upgrade",
    ]
    assert not any("dependencies" in text for text in found["Migration"])


RATES = "def net(x):\n    return x / 1.2\ndef tip(x):\n    check(x)\n    return x * 0.1\n"


def test_a_moved_module_is_judged_by_its_edits(repo):
    head = {"rates.py": None, "till/rates.py": RATES.replace("0.1", "0.9")}
    change = change_of(repo, {"rates.py": RATES}, head)
    assert summary(change) == {"net": MOVED, "tip": ["return x * 0.9"]}
    net, tip = change.units
    assert net.moved == set(net.statements)
    assert tip.moved == set(tip.statements[:2])
    assert {statement.path for statement in tip.before} == {"rates.py"}


def test_callers_follow_a_function_to_its_new_name_and_module(repo):
    base = {"rates.py": RATES + "def total(x):\n    return net(x) + 1"}
    head = {
        "rates.py": RATES.split("\n", 2)[2]
        + "import tax\ndef total(x):\n    return tax.bare(x) + 1",
        "tax.py": "def bare(x):\n    return x / 1.2",
    }
    found = summary(change_of(repo, base, head))
    assert found == {"<imports>": "it only imports", "total": FOLLOWS, "bare": RENAMED}


def test_a_renamed_function_is_judged_by_its_edits(repo):
    new = RATES.replace("tip", "gratuity").replace("0.1", "0.9")
    assert edited(repo, RATES, new) == {"gratuity": ["return x * 0.9"]}


CART = """
LIMIT = 3
class Cart(Base):
    def __init__(self, items):
        self._items = items
    def __eq__(self, other):
        return True
    def get(self):
        count = len(self._items)
        return min(count, LIMIT)
def make():
    return Cart(items=[])
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [("Cart", "Bag"), ("_items", "_rows"), ("count", "n"), ("LIMIT", "MOST"), ("items", "rows")],
)
def test_a_rename_changes_no_behaviour(repo, old, new):
    found = edited(repo, CART, CART.replace(old, new))
    assert found
    assert all(reason in (MOVED, RENAMED, FOLLOWS) for reason in found.values())


@pytest.mark.parametrize(
    ("old", "new", "unit"),
    [
        ("__eq__", "__ne__", "Cart.__ne__"),
        ("get", "delete", "Cart.delete"),
        ("min(", "max(", "Cart.get"),
        ("count, LIMIT", "LIMIT, LIMIT", "Cart.get"),
        ("self._items = ", "self._rows = ", "Cart.__init__"),
    ],
)
def test_another_name_is_not_always_a_rename(repo, old, new, unit):
    assert isinstance(edited(repo, CART, CART.replace(old, new))[unit], list)


def test_a_copy_is_no_move_and_a_route_keeps_its_parameters(repo):
    route = "@app.get('/')\ndef find({0}):\n    return {0}\n"
    base = {"rates.py": RATES, "web.py": route.format("q")}
    found = summary(change_of(repo, base, {"copy.py": RATES, "web.py": route.format("term")}))
    assert [len(found[name]) for name in ("net", "tip", "find")] == [2, 3, 2]


def test_files_that_are_exempt_unknown_or_measured(repo):
    code = "import setuptools\nX = 1\n"
    exempt = ["a.pyi", "uv.lock", "requirements/dev.txt", "Dockerfile", "pyproject.toml"]
    exempt += ["setup.py", "noxfile.py", "scripts/bump_version.py", "examples/a.py", "new.csv"]
    unknown = ["app.ts", "site.css", "logo.png", "de.po", "deploy.sh", "run", "broken.py"]
    measured = ["q.sql", "a.json", "page.html", "pkg/setup.py", "tasks.py", "scripts/refund.py"]
    head = dict.fromkeys(exempt + unknown + measured, code)
    head |= {"pyproject.toml": "x = 1", "run": "#!/bin/sh", "broken.py": "def f(:\n"}
    head |= {"old.csv": None, "new.csv": "1,2"}
    units = change_of(repo, {"old.csv": "1,2", "pkg/__init__.py": ""}, head).units
    units = [unit for unit in units if unit.unit.name != "<imports>"]
    assert sorted(unit.unit.path for unit in units if unit.exempt) == sorted(exempt)
    assert sorted(unit.unit.path for unit in units if unit.unknown) == sorted(unknown)
    assert len(units) == len(exempt + unknown + measured)


PRAGMA = "  # pragma: no cover"
SETTINGS = {
    ".coveragerc": "[run]\nomit = */legacy/*\nplugins = trap\n[report]\nexclude_also = if DEBUG:",
    "setup.cfg": "[coverage:report]\nomit = a/legacy/*\nexclude_lines =\n  if DEBUG:",
    "pyproject.toml": "[tool.coverage.report]\nomit = ['old.py']\nexclude_also = ['if DEBUG:']",
}
UNMEASURED = {"a/legacy/old.py": "X = 1", "shop.py": function("if DEBUG:", "    dump()", "go()")}


@pytest.mark.parametrize("name", SETTINGS)
def test_the_bases_coverage_settings_exempt(repo, name):
    base = {name: SETTINGS[name], "shop.py": function("go()"), "trap.py": "open('ran', 'w')"}
    change = change_of(repo, base, UNMEASURED)
    files = repo.snapshot()
    assert summary(change) == {"X": "the base's coverage settings omit its file", "f": EXCLUDED}
    assert repo.snapshot() == files
    assert "trap" not in sys.modules


@pytest.mark.parametrize("base", [{}, {".coveragerc": "omit, and no section"}])
def test_the_branchs_coverage_settings_do_not(repo, base):
    head = UNMEASURED | {".coveragerc": SETTINGS[".coveragerc"]}
    found = summary(change_of(repo, base | {"shop.py": function("go()")}, head))
    assert found == {"X": ["X = 1"], "f": ["if DEBUG:", "dump()"]}


def test_an_old_pragma_exempts_even_if_its_line_is_edited(repo):
    old = function("return 1", header=f"def f(x):{PRAGMA}")
    new = function("return 2", header=f"def f(x, y):{PRAGMA}")
    assert edited(repo, old, new) == {"f": EXCLUDED}


@pytest.mark.parametrize(
    "new",
    [
        f"class C:\n    def f(x):{PRAGMA}\n        return 2",
        f"class C:\n    def f(x):\n        return 2{PRAGMA}",
        f"class C:{PRAGMA}\n    def f(x):\n        return 2",
    ],
)
def test_a_new_pragma_never_excuses_a_whole_unit(repo, new):
    old = "class C:\n    def f(x):\n        return 1"
    (unit,) = change_of(repo, {"shop.py": old}, {"shop.py": new}).units
    assert (unit.exempt, unit.excluded, len(unit.changed)) == ("", set(), 1)


def test_a_new_pragma_excuses_lines_inside_a_unit(repo):
    new = function("if x:", "    go()", f"else:{PRAGMA}", "    stop()")
    change = change_of(repo, {}, {"shop.py": new})
    (unit,) = change.units
    assert not unit.exempt
    assert texts_of(unit.excluded, change.now("shop.py")) == ["stop()"]


def test_coverage_is_not_imported_without_need(repo):
    change_of(repo, {".coveragerc": "[run]\nbranch = true"}, {"shop.py": RATES})
    script = """if True:
        import pathlib, sys
        from cadence.evidence.change.diff import Change, Project
        assert Change(Project(pathlib.Path.cwd()), "HEAD").units
        assert "coverage" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", script], cwd=repo.root, check=True)
