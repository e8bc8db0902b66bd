"""Secrets that we know only by their shape, or by the name beside them.

Compiling all the patterns would cost a hook more than the rest of its work, so each has cues:
plain words, without one of which it cannot match.
"""

from __future__ import annotations

import re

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
# Names in code start with these too, as do `hf_hub_download` and `ASIA_PACIFIC_REGION`.
_AMBIGUOUS_PREFIXES = ("sk-", "npm_", "pypi-", "hf_", "SG.", "hvs.", "ASIA", "AKIA", "github_pat_")
_KEY_MARKERS = ("private key-----", "private key block-----")
# In each of these, the group `value` is a secret, whatever it looks like.
_CERTAIN = (
    # The lines of a private key, in a file or in string literals, and then its short last line.
    (
        _KEY_MARKERS,
        r"""(?:\\n|[\s"']|^)(?P<value>[A-Za-z0-9+/]{40,}+={0,2})(?=[\\\r\n"']| \S{4}|$)""",
    ),
    (
        _KEY_MARKERS,
        r"""(?:\\n|\n[ \t"']{0,40})(?P<value>[A-Za-z0-9+/=]{4,39})"""
        r"""(?:\\n|[\s"']){1,48}-----END""",
    ),
    # A port before a query is no password, nor is an image's tag before its digest.
    (
        ("@",),
        r"""://[^\s/:@"']{0,256}:(?![{$<%*\[(]|\d+[?#])(?P<value>[^\s/"']{3,256})"""
        r"@(?!sha256:)[\w{$\[]",
    ),
    # A connection string, an XML element and curl's option.
    (("password=", "pwd="), r"""(?i);(?:password|pwd)=(?![{$<%*])(?P<value>[^\s;"']{6,256})"""),
    (("password>",), r"(?i)<\w{0,32}password>(?![{$%*])(?P<value>[^\s<>]{6,256})</"),
    (
        ("curl ",),
        r"""(?: -u| --user)[ =]["']?[^\s:]{1,256}:(?![{$<%*])(?P<value>[^\s"']{6,256})""",
    ),
    (("akia", "asia"), r"\b(?P<value>A[KS]IA[A-Z0-9]{16})\b"),
)
# In these, it is one if it looks random.
_IF_RANDOM = (
    (("@",), r"://(?P<value>[\w-]{16,256})@"),
    (("bearer ", "basic "), r"(?i)\b(?:bearer|basic) (?P<value>[\w.~+/=-]{12,})"),
    (
        ("hooks.slack.com", "/api/webhooks/"),
        r"(?:hooks\.slack\.com/\w+/|/api/webhooks/)(?P<value>[\w/-]+)",
    ),
    (("?key=", "&key="), r"[?&]key=(?P<value>[\w-]{12,})"),
    (("key", "salt"), r"""(?:\bKEY|SALT|\bsalt) ?= ?b?["'](?P<value>[\w+/=-]{16,4096})["']"""),
    (("auth",), r"""[Aa]uth=?\(["'][^"'\n]{0,256}["'], ?["'](?P<value>[^\s"']{12,256})["']"""),
)
_BOUND = (
    r"""(?i)(?P<name>NAME)(?P<sign>\\?["']?\]?[ \t]{0,32}(?::[ \t]*[\w\[\]]{1,32}[ \t]*=(?=[ "'])"""
    # A formatter puts a long literal on a line of its own, in brackets.
    r"""|= \(\s{1,64}(?=[bru]?["'])|=>|:=|==?|:)[ \t]{0,32}|["'], ?(?=["'])| (?=\w{12}))"""
    r"""(?:[bru]?(?P<quote>["']|(?<== )`)(?P<literal>[^\s"']{8,4096})(?P=quote)"""
    r"""|(?P<bare>[\w+/@!#%^*~-]{8,4096}+=*+)(?![.(\[]))"""
)


