"""Finds the values that a criterion states: quoted texts, numbers, exceptions and names.

A value that is listed must be met by a test, so a wrong one costs a second approval. The rules
therefore leave out whatever a sentence only mentions: references, asides in brackets, what must
not happen, what used to happen, and all that stands in a long step.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cadence.formats.plans.steps import Step
from cadence.formats.text.markdown import Line, without_bullet
from cadence.model.stated import Limit, Stated, ValueKind

MOST_WORDS = 20
"""A longer step is mostly explanation, and real tests seldom use all that it mentions."""
_MOST_LETTERS = 2000

_NUMBER = r"-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?"
_EXCEPTION = r"[A-Z]\w*(?:Error|Exception|Warning|Exit|Interrupt)"
_TOKEN = re.compile(
    r"`+(?P<code>[^`]+)`+"
    r'|"(?P<double>[^"]*)"|\u201c(?P<curly>[^\u201d]*)\u201d|\u00ab ?(?P<angle>[^\u00bb]*?) ?\u00bb'
    r"|(?<!\w)['\u2018](?P<single>[^'\u2019]*)['\u2019](?!\w)"
    rf"|\b(?P<exception>{_EXCEPTION})\b"
    # A number that is joined to a word or another number is a name, a version, a date or a range.
    rf"|(?<![\w.,/#:+@\u00a7\u2013-])(?P<currency>[$\u20ac\u00a3])?(?P<number>{_NUMBER})"
    r"(?P<suffix>%|ms|[smhd]|[kKMG]i?B)?(?![\w/+]|[.,:\u2013-]\d)"
)
_IDENTIFIER = re.compile(r"(?P<name>[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)(?:\(\))?")
_COMMONPLACE = frozenset({"true", "false", "none", "null", "undefined", "nil", "self"})
_CLAUSE_END = re.compile(r"[,;:(]\s|\(|\s(?:and|but|so|then|when|while|if|because|with)\s", re.I)
_DENIAL = re.compile(
    r"\b(?:not?|never|without|instead of|rather than|neither|nor|unlike|cannot|previously|formerly"
    r"|used to|like|note that)\b|n't\b",
    re.I,
)
_INSTANCE = re.compile(r"\b(?:such as|as in|for (?:example|instance)|e\.g\.?|say)[,:]?\s", re.I)
_REFERENCE = re.compile(
    r"(?:\b(?i:python|node|version|v|release|issue|pr|phase|step|task|section|slice|rule|tier|wave"
    r"|requirement|story|scenario|chapter|ticket)s?|\b(?!HTTP\b)[A-Z]{2,5})\s$"
)
_BELOW = r"at least|(?:fewer|less|shorter|smaller|lower|younger) than|under|below|minimum of|>=|<"
_ABOVE = (
    r"at most|up to|(?:more|greater|longer|larger|higher|older) than|over|above|exceeds?|exceeding"
    r"|maximum of|within|<=|>"
)
_LIMIT = re.compile(rf"(?<!\w)(?:(?P<below>{_BELOW})|(?P<above>{_ABOVE}))\s*$", re.I)
_LIMIT_AFTER = re.compile(r"(?: \w+)? or (?:(?P<below>more)|less|fewer)\b")
_NO_UNITS = frozenset(
    {"and", "or", "if", "when", "with", "for", "in", "on", "to", "is", "are", "as", "but", "the"}
    | {"without", "after", "before", "from", "by", "at", "of", "so", "then", "because", "instead"}
)
_ASIDE = re.compile(r"(?<!\w)\(")
_COMMAND = re.compile(r"[\w-]+ (?:.* )?--?[a-z].*")
_SLOT = re.compile(r"<([^<>]+)>")


def stated_values(steps: Sequence[Step], body: Sequence[Line]) -> tuple[Stated, ...]:
    """Each value once, in the order of the text. Without steps, each sentence counts as one."""
    found: list[Stated] = []
    for sentence, is_outcome in _sentences(steps, body):
        if len(sentence) <= _MOST_LETTERS and _count_words(sentence) <= MOST_WORDS:
            found += (replace(value, is_outcome=is_outcome) for value in _values_in(sentence))
    found += _in_tables(steps, body)
    return _distinct(found)


def listed_values(text: str, found: Sequence[Stated]) -> tuple[Stated, ...] | None:
    """The values of a `- values:` line, or None if it holds something else.

    One that was `found` in the steps keeps what the words there say of it.
    """
    if text.strip("`. ").lower() == "none":
        return ()
    known = {(value.kind, value.text): value for value in found}
    values, rest = [], _TOKEN.sub("", text)
    for token in _TOKEN.finditer(text):
        value = _value_of(token) or Stated(ValueKind.TEXT, token[token.lastgroup or 0])
        if value.kind is ValueKind.NUMBER and not value.unit:
            value = replace(value, unit="any")
        if value.text:
            # A listed value that the steps lack may be a result, as well as an input.
            values.append(known.get((value.kind, value.text), replace(value, is_outcome=True)))
    is_a_list = values and not re.sub(r"\b(?:and|or)\b|[\s,;.]", "", rest)
    return _distinct(values) if is_a_list else None


def _distinct(values: Sequence[Stated]) -> tuple[Stated, ...]:
    """Of two mentions of one value, the one in a Then step counts."""
    found: dict[tuple[ValueKind, str], Stated] = {}
    for value in values:
        first = found.setdefault((value.kind, value.text), value)
        if value.is_outcome and not first.is_outcome:
            found[value.kind, value.text] = replace(first, is_outcome=True)
    return tuple(found.values())


def _sentences(steps: Sequence[Step], body: Sequence[Line]) -> Iterator[tuple[str, bool]]:
    for step in steps:
        for clause in step.clauses:
            # A doc string or a table may follow it.
            yield re.split(r'"""|\s\|\s', clause)[0], step.keyword == "then"
    if steps:
        return
    paragraphs = [""]
    for line in body:
        text = without_bullet(line.text).strip()
        if line.role == "fenced" or text.startswith("|"):
            text = ""
        if not text or text != line.text.strip():
            paragraphs.append("")
        paragraphs[-1] += f" {text}"
    for paragraph in paragraphs:
        for sentence in re.split(r"(?<=[.!?])\s+(?=[A-Z])", paragraph):
            yield sentence, False


