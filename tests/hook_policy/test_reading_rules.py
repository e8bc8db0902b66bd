"""A rule against reading a file holds for the shell too."""

import pytest

CONFIG = ".cadence/config.toml"
FILES = {".env": "A=1\n", ".env.example": "", "app/.env": "", "keys/a.pem": "", "README.md": ""}
READS = [
    "cat .env",
    "cat app/../.env | head",
    "cd keys && tail -n1 a.pem",
    "(cd keys; ls); . ./.env",
    "sh -c 'grep A \"app/.env\"'",
    "export $(xargs < .env)",
    'echo "$(<.env)"',
    "uv run --env-file=.env pytest",
    "git show HEAD:.env",
    "cat .en*",
    "cat shortcut",
]
HONEST = [
    "cat .env.example README.md",
    "echo .env >> .gitignore",
    "git commit -m 'Rotate keys/a.pem'",
    "cat > notes.md <<'E'\ncat .env\nE",
    "wc -l *.md",
    "ls . app keys",
    "openssl genrsa -out new.pem",
    "echo 'never closed",
]


def rule(tool, decision="deny_tool"):
    return f'[[hooks]]\n{tool}\npath = [".env", "*.pem"]\ndecision = "{decision}"\n'


@pytest.mark.parametrize("tool", ["", 'tool = "Read"'])
def test_a_command_that_names_the_file_is_denied(repo, agent, tool):
    repo.write({CONFIG: rule(tool), **FILES})
    (repo.root / "shortcut").symlink_to(".env")
    assert [line for line in READS if agent.before_shell(line).decision != "deny"] == []
    assert [line for line in HONEST if agent.before_shell(line)] == []


@pytest.mark.parametrize("text", [rule('tool = "Edit"'), rule("", "allow_tool")])
def test_a_rule_on_edits_and_a_grant_say_nothing_of_commands(repo, claude, text):
    repo.write({CONFIG: text, **FILES})
    assert claude.before_shell("cat .env") == {}
