"""Path patterns as people type them: a file, a folder, `*`, `**` and `{a,b}`."""

import re
from fnmatch import fnmatchcase

from cadence.errors import CadenceError

MAX_SPELLINGS = 1000


def matches(path: str, pattern: str) -> bool:
    """Whether the pattern names the path or a folder above it. Both start at the project's root."""
    names = path.split("/")
    return path == pattern or any(_leads(each, names) for each in spellings(pattern) if each)


def spellings(pattern: str) -> list[str]:
    """The pattern with each choice from its `{a,b}` groups, which may nest."""
    found: list[str] = []
    pending = [pattern]
    while pending:
        each = pending.pop()
        if group := "," in each and re.search(r"\{([^{},]*,[^{}]*)\}", each):
            before, after = each[: group.start()], each[group.end() :]
            choices = group[1].split(",", MAX_SPELLINGS)
            pending += (before + choice.strip() + after for choice in reversed(choices))
        else:
            found.append(each)
        if len(found) + len(pending) > MAX_SPELLINGS:
            problem = f"`{pattern[:60]}` has more than the limit of {MAX_SPELLINGS:,} choices."
            raise CadenceError(problem, "Use `*` in place of some `{a,b}` groups.")
    return found


def matches_any(path: str, patterns: list[str]) -> bool:
    return any(matches(path, pattern) for pattern in patterns)


def at_any_depth(pattern: str) -> str:
    """As in `.gitignore`, a pattern with no slash inside holds in every folder."""
    return pattern if "/" in pattern.rstrip("/") else f"**/{pattern}"


def ignore_patterns(text: str) -> list[str]:
    """A `.gitignore`'s patterns, less those with an exception or with braces, which git reads."""
    lines = [line.strip() for line in text.splitlines()]
    patterns = [at_any_depth(x) for x in lines if x and x[0] not in "#!" and "{" not in x]
    excepted = [line[1:].strip("/") for line in lines if line.startswith("!")]
    return [each for each in patterns if not any(matches(path, each) for path in excepted)]


def _leads(pattern: str, names: list[str]) -> bool:
    # Every depth that the parts so far can reach is followed at once, so `**` never backtracks.
    depths = [0]
    for part in pattern.replace("\\", "/").split("/"):
        if part == "**":
            depths = list(range(depths[0], len(names)))
        elif part not in ("", "."):
            depths = [at + 1 for at in depths if at < len(names) and _fits(names[at], part)]
        if not depths:
            return False
    return True


def _fits(name: str, part: str) -> bool:
    # Edit hooks come through here, and fnmatch compiles a regex for each pattern.
    if name == part:
        return True
    if part.count("*") > 1 or "?" in part or "[" in part:
        return fnmatchcase(name, part)
    head, star, tail = part.partition("*")
    return bool(star) and name.startswith(head) and name[len(head) :].endswith(tail)
