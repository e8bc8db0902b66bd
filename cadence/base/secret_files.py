"""Which files exist to hold secrets. We name such a file, and never show what is in it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import TypeVar

    _Digest = TypeVar("_Digest", bound="str | None")

WITHHELD = "withheld"
"""Stands for a secret file's digest, against which guesses at a short secret could be tested."""

_NAMES = frozenset(
    (
        *(".envrc", ".flaskenv", ".dev.vars", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass"),
        *(".my.cnf", ".git-credentials", ".htpasswd", ".dockercfg", ".s3cfg", ".boto"),
        *(".vault-token", ".vault_pass", "kubeconfig"),
    )
)
_STARTS = (".env.", ".env-", ".env_", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519")
_EXTENSIONS = frozenset(
    (
        *("env", "pem", "key", "p8", "p12", "pfx", "ppk", "jks", "keystore", "kdbx"),
        *("tfvars", "tfstate", "secret", "secrets", "token"),
    )
)
_FOLDERS = frozenset(("secrets", ".secrets", ".ssh", ".aws", ".kube", ".gnupg"))
# Only as data do these names mark a secret: `secrets.py` is code, which a reviewer must see.
_DATA_EXTENSIONS = frozenset(("", "json", "yaml", "yml", "toml", "ini", "cfg", "conf", "txt"))
_DATA_STEMS = (
    *("secret", "secrets", "credentials", "password", "passwords", "token", "apikey", "api_key"),
    *("service_account", "service_account_key", "serviceaccountkey"),
)
_PUBLIC_EXTENSIONS = frozenset(("example", "sample", "template", "dist", "pub", "md"))
_CODE_EXTENSIONS = frozenset(
    (
        *("py", "pyi", "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "vue", "svelte", "html"),
        *("css", "scss", "go", "rs", "rb", "java", "kt", "scala", "swift", "cs", "c", "h", "cpp"),
    )
)
_NOT_IN_A_PATH = str.maketrans(dict.fromkeys("\"'`;&|()<>{}[],=:*?@$", " "))


def is_secret_file(path: str) -> bool:
    *folders, name = path.lower().replace("\\", "/").split("/")
    stem, *extensions = name.lstrip(".").split(".")
    extension = extensions[-1] if extensions else ""
    if extension in _PUBLIC_EXTENSIONS or extension in _CODE_EXTENSIONS:
        return False
    if name == ".env" or name in _NAMES or name.startswith(_STARTS):
        return True
    if not _EXTENSIONS.isdisjoint(extensions):
        return True
    stem = stem.replace("-", "_")
    is_named_so = f"_{stem}".endswith(tuple(f"_{word}" for word in _DATA_STEMS))
    is_marked = is_named_so or stem.startswith("client_secret") or not _FOLDERS.isdisjoint(folders)
    is_workflow = folders[-2:] == [".github", "workflows"]
    return is_marked and extension in _DATA_EXTENSIONS and not is_workflow


def with_secrets_withheld(digests: Mapping[str, _Digest]) -> dict[str, _Digest | str]:
    """Files' digests, fit to be committed or published. A deleted file has none to withhold."""
    return {
        path: WITHHELD if digest and is_secret_file(path) else digest
        for path, digest in digests.items()
    }


def secret_files_in(command: str) -> list[str]:
    """The secret files that a line of shell names, even inside a script that it passes on."""
    words = dict.fromkeys(command.translate(_NOT_IN_A_PATH).split())
    # A bare `token` or `credentials` is far more often a word than a file.
    return [word for word in words if _looks_like_a_path(word) and is_secret_file(word)]


def _looks_like_a_path(word: str) -> bool:
    return "." in word or "/" in word or word.startswith(_STARTS) or word in _NAMES
