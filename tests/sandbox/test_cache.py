"""Findings are reused only if nothing has changed, and then are just what a cold run finds."""

import os
import random
import stat
from unittest import mock

import pytest

from cadence.evidence.verdict import reuse
from cadence.evidence.verdict.full import Findings
from cadence.model.draft import Criterion
from cadence.model.proof import Check, CriterionProof, Survivor, UnitProof
from cadence.sandbox.copying.snapshot import snapshot_of
from cadence.sandbox.fingerprint import _import_folders, fingerprint
from cadence.workspace import cache
from cadence.workspace.cache import Cache, user_cache
from tests.support.branch import branch, needs_landlock, verify

pytestmark = needs_landlock
SHOP = "def fee(total):\n    return 0 if total >= 50 else 5\n"
HEAD = "import os\nimport pytest\nimport outer\nimport shop\n\n"
# A setting of 0, from any of three places, leaves only the hollow assertion.
TEST = """
@pytest.mark.ac("AC-1")
def test_fee():
    found = shop.fee(50)
    assert found is not None
    strict = outer.STRICT and int(os.environ["STRICT"]) and int(open("strict.txt").read())
    assert found == 0 or not strict
"""


@pytest.fixture
def entries(tmp_path, monkeypatch):
    """Turns the cache on, in a folder of its own. It gives a function that lists the entries."""
    for name in ("CI", "CADENCE_NO_CACHE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def own_folders(python, root):
        """This checkout is installed too, and other tests may write in it meanwhile."""
        return [path for path in _import_folders(python, root) if path.is_relative_to(tmp_path)]

    monkeypatch.setattr("cadence.sandbox.fingerprint._import_folders", own_folders)
    return lambda: list((tmp_path / "cache/cadence/findings").glob("*"))


@pytest.fixture
def cold_runs(monkeypatch):
    spy = mock.Mock(wraps=reuse.run_all_checks)
    monkeypatch.setattr(reuse, "run_all_checks", spy)
    return spy


@pytest.fixture
def outer(tmp_path, monkeypatch):
    """A module that is installed outside the project."""
    path = tmp_path / "packages/outer.py"
    path.parent.mkdir()
    path.write_text("STRICT = True\n")
    monkeypatch.setenv("PYTHONPATH", str(path.parent))
    monkeypatch.setenv("STRICT", "1")
    return path


def test_cached_and_cold_verdicts_agree_after_any_edit(
    repo, entries, cold_runs, outer, monkeypatch
):
    """Each edit turns the verdict, and none changes the suite's lines or outcomes.

    Every run of this test tries two of them. Set CADENCE_TEST_SEED to try others.
    """
    work = {"shop.py": SHOP, "test_shop.py": HEAD + TEST, "strict.txt": "1"}
    pytest_ini = {"pytest.ini": "[pytest]\nmarkers = ac\n"}
    branch(repo, {"shop.py": "def fee(total):\n    return 5\n", **pytest_ini}, work, "strict.txt")
    edits = [
        lambda on: outer.write_text(f"STRICT = {on}\n"),
        lambda on: monkeypatch.setenv("STRICT", str(int(on))),
        lambda on: repo.write({"strict.txt": str(int(on))}),
        lambda on: repo.write(
            {"test_shop.py": HEAD + TEST.replace("not strict", "not strict" if on else "strict")}
        ),
    ]
    assert verify(repo).status == 0
    chance = random.Random(int(os.environ.get("CADENCE_TEST_SEED", 0)))
    for edit in chance.sample(edits, 2):
        edit(False)
        cold_runs.reset_mock()
        first, cached = verify(repo), verify(repo)
        assert (cold_runs.call_count, first.status) == (1, 1), first.text
        assert (cached.status, cached.json) == (first.status, first.json)
        edit(True)


def test_settle_reuses_its_dry_run_except_in_ci(repo, entries, cold_runs, outer, monkeypatch):
    repo.base({"src/shop.py": "def fee(total):\n    return 5\n", "strict.txt": "1"}).approved()
    repo.write({"src/shop.py": SHOP, "tests/test_shop.py": HEAD + TEST})
    dry = repo.settle("--dry-run")
    [entry] = entries()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (entry, entry.parent)] == [0o600, 0o700]
    settled = repo.settle()
    assert (settled.status, cold_runs.call_count) == (0, 1), settled.text
    assert settled.json["criteria"] == dry.json["criteria"]
    for name in ("CI", "GITHUB_ACTIONS", "CADENCE_NO_CACHE"):
        with mock.patch.dict(os.environ, {name: "true"}):
            assert user_cache(repo.root) is None


