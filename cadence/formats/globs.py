"""Path patterns as people type them: a file, a folder, `*`, `**` and `{a,b}`."""

from fnmatch import fnmatchcase


def matches(path: str, pattern: str) -> bool:
    """Whether the pattern names the path or a folder above it. Both start at the project's root."""
    if path == pattern:
        return True
    before, _, rest = pattern.partition("{")
    choices, brace, after = rest.partition("}")
    if brace and "," in choices:
        return any(matches(path, before + each.strip() + after) for each in choices.split(","))
    parts = [part for part in pattern.replace("\\", "/").split("/") if part not in ("", ".")]
    return bool(pattern) and _leads(parts, path.split("/"))


def matches_any(path: str, patterns: list[str]) -> bool:
    return any(matches(path, pattern) for pattern in patterns)


def at_any_depth(pattern: str) -> str:
    """As in `.gitignore`, a pattern with no slash inside holds in every folder."""
    return pattern if "/" in pattern.rstrip("/") else f"**/{pattern}"


def ignore_patterns(text: str) -> list[str]:
    """The patterns of a `.gitignore`, but for those to which it makes an exception."""
    lines = [line.strip() for line in text.splitlines()]
    patterns = [at_any_depth(line) for line in lines if line and line[0] not in "#!"]
    excepted = [line[1:].strip("/") for line in lines if line.startswith("!")]
    return [each for each in patterns if not any(matches(path, each) for path in excepted)]


def _leads(parts: list[str], names: list[str]) -> bool:
    if not parts:
        return True
    if parts[0] == "**":
        return any(_leads(parts[1:], names[skip:]) for skip in range(len(names)))
    return bool(names) and _fits(names[0], parts[0]) and _leads(parts[1:], names[1:])


def _fits(name: str, part: str) -> bool:
    # Edit hooks come through here, and fnmatch compiles a regex for each pattern.
    if name == part:
        return True
    if part.count("*") > 1 or "?" in part or "[" in part:
        return fnmatchcase(name, part)
    head, star, tail = part.partition("*")
    return bool(star) and name.startswith(head) and name[len(head) :].endswith(tail)
