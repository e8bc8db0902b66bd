import json

import pytest

from cadence.formats.text import jsonc

OURS = {"command": "cadence", "args": ["mcp", "serve"]}
OTHER = '{\r\n\t"z": 1,\r\n\t"mcpServers": {\r\n\t\t"db": {"command": "db"}\r\n\t}\r\n}\r\n'


@pytest.mark.parametrize("before", [None, "", "{}", OTHER, f"\ufeff{OTHER}"])
def test_our_entry_is_added_once_and_the_rest_kept(repo, before):
    path = repo.root / ".mcp.json"
    if before is not None:
        path.write_bytes(before.encode())
    assert repo.cadence("mcp", "install").status == 0
    after = path.read_bytes().decode()
    assert jsonc.loads(after)["mcpServers"]["cadence"] == OURS
    if before and "db" in before:
        assert jsonc.remove(after, ("mcpServers", "cadence")) == before
    assert "already" in repo.cadence("mcp", "install").out
    assert path.read_bytes().decode() == after


def test_the_users_own_way_to_start_us_stays_and_the_typescript_entry_goes(repo):
    for command, is_kept in (("uv", True), ("npx", False)):
        entry = {"command": command, "args": ["run", "cadence", "mcp", "serve"], "env": {"A": "1"}}
        repo.write({".mcp.json": json.dumps({"mcpServers": {"cadence": entry}})})
        repo.cadence("mcp", "install")
        found = json.loads(repo.read(".mcp.json"))["mcpServers"]["cadence"]
        assert found == (entry if is_kept else entry | OURS)


@pytest.mark.parametrize(
    ("text", "line"),
    [('{\n"a": 1,\n}', ""), ("[]", 1), ("// mine\n{}", ""), ('{"mcpServers": []}', 1)],
)
def test_a_malformed_file_is_refused_untouched(repo, text, line):
    result = repo.write({".mcp.json": text}).cadence("mcp", "install")
    assert (result.status, repo.read(".mcp.json")) == (1, text)
    assert f".mcp.json:{line}" in result.err


def test_printing_writes_nothing(repo):
    assert repo.cadence("mcp", "install", "--print").json == {"mcpServers": {"cadence": OURS}}
    for client, hint in (("cursor", ".cursor/mcp.json"), ("claude-desktop", "desktop_config")):
        result = repo.cadence("mcp", "install", "--client", client)
        assert result.json["mcpServers"]["cadence"]["args"][-2:] == ["--repo", str(repo.root)]
        assert hint in result.err
    assert [path.name for path in repo.root.iterdir()] == [".git"]
