import random
import string

import pytest

from cadence.base.redact import MOST_CHARACTERS, redacted, redacted_json
from tests.memory.agent import TEST_ADD

SECRET = "".join(random.Random(7).choices(string.ascii_letters + string.digits, k=36))
PREFIXES = ("ghp_", "github_pat_", "sk-ant-api03-", "sk_live_", "xoxb-", "AKIA", "AIza", "glpat-")
SHAPES = [
    *(f"saw {prefix}@@ there" for prefix in (*PREFIXES, "eyJhbGciOiJIUzI1NiJ9.e30.", "hf_")),
    "export AWS_SECRET_ACCESS_KEY=@@",
    "PGPASSWORD='@@ and more' psql",
    "DB_PASS=@@",
    "SECRET_KEY: str = '@@'",
    '{"apiKey": "@@", "other": 1}',
    '{\\"client_secret\\":\\"@@\\"}',
    "os.environ['TOKEN'] = '@@'",
    "password: @@",
    "assert token == '@@'",
    "the password is @@.",
    "machine example.com login me password @@",
    "tool --token @@ --verbose",
    "tool --api-key=@@",
    "//registry.example.com/:_authToken=@@",
    "postgres://me:@@@db.example.com/app",
    "redis://:p@ss@@@db.example.com",
    "https://@@@example.com/team/calc.git",
    "https://example.com/file?sig=@@&x=1",
    "curl -H 'Authorization: Basic @@' example.com",
    "curl -H 'X-Api-Key: @@' example.com",
    "curl -u me:@@ example.com",
    "Set-Cookie: session=@@; Path=/",
    "sent Bearer @@",
    "mysql -u root -p@@ app",
    "docker login -u me -p @@",
    "https://hooks.slack.com/services/T0/B0/@@",
    "Server=db;AccountKey=@@;Port=1",
    "-----BEGIN OPENSSH PRIVATE KEY-----\n@@\n-----END OPENSSH PRIVATE KEY-----",
    "-----BEGIN RSA PRIVATE KEY-----\n@@",
    "@@@@\n-----END PRIVATE KEY-----",
    "token=\x1b[31m@@\x1b[0m",
    "SECRET_KEY=insecure-a)b&c,@@\r\nDEBUG=1",
    "SECRET_KEY = b'a @@'",
    "PASS=@@ ./deploy",
    "smtp:\r\n  user: me\r\n  pass: @@\r\n  port: 25",
    "User: me Pass: @@ Host: db",
    '{"user":"me","pass":"@@"}',
    "{'pass': '@@'}",
    "[db]\npass = @@",
    "user=me pass=@@ host=db",
    "pwd: @@",
    "password: |\n  first\n  @@\nuser: me",
    "- name: DB_PASSWORD\n  value: @@",
    "client-key-data: @@",
    '{"auths": {"example.com": {"auth": "@@"}}}',
    "<password>@@</password>",
    "os.environ.setdefault('API_TOKEN', '@@')",
    "https://example.com/maps?key=@@",
    "CREATE USER me IDENTIFIED BY '@@'",
    "gh secret set DEPLOY --body @@",
]


def filled(shape):
    return shape.replace("@@", SECRET)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_secret_is_removed(shape):
    assert SECRET[:12] not in redacted(filled(shape))
    assert "[redacted]" in redacted(filled(shape))


@pytest.mark.parametrize(
    "shape",
    [
        "pass: @@",
        "tool --password @@",
        "tool --client-secret @@ -v",
        "machine example.com login me password @@",
        "ALTER ROLE me WITH PASSWORD '@@'",
    ],
)
def test_a_secret_of_letters_alone_is_removed_where_its_place_marks_it(shape):
    assert "horsestaple" not in redacted(shape.replace("@@", "horsestaple"))


@pytest.mark.parametrize(
    "text",
    [
        "PASS: test_add, PASS=12",
        "tool --token --verbose --max-tokens 100",
        "max_tokens=100",
        "--- PASS: TestAdd",
        '{"id": "AC-1", "pass": true}, pass: 12, fail: 0',
        "cadence settle --ac AC-3=pass:checked",
        "First pass: rename the module",
        "pwd: /home/me",
        "FAILED tests/test_token.py::TestToken::test_password - assert 1 == 2",
        "tests/test_auth.py::test_token PASSED",
        "token_count = 12, max_tokens=100",
        "API keys: always in the vault",
        "Store the password in the keyring, and refresh the token daily",
        "commit 535231f661e5b549e7c7a6baf37b95d65ec1704f",
        "git@example.com:team/calc.git and ssh://git@example.com:22/calc",
        "http://localhost:8000/users/@me",
        "pip install sk-learn-pipelines-example; task-Management-System-2024",
        "mkdir -p build && pytest -p no:randomly",
        "npm_config_update_notifier",
    ],
)
def test_ordinary_text_is_kept(text):
    assert redacted(text) == text


def test_the_value_of_a_secret_variable_is_removed_without_any_cue(monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "plain-old-words")
    assert redacted("it printed plain-old-words") == "it printed [redacted]"


def test_a_key_marks_its_value():
    given = {"env": [{"Password": "two words"}], "count": 3}
    assert redacted_json(given) == {"env": [{"Password": "[redacted]"}], "count": 3}


@pytest.mark.parametrize("shift", range(0, 48, 8))
def test_cutting_a_long_text_leaves_no_half_of_a_secret(shift):
    pad = "x " * (MOST_CHARACTERS // 4 - shift // 2)
    kept = redacted(f"{pad}ghp_{SECRET} {'y ' * MOST_CHARACTERS}ghp_{SECRET} {pad}")
    assert SECRET[:6] not in kept
    assert SECRET[-6:] not in kept


def test_no_secret_reaches_the_disk_by_any_way(agent):
    for text in map(filled, SHAPES):
        agent.saw(text, text, 1)
        agent.saw("npm test", text, 1)
        agent.event("UserPromptSubmit", prompt=text)
        agent.memory.add(text)
    agent.saw("pytest", f"FAILED {TEST_ADD}[ghp_{SECRET}] - {'x' * 140} ghp_{SECRET}", 1)
    agent.end(f"token={SECRET}", f"token={SECRET}")
    stored = agent.stored_bytes().lower()
    assert b"[redacted]" in stored
    assert SECRET[:12].lower().encode() not in stored
