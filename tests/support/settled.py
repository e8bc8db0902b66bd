"""Projects with settled work, and clones of them as CI would make."""

import json

from cadence.formats.results.summary import content_hash
from tests.support.repo import DRAFT, Repo

CODE, TESTS = "src/price.py", "tests/test_price.py"
SUMMARY = DRAFT.replace("DRAFT.md", "SUMMARY.json")
SECOND = ".cadence/phases/02-more/02-01-DRAFT.md"
OLD_CODE = "def price(count):\n    return count * 10\n"
NEW_CODE = "def price(count):\n    return count * (8 if count > 9 else 10)\n"
ASSERTION = "assert price(10) == 80"
NEW_TESTS = f"""\
import pytest

from price import price


@pytest.mark.ac("AC-1")
def test_bulk():
    {ASSERTION}


@pytest.mark.ac("AC-2")
@pytest.mark.parametrize("count", [20, 30])
def test_rows(count):
    assert price(count) == count * 8
"""


def settle(repo, *args):
    result = repo.cadence("settle", *args)
    assert result.status == 0, result.text
    repo.commit("Settle")
    return repo


def first_phase(root):
    """`main` has the old code. `work` has 01-01, settled in one commit."""
    repo = Repo(root).base({CODE: OLD_CODE})
    repo.git("checkout", "-q", "-b", "work")
    return settle(repo.approved("", "").write({CODE: NEW_CODE, TESTS: NEW_TESTS}))


def clone(origin, root, *flags):
    """Over a transport, so that commits which no branch holds are left behind."""
    origin.git("clone", "-q", *flags, origin.root.as_uri(), str(root))
    return Repo(root)


def forge(repo, edit, path=SUMMARY):
    """Edit a SUMMARY, and make its hash fit."""
    data = json.loads(repo.read(path))
    edit(data)
    data["contentHash"]["value"] = content_hash(data)
    (repo.root / path).write_text(json.dumps(data))
