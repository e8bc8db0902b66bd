"""Old and new code side by side, on inputs that no test chose."""

import os
from textwrap import dedent

import pytest

from tests.support.branch import branch
from tests.support.loopback import serving
from tests.support.repo import DRAFT, Repo

HEAD = """
import asyncio, socket, sqlite3, sys, time, uuid
from decimal import Decimal
KEY = uuid.uuid4().hex
def stripped(function):
    def wrapper(text):
        return function(text.strip())
    wrapper.__wrapped__ = function
    return wrapper
"""
# Each is the old code, what is replaced in it, its replacement, and what the test asserts.
REFACTORS = {
    "pages": (
        "def pages(total, size):\n    return max(1, (total + size - 1) // size)",
        "max(1, (total + size - 1) // size)",
        "-(-total // size)",
        "pages(25, 10) == 3",
    ),
    "fee": (
        "def fee(items):\n    return 0 if sum(i['price'] * i['n'] for i in items) >= 5000 else 9",
        ">=",
        ">",
        "fee([{'price': 100, 'n': 2}]) == 9",
    ),
    "Cart.total": (
        "class Cart:\n    def __init__(self, prices):\n        self._p = prices\n"
        "    def total(self):\n        return sum(self._p) or None",
        " or None",
        "",
        "Cart([5, 6]).total() == 11",
    ),
    "wait": (
        "async def wait(n):\n    await asyncio.sleep(0)\n    return abs(n) + 1",
        "abs(n)",
        "n",
        "asyncio.run(wait(2)) == 3",
    ),
    "evens": (
        "def evens(xs):\n    for x in xs:\n        if x % 2 == 0:\n            yield x",
        "if x %",
        "if x and x %",
        "list(evens([1, 2])) == [2]",
    ),
    "rows": (
        "def rows(db, least):\n    return sum(r[0] >= least for r in db.execute('values (1), (9)'))",
        ">=",
        ">",
        "rows(sqlite3.connect(':memory:'), 3) == 1",
    ),
    "top": (
        "def top(xs):\n    return sorted(xs)[-1]",
        "return sorted(xs)",
        "xs.sort(); return xs",
        "top([1, 2]) == 2",
    ),
    "age": (
        "def age(n):\n    if n > 150: raise ValueError(n)\n    return n + 1",
        "ValueError",
        "KeyError",
        "age(3) == 4",
    ),
    "label": (
        "def _cut(text):\n    return text[:8]\ndef label(text):\n    return _cut(text) + '!'",
        "[:8]",
        "[:9]",
        "label('abc') == 'abc!'",
    ),
    "Tank.is_full": (
        "class Tank:\n    def __init__(self, n):\n        self._n = n\n"
        "    @property\n    def is_full(self):\n        return self._n >= 40",
        ">=",
        ">",
        "Tank(3).is_full is False",
    ),
    "span": (
        "def span(n):\n    if n > 5:\n        return [5, n]\n    return [n, 5]",
        "[5, n]\n    return [n, 5]",
        "(5, n)\n    return (n, 5)",
        "list(span(7)) == [5, 7]",
    ),
    "tip": (
        "def tip(bill, rate=2):\n    return rate if bill >= 20 else 0",
        ">=",
        ">",
        "tip(Decimal('3')) == 0",
    ),
    # These behave as they did, or cannot be compared.
    "ticket": (
        "def ticket(n):\n    return {'id': uuid.uuid4().hex, 'at': time.time(), 'n': n * 2}",
        "n * 2",
        "n + n",
        "ticket(2)['n'] == 4",
    ),
    "signed": ("def signed(n):\n    return KEY, n * 2", "n * 2", "n + n", "signed(2)[1] == 4"),
    "say": (
        "def say(n):\n    print(n)\n    return n",
        "print(n)",
        "sys.stdout.buffer.write(b'%d\\n' % n)",
        "say(2) == 2",
    ),
    "shout": (
        "def shout(text):\n    return text.strip().upper()",
        "def shout(text):\n    return text.strip()",
        "@stripped\ndef shout(text):\n    return text",
        "shout('a') == 'A'",
    ),
    "tags": (
        "def tags(xs):\n    return list(set(xs))",
        "set(xs)",
        "dict.fromkeys(xs)",
        "sorted(tags(['a', 'b', 'a', 'cc'])) == ['a', 'b', 'cc']",
    ),
    "first": (
        "def first(xs):\n    return xs[0]",
        "xs[0]",
        "next(iter(xs), None)",
        "first([4, 5]) == 4",
    ),
    "Box.size": (
        "class Box:\n    def __init__(self, n):\n        self._a = n\n"
        "    def size(self):\n        return self._a * 2",
        "_a = n\n    def size(self):\n        return self._a * 2",
        "_a = [n, n]\n    def size(self):\n        return sum(self._a)",
        "Box(2).size() == 4",
    ),
    "spin": (
        "def spin(n):\n    while n != 4:\n        n += 1\n    return n * 2",
        "n * 2",
        "2 * n",
        "spin(2) == 8",
    ),
    "slow": (
        "def slow(a, b, c):\n    return sum(range(1_000_000)) + a * 2",
        "a * 2",
        "2 * a",
        "slow(1, 2, 3) == 499999500002",
    ),
    "save": (
        "def save(name):\n    return open(name, 'w').write('a' * 2)",
        "'a' * 2",
        "2 * 'a'",
        "save('/dev/null') == 2",
    ),
}
WRITES_A_LOG = "import os\nopen(f'{os.getpid()}.log', 'w').close()\n"
DIFFERENCES = {
    "pages": ("pages(0, 10)", "1", "0"),
    "fee": ("fee([{'price': 100, 'n': 50}])", "0", "9"),
    "Cart.total": ("Cart(prices=[]).total()", "None", "0"),
    "wait": ("await wait(-1)", "2", "0"),
    "evens": ("evens([0])", "iter([0])", "iter([])"),
    "rows": ("rows(db, 1)", "2", "1"),
    "top": ("top([1, 0])", "leaving xs as [1, 0]", "leaving xs as [0, 1]"),
    "Tank.is_full": ("Tank(n=40).is_full", "True", "False"),
    "span": ("span(0)", "[0, 5]", "(0, 5)"),
    "tip": ("tip(Decimal('20'))", "2", "0"),
    "age": ("age(151)", "raising ValueError", "raising KeyError"),
}


