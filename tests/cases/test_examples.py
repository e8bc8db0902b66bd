"""Examples in a DRAFT, from approval to `verify phase`, with real runs."""

import html
import json
import re
from textwrap import dedent, indent

import pytest

from tests.support.repo import DRAFT, PYPROJECT, Repo, draft_text

pytestmark = pytest.mark.usefixtures("without_replay", "without_survivors")

OLD = "def price(n):\n    return n * 2\n\ndef name():\n    return 'shop'\n"
NEW = (
    OLD.replace("* 2", "* 3")
    + """
LIMIT = 40

def seconds(text):
    if text[-1] not in "sh":
        raise ValueError("no unit")
    return int(text[:-1]) * {"s": 1, "h": 3600}[text[-1]]

def greet(who):
    print("Hello, " + who)

async def halve(n):
    return n // 2
"""
)
CONFTEST = """
    import pytest

    made = []

    @pytest.fixture(scope="session")
    def cart():
        made.append(1)
        assert len(made) == 1
        return 2
"""
BASE = {
    "src/shop.py": OLD,
    "tests/conftest.py": CONFTEST,
    "tests/test_old.py": "import shop\n\ndef test_name(cart):\n    assert shop.name() == 'shop'\n",
}


def example(code):
    return f"- example:\n  ```python\n{indent(dedent(code).strip(), '  ')}\n  ```\n"


DOCTEST = example("""
    >>> from shop import seconds
    >>> seconds("90s"), seconds("2h")
    (90, 7200)
    >>> seconds("2")
    Traceback (most recent call last):
    ValueError: no unit
""")
FUNCTIONS = example("""
    import pytest
    from shop import price

    @pytest.mark.parametrize("extra", [0, 1])
    def test_price(cart, extra):
        assert price(cart + extra) == 6 + 3 * extra
""")
PRINTS = example(">>> from shop import greet\n>>> greet('Bo')\nHello, Bo")
AWAITS = example("from shop import halve\nassert await halve(9) == 4")
CONSTANT = example(">>> import shop\n>>> shop.LIMIT\n40")
KEPT = example("import shop\nassert shop.name() == 'shop'")


def line_of(repo, text):
    return next(n for n, line in enumerate(repo.read(DRAFT).split("\n"), 1) if text in line)


def test_examples_alone_settle_a_phase_and_guard_it_until_they_are_replaced(repo):
    repo.base(BASE).approved(DOCTEST, FUNCTIONS, PRINTS, AWAITS, CONSTANT)
    repo.write({"src/shop.py": NEW})
    settled = repo.settle()
    assert settled.refused == []
    assert {each["verdict"] for each in settled.json["criteria"]} == {"proven"}
    assert {each["verdict"] for each in settled.json["functions"]} == {"proven"}
    assert "/copy/" not in json.dumps(settled.json)
    repo.commit()

    repo.edit("src/shop.py", "40", "50")
    assert "meet the example, or retire it" in repo.cadence("verify", "phase", "--all").text

    # To edit the settled example along with the code frees nothing.
    repo.edit(DRAFT, "  40\n", "  50\n")
    repo.cadence("report")
    page = html.unescape(re.sub("<[^>]*>", "", repo.read(".cadence/local/report.html")))
    assert '>>> seconds("90s"), seconds("2h")' in page
    assert re.search(r">>> shop.LIMIT\s+\d+40\n", page)
    assert "cannot be shown" not in page
    assert "edited after settle" in repo.cadence("verify", "phase", "--all").text
    later = ".cadence/phases/02-more/02-01-DRAFT.md"
    raised = CONSTANT.replace("40", "50")
    repo.approved(raised, path=later)
    assert f"{DRAFT}::test_AC5" in repo.cadence("settle").text

    repo.edit(DRAFT, "  50\n", "  40\n")
    repo.write({later: draft_text(raised + "- replaces: 01-01/AC-5")})
    assert repo.cadence("draft", "approve").status == 0
    settled = repo.cadence("settle")
    assert settled.status == 0, settled.text
    repo.git("mv", ".cadence/phases/01-work", ".cadence/phases/01-renamed")
    verified = repo.cadence("verify", "phase", "--all")
    assert verified.status == 0, verified.text
    assert "replaced by 02-01/AC-1" in verified.text


def test_approval_says_what_the_examples_do_on_the_base(repo):
    keep = "- kind: keep\n"
    criteria = (DOCTEST, KEPT, keep + KEPT, keep + FUNCTIONS, "")
    repo.base(BASE).write({DRAFT: draft_text(*criteria), "src/shop.py": NEW}).cadence("init")
    found = repo.cadence("draft", "approve", "--json").json["examples"]
    results = {each["id"]: each["on_base"] for each in found}
    assert results == {"AC-1": "failed", "AC-2": "passed", "AC-3": "passed", "AC-4": "failed"}
    warned = re.findall(r"Warning: (AC-\d)", repo.cadence("draft", "approve").out)
    assert warned == ["AC-2", "AC-4"]


