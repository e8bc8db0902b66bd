"""Given, When and Then, as people type them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from cadence.formats.text.markdown import BULLET, Line, is_rule

_STEP = re.compile(
    rf"[\s>]*(?P<bullet>{BULLET})?(?P<mark>[*_]{{0,3}})(?P<word>given|when|then|and|but)"
    r"(?:[:,]?(?P=mark)[:,]?(?:\s+[-\u2013\u2014](?=\s))?(?:\s+|$)|:(?P=mark)|(?P<open>\s+))",
    re.IGNORECASE,
)
_MAIN = ("given", "when", "then")


@dataclass
class Step:
    keyword: str
    line: int
    words: list[str]
    joints: list[int] = field(default_factory=list)
    """Where in `words` a further line starts with And or But."""

    @property
    def text(self) -> str:
        return " ".join(word for word in self.words if word)

    @property
    def clauses(self) -> list[str]:
        """The step itself, and each And or But that follows it."""
        starts, ends = [0, *(joint + 1 for joint in self.joints)], [*self.joints, None]
        return [" ".join(self.words[start:end]) for start, end in zip(starts, ends, strict=True)]


def leading_keywords(body: Sequence[Line]) -> set[str]:
    """Which of given, when and then the lines hold."""
    return {step.keyword for step in _steps([line for line in body if line.role != "fenced"])}


def read_steps(body: Sequence[Line]) -> list[Step]:
    """The steps outside examples or, where there are none, those in a fenced scenario."""
    return _steps([line for line in body if line.role != "fenced"]) or _steps(
        [line for line in body if not line.text.lstrip().startswith(("```", "~~~"))]
    )


def joined(steps: Sequence[Step], keyword: str) -> str:
    return " and ".join(step.text for step in steps if step.keyword == keyword and step.text)


def _steps(body: Sequence[Line]) -> list[Step]:
    matches = [_STEP.match(line.text) for line in body]
    taken = {found["word"].lower() for found in matches if found and _is_marked(found)}
    steps: list[Step] = []
    is_open = False
    for line, found in zip(body, matches, strict=True):
        word = found["word"].lower() if found else ""
        rest = _rest(found) if found else ""
        # A wrapped sentence may happen to start a line with "when".
        if found and word in _MAIN and (_is_marked(found) or word not in taken):
            taken.add(word)
            steps.append(Step(word, line.number, [rest]))
            is_open = True
        elif found and steps and word not in _MAIN:
            steps[-1].joints.append(len(steps[-1].words))
            steps[-1].words += [word, rest]
            is_open = True
        elif not line.text or is_rule(line.text):
            is_open = is_open and (not steps[-1].text or steps[-1].text.endswith(":"))
        elif is_open:
            steps[-1].words.append(line.text.strip())
    return _split_sentences(steps)


def _is_marked(found: re.Match[str]) -> bool:
    return bool(found["bullet"] or found["mark"] or found["word"][0].isupper())


def _rest(found: re.Match[str]) -> str:
    rest = found.string[found.end() :]
    return rest.removesuffix(found["mark"]) if found["open"] else rest


def _split_sentences(steps: list[Step]) -> list[Step]:
    """`Given a, when b, then c` holds three steps."""
    for before, keyword in (("given", "when"), ("when", "then"), ("given", "then")):
        holder = next((step for step in steps if step.keyword == before), None)
        if holder is None or any(step.keyword == keyword for step in steps):
            continue
        text = holder.text
        pattern = rf"\s[*_]{{0,2}}{keyword}[:,]?[*_]{{0,2}}:?\s"
        found = re.search(rf"[,;.]{pattern}", text, re.I) or re.search(pattern, text, re.I)
        if found:
            holder.words, holder.joints = [text[: found.start()]], []
            steps.insert(steps.index(holder) + 1, Step(keyword, holder.line, [text[found.end() :]]))
    return steps