def project(names):
    """The base and the work, with a test for each of these refactors."""
    old, new, tests = [HEAD], [HEAD], ["from shop import *\n"]
    for number, name in enumerate(names):
        code, was, now, check = REFACTORS[name]
        old.append(code)
        new.append(code.replace(was, now))
        tests.append(f"def test_{number}():\n    assert {check}")
    return {"shop.py": "\n".join(old), "test_shop.py": "\n".join(tests)}, {
        "shop.py": "\n".join(new)
    }


def keep(repo, *args):
    return repo.cadence("verify", "changes", "--base", "HEAD", "--keep", *args)


@pytest.fixture(scope="module")
def refactored(tmp_path_factory):
    slips = project([*DIFFERENCES, "label"])
    return keep(branch(Repo(tmp_path_factory.mktemp("slips")), *slips), "--json")


@pytest.fixture(scope="module")
def harmless(tmp_path_factory):
    names = [name for name in REFACTORS if name not in (*DIFFERENCES, "label")]
    return keep(branch(Repo(tmp_path_factory.mktemp("harmless")), *project(names)), "--json")


def found(result, function):
    return [each for each in result.json["differences"] if each["function"] == function]


@pytest.mark.parametrize("function", DIFFERENCES)
def test_a_slip_in_a_refactor_is_shown_as_a_small_call(refactored, function):
    first = found(refactored, function)[0]
    assert (first["call"], first["was"], first["now"]) == DIFFERENCES[function]
    assert (refactored.status, first["refuses"], first["pinned"]) == (1, True, False)


@pytest.mark.parametrize("function", sorted(DIFFERENCES.keys() - {"top"}))
def test_the_advised_assertion_passes_on_the_old_code_and_fails_on_the_new(refactored, function):
    assertion = found(refactored, function)[0]["assertion"]
    check = (
        f"async def check(db):\n    {assertion}\nasyncio.run(check(sqlite3.connect(':memory:')))"
    )
    base, work = project([function])
    exec(f"{base['shop.py']}\n{check}", {"pytest": pytest})
    with pytest.raises((AssertionError, KeyError)):
        exec(f"{work['shop.py']}\n{check}", {"pytest": pytest})


def test_a_new_type_of_result_is_shown_once(refactored):
    assert len(found(refactored, "span")) == 1


def test_a_private_function_is_reached_through_its_caller(refactored):
    assert (len(found(refactored, "label")[0]["now"]), found(refactored, "_cut")) == (12, [])


@pytest.mark.parametrize(
    "function", ["ticket", "signed", "say", "tags", "first", "Box.size", "spin", "slow"]
)
def test_what_is_unsteady_private_or_was_a_crash_is_no_difference(harmless, function):
    assert found(harmless, function) == []
    assert f"shop.py::{function}" in harmless.json["replay"]["compared"]


def test_a_function_with_effects_or_new_decorators_is_named_as_not_compared(harmless):
    assert harmless.json["replay"]["not_compared"] == {
        "shop.py::save": "it writes files, starts processes or uses the network",
        "shop.py::shout": "its decorators changed, and no test reaches it through a caller",
    }


