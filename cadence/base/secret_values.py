"""The secrets whose values we know, and where a text holds them, whole or in part."""

from __future__ import annotations

import os
import re

from cadence.base.encoding import ENCODING
from cadence.base.roots import repository_top, walk_up
from cadence.base.secret_files import is_secret_file

_SECRET_WORDS = frozenset(("pass", "pw", "pwd", "pat", "key", "auth", "salt", "dsn", "cookie"))
_SECRET_ENDINGS = (
    *("password", "passwd", "passphrase", "secret", "token", "credential", "authorization"),
    *("apikey", "accesskey", "accountkey", "privatekey", "secretkey", "webhook"),
)
# `TOKEN_FILE` says where a secret is, and `AUTH_METHOD` how it is used.
_ABOUT_A_SECRET = frozenset(
    (
        *("file", "path", "dir", "sock", "store", "url", "uri", "endpoint", "host", "domain"),
        *("name", "user", "type", "method", "mode", "backend", "provider", "model", "header"),
        *("prefix", "scope", "algorithm", "issuer", "audience", "region", "email", "field"),
    )
)
_NO_SECRETS = ("PWD", "GIT_CONFIG_KEY_")
_MOST_DOTENV_CHARACTERS = 100_000
_SHORTEST_VALUE = 8
_ANCHOR = 6
_SHORTEST_PIECE = 2 * _ANCHOR
"""A piece this long holds a whole anchor, wherever in the value it starts."""
_SHORTEST_ENDS = 6


def known_secrets() -> list[str]:
    """The values of secret variables, in our environment and in the project's `.env` files."""
    values = []
    for name, value in [*os.environ.items(), *_dotenv_variables()]:
        if _is_secret_variable(name) and not (value.startswith("/") and os.path.exists(value)):
            # An assertion prints a value's repr, in which a backslash or a line break is escaped.
            values += [value.strip(), repr(value.strip())[1:-1]]
        elif "@" in value and (url := re.match(r"[\w+.-]+://[^\s/:@]*:([^\s/]+)@", value)):
            values += [url[1], _decoded(url[1])]
    return [value for value in dict.fromkeys(values) if len(value) >= _SHORTEST_VALUE]


def is_ordinary(value: str) -> bool:
    """Whether honest code may hold it by chance, as with a test database's password `postgres`."""
    letters = value.replace("_", "").replace("-", "").replace(".", "")
    return len(value) < 16 and (letters.isalpha() or letters.isdigit())


def spans_of(secret: str, text: str) -> list[tuple[int, int]]:
    """The start and end of each place where the text gives the secret away. They may overlap."""
    spans = [(start, start + len(secret)) for start in _occurrences(secret, text)]
    return [*spans, *_shortened(secret, text), *_pieces(secret, text)]


def _decoded(password: str) -> str:
    """A URL spells `p@ss` as `p%40ss`, and the code under test sees the former."""
    if "%" not in password:
        return password
    from urllib.parse import unquote  # Late, since hooks count their imports.

    return unquote(password)


def _is_secret_variable(name: str) -> bool:
    words = [word.removesuffix("s") if word != "pass" else word for word in name.lower().split("_")]
    if "webhook" in words and words[-1] == "url":
        return True
    if name.startswith(_NO_SECRETS) or words[-1] in _ABOUT_A_SECRET:
        return False
    return any(word in _SECRET_WORDS or word.endswith(_SECRET_ENDINGS) for word in words)


def _dotenv_variables() -> list[tuple[str, str]]:
    """Tests often load these themselves, so their values never pass through our environment."""
    variables = []
    for path in _dotenv_paths():
        try:
            with open(path, encoding=ENCODING, errors="replace") as file:
                text = file.read(_MOST_DOTENV_CHARACTERS)
        except OSError:
            continue  # The tests cannot read it either.
        setting = r"""(?m)^[ \t]*(?:export )?(\w+) *= *(?:"([^"]*)"|'([^']*)'|(\S*))"""
        for name, *spellings in re.findall(setting, text):
            variables.append((name, "".join(spellings)))
    return variables


def _dotenv_paths() -> list[str]:
    paths = []
    for folder in _dotenv_folders():
        for entry in _entries(folder):
            is_dotenv = entry.name.startswith(".env") or entry.name.endswith(".env")
            # `.env` may also be a virtual environment, or a password manager's pipe.
            if is_dotenv and is_secret_file(entry.name) and os.path.isfile(entry):
                paths.append(entry.path)
    return paths


def _dotenv_folders() -> list[str]:
    """From the current folder up to the top of its repository, and those directly inside them."""
    try:
        if not repository_top(os.curdir):
            return [os.curdir]  # In no repository, the folders around are no part of the project.
        folders = list(walk_up(os.curdir))
    except OSError:
        return []  # The current folder has been deleted.
    inside = []
    for folder in folders:
        inside += [entry.path for entry in _entries(folder) if entry.is_dir(follow_symlinks=False)]
    return folders + inside


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []  # The tests cannot read it either.


def _occurrences(part: str, text: str) -> list[int]:
    starts, start = [], text.find(part)
    while start >= 0:
        starts.append(start)
        start = text.find(part, start + len(part))
    return starts


def _shortened(secret: str, text: str) -> list[tuple[int, int]]:
    """pytest prints a long value as `head...tail`."""
    if secret[:3] not in text and secret[-3:] not in text:
        return []
    spans = []
    sizes = range(min(len(secret), 128), -1, -1)
    for dots in _occurrences("...", text):
        head = next(size for size in sizes if text.endswith(secret[:size], 0, dots))
        tail = next(s for s in sizes if text.startswith(secret[len(secret) - s :], dots + 3))
        if head + tail >= _SHORTEST_ENDS:
            spans.append((dots - head, dots + 3 + tail))
    return spans


def _pieces(secret: str, text: str) -> list[tuple[int, int]]:
    """What is left of it where a line was cut or wrapped, or a diff skipped its start."""
    spans = []
    for offset in range(0, len(secret) - _ANCHOR + 1, _ANCHOR):
        end = 0
        for at in _occurrences(secret[offset : offset + _ANCHOR], text):
            if at < end:
                continue
            before = text[max(at - offset, 0) : at]
            start = at - _shared_length(secret[:offset][::-1], before[::-1])
            end = at + _shared_length(secret[offset:], text[at : at + len(secret)])
            if end - start >= _SHORTEST_PIECE and not _reads_as_words(text[start:end]):
                spans.append((start, end))
    return spans


def _shared_length(first: str, second: str) -> int:
    """How many characters both start with."""
    length, most = 0, min(len(first), len(second))
    while length < most and first[length] == second[length]:
        length += 1
    return length


def _reads_as_words(piece: str) -> bool:
    """As does the start of `django-insecure-…` or of a webhook's address."""
    return piece.islower() and not any(character.isdigit() for character in piece)