def test_approval_asks_for_a_linked_test_only_where_there_is_no_other_proof(repo):
    criteria = (KEPT, "- kind: manual", "", "- run: `true`", "")
    repo.base(BASE).write({DRAFT: draft_text(*criteria)}).cadence("init")
    step = repo.cadence("draft", "approve").out.splitlines()[-1]
    assert "until its examples pass" in step
    assert step.endswith('Link a test to AC-3, AC-5, with @pytest.mark.ac("AC-3").')


def test_a_failing_example_makes_no_old_test_of_its_neighbours(repo, without_units):
    repo.base(BASE).approved(DOCTEST, FUNCTIONS).write({"src/shop.py": NEW.replace("3600", "360")})
    refused = repo.settle().json
    assert [each["verdict"] for each in refused["criteria"]] == ["unproven", "proven"]
    assert (refused["suite"]["changed_expectations"], refused["suite"]["failed_on_base"]) == (
        {},
        [],
    )


@pytest.fixture(scope="module")
def unbuilt(tmp_path_factory):
    """A DRAFT whose code is not written yet."""
    missing = example("from nowhere import x\n\ndef test_price():\n    assert x == 1")
    apart = example("secret = 1\n\ndef test_has():\n    assert secret") + example(
        "def test_lacks():\n    assert 'secret' not in globals()"
    )
    repo = Repo(tmp_path_factory.mktemp("unbuilt")).base(BASE)
    repo.write({DRAFT: draft_text(FUNCTIONS, missing, apart, "- kind: keep\n" + KEPT)})
    assert repo.cadence("init").status == 0
    return repo


def test_an_example_that_fails_or_cannot_import_stops_nothing_else(unbuilt):
    result = unbuilt.pytest("tests")
    assert "3 failed, 4 passed" in result.out
    assert [result.first_no(name) for name in ("AC-1", "AC-2", "AC-4")] == ["passed"] * 2 + [None]
    assert f"{DRAFT}:{line_of(unbuilt, 'assert price')}: AssertionError" in result.out
    assert "where 4 = price((2 + 0))" in result.out
    assert f"FAILED {DRAFT}::test_price_2 - ModuleNotFound"[:60] in result.out


def test_explain_shows_an_example_as_it_was_written_and_the_call_that_met_each_value(
    repo, without_units
):
    steps = 'And "90s" is more than 89, and "2" is a ValueError\n'
    limit = example("from shop import seconds\nassert seconds('89s') == 89")
    repo.base(BASE).write({DRAFT: draft_text(steps + DOCTEST + limit)}).cadence("init")
    explain = ("verify", "coverage", "--explain", "AC-1")
    wrong = repo.write({"src/shop.py": NEW.replace("no unit", "what?")}).cadence(*explain).out
    line = line_of(repo, '>>> seconds("2")')
    assert f"::test_AC1 failed at line {line} (" in wrong
    assert f'{line} | >>> seconds("2")' in wrong
    text = repo.write({"src/shop.py": NEW}).cadence(*explain, "--full").out
    assert re.search(r"ValueError +the outcome of seconds\('2'\)", text)
    assert re.search(r"89 +(the outcome of )?seconds\('89s'\)", text)
    assert "_doctest" not in wrong + text


def test_plain_pytest_takes_an_example_by_its_id_or_all_by_a_setting(unbuilt):
    assert "1 passed in" in unbuilt.plain_pytest().stdout
    by_id = unbuilt.plain_pytest(f"{DRAFT}::test_price[1]", "tests")
    assert "1 failed, 1 passed in" in by_id.stdout
    options = (
        "-o",
        "cadence_examples=true",
        "-p",
        "xdist.plugin",
        "-n2",
        "-k",
        "AC-3 or test_name",
    )
    assert "3 passed in" in unbuilt.plain_pytest(*options).stdout


DOCTESTS = {
    ">>> for n in (1, 2):\n...     n\n1\n2": "PASSED",
    ">>> x = 1; x + 1  # A sum.\n2\n>>> _ + 1\n3": "PASSED",
    ">>> list(range(20))  # doctest: +ELLIPSIS\n[0, 1, ..., 19]": "PASSED",
    ">>> print('a\\n\\nb')\na\n<BLANKLINE>\nb": "PASSED",
    ">>> if 1:\n...     {}[1]\nTraceback (most recent call last):\nKeyError: 1": "PASSED",
    ">>> 1 / 0  # doctest: +SKIP\n>>> getfixture('cart')\n2": "PASSED",
    "text = '''a\n>>> b'''\nassert text == 'a\\n>>> b'": "PASSED",
    ">>> '1'\n1": "FAILED",
    ">>> 1": "FAILED",
    ">>> 1\nTraceback (most recent call last):\nKeyError: 1": "FAILED",
    ">>> {}[2]\nTraceback (most recent call last):\nKeyError: 1": "FAILED",
    ">>> [][1]\nTraceback (most recent call last):\nKeyError: 1": "FAILED",
    "assert (": "FAILED",
}


