"""Secrets whose values are known, secrets in source code, and files that hold them."""

import pytest

from cadence.base.redact import redacted, redacted_sparingly
from cadence.base.secret_files import is_secret_file, secret_files_in

VALUE = "fa4e9f8e7d6c5b4a39281706f5e4d3c2"
KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7madeUpMadeUp"


@pytest.mark.parametrize("redact", [redacted, redacted_sparingly])
@pytest.mark.parametrize(
    ("text", "left"),
    [
        (f"saw {VALUE}.", "saw [redacted]."),
        ("assert 'fa4e9f8e7d6c...81706f5e4d3c2' == 'x'", "assert '[redacted]' == 'x'"),
        ("'Hello, fa4e9...4d3c2'", "'Hello, [redacted]'"),
        ("'Dear sir or ma...6f5e4d3c2'", "'Dear sir or ma[redacted]'"),
        (f"cut at {VALUE[:15]}", "cut at [redacted]"),
        (f"- {VALUE[7:21]}", "- [redacted]"),
        ("def f(): ...  # fa4e", "def f(): ...  # fa4e"),
    ],
)
def test_a_variables_value_is_removed_whole_or_in_part(monkeypatch, redact, text, left):
    monkeypatch.setenv("SERVICE_API_KEY", VALUE)
    assert redact(text) == left


@pytest.mark.parametrize(
    ("name", "is_secret"),
    [
        *((name, True) for name in ("DB_PW_PROD", "SALT", "GH_PAT", "PGPASSWORD", "SMTP_PASS")),
        *((name, False) for name in ("TOKEN_FILE", "GIT_AUTHOR_EMAIL", "KEYBOARD", "GITHUB_SHA")),
        *((name, False) for name in ("CACHE_KEY_PREFIX", "AUTH_SCOPES")),
    ],
)
def test_a_variable_is_secret_by_the_words_of_its_name(monkeypatch, name, is_secret):
    monkeypatch.setenv(name, VALUE)
    assert redacted_sparingly(VALUE) == ("[redacted]" if is_secret else VALUE)


def test_values_come_from_urls_and_from_the_projects_env_file(monkeypatch, repo):
    monkeypatch.setenv("DATABASE_URL", "postgres://me:made-up-77@db/app")
    (repo.root / ".env").write_bytes(b"\xef\xbb\xbfSALT='made up 88'\r\nREGION=eu-north-1\r\n")
    monkeypatch.chdir(repo.write({"src/a.py": ""}).root / "src")
    assert redacted("made-up-77, made up 88, eu-north-1") == "[redacted], [redacted], eu-north-1"


def test_every_env_file_near_the_project_counts_but_no_template(monkeypatch, repo):
    names = (".env.development", "prod.env", "backend/.env", ".env.example")
    repo.write({name: f"SALT=made-up-{at}{at}\n" for at, name in enumerate(names)})
    monkeypatch.chdir(repo.root)
    left = redacted_sparingly("made-up-00 made-up-11 made-up-22 made-up-33")
    assert left == "[redacted] [redacted] [redacted] made-up-33"


def test_a_urls_password_is_known_decoded_too(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://me:made%40up77@db/app")
    assert redacted("assert 'made@up77' == ''") == "assert '[redacted]' == ''"


def test_a_plain_word_that_is_also_a_password_stays_in_source(monkeypatch):
    monkeypatch.setenv("POSTGRES_PASSWORD", "postgres")
    assert redacted_sparingly("import postgres") == "import postgres"
    assert redacted("assert 'postgres' == ''") == "assert '[redacted]' == ''"


@pytest.mark.parametrize(
    "source",
    [
        'API_KEY = "@@"',
        'headers = {"X-Api-Key": "@@"}',
        'os.environ.get("SECRET_KEY", "@@")',
        'const token = "@@";',
        "export DB_PASSWORD=@@",
        "  password: @@",
        "RUN tool --token @@",
        'DSN = "postgres://me:@@@db/app"',
        'get(url, headers={"Authorization": "Bearer @@"})',
        'client = Client("ghp_@@")',
        'API_KEY = (\n    "@@"\n)',
        'SECRET_KEY: Final[bytes] = b"@@"',
        "const apiKey: string = `@@`;",
        'SALT = "@@"',
        'get(url, auth=("me", "@@"))',
        '"Server=db;User Id=me;Password=@@;"',
        "<password>@@</password>",
        "curl -u me:@@ localhost",
    ],
)
def test_a_credential_in_source_is_removed(source):
    left = redacted_sparingly(source.replace("@@", VALUE, 1))
    assert left == source.replace("ghp_", "").replace("@@", "[redacted]", 1)


@pytest.mark.parametrize("password", ["Madeup2024", "Xy7madeUp9", "Made7Up!x"])
def test_a_password_in_yaml_may_start_with_a_capital(password):
    assert redacted_sparingly(f"  DB_PASSWORD: {password}") == "  DB_PASSWORD: [redacted]"


def test_a_private_key_in_source_is_removed_and_every_line_keeps_its_number():
    source = 'KEY = """-----BEGIN PRIVATE KEY-----\n{0}\n{0}\n{1}\n-----END PRIVATE KEY-----"""\n'
    left = redacted_sparingly(source.format(KEY_LINE, "bWFkZQ=="))
    assert left == source.format("[redacted]", "[redacted]")


@pytest.mark.parametrize(
    "source",
    [
        "token = lexer.next_token()",
        "def login(user: str, password: str) -> Token:",
        'assert not login("me", password="wrong")',
        "if password == stored_password_v2:",
        'return {"Authorization": "Bearer " + os.environ["API_TOKEN"]}',
        'url = f"postgres://{user}:{password}@{host}/app"',
        'cache_key = "user-profile-v2"',
        "def sign(private_key: Ed25519PrivateKey): ...",
        "from hub import hf_hub_download_with_Retries, ASIA_PACIFIC_REGION_NAMES",
        'if text.startswith("-----BEGIN PRIVATE KEY-----"):\n    return load(text)',
        "def check(password: Argon2Hash, token: Base64Str = default2name): ...",
        'get("http://localhost:8000?mail=me@example.org")',
        "uses: docker://alpine:3.18@sha256:abc",
        'f"Server=db;Password={password};"',
        "token: ${{ secrets.GITHUB_TOKEN }}",
        '@app.post("/api/webhooks/stripe")',
        "tests/test_auth.py::test_token: it passes without the change",
    ],
)
def test_ordinary_source_is_kept(source):
    assert redacted_sparingly(source) == source


@pytest.mark.parametrize(
    "path",
    [".env", "app/.ENV.production", "prod.env", "tls/server.key", "id_rsa", "secrets/db.yaml"],
)
def test_a_secret_file_is_known_by_its_name(path):
    assert is_secret_file(path)


@pytest.mark.parametrize(
    "path",
    [
        *(".env.example", "secrets.py", "secrets/load.py", "id_rsa.pub", "tokens.json", "env.yml"),
        *("api.token.tsx", "user.key.html"),
    ],
)
def test_code_and_templates_are_no_secret_files(path):
    assert not is_secret_file(path)


def test_a_command_names_a_secret_file_in_any_of_its_words():
    assert secret_files_in("""python -c "print(open('conf/.env').read())" """) == ["conf/.env"]
    assert secret_files_in("head .env* <~/.aws/credentials") == [".env", "~/.aws/credentials"]
    assert secret_files_in("grep -r token src/secrets.py") == []
