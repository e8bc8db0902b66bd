"""The files that a plan or PROJECT.md rules out in words: "DO NOT edit `legacy/`"."""

import re
from collections.abc import Iterable, Iterator

from cadence.formats.text.globs import at_any_depth
from cadence.model.config import Config
from cadence.model.draft import Draft

_VERB = r"(?<![^\W_])(?:do\s+not|don['\u2019]t|never|must\s+not)[\s*_]+(?:edit|change|modify|touch)"
_PATH = r"(?:`[^`\n]+`|[\w.*/-]*(?:/[\w*-]*+|\.\w++))"
# Emphasis may close after the verb and open before a path, but `*.lock` and `_a.py` are paths.
_GAP = r"(?=[\s*_:])(?>[*_:]*[\s:]*(?:\*\s+)?(?:[*_]++(?=`)|\*\*(?![/.])|\*(?=[\w./-]+\*\B))?)"
_RULE = re.compile(
    rf"{_VERB}{_GAP}"
    r"(?:(?:anything|any\s+file|files)\s+(?:in|under)\s+)?(?:the\s+)?"
    rf"(?P<paths>{_PATH}(?:(?:\s*,\s*|,?\s+(?:or|and)\s+){_PATH})*)"
    r"(?:\s+(?:file|folder|directory))?"
    # "`api.py`'s signatures" or "`a.py` except ..." rules out less than the file.
    r"(?=[*_]{0,3}(?:\s*$|[.;!](?:\s|$)|\s+[(\u2013\u2014-]|:\s|\s+(?:because|as|since)\b))",
    re.IGNORECASE | re.MULTILINE,
)
_LEAD = re.compile(
    rf"{_VERB}(?: (?:any|of|the|these|following|files|folders|paths))*[*_]*:[*_]*$", re.IGNORECASE
)


def forbidden_paths(texts: Iterable[str]) -> list[str]:
    """Patterns for `globs.matches`. A rule that needs judgement is left to the reviewers."""
    return list(dict.fromkeys(map(at_any_depth, _paths(texts))))


def bare_names(texts: Iterable[str]) -> dict[str, str]:
    """Those of the patterns that were typed as one file's or folder's name, each with that name."""
    bare = (path for path in _paths(texts) if re.fullmatch(r"[^/\\*?\[{]+/?", path))
    return {at_any_depth(path): path.rstrip("/") for path in bare}


def _paths(texts: Iterable[str]) -> Iterator[str]:
    lines = (line for text in texts for line in text.splitlines())
    for rule in _RULE.finditer("\n".join(spelled_out(lines))):
        yield from (path.strip("`") for path in re.findall(_PATH, rule["paths"]))


def spelled_out(lines: Iterable[str]) -> Iterator[str]:
    """Each path in a list under "Do not edit:" as a rule of its own, whatever its place."""
    is_listing = False
    for line in filter(None, map(str.strip, lines)):
        rule = f"DO NOT edit {line.removeprefix('- ').removeprefix('* ')}"
        is_item = is_listing and _RULE.match(rule) is not None
        yield rule if is_item else line
        is_listing = is_item or _LEAD.search(line) is not None


def blocks_strays(config: Config, draft: Draft) -> bool:
    asked = str(draft.front.get("boundaryEnforcement")).strip().lower()
    return "block" in (asked, config.boundaries)
