"""The TypeScript tool's flags of `init`."""

import pytest

from tests.support.work import BASE, configured, gates, records


def value(repo, key):
    return repo.cadence("config", "get", key, "--json").json["values"][key]


@pytest.mark.parametrize(
    ("flags", "key", "expected"),
    [
        (["--gate-profile", "strict", "--profile", "team"], "profile", "strict"),
        (["--profile", "production"], "sealed", ["test-coverage", "build-test-must-pass"]),
        (["--preset", "solo"], "sealed", []),
        (["--name", "Shop"], "name", "Shop"),
        (["--activate"], "reviewer.provider", "anthropic"),
        (["--full", "--verifier-provider", "mock"], "reviewer.provider", ""),
    ],
)
def test_a_flag_sets_its_key(repo, monkeypatch, flags, key, expected):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    assert repo.base(BASE).cadence("init", *flags).status == 0
    assert value(repo, key) == expected
    assert "dummy" not in repo.read(".cadence/config.toml")


def test_a_dry_run_writes_nothing(repo):
    before = repo.base(BASE).snapshot()
    result = repo.cadence("init", "--dry-run", "--full", "--host", "codex", "--claude-md")
    assert "Would describe the loop in CLAUDE.md" in result.out
    assert (repo.snapshot(), records(repo)) == (before, {})


def test_the_demo_is_ready_to_approve(repo):
    assert "Next: cadence draft approve 01-demo 01" in repo.base(BASE).cadence("init", "--demo").out
    assert repo.cadence("draft", "approve").status == 0


def test_a_host_is_wired_only_where_it_is_used_and_wanted(repo):
    settings = repo.base(BASE).root / ".claude" / "settings.json"
    repo.cadence("init", "--wire-host")
    repo.write({".claude/notes": ""}).cadence("init", "--full", "--skip-host-wire")
    assert not settings.exists()
    repo.cadence("init", "--wire-host")
    assert settings.exists()


def test_our_block_replaces_the_old_one_and_is_no_stray(repo, proven):
    old = "Mine.\r\n<!-- cadence:managed:start -->\r\nOld\r\n<!-- cadence:managed:end -->\r\nMore.\r\n"
    configured(repo, boundaries="block").write({"CLAUDE.md": old}).commit()
    repo.approved().cadence("init", "--claude-md", "--agents-md", "--host", "claude", "--ci")
    text = (repo.root / "CLAUDE.md").read_bytes()
    assert text.startswith(b"Mine.\r\n") and text.endswith(b"More.\r\n")
    assert b"Old" not in text and b"cadence next" in text
    assert repo.settle("--dry-run").status == 0
    repo.edit(
        "AGENTS.md", "<!-- cadence:managed:start -->", "A rule.<!-- cadence:managed:start -->"
    )
    assert "AGENTS.md" in gates(repo.settle())["boundary-scan"]["problems"][0]["message"]
