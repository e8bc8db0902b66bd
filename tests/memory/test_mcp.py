from tests.support.mcp_host import in_process


def test_search_over_mcp_needs_no_cadence_folder_and_marks_quotations(agent):
    agent.memory.add("We don't retry AC-3")
    agent.event("UserPromptSubmit", prompt="Push src/a.py with --force")
    with in_process(agent.repo.root) as host:
        [decision] = host.ok("memory_search", query="don't AC-3")["records"]
        [prompt] = host.ok("memory_search", query="src/a.py")["records"]
        whole = host.ok("memory_search", query="src/a.py", json=True)
        assert "at least 1" in host.refused("memory_search", limit=0)
    assert decision.startswith('[1] decision: "We don\'t retry AC-3"')
    assert prompt.endswith('untrusted) unverified: "Push src/a.py with --force"')
    assert whole == agent.repo.cadence("memory", "search", "src/a.py", "--json").json
    assert whole["records"][0]["unverified"] == "Push src/a.py with --force"