def suspect_patterns(text: str) -> list[str]:
    """For all that may be a secret in this text. What a pattern's first group matches is kept."""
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
        patterns += [shape.replace("NAME", name) for shape in _cued(_BY_NAME, lower)]
        patterns.append(rf"(?i)({name}(?:{assigned}|{spoken})){_VALUE}")
    return patterns


def names_a_secret(name: str) -> bool:
    return name.lower().removesuffix("s").endswith((*_NAMES, "authorization", "cookie"))


def evident_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each value that is plainly a secret, even if the text is source code.

    `token = lexer.next()` and `password="wrong"` hold none. `password="tr0ub4dor"` holds one.
    """
    lower = text.lower()
    spans = []
    for pattern in _cued(_CERTAIN, lower):
        spans += [found.span("value") for found in re.finditer(pattern, text)]
    for pattern in _cued(_IF_RANDOM, lower):
        matches = re.finditer(pattern, text)
        spans += [found.span("value") for found in matches if _looks_random(found["value"])]
    return [*spans, *_tokens(text), *_bound_to_names(text, lower)]


def _tokens(text: str) -> list[tuple[int, int]]:
    spans = []
    if prefixes := "|".join(re.escape(prefix) for prefix in _PREFIXES if prefix in text):
        pattern = rf"(?:(?<![A-Za-z0-9])|(?<=\\n))({prefixes})[\w-][\w.+-]{{14,}}[\w-]=*"
        for found in re.finditer(pattern, text):
            if found[1] not in _AMBIGUOUS_PREFIXES or _looks_random(found[0]):
                spans.append(found.span())
    return spans


def _bound_to_names(text: str, lower: str) -> list[tuple[int, int]]:
    spans = []
    if names := "|".join(name.rstrip("=") for name in _NAMES if name in lower):
        # `api_key` says more than the `_key` in it.
        pattern = _BOUND.replace("NAME", f"(?:(?:api|access|private)_key|{names}){_TAILS}")
        for found in re.finditer(pattern, text):
            if _is_credential(found):
                spans.append(found.span("literal" if found["quote"] else "bare"))
    return spans


def _is_credential(found: re.Match[str]) -> bool:
    """Whether the value that `_BOUND` found is a secret, and not a name, a path or a template."""
    value = found["literal"] or found["bare"]
    if value.startswith(("$", "{", "<", "%", "/", "./", "http:", "https:")):
        return False
    if found["bare"] and re.fullmatch(r"\w*(?:[A-Z][a-z]{2,}){2}", value):
        return False  # A class, as in `key: X25519PublicKey`.
    if _looks_random(value):
        return True
    # A `cache_key` is seldom secret, and after a comma or a space the value may be unrelated.
    is_assigned = "=" in found["sign"] or ":" in found["sign"]
    if found["name"].lower().startswith(("_key", "sig")) or not is_assigned:
        return False
    is_variable = found["name"].isupper() and found["sign"] == "="
    # Unquoted, it is code unless it stands as in a shell script or a YAML file.
    is_type = re.fullmatch(r"(?:[A-Z][a-z]*+\d*+)++(?<!\d{3})", value)  # As is `Argon2Hash`.
    is_yaml = found["sign"].rstrip() == ":" and "_" not in value and not is_type
    return bool(found["quote"] or is_variable or is_yaml) and _mixes_digits_and_letters(value)


def _looks_random(value: str) -> bool:
    for run in re.findall(r"[A-Za-z0-9]{12,}", value):
        digits = sum(character.isdigit() for character in run)
        capitals = sum(character.isupper() for character in run)
        # A name such as `Base64UrlEncoder` has few digits, and few capitals for its length.
        if 3 <= digits < len(run) or (len(run) >= 20 and 0.3 < capitals / len(run) < 1):
            return True
    return False


def _mixes_digits_and_letters(value: str) -> bool:
    return any(map(str.isdigit, value)) and any(map(str.isalpha, value))


def _cued(table: tuple[tuple[tuple[str, ...], str], ...], lower: str) -> list[str]:
    return [pattern for cues, pattern in table if any(cue in lower for cue in cues)]