def test_the_advice_pins_the_old_result_and_a_person_can_declare_the_input_invalid(repo):
    branch(repo, *project(["pages", "tip"]))
    refused = keep(repo)
    assert "pages(0, 10): was 1, now 0" in refused.out
    assert "assert pages(0, 10) == 1" in refused.out
    assert "--invalid 'pages: total == 0'" in refused.out
    assert "tip: bill == Decimal(" in refused.out

    declarations = ["pages: total < 1 or size < 1", "tip: bill == Decimal('20') and rate != 0"]
    accepted = keep(repo, *(f"--invalid={each}" for each in declarations))
    assert accepted.status == 0, accepted.text
    assert "pages: total < 1 or size < 1" in accepted.out
    assert "No difference from the base was found in" in accepted.out
    assert keep(repo, "--invalid", "total <").status == 2


def test_a_keep_criterion_is_refused_and_no_value_is_committed(repo):
    base, work = project(["pages", "label"])
    repo.base(base).approved("- kind: keep\n- tests: test_shop.py::test_0", "", files="`*.py`")
    new_test = """
        import pytest, shop
        @pytest.mark.ac("AC-2")
        def test_it():
            assert shop.label("a" * 9) == "a" * 9 + "!"
        """
    repo.write({**work, "test_new.py": new_test})

    result = repo.settle("--waive", "AC-1", "--reason", "Agreed")
    assert result.criterion()["checks"]["failed_before"]["how"] == "difference"
    assert result.criterion("AC-2")["verdict"] == "proven"
    assert {each["function"]: each["refuses"] for each in result.json["differences"]} == {
        "pages": True,
        "label": False,
    }
    stored = repo.read(DRAFT.replace("DRAFT.md", "SUMMARY.json"))
    assert ("pages(0" in stored, result.json["replay"]["calls"] > 0) == (False, True)


def test_a_feature_shows_only_what_no_test_pins_and_each_survivor_gets_its_input(repo):
    old = "def fee(total):\n    if total == 0:\n        return 0\n    return 5\n"
    new = "def fee(total):\n    if total >= 50:\n        return 1\n    return 5\n"
    test = "from shop import fee\ndef test_it():\n    assert (fee(80), fee(10)) == (1, 5)\n"
    result = branch(repo, {"shop.py": old}, {"shop.py": new, "test_shop.py": test}).cadence(
        "verify", "changes", "--base", "HEAD", "--json"
    )
    differences = [(each["call"], each["pinned"]) for each in result.json["differences"]]
    assert (result.status, differences) == (0, [("fee(0)", False), ("fee(80)", True)])
    inputs = {
        each["after"].strip(): each["input"] for each in result.json["criteria"][0]["survivors"]
    }
    assert inputs["if total > 50:"] == "fee(50)"


def test_one_cause_is_shown_once_and_an_unchanged_branch_does_not_unpin_it(repo):
    old = """
        def size(n, unit="B"):
            space = ""
            if len(unit) > 1:
                space = " "
            return f"{n}{space}{unit}"
        def label(n):
            return size(n) + "!"
        """
    new = old.replace('f"{n}{space}{unit}"', 'f"{n + 100 // n}{space}{unit}"')
    test = "from shop import *\ndef test_it():\n    assert (size(5), label(5)) == ('25B', '25B!')\n"
    branch(repo, {"shop.py": old}, {"shop.py": new, "test_shop.py": test})
    differences = repo.cadence("verify", "changes", "--base", "HEAD", "--json").json["differences"]
    assert [each["call"] for each in differences if not each["pinned"]] == ["size(0)"]


def test_a_difference_is_found_where_each_run_takes_a_new_process(repo):
    base, work = project(["rows"])
    # Forks would share the file that collecting the tests has written.
    branch(repo, {**base, ".gitignore": "*.log", "conftest.py": WRITES_A_LOG}, work)
    assert "rows(db, 1): was 2, now 1" in keep(repo).out


def test_a_system_without_forks_says_what_was_not_compared(repo, monkeypatch):
    branch(repo, *project(["pages"]))
    monkeypatch.delattr(os, "fork")
    assert "shop.py::pages: this system cannot fork" in keep(repo).out


def test_a_replay_reaches_no_server_that_the_test_did(repo):
    with serving() as server:
        code = dedent(f"""
            import os, urllib.request
            def ping(n):
                os.environ["no_proxy"] = "*"
                if n != 7:
                    urllib.request.urlopen("{server.url}/varied", b"{{}}")
                return n * 2
            """)
        test = "from shop import ping\ndef test_it():\n    assert ping(7) == 14\n"
        branch(
            repo,
            {"shop.py": code, "test_shop.py": test},
            {"shop.py": code.replace("n * 2", "n + n")},
        )
        result = keep(repo, "--json")
    assert (result.json["replay"]["calls"], server.requests) == (1, [])