def test_nothing_is_stored_if_the_tests_keep_state_outside(repo, entries, tmp_path):
    log = tmp_path / "log"
    log.touch()
    test = (
        f"import shop\ndef test_fee():\n    open({str(log)!r}, 'a')\n    assert shop.fee(50) == 0\n"
    )
    base = {"shop.py": SHOP, ".cadence/config.toml": f"writable = ['{log}']"}
    assert verify(branch(repo, base, {"test_shop.py": test})).status == 0
    assert entries() == []


def test_the_ci_command_has_no_cache_even_outside_ci(repo, entries, cold_runs):
    test = "import shop\ndef test_fee():\n    assert shop.fee(50) == 0\n"
    assert verify(branch(repo, {"shop.py": SHOP}, {"test_shop.py": test})).status == 0
    stored = entries()
    assert repo.cadence("verify", "branch", "--base", "HEAD").status == 0
    assert (cold_runs.call_count, len(stored), entries()) == (2, 1, stored)


def test_whatever_a_run_is_given_is_in_the_fingerprint(repo, outer, tmp_path, monkeypatch):
    python = tmp_path / "python"
    python.write_text(f"#!/bin/sh\necho {outer.parent}\n")
    python.chmod(0o755)
    (tmp_path / "rates").write_text("1")
    (repo.root / "rates").symlink_to(tmp_path / "rates")
    branch(repo, {"shop.py": SHOP}, {".env": "A=1", "env/pyvenv.cfg": ""}, ".env\nenv/")

    def now():
        with snapshot_of(repo.root) as snapshot:
            return fingerprint(snapshot, str(python))

    edits = [
        lambda: repo.edit("shop.py", "50", "51"),
        lambda: (repo.root / "shop.py").chmod(0o755),
        lambda: repo.git("add", "shop.py"),
        lambda: repo.git("tag", "v1"),
        lambda: repo.write({".env": "A=2"}),
        lambda: repo.write({"env/lib/new.py": ""}),
        lambda: (tmp_path / "rates").write_text("22"),
        lambda: outer.write_text("STRICT = False\n"),
        lambda: monkeypatch.setenv("STRICT", "0"),
    ]
    random.Random(0).shuffle(edits)
    seen = [now()]
    for edit in edits:
        edit()
        seen.append(now())
    assert len(set(seen)) == len(seen)
    repo.write({"__pycache__/shop.cpython-311.pyc": ""}).git("status")
    assert now() == seen[-1]


def test_doubts_and_secrets_are_not_stored():
    def survived(observed):
        survivor = Survivor("shop.py", 2, "token = read()", "token = None", "", observed)
        unit = UnitProof("shop.py", "login", 1, "unchecked", "", survivors=(survivor,))
        return Findings((), (unit,))

    assert not reuse._holds_a_secret(survived("`fee(50)` gives 0, and the mutant 5"))
    assert reuse._holds_a_secret(survived("`login(password='hunter2!x')` gives 0"))
    unsure = CriterionProof(Criterion("AC-1", ""), {"sensitive": Check("unknown")})
    assert reuse._has_doubts(Findings([unsure]))
    assert not reuse._has_doubts(survived(""))


def test_the_store_drops_what_is_damaged_old_or_too_much(tmp_path, monkeypatch):
    store = Cache(tmp_path / "store")
    for key in ("cut", "old", "sound"):
        store.put(key, b"findings")
    (store.folder / "cut").write_bytes((store.folder / "cut").read_bytes()[:-1])
    os.utime(store.folder / "old", (0, 0))
    (store.folder / "moved").write_bytes((store.folder / "sound").read_bytes())
    found = [store.get(key) for key in ("cut", "old", "moved", "absent", "sound")]
    assert found == [None, None, None, None, b"findings"]

    monkeypatch.setattr(cache, "MOST_BYTES", 1100)
    for path in store.folder.iterdir():
        os.utime(path, (0, path.stat().st_mtime - 1))
    store.put("large", bytes(1000))
    assert [path.name for path in store.folder.iterdir()] == ["large"]
    Cache(store.folder / "large" / "below a file").put("key", b"")
