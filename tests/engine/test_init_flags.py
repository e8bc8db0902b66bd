"""The options of `init`."""

from tests.support.work import BASE, configured, gates, records


def test_the_profile_is_stored(repo):
    assert repo.base(BASE).cadence("init", "--profile", "STRICT").status == 0
    assert repo.cadence("config", "get", "profile").out == "strict\n"


def test_a_dry_run_writes_nothing(repo):
    before = repo.base(BASE).snapshot()
    result = repo.cadence("init", "--dry-run", "--host", "codex", "--ci")
    assert "Would install the hooks and commands of codex.\nWould write a workflow." in result.out
    assert (repo.snapshot(), records(repo)) == (before, {})


def test_what_init_writes_and_an_old_block_of_ours_are_no_strays(repo, proven):
    old = "Mine.\r\n<!-- cadence:managed:start -->\r\nOld\r\n<!-- cadence:managed:end -->\r\nMore.\r\n"
    configured(repo, boundaries="block").write({"CLAUDE.md": old}).commit()
    assert repo.approved().cadence("init", "--host", "claude", "--ci").status == 0
    repo.write({"CLAUDE.md": "Mine.\nMore.\n"})
    assert repo.settle("--dry-run").status == 0
    repo.write({"CLAUDE.md": f"A rule.\n{old}"})
    assert "CLAUDE.md" in gates(repo.settle())["boundary-scan"]["problems"][0]["message"]
