"""Criteria that only a run can judge: hollow tests that look exact, and honest ones that look odd."""

import pytest

from tests.support.batch import HONEST, Batch, Case, Refused, selected
from tests.support.repo import Repo

NO_VALUE = Refused("sensitive", "no assertion on a value")


def linked(body, imports="import calc"):
    """A test file whose one test has these lines, and proves AC-1."""
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    return f'import pytest\n{imports}\n\n@pytest.mark.ac("AC-1")\ndef test_it():\n{lines}'


# Stand-ins for libraries. They lie in a folder that git ignores, as installed ones would.
LIBRARIES = {
    "site-packages/approver.py": """
        class Mismatch(Exception):
            pass

        def approve(text, approved):
            if text != approved:
                raise Mismatch(text)
        """,
    "site-packages/compiler.py": """
        def compiled(function):
            "Like numba's njit, it runs no line of the function's own file."
            code = function.__code__.replace(co_filename=__file__)
            return type(function)(code, {"__builtins__": {}})
        """,
    "site-packages/web.py": """
        class Response:
            def __init__(self, status_code, body=None):
                self.status_code, self.body = status_code, body

        def request(route, *arguments):
            try:
                return Response(200, route(*arguments))
            except LookupError:
                return Response(404)

        def enforced(route):
            "It converts the argument as its annotation says."
            [kind] = route.__annotations__.values()
            return lambda text: route(kind(text))
        """,
}
PYPROJECT = '[tool.pytest.ini_options]\npythonpath = ["src", "site-packages"]\n'

CENTS = {
    "old": "def cents(text):\n    return round(float(text) * 100)\n",
    "new": "def cents(text):\n    return round(float(text.replace(',', '.')) * 100)\n",
}
FIRST = {
    "old": "def first(text):\n    return text.split(' ')[0]\n",
    "new": "def first(text, sep=' '):\n    return text.split(sep)[0]\n",
}
CLOSE = {
    "old": None,
    "new": """
        def close(number):
            if number != 1:
                raise LookupError(number)
            return {"state": "closed"}
        """,
}
MAIN = {
    "old": "def main(words):\n    [name] = words\n    print(name)\n    return 0\n",
    "new": "def main(words):\n    print(len(words) * 3)\n    return 0\n",
}
QUERY = {
    "old": None,
    "new": None,
    "old_files": {"src/calc.sql": "select 1\n"},
    "new_files": {"src/calc.sql": "select 1 + 2\n"},
}
READ_QUERY = "text = Path('src/calc.sql').read_text()\n"
UNITS = """
    class Units:
        known = {}

        def __init_subclass__(cls):
            Units.known[cls.__name__] = cls

        def show(self, unit):
            return self.names[unit]

    class Dutch(Units):
        names = {"metre": "meter"}
    """
ENERGY = """
    from compiler import compiled

    @compiled
    def energy(mass, speed):
        return mass * speed
    """
ROUTE = """
    from web import enforced

    @enforced
    def page(number: str):
        return [number]
    """

CASES = {
    "hollow_after_a_crash": Case(
        NO_VALUE, linked("assert type(calc.cents('1,50')).__name__ != 'NoneType'"), **CENTS
    ),
    "checks_only_the_call_that_always_worked": Case(
        Refused("sensitive", "`cents` that the work changes"),
        linked("calc.cents('1,50')\nassert calc.cents('1.50') == 150"),
        **CENTS,
    ),
    "exact_after_a_crash": Case(HONEST, linked("assert calc.cents('1,50') == 150"), **CENTS),
    "new_keyword_old_result": Case(
        Refused("sensitive", "passes with the old code put back"),
        linked("assert calc.first('red fox', sep=' ') == 'red'"),
        **FIRST,
    ),
    "new_keyword_new_result": Case(
        HONEST, linked("assert calc.first('red,fox', sep=',') == 'red'"), **FIRST
    ),
    "presence_catches_a_flipped_branch": Case(
        NO_VALUE,
        linked("assert getattr(calc.Shirt('S/M'), 'sizes', None) is not None"),
        old="class Shirt:\n    def __init__(self, label):\n        pass\n",
        new="""
            class Shirt:
                def __init__(self, label):
                    self.sizes = label.split("/") if "/" in label else None
            """,
    ),
    "status_alone": Case(
        NO_VALUE,
        linked("assert web.request(calc.close, 1).status_code == 200", "import calc, web"),
        **CLOSE,
    ),
    "status_of_a_refusal": Case(
        HONEST,
        linked("assert web.request(calc.close, 2).status_code == 404", "import calc, web"),
        **CLOSE,
    ),
    "exit_code_alone": Case(NO_VALUE, linked("assert calc.main(['a', 'b']) == 0"), **MAIN),
    "searches_the_source": Case(
        Refused("sensitive", "only searches the text"),
        linked(
            "assert calc.fee(1) == 2\nassert 'min(' in inspect.getsource(calc.fee)",
            "import calc, inspect",
        ),
        old="def fee(days):\n    return days * 2\n",
        new="def fee(days):\n    return min(days * 2, 2000)\n",
    ),
    "searches_a_query": Case(
        Refused("sensitive", "only searches the text"),
        linked(f"{READ_QUERY}assert '+ 2' in text", "from pathlib import Path"),
        **QUERY,
    ),
    "runs_a_query": Case(
        HONEST,
        linked(
            f"{READ_QUERY}assert sqlite3.connect(':memory:').execute(text).fetchone() == (3,)",
            "import sqlite3\nfrom pathlib import Path",
        ),
        **QUERY,
    ),
    "no_longer_raises": Case(
        HONEST,
        linked("calc.validate('a+b')"),
        old="def validate(name):\n    if not name.isalpha():\n        raise ValueError(name)\n",
        new="def validate(name):\n    if ' ' in name:\n        raise ValueError(name)\n",
    ),
    "approval": Case(
        HONEST, linked("approver.approve(str(calc.double(5)), '10')", "import approver, calc")
    ),
    "compiled_function": Case(
        HONEST,
        linked("assert calc.energy(2, 3) == 18"),
        old=ENERGY,
        new=ENERGY.replace("* speed", "* speed * speed"),
    ),
    "table_behind_a_registry": Case(
        HONEST,
        linked("assert calc.Units.known['Dutch']().show('mile') == 'mijl'"),
        old=UNITS,
        new=UNITS.replace('"meter"', '"meter", "mile": "mijl"'),
    ),
    "enforced_annotation": Case(
        HONEST,
        linked("assert calc.page('2') == [2]"),
        old=ROUTE,
        new=ROUTE.replace("number: str", "number: int"),
    ),
    "module_removed": Case(
        HONEST,
        linked("assert importlib.util.find_spec('calc') is None", "import importlib.util"),
        new=None,
    ),
}


@pytest.fixture(scope="module")
def batch(tmp_path_factory, request):
    repo = Repo(tmp_path_factory.mktemp("kinds") / "project").write(LIBRARIES)
    (repo.root / ".git/info/exclude").write_text("site-packages/\n")
    batch = Batch(repo, selected(CASES, request), PYPROJECT)
    (repo.root / "src/m_module_removed.py").unlink(missing_ok=True)
    return batch


@pytest.fixture(scope="module")
def settled(batch):
    return batch.repo.settle()


@pytest.mark.parametrize("name", CASES)
def test_case(name, batch, settled):
    batch.assert_as_expected(name, settled, honest_verdict="proven")
