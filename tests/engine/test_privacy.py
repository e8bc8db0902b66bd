"""What is stored, shown and sent holds no secret, and other people's text stays text."""

import hashlib
import json
import shlex

from markdown_it import MarkdownIt

from cadence.formats.results.shard import Shard, dump_shard, parse_shard
from cadence.formats.state.handoff import dump_handoff, parse_handoff
from cadence.formats.text.escaping import code, escaped, fenced
from cadence.model.phase_view import FileVersions
from cadence.model.planning.handoff import Facts
from cadence.model.record import Failure, Record, Test
from cadence.views.html.listing import Listings
from tests.memory.agent import PROJECT, TEST_ADD, Agent
from tests.support.loopback import Answer, serving
from tests.support.repo import DRAFT, draft_text

TOKEN = "fa4e9f8e7d6c5b4a39281706f5e4d3c2"
UNKNOWN = "nobody could tell"
"""A secret with no telling name or shape, which only leaving it out can protect."""
CLIENT = """
    import os

    def header(token):
        return {}
    """
TESTS = """
    import os, pytest
    from client import header

    @pytest.mark.ac("AC-1")
    @pytest.mark.parametrize("token", [os.environ["SERVICE_TOKEN"]])
    def test_header(token):
        assert header(token) == "Bearer " + token, os.environ["GREETING"]
    """
NO_FINDINGS = {"choices": [{"finish_reason": "stop", "message": {"content": '{"findings": []}'}}]}


def leaks(text):
    return [secret for secret in (TOKEN[:10], TOKEN[-10:], UNKNOWN) if secret in text]


def test_no_secret_is_stored_or_sent_and_the_phase_still_verifies(repo, monkeypatch, tmp_path):
    monkeypatch.setenv("SERVICE_TOKEN", TOKEN)
    monkeypatch.setenv("GREETING", UNKNOWN)
    repo.base({"src/client.py": CLIENT.format("token")})
    with serving() as reviewer, serving() as webhook:
        reviewer.answers = [Answer(NO_FINDINGS)]
        monkeypatch.setenv("CADENCE_WEBHOOK_URL", webhook.url)
        settings = f'provider = "local"\nmodel = "m"\nbase_url = "{reviewer.url}"\n'
        config = f'profile = "strict"\nnotify = "webhook"\n[reviewer]\n{settings}'
        repo.write({".cadence/config.toml": config, DRAFT: draft_text(files="`src/`, `.env`")})
        repo.cadence("init")
        assert repo.cadence("draft", "approve").status == 0
        work = {"src/client.py": CLIENT.format('"Bearer " + token'), "tests/test_client.py": TESTS}
        repo.write({**work, ".env": f"MOTTO={UNKNOWN}\n"})
        waiver = ("--waive", "boundary-scan", "--reason", f"see {TOKEN}")
        for command in (["done", "T1", "--notes", f"used {TOKEN}"], ["settle", *waiver]):
            done = repo.cadence(*command)
            assert done.status == 0, done.text
    assert repo.cadence("report").status == repo.cadence("handoff").status == 0
    verified = repo.cadence("verify", "phase", "01-work", "--junit", str(tmp_path / "junit.xml"))
    assert verified.status == 0, verified.text

    files = [tmp_path / "junit.xml", *(repo.root / ".cadence").rglob("*.*")]
    stored = {path.name: path.read_text("utf-8") for path in files if path.is_file()}
    assert [name for name, text in stored.items() if leaks(text)] == []
    assert "AssertionError at tests/test_client.py:7" in stored["01-01-SUMMARY.json"]
    assert "Its name says that it holds secrets." in stored["report.html"]
    digest = hashlib.sha256((repo.root / ".env").read_bytes()).hexdigest()[:12]
    assert [name for name, text in stored.items() if digest in text] in ([], ["last-report.json"])
    assert json.loads(stored["01-01-SUMMARY.json"])["files"][".env"] == "withheld"
    resumed = repo.cadence("resume").text
    assert "Not compared, as they hold secrets: .env." in resumed
    assert "Changed files" not in resumed
    assert webhook.requests
    assert leaks(str([request["body"] for request in reviewer.requests + webhook.requests])) == []
    diff = json.loads(reviewer.requests[-1]["body"]["messages"][1]["content"])["diff"]
    assert diff[".env"].startswith("added, and not shown")
    assert '+    return "Bearer " + token' in diff["src/client.py"]

    # Without a digest, the secret file still counts as the settled phase's work.
    repo.write({".cadence/config.toml": "", ".cadence/phases/02-more/02-01-DRAFT.md": draft_text()})
    assert repo.cadence("draft", "approve", "02-more", "01").status == 0
    base = json.loads(repo.read(".cadence/phases/02-more/02-01-CONTRACT.json"))["base"]
    assert repo.git("ls-tree", "--name-only", base, ".env") == ".env"


