"""Which folder of a repository `init` sets up."""

import pytest

from cadence.engine.setup.init import init

FILES = (
    *("api/requirements.txt", "api/src/app.py", "api/tests/requirements.txt", "web/package.json"),
    *("jobs/Pipfile", "docs/requirements.txt", "lib/util.py", "tool/pyproject.toml"),
    *("lib/part/__init__.py", "lib/part/requirements.txt"),
)


def test_the_nearest_service_or_else_the_top(repo):
    repo.write(dict.fromkeys(FILES, "")).commit()
    starts = ("api", "api/src", "api/tests", "web", "jobs", "tool", "docs", "lib", "lib/part", ".")
    roots = [init(repo.root / start, dry_run=True).root for start in starts]
    assert [str(root.relative_to(repo.root)) for root in roots] == [
        *("api", "api", "api", "web", "jobs", "tool", ".", ".", ".", ".")
    ]


def test_a_folder_whose_tests_lie_above_it_is_no_service(repo):
    repo.write(dict.fromkeys((*FILES, "tests/test_jobs.py"), "")).commit()
    roots = [init(repo.root / start, dry_run=True).root for start in ("api", "web", "jobs")]
    assert roots == [repo.root / "api", repo.root / "web", repo.root]


@pytest.mark.parametrize(("first", "second"), [(".", "api"), ("api", "api/src")])
def test_a_project_that_is_set_up_is_not_split(repo, first, second):
    repo.write(dict.fromkeys(FILES, "")).commit()
    assert repo.cadence("init", cwd=first).status == 0
    assert "nothing: all was in place" in repo.cadence("init", cwd=second).out
    assert repo.cadence("draft", "new", "01-work", "01", cwd=second).status == 0
    assert list(repo.root.rglob("*-DRAFT.md")) == [
        repo.root / first / ".cadence/phases/01-work/01-01-DRAFT.md"
    ]


def test_verify_changes_takes_the_service_that_init_would(repo):
    files = {"requirements.txt": "", "app.py": "def size():\n    return 1\n"}
    test = "import app\n\ndef test_size():\n    assert app.size() == {}\n"
    files["test_app.py"] = test.format(1)
    # pytest cannot collect both from the top, since their modules share names.
    repo.base({f"{home}/{name}": text for home in ("api", "jobs") for name, text in files.items()})
    more = "\ndef test_twice():\n    assert app.twice(3) == 6\n"
    twice = "\ndef twice(n):\n    return n * 2\n"
    repo.write({"api/app.py": files["app.py"] + twice, "api/test_app.py": test.format(1) + more})
    verified = repo.cadence("verify", "changes", "--base", "main", cwd="api")
    assert verified.status == 0, verified.text
    assert " test_app.py::test_twice" in verified.out
