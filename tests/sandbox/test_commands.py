"""`run:` commands and `junit.command` are confined, and their failures must repeat, like tests'."""

import pytest

from cadence.sandbox.copying import selection
from tests.support.branch import branch, in_a_process, needs_landlock, without_landlock

pytestmark = needs_landlock
JUNIT = """\
if sh tool.sh; then end=''; else end='<failure type="assert" message="wrong"/>'; fi
echo "<testsuite><testcase name='01-01/AC-1'>$end</testcase></testsuite>" > "$1"
"""


@pytest.fixture(params=["run", "junit"])
def work(request, repo):
    """Approves a change of `tool.sh`, whose exit status is the evidence."""

    def approve(old, new, config="", ignored=""):
        if request.param == "junit":
            config += '\nfloor = "passing"\n[junit]\ncommand = "sh junit.sh {report}"'
        base = {"tool.sh": old, "junit.sh": JUNIT, ".cadence/config.toml": config}
        line = "- run: sh tool.sh" if request.param == "run" else ""
        branch(repo, base, {}, ignored).approved(line, files="`tool.sh`")
        return repo.write({"tool.sh": new})

    return approve


def failed_before(result):
    return result.criterion()["checks"]["failed_before"]


def test_the_base_is_confined_and_its_denial_is_no_failure(work, tmp_path):
    (precious := tmp_path / "precious").touch()
    check = failed_before(work(f"rm '{precious}'", "true").settle())
    assert (precious.exists(), check["result"]) == (True, "unknown")
    assert f"stopped it from changing {precious}" in check["reason"]


def test_the_base_is_not_built_into_the_users_build_folder(work, monkeypatch):
    monkeypatch.setattr(selection, "MOST_IGNORED_FILES", 2)
    build = (
        "set -e; mkdir -p target; for n in 1 2 3; do echo {} > target/$n; done; grep new target/3"
    )
    repo = work(build.format("old"), build.format("new"), ignored="target/")
    result = repo.write({f"target/{n}": "stale" for n in (1, 2, 3)}).settle()
    assert (failed_before(result)["result"], repo.read("target/3")) == ("yes", "new\n")


def test_a_failure_that_does_not_repeat_is_flaky(work, tmp_path):
    (seen := tmp_path / "seen").touch()
    once = f"test -s '{seen}' || {{ echo x > '{seen}'; exit 1; }}"
    check = failed_before(work(once, "true", f"writable = ['{seen}']").settle())
    assert (check["result"], "flaky" in check["reason"]) == ("unknown", True)


def test_no_command_is_run_on_the_base_where_it_cannot_be_confined(work, tmp_path):
    (precious := tmp_path / "precious").touch()
    repo = work(f"rm '{precious}'; false", "true")
    check = failed_before(in_a_process(repo, "settle", "--json", before=without_landlock))
    assert (precious.exists(), check["result"]) == (True, "unknown")
    assert "cannot confine" in check["reason"]


def test_a_reset_that_fails_is_named(work):
    result = work("false", "true", 'reset = "echo no such database; exit 3"').settle()
    assert (result.status, "`reset` command exits 3:\nno such database" in result.err) == (1, True)


def test_a_runner_may_keep_its_cache_among_the_installed_packages(repo):
    """As Vitest does: its tests pass, and it then fails if it cannot write there."""
    config = (
        'floor = "passing"\n[junit]\ncommand = "sh junit.sh {report} && touch node_modules/.cache"'
    )
    base = {"tool.sh": "false", "junit.sh": JUNIT, ".cadence/config.toml": config}
    branch(repo, base, {"node_modules/a/index.js": ""}, "node_modules/").approved(files="`tool.sh`")
    result = repo.write({"tool.sh": "true"}).settle()
    assert (result.status, result.json["warnings"]) == (0, [])