def test_a_recommendation_and_a_reason_for_abandoning_are_redacted(repo, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", TOKEN)
    repo.base({}).write({DRAFT: draft_text()}).cadence("init")
    assert repo.cadence("draft", "abandon", "01-work", "01", "--reason", f"saw {TOKEN}").status == 0
    assert repo.read(DRAFT.replace("DRAFT", "ABANDONED")).endswith("saw \\[redacted\\]\n")
    done = repo.cadence("recommendation", "add", "--title", f"saw {TOKEN}")
    assert done.status == 0, done.text
    assert "saw [redacted]" in repo.read(".cadence/intelligence/recommendations.json")


def test_a_failures_message_is_redacted_in_its_headline_and_in_a_shard(monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", TOKEN)
    failure = Failure(("ValueError",), f"{'x' * 148} {TOKEN}")
    assert str(failure).endswith("x [redacted]")
    record = Record({"t.py::test": Test("t.py::test", "failed", failure)}, output=TOKEN)
    text = dump_shard(Shard(1, 1, "abc", "", "", "", record))
    assert leaks(text) == []
    assert parse_shard(text, "shard").record.tests["t.py::test"].failure.kinds == ("ValueError",)


def test_memory_keeps_nothing_that_a_command_with_a_secret_file_said(repo):
    agent = Agent(repo.base(PROJECT))
    agent.saw("cat .env", f"MOTTO={UNKNOWN}", 0)
    agent.saw(f"echo 'MOTTO={UNKNOWN}' >> .env", "", 0)
    agent.saw(". ./.env && pytest", f"FAILED {TEST_ADD} - {UNKNOWN}\n1 failed in 0.1s", 1)
    assert UNKNOWN.encode() not in agent.stored_bytes()
    assert "test_add fails" in agent.start()


def test_markup_and_control_characters_stay_text_in_markdown():
    words = "\x1b[2J<table> ![a](b) &amp; ` <i>\u202e"
    handoff = dump_handoff("2026-01-01T00:00:00Z", words, Facts("IDLE"), [words], ["`a<b` \\`<b>`"])
    assert parse_handoff(handoff, "handoff").label == words
    for page in (handoff, escaped(words), code(words), fenced(words, "diff")):
        html = MarkdownIt().render(page)
        assert [
            raw for raw in ("\x1b", "\u202e", "<table", "<img", "<i>", "<b>") if raw in html
        ] == []
    assert "<code>a&lt;b</code>" in MarkdownIt().render(handoff)


def test_the_next_command_quotes_a_folders_name_and_works(repo):
    name = "01-my plan $(touch MARK)"
    repo.base({}).write({f".cadence/phases/{name}/01-01-DRAFT.md": draft_text()})
    repo.cadence("init")
    command = repo.cadence("status").out.partition("Next: ")[2].splitlines()[0]
    assert command == f"cadence draft approve '{name}' 01"
    assert repo.cadence(*shlex.split(command)[1:]).status == 0


def test_the_report_shows_a_changed_secret_as_a_change_and_cuts_a_long_line():
    old, new = b'TOKEN = "made-up-1"\n', b'TOKEN = "made-up-2"\n' + b"x" * 2500
    [diff] = Listings({"a.py": FileVersions("a.py", "product", old, new)}, ()).diffs()
    rows = [row.sign + "".join(text for _, text in row.words) for row in diff.hunks[0]]
    long = f"+{'x' * 2000}… and 500 more characters"
    assert rows == ['-TOKEN = "[redacted]"', '+TOKEN = "[redacted]"', long]
