"""A real PostgreSQL keeps its state between runs. The `reset` commands are those of the docs."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import pytest

from tests.docs.pages import ROOT, fences
from tests.support.branch import branch, needs_landlock, row, verify

INITDB = next(Path("/usr/lib/postgresql").glob("*/bin/initdb"), None) or shutil.which("initdb")
pytestmark = [
    needs_landlock,
    pytest.mark.skipif(not INITDB, reason="needs PostgreSQL"),
    pytest.mark.usefixtures("without_replay", "without_survivors"),
]
RECIPES = [tomllib.loads(text) for text in fences(ROOT / "docs/sandbox.md", "toml")]
FOR_ALEMBIC, FOR_DJANGO = (each["reset"] for each in RECIPES if "reset" in each)
CONFIG = ".cadence/config.toml"


@pytest.fixture(scope="module")
def server():
    programs = Path(INITDB).parent
    user = None if os.geteuid() else 65534  # PostgreSQL refuses to run as root.
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *args):
            command = [programs / program, "-D", f"{folder}/data", *args]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        if user:
            os.chown(folder, user, -1)
        run("initdb", "--auth=trust", "--username=test", "--no-sync", "--locale=C", "-E", "UTF8")
        run("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F")
        try:
            yield {"PGHOST": "127.0.0.1", "PGPORT": str(port), "PGUSER": "test"}
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture(autouse=True)
def database(server, monkeypatch):
    for name, value in server.items():
        monkeypatch.setenv(name, value)
    for folder in (Path(INITDB).parent, Path(sys.executable).parent):
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    subprocess.run(f"{FOR_ALEMBIC} && {FOR_DJANGO}", shell=True, check=True, capture_output=True)


def revision(number, statement):
    before = repr(str(number - 1)) if number > 1 else None
    header = f"from alembic import op\nrevision = '{number}'\ndown_revision = {before}\n"
    return {
        f"migrations/versions/{number}.py": f"{header}def upgrade():\n    op.execute({statement!r})\n"
    }


DB_FIXTURE = """
import psycopg, pytest

@pytest.fixture
def db():
    with psycopg.connect("dbname=shop_test") as connection:
        yield connection
        connection.rollback()
"""
MIGRATES = """
@pytest.fixture(scope="session", autouse=True)
def schema():
    from alembic import command, config
    command.upgrade(config.Config("alembic.ini"), "head")
"""
ALEMBIC = {
    "alembic.ini": "[alembic]\nscript_location = migrations\n",
    "migrations/env.py": """
        from alembic import context
        from sqlalchemy import create_engine

        with create_engine("postgresql+psycopg:///shop_test").begin() as connection:
            context.configure(connection=connection)
            context.run_migrations()
    """,
    **revision(1, "create table tickets (title text)"),
    "conftest.py": DB_FIXTURE + MIGRATES,
    "store.py": "def add(db):\n    return db.execute(\"insert into tickets values ('a')\").rowcount\n",
    "test_old.py": "import store\ndef test_add(db):\n    assert store.add(db) == 1\n",
}
PRIORITY = {
    **revision(2, "alter table tickets add priority int default 3"),
    "test_new.py": """
        import store

        def test_priority(db):
            store.add(db)
            assert db.execute("select * from tickets").fetchall() == [("a", 3)]
    """,
}
BREAKS_ADD = revision(2, "alter table tickets add owner text not null")


def resetting(command):
    return {CONFIG: f'reset = "{command}"\n'} if command else {}


def test_an_alembic_migration_is_proven(repo):
    result = verify(branch(repo, ALEMBIC | resetting(FOR_ALEMBIC), PRIORITY))
    assert result.status == 0, result.text
    assert repo.plain_pytest().returncode == 0


@pytest.mark.usefixtures("without_units")
def test_without_reset_it_is_unknown_and_the_key_is_named(repo):
    result = verify(branch(repo, ALEMBIC, PRIORITY))
    checks = row(result, "test_priority")["checks"]
    assert (result.status, checks["failed_before"]["result"]) == (1, "unknown")
    assert "`reset`" in checks["failed_before"]["next"]
    assert "no" not in {check["result"] for check in checks.values()}
    assert repo.plain_pytest().returncode == 0


@pytest.mark.parametrize(
    ("reset", "conftest", "says"),
    [
        (FOR_ALEMBIC, DB_FIXTURE + MIGRATES, "is a new failure"),
        ("", DB_FIXTURE + MIGRATES, "`reset`"),
        (f"{FOR_ALEMBIC} && alembic upgrade head", DB_FIXTURE, "is a new failure"),
        ("", DB_FIXTURE, "`reset`"),
    ],
    ids=["reset", "no-reset", "reset-migrates", "no-reset-and-the-same-error"],
)
@pytest.mark.usefixtures("without_units")
def test_a_migration_that_breaks_an_old_test_is_refused(repo, reset, conftest, says):
    branch(repo, {**ALEMBIC, "conftest.py": conftest, **resetting(reset)}, BREAKS_ADD)
    subprocess.run(["alembic", "upgrade", "head"], cwd=repo.root, check=True)
    suite = verify(repo).json["suite"]
    (problem,) = suite["problems"]
    assert (suite["failed_on_base"], says in problem["message"] + problem["next"]) == ([], True)


LEAVES_ITS_ROW = """
    import psycopg, store

    def test_total():
        db = psycopg.connect("dbname=shop_test", autocommit=True)
        db.execute("create table if not exists sales (n int)")
        db.execute("insert into sales values (3)")
        assert store.total(db) {}
        assert db.execute("select count(*) from sales").fetchone() == (1,)
        db.execute("delete from sales")