def _count_words(sentence: str) -> int:
    """A quoted text counts as one word, however long it is."""
    return len(_TOKEN.sub("x", sentence).split())


def _values_in(sentence: str) -> Iterator[Stated]:
    for token in _TOKEN.finditer(sentence):
        value = _value_of(token)
        if value is None:
            continue
        # Earlier values are blanked, so that a "not" inside quotes denies nothing.
        before = _TOKEN.sub("x", sentence[: token.start()])
        is_an_alternative = before.endswith("/") or sentence.startswith("/", token.end())
        if is_an_alternative or len(_ASIDE.findall(before)) > before.count(")"):
            continue
        if token["number"]:
            if _REFERENCE.search(before):
                continue
            value = _with_context(value, before, sentence[token.end() :])
        is_denied = _DENIAL.search(_CLAUSE_END.split(before)[-1])
        if value.limit or not is_denied:
            yield replace(value, is_instance=bool(_INSTANCE.search(before)))


def _value_of(token: re.Match[str]) -> Stated | None:
    if token["number"]:
        unit = "$" if token["currency"] else token["suffix"] or ""
        return Stated(ValueKind.NUMBER, token["number"].replace(",", ""), unit=unit.lower())
    if token["exception"]:
        return Stated(ValueKind.EXCEPTION, token["exception"])
    if token["code"]:
        return _in_backticks(token["code"].strip())
    text = token[token.lastgroup or 0]
    is_a_value = re.search(r"\w", _SLOT.sub("", text)) and not _COMMAND.fullmatch(text)
    return Stated(ValueKind.TEXT, text) if is_a_value else None


def _in_backticks(code: str) -> Stated | None:
    """Code is a value only if it is one literal or one name. A command or a path is not."""
    if literal := _TOKEN.fullmatch(code):
        return _value_of(literal)
    identifier = _IDENTIFIER.fullmatch(code)
    # One letter is a variable, as in "the newest `N`".
    if identifier is None or len(code) == 1 or code.lower() in _COMMONPLACE:
        return None
    last = identifier["name"].rpartition(".")[2]
    if re.fullmatch(_EXCEPTION, last):
        return Stated(ValueKind.EXCEPTION, last)
    return Stated(ValueKind.NAME, code)


def _with_context(number: Stated, before: str, after: str) -> Stated:
    """With the unit that follows it, and the words that make it a limit."""
    following = re.match(r"[*_]*[ -]?(%|per ?cent\b|[^\W\d]+)", after)
    word = following[1].lower().replace(" ", "") if following else ""
    unit = "%" if word == "percent" else "" if word in _NO_UNITS else word
    limit = Limit.NONE
    if found := _LIMIT.search(before) or _LIMIT_AFTER.match(after):
        limit = Limit.BELOW if found["below"] else Limit.ABOVE
    return replace(number, unit=number.unit or unit, limit=limit)


def _in_tables(steps: Sequence[Step], body: Sequence[Line]) -> Iterator[Stated]:
    """The cells of Gherkin's `Examples:` tables: the columns that the steps use, as `<name>`."""
    slots = set(_SLOT.findall("\n".join(line.text for line in body)))
    outcomes = set(_SLOT.findall(" ".join(step.text for step in steps if step.keyword == "then")))
    header: list[str] = []
    for line in body:
        cells = _cells(line.text)
        if not (cells and header):
            header = cells
            continue
        for column, cell in zip(header, cells, strict=False):
            if column in slots and cell.strip("-: ") and cell.lower() not in _COMMONPLACE:
                yield replace(_in_a_cell(cell), is_outcome=column in outcomes, is_instance=True)


def _cells(text: str) -> list[str]:
    if not text.lstrip().startswith("|"):
        return []
    cells = re.split(r"(?<!\\)\|", text.strip().strip("|"))
    return [cell.strip().replace("\\|", "|") for cell in cells]


def _in_a_cell(cell: str) -> Stated:
    token = _TOKEN.fullmatch(cell)
    # A cell such as 2h is passed to the code as it stands.
    is_literal = token and token["suffix"] in (None, "%")
    value = (_value_of(token) if token and is_literal else None) or Stated(ValueKind.TEXT, cell)
    return replace(value, unit=value.unit or "any") if value.kind is ValueKind.NUMBER else value
