"""Takes secrets out of text. Everything passes through here on its way to the disk.

Compiling all the patterns would cost a hook more than the rest of its work, so each has cues:
plain words, without one of which it cannot match.
"""

from __future__ import annotations

import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MARK = "[redacted]"
MOST_CHARACTERS = 100_000
"""Of one text. A longer one loses its middle."""

_NAMES = (
    *("password", "passwd", "passphrase", "_pass", "_pwd", "pwd=", "secret", "token", "credential"),
    *("apikey", "api-key", "api key", "_key", "accesskey", "accountkey", "privatekey", "_auth"),
    *("signature=", "sig=", "key-data"),
)
# Of these, only a name's end says that its value is a secret: `token_count` holds none.
_TAILS = r"(?:s|_?(?:key|id|value|hash|base|b64|prod|live|\d+))?"
# A heading, as in "Secrets: always in the vault", or a count, as in `max_tokens=100`.
_NO_SECRET = r"(?!(?<=[^s]s): [a-z]+ \w|(?<=tokens)[ =:]{1,3}\d+\b)"
_QUOTED = r"""[bfru]?(?:\\?"[^"\n]{1,4096}"|'[^'\n]{1,4096}')"""
_VALUE = rf"(?:{_QUOTED}|[^\s,;&)}}]+)"
_PREFIXES = (
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "sk-", "sk_live_"),
    *("sk_test_", "rk_live_", "whsec_", "xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-", "AKIA"),
    *("ASIA", "AIza", "ya29.", "GOCSPX-", "npm_", "pypi-", "hf_", "SG.", "dop_v1_", "hvs."),
    *("shpat_", "dckr_pat_", "eyJ", "AGE-SECRET-KEY-"),
)
# What the first group matches is kept.
_PATTERNS = (
    (
        ("private key",),
        r"(?s)()-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]+-----|\Z)",
    ),
    # The body of a key whose first line was cut off.
    (("private key",), r"(?m)^()[A-Za-z0-9+/=]{40,}(?=\r?$)"),
    (("@",), r"(://)(?:[^\s/:@]{0,256}:(?!\d+/)\S{1,256}|[^\s/:@]{16,256})(?=@)"),
    (
        ("authorization", "cookie"),
        r"""(?i)((?:authorization|cookie)\\?["']?[ \t]*[:=][ \t]*\\?["']?)[^\s:"'][^\n"']*""",
    ),
    (("bearer ",), r"(?i)(bearer )(?=[\w.~+/=-]*\d)[\w.~+/=-]{8,}"),
    (("hooks.slack.com", "/api/webhooks/"), r"(hooks\.slack\.com/\w+/|/api/webhooks/)[\w/-]+"),
    (("curl ",), r"""((?: -u| --user)[ =]?["']?[^\s:]{0,256}:)[^\s"']+"""),
    (("mysql", "mariadb"), r"((?:mysql|mariadb)\w*\b[^\n]{0,200}? -p)" + _VALUE),
    (
        ("sshpass", " login", "redis-cli"),
        r"((?:(?:sshpass| login)\b[^\n]{0,200}? -p ?|redis-cli[^\n]{0,200}? -a ))" + _VALUE,
    ),
    (
        ("password '", "identified by"),
        r"(?i)((?:with|encrypted) password |identified by )" + _QUOTED,
    ),
    (("machine ",), r"(\blogin\s+\S{1,256}\s+password\s+)\S+"),
    (('"auth"',), r'("auth": ?")[A-Za-z0-9+/=]{12,}'),
    (("?key=", "&key="), r"([?&]key=)[\w-]{12,}"),
    (("pass=", "pw="), r"(?i)\b((?:pass|pw)=)(?=\S{6})" + _VALUE),
    # A verdict too can be a `pass`, so this is not in capitals, and has one word for its value.
    (
        ("pass:", 'pass"', "pass'", "pass\\", "pass =", "pw:", "pwd:"),
        r"""((?<![\w=])(?:[Pp]ass|[Pp]wd?)\\?["']?(?::[ \t]+|(?<=["']):| = ))"""
        r"(?!/|(?:\d{1,3}|[Tt]rue|[Ff]alse|None|null)\b)"
        rf"(?m:{_QUOTED}|[^\s,;}}]++(?=[ \t]*+(?:[,;}}#]|\r?$|\w+:)))",
    ),
    (("secret set",), r"(secret set\b[^\n]{0,200}? (?:-b|--body)[ =])" + _VALUE),
)
# Where else a value stands by its name. `NAME` is any of those that the text holds.
_BY_NAME = (
    # In an environment file, the signs that end a value elsewhere are part of it.
    (("=",), r"""(?im)^([ \t]{0,32}(?:export )?\w{0,64}?NAME=)[^\s"']+(?=\r?$)"""),
    ((": |", ": >"), r"(?i)(NAME: [|>][+-]?\r?\n( +))[^\n]+(?:\n\2[^\n]+)*"),
    (("value:",), r"""(?i)(NAME["']?\r?\n *value: )[^\n]+"""),
    (("</",), r"(?i)(NAME>)[^<>\n]{1,4096}(?=</)"),
    (("env",), r"""(?i)(env[\w.]{0,20}\(["']\w{0,64}?NAME["'], ?)""" + _QUOTED),
    (("--",), r"(?i)((?<![\w-])--[\w-]{0,40}?NAME )(?!-)" + _VALUE),
)


