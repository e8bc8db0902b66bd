"""A file's change as a reviewer reads it."""

import codecs
import difflib
import hashlib
from collections.abc import Iterator

from cadence.base.redact import Redactor
from cadence.base.secret_files import is_secret_file

_CONTEXT = 5


def file_diff(old: bytes | None, new: bytes | None, path: str = "") -> str:
    """A unified diff under one line that says what became of the file."""
    what = "added" if old is None else "deleted" if new is None else "changed"
    if is_secret_file(path):
        return f"{what}, and not shown because its name says that it holds secrets\n"
    before, after = _text(old or b""), _text(new or b"")
    if "\0" in before + after:
        return f"{what}, not text, SHA-256 {hashlib.sha256(new or b'').hexdigest()}\n"
    return "\n".join([what, *_hunks(before, after), ""])


def _text(data: bytes) -> str:
    """Most files do not name their encoding, so a byte that is not UTF-8 is shown as `\\xe9`."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if is_utf16 else "utf-8", "backslashreplace").replace("\r\n", "\n")


def _hunks(before: str, after: str) -> Iterator[str]:
    """The real lines are compared and redacted ones shown, so a changed secret is still a change."""
    redactor = Redactor()
    old, new = _lines(redactor.sparingly(before)), _lines(redactor.sparingly(after))
    matcher = difflib.SequenceMatcher(None, _lines(before), _lines(after))
    for group in matcher.get_grouped_opcodes(_CONTEXT):
        first, last = group[0], group[-1]
        yield f"@@ -{_range(first[1], last[2])} +{_range(first[3], last[4])} @@"
        for tag, old_from, old_to, new_from, new_to in group:
            if tag != "equal":
                yield from (f"-{line}" for line in old[old_from:old_to])
            sign = " " if tag == "equal" else "+"
            yield from (sign + line for line in new[new_from:new_to])


def _range(start: int, end: int) -> str:
    """As `diff -u` writes it: an empty range is known by the line before it."""
    return f"{start + 1 if end > start else start},{end - start}"


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def substance(diff: str) -> list[str]:
    """The diff without context, line numbers, blank lines and trailing spaces."""
    lines = (line.rstrip() for line in diff.split("\n") if not line.startswith((" ", "@@")))
    return [line for line in lines if len(line) > 1 and line != "changed"]
