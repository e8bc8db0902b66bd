"""A file's change as a reviewer reads it."""

import difflib
import hashlib


def file_diff(old: bytes | None, new: bytes | None) -> str:
    """A unified diff under one line that says what became of the file."""
    what = "added" if old is None else "deleted" if new is None else "changed"
    try:
        before, after = ((data or b"").decode().replace("\r\n", "\n") for data in (old, new))
    except UnicodeDecodeError:
        before = after = "\0"
    if "\0" in before + after:
        return f"{what}, not UTF-8 text, SHA-256 {hashlib.sha256(new or b'').hexdigest()}\n"
    lines = difflib.unified_diff(_lines(before), _lines(after), n=5, lineterm="")
    return "\n".join([what, *list(lines)[2:], ""])


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def substance(diff: str) -> list[str]:
    """The diff without context, line numbers, blank lines and trailing spaces."""
    lines = (line.rstrip() for line in diff.split("\n") if not line.startswith((" ", "@@")))
    return [line for line in lines if len(line) > 1 and line != "changed"]
