"""Between users' bytes and text. Python source is apart, since it names its own encoding."""

ENCODING = "utf-8-sig"
"""For reading users' files: UTF-8, less the BOM that editors on Windows put first."""
BOM = "\ufeff"


def decoded(data: bytes) -> str:
    """The text without its BOM, and with U+FFFD for whatever is not UTF-8. Line ends stay."""
    return data.decode(ENCODING, "replace")


def encodable(text: str) -> str:
    """The text with `?` for each lone surrogate, which SQLite and hosts' JSON parsers refuse.

    Python makes them of the bytes in a file's name that are not UTF-8.
    """
    return text.encode(errors="replace").decode()
