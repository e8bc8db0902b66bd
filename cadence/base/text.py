"""Other people's text, made safe to show."""

import re

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """With an escape such as `\\x1b` for each character that commands a terminal or turns text."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)