"""
TOTAL = "def total(db):\n    return 2 * db.execute('select max(n) from sales').fetchone()[0]\n"


@pytest.mark.parametrize(
    ("reset", "check", "sensitive"),
    [
        (FOR_ALEMBIC, "== 6", "yes"),
        (FOR_ALEMBIC, "is not None", "no"),
        ("", "is not None", "unknown"),
    ],
    ids=["honest", "hollow", "no-reset"],
)
def test_rows_that_a_run_leaves_prove_nothing(repo, reset, check, sensitive):
    head = {"store.py": TOTAL, "test_store.py": LEAVES_ITS_ROW.format(check)}
    result = verify(branch(repo, {"store.py": "", **resetting(reset)}, head))
    found = row(result, "test_total")["checks"]["sensitive"]
    assert found["result"] == sensitive
    if reset:
        assert repo.plain_pytest().returncode == 0
    else:
        assert "`reset`" in found["next"]


DJANGO = {
    "settings.py": """
        SECRET_KEY = "x"
        INSTALLED_APPS = ["shop"]
        DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "shop"}}
    """,
    "shop/__init__.py": "",
    "shop/migrations/__init__.py": "",
    "shop/models.py": """
        from django.db import models

        class Plan(models.Model):
            price = models.IntegerField(primary_key=True)
    """,
    "shop/migrations/0001_initial.py": """
        from django.db import migrations, models

        class Migration(migrations.Migration):
            operations = [migrations.CreateModel("Plan", [("price", models.IntegerField(primary_key=True))])]
    """,
}
SEEDED = {
    "shop/migrations/0002_seed.py": """
        from django.db import migrations

        def seed(apps, editor):
            apps.get_model("shop", "Plan").objects.create(price=7)

        class Migration(migrations.Migration):
            dependencies = [("shop", "0001_initial")]
            operations = [migrations.RunPython(seed)]
    """,
    "test_shop.py": """
        from shop.models import Plan

        def test_seeded(db):
            assert [plan.price for plan in Plan.objects.all()] == [7]
    """,
}


@pytest.mark.parametrize(
    ("option", "reset", "answer"),
    [("--reuse-db", FOR_DJANGO, "yes"), ("--reuse-db", "", "unknown"), ("", "", "yes")],
    ids=["reset", "no-reset", "a-new-database-for-each-run"],
)
def test_a_django_migration(repo, option, reset, answer):
    ini = "[pytest]\nDJANGO_SETTINGS_MODULE = settings\n"
    ini += f"addopts = -p pytest_django.plugin {option}\n"
    result = verify(branch(repo, {**DJANGO, "pytest.ini": ini, **resetting(reset)}, SEEDED))
    check = row(result, "test_seeded")["checks"]["failed_before"]
    assert (check["result"], result.status) == (answer, int(answer != "yes")), result.text
    assert answer == "yes" or "`reset`" in check["next"]
    assert repo.plain_pytest().returncode == 0
