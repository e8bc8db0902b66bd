"""The comment on a pull request, against a mock of GitHub's API."""

import json

import pytest

from cadence.cli.loop.publishing import Publisher
from cadence.errors import CadenceError
from cadence.views.proof.result import Entry, Result, Section
from cadence.workspace import pull_request_comment
from tests.support.github import BOT, NUMBER, PREFIX, TOKEN, GitHub
from tests.support.loopback import Answer, serving
from tests.support.repo import DRAFT

ACCEPTED = Result(True, "OK. All is well.")
REFUSED = Result(False, "Refused. One fault.", (Entry("It is broken.", next_step="Mend it."),))
NOT_WRITTEN = "cadence: the pull request's comment was not written: "


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A job for a pull request, in a repository with one package besides the top."""
    (tmp_path / "top/.git").mkdir(parents=True)
    (tmp_path / "top/api").mkdir()
    (tmp_path / "top/api/pyproject.toml").write_text("[project]\nname = 'api'\n")
    monkeypatch.chdir(tmp_path / "top")
    event = {"pull_request": {"number": NUMBER, "head": {"sha": "0123abcd" * 5}}}
    (tmp_path / "event.json").write_text(json.dumps(event))
    with serving() as server:
        job = {
            "ACTIONS": "true",
            "API_URL": server.url + PREFIX,
            "EVENT_NAME": "pull_request",
            "EVENT_PATH": tmp_path / "event.json",
            "REPOSITORY": "acme/shop",
            "STEP_SUMMARY": tmp_path / "summary.md",
            "TOKEN": TOKEN,
        }
        for name, value in job.items():
            monkeypatch.setenv(f"GITHUB_{name}", str(value))
        yield server


@pytest.fixture
def github(server):
    server.answers = [GitHub(server.url)]
    return server.answers[0]


def publish(result):
    Publisher(None).publish([], result)


def test_one_comment_is_updated_in_place_and_says_what_the_summary_says(github, tmp_path):
    publish(REFUSED)
    (comment,) = github.comments
    assert (tmp_path / "summary.md").read_text().strip() in comment["body"]
    assert "- It is broken.\n  **Next:** Mend it." in comment["body"]
    assert "`0123abcd`" in comment["body"]
    publish(ACCEPTED)
    assert github.comments == [comment]
    assert "Cadence: OK" in comment["body"] and "broken" not in comment["body"]

    with pytest.raises(CadenceError), Publisher(None):
        raise CadenceError("The base is missing.", "Fetch it.")
    assert github.comments == [comment] and "The base is missing." in comment["body"]


@pytest.mark.parametrize("login", [BOT, "a-person"])
def test_it_is_found_on_any_page_by_its_marker_and_its_author(github, login):
    github.login = login
    publish(REFUSED)
    earlier = github.comments.pop()["body"]
    for author in ("somebody-else", "other[bot]", None):
        github.add(author, earlier)
    for _ in range(200):
        github.add(login, f"> {earlier}")
    others = [each["body"] for each in github.comments]
    ours = github.add(login, earlier)
    with serving() as elsewhere:
        github.links_to = elsewhere.url
        publish(ACCEPTED)
    assert elsewhere.requests == []
    assert [each["body"] for each in github.comments] == [*others, ours["body"]]
    assert "Cadence: OK" in ours["body"]


def test_each_project_of_a_monorepo_has_its_own(github, monkeypatch):
    publish(ACCEPTED)
    monkeypatch.chdir("api")
    publish(ACCEPTED)
    publish(REFUSED)
    top, api = (each["body"] for each in github.comments)
    assert "## Cadence: OK" in top and "## Cadence in `api`: Refused" in api


@pytest.mark.parametrize(
    ("name", "value"), [("ACTIONS", ""), ("TOKEN", " "), ("EVENT_NAME", "push")]
)
def test_nothing_is_sent_or_said_elsewhere(server, monkeypatch, capsys, name, value):
    monkeypatch.setenv(f"GITHUB_{name}", value)
    publish(ACCEPTED)
    assert (server.requests, capsys.readouterr().err) == ([], "")


def test_it_is_redacted_and_cut_to_size_outside_any_fence(github):
    secret = "ghp_" + "a1B2c3D4e5" * 4
    entry = Entry(f"It leaks {secret} and {TOKEN}.", ("語" * 900,) * 20)
    publish(Result(False, "Refused.", (entry,) * 3, (Section("More", (entry,) * 10),)))
    (body,) = (each["body"] for each in github.comments)
    assert "It leaks" in body and secret not in body and TOKEN not in body
    assert "too long" in body and body.count("```") % 2 == 0


@pytest.mark.parametrize(
    "answer",
    [
        Answer({"message": "Bad credentials"}, 401),
        Answer("<h1>Unicorn</h1>", 502),
        Answer("<h1>Sign in</h1>"),
        Answer({"login": "me"}),
        Answer([3]),
        Answer(hang=True),
    ],
)
def test_a_failure_of_the_api_takes_one_line(server, monkeypatch, capsys, tmp_path, answer):
    monkeypatch.setattr(pull_request_comment, "REQUEST_SECONDS", 0.1 if answer.hang else 10)
    server.answers = [answer]
    publish(ACCEPTED)
    (said,) = capsys.readouterr().err.splitlines()
    assert said.startswith(NOT_WRITTEN)
    assert {request["method"] for request in server.requests} == {"GET"}
    assert "Cadence: OK" in (tmp_path / "summary.md").read_text()


@pytest.mark.parametrize(
    ("name", "value"), [("API_URL", ""), ("EVENT_PATH", "gone.json"), ("TOKEN", f"{TOKEN}\nx")]
)
def test_so_does_a_job_that_is_set_up_wrongly(server, monkeypatch, capsys, name, value):
    monkeypatch.setenv(f"GITHUB_{name}", value)
    publish(ACCEPTED)
    (said,) = capsys.readouterr().err.splitlines()
    assert (said.startswith(NOT_WRITTEN), TOKEN in said, server.requests) == (True, False, [])


def test_the_token_follows_no_redirect_and_meets_no_proxy(server, monkeypatch):
    with serving() as elsewhere:
        monkeypatch.setenv("http_proxy", elsewhere.url)
        monkeypatch.setenv("no_proxy", "")
        server.answers = [Answer("", 301, {"Location": f"{elsewhere.url}/user"})]
        publish(ACCEPTED)
    assert (len(server.requests), elsewhere.requests) == (1, [])


def test_a_forks_token_changes_no_exit_status(fresh, github):
    github.may_write = False
    verify = ("verify", "phase", "--all", "--no-test-run", "--json")
    result = fresh.cadence(*verify)
    assert (result.status, result.json["ok"], github.comments) == (0, True, [])
    assert result.err.count(NOT_WRITTEN) == 1 and "read-only token" in result.err
    fresh.edit(DRAFT, "Case 1", "Another case")
    assert fresh.cadence(*verify).status == 1
    github.may_write = True
    assert fresh.cadence(*verify).status == 1
    assert "Cadence: Refused" in github.comments[0]["body"]
