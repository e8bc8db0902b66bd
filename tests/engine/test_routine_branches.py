"""What `cadence verify changes` accepts with no new test and no flag."""

import pytest

from cadence.evidence.change.diff import Change
from cadence.evidence.change.trailers import read_trailers
from cadence.workspace.project import likely_project

KEEP = "Tidy\n\nCadence: keep"
FEE = "def fee(total):\n    return 0 if total >= 50 else 5\n"
TIDY_FEE = "def fee(total):\n    if total < 50:\n        return 5\n    return 0\n"
TEST_FEE = "def test_fee():\n    assert (shop.fee(49), shop.fee(50)) == (5, 0)\n"
SHOP = {"src/shop.py": FEE, "tests/test_shop.py": f"import shop\n{TEST_FEE}"}


def branch(repo, base):
    repo.base(base).git("switch", "-qc", "work")
    return repo


def verify(repo):
    return repo.cadence("verify", "changes", "--base", "main", "--json")


def change_of(repo):
    return Change(likely_project(repo.root), repo.git("rev-parse", "main").strip())


def test_routine_work_of_every_kind_passes_and_what_was_not_measured_is_named(repo):
    old_test = "def test_old():\n    assert _old('abcd') == 'abc'\n"
    base = {
        "src/shop.py": f"__version__ = '1.0'\n{FEE}def _old(name):\n    return name[:3]\n",
        "tests/test_shop.py": f"import shop\nfrom shop import _old\n{TEST_FEE}{old_test}",
        "requirements.txt": "packaging>=23\n",
        "noxfile.py": "PYTHONS = ['3.11']\n",
        "setup.py": "import setuptools\nsetuptools.setup()\n",
    }
    hinted = "def fee(total: int) -> int:\n    logging.info('fee')\n" + FEE.partition("\n")[2]
    work = {
        **SHOP,
        "src/shop.py": f"import logging\n__version__ = '1.1'\n{hinted}",
        "requirements.txt": "packaging>=24\n",
        "uv.lock": "version = 1\n",
        "noxfile.py": "PYTHONS = ['3.11', '3.12']\n",
        "setup.py": None,
        "releasenotes/notes/tidy.yaml": "other: Tidied.\n",
        "Dockerfile": "FROM scratch\n",
        "web/site.css": "p { margin: 0 }\n",
        "web/badge.ts": "export const badge = () => 1;\n",
        "web/badge.test.ts": "test('badge', () => expect(badge()).toBe(1));\n",
    }
    result = verify(branch(repo, base).write(work))
    assert result.status == 0, result.text
    unknown = [each["path"] for each in result.json["functions"] if each["verdict"] == "unknown"]
    assert unknown == ["web/badge.ts", "web/site.css"]
    assert result.json["suite"]["retired"] == ["tests/test_shop.py::test_old"]
    assert "dead code, which nothing names or exports: src/shop.py::_old" in result.out
    assert "nor Jest collects them: web/badge.test.ts" in result.out

    [error] = verify(repo.write({**base, "web/badge.test.ts": None})).json["errors"]
    assert "web/badge.ts, which no runner measures" in error["message"]


def test_a_refactor_needs_no_flag_and_one_run_of_the_suite(repo):
    result = verify(branch(repo, SHOP).write({"src/shop.py": TIDY_FEE}))
    assert result.status == 0, result.text
    assert result.err.count("Running the suite") == 1


def test_a_slip_in_a_refactor_is_named(repo):
    slip = TIDY_FEE.replace("total < 50", "0 < total < 50")
    [error] = verify(branch(repo, SHOP).write({"src/shop.py": slip})).json["errors"]
    assert "src/shop.py::fee. `fee` behaves differently now" in error["message"]
    assert "--keep" not in str(error)


def test_other_private_state_is_no_refactor(repo):
    code = """
        SEEN = []
        def note(n):
            SEEN.append({})
        class Cart:
            def __init__(self):
                self._last = 0
            def add(self, n):
                self._last = {}
            def last(self):
                return self._last
        """
    test = """
        import shop
        def test_it():
            cart = shop.Cart()
            cart.add(3), shop.note(4)
            assert (cart.last(), shop.SEEN) == (3, [4])
        """
    branch(repo, {"src/shop.py": code.format("n", "n"), "tests/test_shop.py": test})
    [error] = verify(repo.write({"src/shop.py": code.format("abs(n)", "abs(n)")})).json["errors"]
    assert "too little of src/shop.py::note, src/shop.py::Cart.add" in error["message"]


def test_a_trailer_on_one_commit_still_has_its_function_replayed(repo):
    slip = TIDY_FEE.replace("total < 50", "0 < total < 50")
    branch(repo, {**SHOP, "src/tax.py": "def tax(n):\n    return n\n"})
    repo.write({"src/shop.py": slip}).commit(KEEP)
    test = "import tax\ndef test_tax():\n    assert tax.tax(2) == 2\n"
    result = verify(
        repo.write({"src/tax.py": "def tax(n: int):\n    return n\n", "tests/test_tax.py": test})
    )
    assert "`fee` behaves differently now" in result.json["errors"][0]["message"]


