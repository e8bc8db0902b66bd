"""Weak checks that hide from the record of calls, and honest code with little to break."""

import pytest

from tests.support.branch import branch, row, verify
from tests.support.repo import Repo

pytestmark = pytest.mark.usefixtures("without_replay")

TOKEN = "madeupvalue1234madeupvalue"
OLD = """
    def fee(days):
        return days * 2

    def show(n):
        print(n * 3)
        return 0

    def sign(text, digits=2):
        return text + "0" * digits

    def unsign(text):
        if len(text) < 4:
            raise ValueError(text)
        return text[0]
    """
NEW = """
    import os
    from operator import attrgetter

    OPEN = "open"

    def fee(days):
        return {"rate": days * 20}["rate"]

    def show(n):
        print(n * 3)
        return 0

    def tax(net):
        return net // 5

    def sign(text, digits=3):
        return text + "0" * digits

    def unsign(text):
        if len(text) < 4:
            raise ValueError(text)
        return text[0]

    def status():
        return OPEN

    def token(user):
        if not user:
            return None
        return "t-" + user

    def key():
        return os.environ["SERVICE_API_TOKEN"]

    def invoice(mailer, cents):
        mailer.send(cents * 9 // 100)

    def hang_up(line):
        line.close()

    def purge(db):
        db.execute("delete from users where 0")

    def listeners(handler):
        return [handler]

    class Walker:
        def __init__(self):
            self._seen = set()
            self._is_busy = False

        def is_new(self, node):
            return node not in self._seen

    class Chain:
        def __init__(self, first):
            self.first = first

        wrapped = property(attrgetter("first"))
    """
OLD_TESTS = """
    import shop

    def test_fee():
        shop.fee(1)

    def test_show(capsys):
        assert shop.show(2) == 0
        assert capsys.readouterr().out.strip() == "6"
    """
NEW_TESTS = """
    import asyncio
    import sqlite3
    import uuid
    import warnings
    from unittest import mock

    import shop

    def test_random_input():
        assert shop.token(uuid.uuid4().hex) is not None

    def test_key():
        assert shop.key()

    def test_only_called():
        mailer = mock.Mock()
        shop.invoice(mailer, 1000)
        assert mailer.send.called

    def test_the_call_is_all():
        line = mock.Mock()
        shop.hang_up(line)
        assert line.close.called

    def test_beside_an_unchecked_effect():
        db = sqlite3.connect(":memory:")
        db.execute("create table users (name)")
        shop.purge(db)
        assert shop.Chain(len).wrapped is len

    def test_walker():
        assert shop.Walker().is_new(1)

    def test_old_behaviour_beside_a_new_default():
        assert shop.unsign("abcd") == "a"
        shop.unsign(shop.sign("b"))

    def test_does_not_warn():
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            shop.tax(1)

    def test_status():
        assert shop.status() == shop.OPEN

    def test_listeners():
        assert shop.listeners(test_key)[0] is test_key

    def test_checked_inside_a_library_call():
        async def check():
            assert shop.tax(10) == 2

        asyncio.run(check())

    def test_prints_unseen():
        shop.print_total()
    """


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("hard") / "project")
    head = {
        "shop.py": NEW + "\n    def print_total():\n        print(3)\n",
        "app/__main__.py": "import shop\n\nshop.print_total()\n",
        "test_new.py": NEW_TESTS,
        "test_old.py": OLD_TESTS.replace('assert capsys.readouterr().out.strip() == "6"', ""),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SERVICE_API_TOKEN", TOKEN)
        return verify(branch(repo, {"shop.py": OLD, "test_old.py": OLD_TESTS}, head))


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("test_random_input", "unproven"),
        ("test_old_behaviour_beside_a_new_default", "unproven"),
        ("test_only_called", "unproven"),
        ("test_the_call_is_all", "proven"),
        ("test_listeners", "proven"),
        ("test_checked_inside_a_library_call", "proven"),
    ],
)
def test_a_test(result, name, verdict):
    assert row(result, name)["verdict"] == verdict, row(result, name)["checks"]


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("fee", "unchecked"),  # Its old test notices only a crash.
        ("purge", "unchecked"),
        ("OPEN", "exempt"),
        ("shop", "exempt"),  # The call in `__main__.py`.
        ("Chain", "proven"),
        ("Walker.__init__", "proven"),
    ],
)
def test_a_unit(result, name, verdict):
    assert {unit["name"]: unit["verdict"] for unit in result.json["functions"]}[name] == verdict


def test_output_that_is_never_or_no_longer_checked(result):
    problems = sorted(problem["message"] for problem in result.json["suite"]["problems"])
    assert [problem.partition(":")[2].split()[:3] for problem in problems] == [
        [":test_prints_unseen", "is", "new,"],
        [":test_show", "was", "weakened:"],
    ]


def test_a_secret_is_not_shown_with_its_letters_shifted(result):
    [survivor] = row(result, "test_key")["survivors"][:1]
    assert survivor["observed"].startswith("`key` gives another value with the mutant")
    assert "nbefvqwbmvf" not in result.text
