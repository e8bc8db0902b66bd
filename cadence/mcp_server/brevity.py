"""Keeping a default reply short: every token of it stays in the model's context."""

import json
import re
from collections.abc import Mapping
from typing import Any

from cadence.views.text import shortened

_TOKENS = 470
"""For the text and the data together, since a host may pass on both."""
_DATA_SHARE = 290
_CLOSING_LINES = 2
_LINE_WIDTH = 500
# The longest text and the longest list that are kept, from the mildest cut to the hardest.
_CUTS = ((600, 40), (300, 20), (160, 12), (120, 8), (120, 5), (120, 3), (120, 1))
# On our replies this comes within a tenth of GPT-2's count.
_PIECE = re.compile(r" ?[A-Z]?[a-z]{1,6}| ?[0-9]{1,2}| ?[!-/:-@\[-`{-~]{1,3}| ?[A-Z]{1,2}|\s|.")


def compact(data: Mapping[str, Any]) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def estimate(text: str) -> int:
    """Tokens, as far as our budget goes."""
    return len(_PIECE.findall(text[: 10 * _TOKENS]))


def brief(text: str, data: Mapping[str, Any], rest: str) -> tuple[str, Mapping[str, Any]]:
    """`rest` tells the model how to get what is left out."""
    text = re.sub(r"(?<=\S) {2,}", " ", text)
    data = _brief_data(data, rest, max(_DATA_SHARE, _TOKENS - estimate(text)))
    return _brief_text(text, rest, _TOKENS - estimate(compact(data))), data


def _brief_text(text: str, rest: str, tokens: int) -> str:
    """The last lines hold the verdict and the next step, so the cut is above them."""
    if estimate(text) <= tokens:
        return text
    lines = [
        line if len(line) <= _LINE_WIDTH else shortened(line, _LINE_WIDTH)
        for line in text.split("\n")
    ]
    closing = [f"[Shortened. {rest}]", *lines[-_CLOSING_LINES:]]
    kept, tokens = [], tokens - estimate("\n".join(closing))
    for line in lines[:-_CLOSING_LINES]:
        tokens -= estimate(f"{line}\n")
        if tokens < 0:
            break
        kept.append(line)
    return "\n".join([*kept, *closing])


def _brief_data(data: Mapping[str, Any], rest: str, tokens: int) -> Mapping[str, Any]:
    found = data
    for width, items in _CUTS:
        if estimate(compact(found)) <= tokens:
            break
        found = _cut(data, width, items) | {"shortened": rest}
    return found


def _cut(value: Any, width: int, items: int) -> Any:
    if isinstance(value, Mapping):
        # These go before any entry of a list does: each has its id beside it.
        kept = (key for key in value if key not in ("title", "kind") or items == _CUTS[0][1])
        return {key: _cut(value[key], width, items) for key in kept}
    if isinstance(value, list | tuple):
        return [_cut(item, width, items) for item in value[:items]]
    return shortened(value, width) if isinstance(value, str) and len(value) > width else value