def test_a_deleted_branch_that_no_call_took_and_input_that_cannot_vary_need_the_trailer(repo):
    special = FEE.replace("\n", "\n    if hasattr(total, 'is_free'):\n        return 0\n", 1)
    mask = "def mask(stream):\n    return int(stream.read()) & {}\n"
    test = "import io, shop\ndef test_mask():\n    assert shop.mask(io.StringIO('7')) == 7\n"
    branch(repo, {**SHOP, "src/shop.py": special + mask.format(255), "tests/test_mask.py": test})
    repo.write({"src/shop.py": TIDY_FEE + mask.format(65535)})
    [error] = verify(repo).json["errors"]
    assert "too little of src/shop.py::fee, src/shop.py::mask to call" in error["message"]
    repo.commit(KEEP)
    repo.write({"requirements.txt": "packaging\n"}).commit()
    assert verify(repo).status == 0


def test_a_trailer_speaks_only_for_what_no_other_commit_changed(repo):
    def module(**results):
        functions = (f"def {name}(x):\n    return {value}\n" for name, value in results.items())
        return {"src/m.py": "".join(functions)}

    def kept():
        trailers = read_trailers(change_of(repo))
        return "all" if trailers.on_all else {unit.name for unit in trailers.kept}

    branch(repo, module(a="x", b="x")).write(module(a="+x", b="+x")).commit(KEEP.lower())
    assert kept() == "all"
    repo.write(module(a="+x", b="x * 2", c="x * 3"))
    assert kept() == {"a"}
    repo.commit()
    assert kept() == {"a"}
    repo.write(module(a="+x", b="x * 2", renamed="x * 3")).commit(KEEP)
    assert "renamed" not in kept()


REMOVED = {
    "_helper": ("def _helper(): return 1", ""),
    "unused": ("def unused(): return 2", ""),
    "Unused": ("class Unused:\n    def run(self): return 3", ""),
    "LIMIT": ("LIMIT = 4", ""),
    "cached": ("@functools.cache\ndef cached(): return 5", ""),
    "home": ("@app.get('/')\ndef home(): return 6", "`@app.get` may have registered it"),
    "listed": ("__all__ = ['listed']\ndef listed(): return 7", "src/shop/m.py exported it"),
    "offered": ("def offered(): return 8", "src/shop/__init__.py exported it"),
    "called": ("def called(): return 9", "src/shop/user.py still names it"),
    "view": ("def view(): return 10", "src/shop/urls.py registered it"),
    "main": ("def main(): return 11", "setup.cfg named it"),
    "Order": ("class Order(models.Model):\n    size = 1", "its base class may have registered it"),
    "install()": ("install(12)", "it ran on import"),
}


@pytest.mark.parametrize("is_installable", [False, True])
def test_code_that_is_exported_registered_or_named_is_not_dead(repo, is_installable):
    imports = "import functools\nfrom django.db import models\n"
    base = {
        "src/shop/m.py": imports + "\n".join(code for code, _ in REMOVED.values()),
        "src/shop/plain.py": "def public(): return 13\n",
        "src/shop/__init__.py": "from .m import offered\n",
        "src/shop/user.py": "def use(m):\n    return m.called()  # Not `unused`.\n",
        "src/shop/urls.py": "ROUTES = [m.view]\n",
        "setup.cfg": "[options.entry_points]\nconsole_scripts = shop = shop.m:main\n",
        **({"setup.py": "import setuptools\n"} if is_installable else {}),
    }
    emptied = dict.fromkeys(["src/shop/m.py", "src/shop/plain.py", "src/shop/__init__.py"], "")
    branch(repo, base).write({**emptied, "src/shop/urls.py": "ROUTES = []\n", "setup.cfg": ""})
    found = {each.unit.name: each.why_alive for each in change_of(repo).removals}
    assert bool(found.pop("public")) == is_installable
    assert found == {name: why for name, (_, why) in REMOVED.items()}


def test_a_route_may_not_go_with_its_test_even_under_the_trailer(repo):
    route = "def route(f):\n    return f\n"
    test = "def test_home():\n    assert shop.home() == 1\n"
    base = {
        "src/shop.py": f"{FEE}{route}@route\ndef home():\n    return 1\n",
        "tests/test_shop.py": SHOP["tests/test_shop.py"] + test,
    }
    branch(repo, base).write({**SHOP, "src/shop.py": FEE + route}).commit(KEEP)
    report = verify(repo).json
    assert "src/shop.py::home (`@route` may have registered it)" in report["errors"][0]["message"]
    assert "test_home passed on the base, is gone" in report["suite"]["problems"][0]["message"]