def redacted(text: str) -> str:
    return _redacted(text, _in_environment())


def redacted_json(value: Any, by_name: bool = True) -> Any:
    """With `by_name`, a key such as `password` is enough to mark its value."""
    secrets = _in_environment()

    def clean(item: Any, name: str = "") -> Any:
        if by_name and item and _names_a_secret(name):
            return MARK
        if isinstance(item, list):
            return [clean(each) for each in item]
        if isinstance(item, dict):
            return {clean(key): clean(each, key) for key, each in item.items()}
        return _redacted(item, secrets) if isinstance(item, str) else item

    return clean(value)


def plain(text: str) -> str:
    """Without a terminal's colours, and without what no path or database can hold."""
    text = text.encode(errors="replace").decode().replace("\0", "\n")
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]|\x1b\(B", "", text) if "\x1b" in text else text


def _redacted(text: str, secrets: list[str]) -> str:
    if len(text) > MOST_CHARACTERS:
        # Cut between words: half a secret would no longer be recognised.
        half = MOST_CHARACTERS // 2
        start, end = text[:half].rsplit(None, 1)[:-1], text[-half:].split(None, 1)[1:]
        text = "\n".join([*start, "[…]", *end])
    text = plain(text)
    for secret in secrets:
        text = text.replace(secret, MARK)
    for pattern in _patterns_for(text):
        text = re.sub(pattern, lambda found: found[1] + MARK, text)
    return text


def _patterns_for(text: str) -> list[str]:
    lower = text.lower()
    patterns = _cued(_PATTERNS, lower)
    if prefixes := "|".join(re.escape(prefix) for prefix in _PREFIXES if prefix in text):
        # A random token has capitals or digits, which `sk-learn-pipelines-example` lacks.
        token = r"(?=[\w.+/-]{0,64}[A-Z0-9])[\w-][\w.+=-]{14,}[\w=-]"
        patterns.append(rf"((?<![A-Za-z0-9])|\\n)(?:{prefixes}){token}")
    if names := "|".join(name.rstrip("=") for name in _NAMES if name in lower):
        assigned = r"""\\?["']?\]?[ \t]*(?::[ \t]*str[ \t]*=|=>|:=|==?|:(?!:))[ \t]*"""
        # After a flag or in prose, only a word that is no plain word is taken for a secret.
        spoken = r"""(?:[ \t]+(?:is:?|was|to))?[ \t]+(?=[^\s-])(?=\S{0,64}[\d!@#$%^*])(?=\S{6})"""
        name = rf"(?:{names}){_TAILS}{_NO_SECRET}"
        patterns += [each.replace("NAME", name) for each in _cued(_BY_NAME, lower)]
        patterns.append(rf"(?i)({name}(?:{assigned}|{spoken})){_VALUE}")
    return patterns


def _cued(table: tuple[tuple[tuple[str, ...], str], ...], lower: str) -> list[str]:
    return [pattern for cues, pattern in table if any(cue in lower for cue in cues)]


def _names_a_secret(name: str) -> bool:
    return name.lower().removesuffix("s").endswith((*_NAMES, "authorization", "cookie"))


def _in_environment() -> list[str]:
    """The values of our own secret variables, which a command may print with no name at all."""
    values = [os.environ[name] for name in os.environ if _names_a_secret(name)]
    return [value for value in values if len(value) >= 8 and not value.startswith("/")]
