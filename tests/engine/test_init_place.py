"""Which folder of a repository `init` sets up."""

import pytest

from cadence.engine.init import init

FILES = (
    *("api/requirements.txt", "api/src/app.py", "api/tests/requirements.txt", "web/package.json"),
    *("jobs/Pipfile", "docs/requirements.txt", "lib/util.py", "tool/pyproject.toml"),
)


def test_the_nearest_service_or_else_the_top(repo):
    repo.write(dict.fromkeys(FILES, "")).commit()
    starts = ("api", "api/src", "api/tests", "web", "jobs", "tool", "docs", "lib", ".")
    roots = [init(repo.root / start, dry_run=True).root for start in starts]
    assert [str(root.relative_to(repo.root)) for root in roots] == [
        *("api", "api", "api", "web", "jobs", "tool", ".", ".", ".")
    ]


@pytest.mark.parametrize(("first", "second"), [(".", "api"), ("api", "api/src")])
def test_a_project_that_is_set_up_is_not_split(repo, first, second):
    repo.write(dict.fromkeys(FILES, "")).commit()
    assert repo.cadence("init", cwd=first).status == 0
    assert "nothing: all was in place" in repo.cadence("init", cwd=second).out
    assert repo.cadence("draft", "new", "01-work", "01", cwd=second).status == 0
    assert list(repo.root.rglob("*-DRAFT.md")) == [
        repo.root / first / ".cadence/phases/01-work/01-01-DRAFT.md"
    ]