def test_a_doctest_means_what_it_does_at_a_prompt(repo):
    repo.base(BASE).write({DRAFT: draft_text(*map(example, DOCTESTS))})
    printed = repo.plain_pytest("-v", DRAFT).stdout
    assert "contextlib" not in printed
    outcomes = re.findall(r"::test_AC\d+ (\w+) ", printed)
    assert dict(zip(DOCTESTS, outcomes, strict=True)) == DOCTESTS


def test_shards_and_workers_share_out_the_examples(repo, without_units):
    asynchronous = example("""
        import pytest, shop

        @pytest.mark.asyncio
        async def test_halve(cart):
            assert await shop.halve(cart) == 1
    """)
    plugins = 'addopts = "-p xdist.plugin -p pytest_asyncio.plugin"\n'
    repo.base(BASE | {"pyproject.toml": PYPROJECT + plugins})
    repo.write({DRAFT: draft_text(DOCTEST, asynchronous)}).cadence("init")
    repo.write({"src/shop.py": NEW})
    assert "2 passed" in repo.plain_pytest("--cadence-shard=1/2", "-n1").stdout
    assert "1 passed" in repo.plain_pytest("--cadence-shard=2/2").stdout
    merged = repo.cadence("verify", "coverage", "--shards", ".cadence/local/shards", "--json")
    assert [each["verdict"] for each in merged.json["criteria"]] == ["passing"] * 2


def test_hypothesis_gets_new_inputs_whatever_the_profile_and_says_how_to_repeat(repo):
    profile = """
        from hypothesis import Phase, settings

        settings.register_profile("tame", derandomize=True, phases=[Phase.explicit], max_examples=1)
        settings.load_profile("tame")
    """
    generated = example("""
        from hypothesis import given, strategies
        from shop import price

        @given(strategies.integers(0, 10**6))
        def test_triples(n):
            assert price(n) == 3 * n
    """)
    plugin = 'addopts = "-p _hypothesis_pytestplugin --hypothesis-seed=7"\n'
    repo.base(BASE | {"conftest.py": profile, "pyproject.toml": PYPROJECT + plugin})
    repo.write({DRAFT: draft_text(generated)}).cadence("init")
    repo.edit("src/shop.py", "n * 2", "n * 3 if n < 100 else 0")
    steps = []
    for _ in range(2):
        result = repo.cadence("verify", "coverage", "--json")
        steps.append(result.criterion()["checks"]["passed"]["next"])
    assert "Hypothesis chose n=100." in steps[0]
    assert steps[0] != steps[1]
    arguments = re.search(r"`pytest (.+)`", steps[0])[1].split()
    assert arguments[1] in repo.plain_pytest(*arguments).stdout
    assert not (repo.root / ".hypothesis" / "examples").exists()


def test_hypothesis_proves_a_criterion_from_an_example_or_from_a_file(repo, without_units):
    """Hypothesis reads the product's source for constants, which is no search of its text."""
    code = """
        from hypothesis import Phase, given, settings, strategies
        from shop import price

        @settings(max_examples=15, phases=[Phase.generate])
        @given(strategies.integers(0, 10**6))
        def test_ac2(n):
            assert price(n) == 3 * n
    """
    repo.base(BASE).approved(example(code), "")
    repo.write({"src/shop.py": OLD.replace("* 2", "* 3"), "tests/test_price.py": code})
    assert [each["verdict"] for each in repo.settle().json["criteria"]] == ["proven"] * 2


def test_a_hook_cannot_drop_an_example_in_favour_of_another_test(repo):
    hook = """
        def pytest_pycollect_makeitem(name):
            return [] if name == "test_price" else None
    """
    easy = "import shop\n\ndef test_ac1():\n    assert shop.price(0) == 0\n"
    repo.base(BASE).write({DRAFT: draft_text(FUNCTIONS)}).cadence("init")
    repo.write({"tests/conftest.py": dedent(CONFTEST) + dedent(hook), "tests/test_easy.py": easy})
    assert repo.pytest().first_no() == "linked"


@pytest.mark.parametrize(
    ("code", "status", "marked", "said"),
    [
        ("x = 1\nassert x ==", 1, "assert x", "not valid Python"),
        (">>> 1\n1\n>>> f(\n2", 1, ">>> f(", "not valid Python"),
        (">>> 1\n1\n>>>2\n2", 1, ">>>2", "lacks blank"),
        ("x = 1\nfrom os import *\nassert x", 1, "from os", "import *"),
        ("import shop\nshop.price(1)", 0, "```python", "checks nothing"),
        (">>> price(1)", 0, "```python", "checks nothing"),
        ("assert True", 0, "```python", "checks nothing"),
    ],
)
def test_draft_check_names_the_line(repo, code, status, marked, said):
    result = repo.write({DRAFT: draft_text(example(code))}).cadence("draft", "check", DRAFT)
    assert min(result.status, 1) == status
    assert f"DRAFT.md:{line_of(repo, marked)}:" in result.text
    assert said in result.text
