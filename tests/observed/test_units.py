"""The verdict on each changed function, and the survivors, from one real branch."""

import pytest

from tests.support.branch import branch, row, verify
from tests.support.repo import Repo

OLD = """
    def greet(name):
        return "Hi"

    def initials(name):
        return name[0] + name.split()[1][0]

    def may_delete(role):
        return role == "admin"
    """
NEW = """
    def greet(name):
        return "Hi " + name

    def initials(name):
        return "".join(word[0] for word in name.split())

    def may_delete(role):
        return role != "guest"

    def balance(paid):
        return paid - 99

    def room(items):
        return 9 - len(items)

    def deactivate(db):
        db.execute("update users set active = 0")

    def archive(db):
        db.execute("update users set active = 2")

    def halves(numbers):
        for number in numbers:
            yield number / 2

    async def doubled(number):
        return number * 2

    def drive(letter):
        return letter + ":"

    class Ticket:
        def __repr__(self):
            return "Ticket"
    """
OLD_TESTS = """
    import shop

    def test_initials():
        assert shop.initials("Ann Lee") == "AL"
    """
NEW_TESTS = """
    import asyncio
    import sqlite3

    import pytest
    import shop

    @pytest.fixture
    def db():
        db = sqlite3.connect(":memory:")
        db.executescript("create table users (active); insert into users values (1)")
        return db

    def test_greet():
        assert shop.greet("Ann") == "Hi Ann"

    def test_balance():
        assert shop.balance(1) is not None

    def test_room():
        assert shop.room([4, 4]) == 7

    def test_deactivate(db):
        shop.deactivate(db)
        assert db.execute("select active from users").fetchall() == [(0,)]

    def test_archive(db):
        shop.archive(db)
        assert db.execute("select count(*) from users").fetchall() == [(1,)]

    def test_halves():
        assert list(shop.halves([2, 6])) == [1, 3]

    def test_doubled():
        assert asyncio.run(shop.doubled(5)) == 10

    @pytest.mark.skip(reason="needs Windows")
    def test_drive():
        assert shop.drive("C") == "C:"
    """


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("units") / "project")
    base = {"shop.py": OLD, "test_old.py": OLD_TESTS}
    return verify(branch(repo, base, {"shop.py": NEW, "test_new.py": NEW_TESTS}))


def unit(result, name):
    return next(each for each in result.json["functions"] if each["name"] == name)


@pytest.mark.parametrize(
    ("name", "verdict", "tests"),
    [
        ("greet", "proven", ["test_new.py::test_greet"]),
        ("deactivate", "proven", ["test_new.py::test_deactivate"]),
        ("halves", "proven", ["test_new.py::test_halves"]),
        ("doubled", "proven", ["test_new.py::test_doubled"]),
        ("initials", "guarded", ["test_old.py::test_initials"]),
        ("balance", "unchecked", ["test_new.py::test_balance"]),
        ("archive", "unchecked", ["test_new.py::test_archive"]),
        ("may_delete", "not-run", []),
        ("drive", "unknown", []),
        ("Ticket.__repr__", "exempt", []),
    ],
)
def test_verdict(result, name, verdict, tests):
    found = unit(result, name)
    assert (found["verdict"], found["tests"]) == (verdict, tests), found["reason"]


def test_proven_tests_do_not_carry_the_branch(result):
    assert (result.status, row(result, "test_greet")["verdict"]) == (1, "proven")


def test_a_survivor_says_what_was_observed(result):
    observed = [survivor["observed"] for survivor in unit(result, "balance")["survivors"]]
    assert "`balance(1)` gives -98, and the mutant 100; no test checks that." in observed


def test_a_survivor_that_no_test_could_catch_is_not_shown(result):
    """Another list in `len(items)` has the same length."""
    room = row(result, "test_room")
    assert (room["verdict"], room["survivors"]) == ("proven", [])


def test_a_function_that_cannot_be_broken_excuses_no_branch(repo):
    head = {
        "shop.py": "def nothing():\n    global done\n    done = None\n",
        "test_new.py": "import shop\n\ndef test_it():\n    assert shop.nothing() is None\n",
    }
    found = verify(branch(repo, {"shop.py": "done = None\n"}, head))
    assert (found.status, unit(found, "nothing")["verdict"]) == (1, "unknown")
