"""Gherkin, read by the official parser. An outline is one criterion, with its examples."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

from cadence.errors import FormatError
from cadence.formats.imports.page import squeezed
from cadence.formats.text.markdown import split_lines
from cadence.model.planning.imports import Group, Item, Remark, Spec

Node = Any
"""A dictionary of the parser's tree."""
_FIX = "Fix the Gherkin: keywords are capitalised, and only comments and tags precede `Feature:`."


def read_feature(text: str, path: str) -> Spec:
    lines = split_lines(text, path)
    document = _parsed("\n".join(lines), path)
    feature = document.get("feature")
    if not feature:
        return Spec("gherkin", "", "", (), (Remark(path, 1, "Not imported: it has no feature."),))
    items = tuple(_items(feature, Group("", feature["name"]), [], path))
    summary = squeezed(feature["description"].partition("\n\n")[0])
    remarks = tuple(_strays(lines, {item.line for item in items}, feature["language"], path))
    return Spec("gherkin", feature["name"], summary, items, remarks)


def _parsed(text: str, path: str) -> Node:
    from gherkin.errors import ParserError
    from gherkin.parser import Parser

    try:
        return Parser().parse(text)
    except ParserError as error:
        first = getattr(error, "errors", [error])[0]
        problem = f"is not Gherkin ({str(first).partition(': ')[2][:300]})"
        raise FormatError(path, first.location["line"], problem, _FIX) from error


def _items(parent: Node, group: Group, background: list[str], path: str) -> Iterator[Item]:
    rules = 0
    for child in parent["children"]:
        if shared := child.get("background"):
            background = [*background, *_block(shared), ""]
        elif rule := child.get("rule"):
            rules += 1
            yield from _items(rule, Group(str(rules), rule["name"]), background, path)
        else:
            scenario = child["scenario"]
            text, line = "\n".join([*background, *_block(scenario)]), scenario["location"]["line"]
            yield Item(path, line, group, scenario["name"], text, is_named=bool(scenario["name"]))


def _block(node: Node) -> list[str]:
    """A background, a scenario or its examples, without tags and comments."""
    body = textwrap.dedent(node["description"]).splitlines()
    for step in node.get("steps", ()):
        body.append(step["keyword"] + step["text"])
        if quoted := step.get("docString"):
            mark = quoted["delimiter"]
            body += _indented([mark, *quoted["content"].split("\n"), mark])
        body += _indented(_table(step.get("dataTable", {}).get("rows", [])))
    for examples in node.get("examples", ()):
        body += _block(examples)
    if header := node.get("tableHeader"):
        body += _table([header, *node["tableBody"]])
    return [f"{node['keyword']}: {node['name']}".rstrip(), *_indented(body)]


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}".rstrip() for line in lines]


def _table(rows: list[Node]) -> list[str]:
    escapes = str.maketrans({"\\": "\\\\", "|": "\\|", "\n": "\\n"})
    cells = ([cell["value"].translate(escapes) for cell in row["cells"]] for row in rows)
    return [f"| {' | '.join(row)} |" for row in cells]


def _strays(lines: list[str], starts: set[int], language: str, path: str) -> Iterator[Remark]:
    """The parser takes a mistyped `scenario :` for a description, and says nothing."""
    from gherkin.dialect import Dialect

    dialect = Dialect.for_name(language)
    keywords = [*dialect.scenario_keywords, *dialect.scenario_outline_keywords] if dialect else []
    pattern = re.compile(rf"[\s#]*(?:{'|'.join(map(re.escape, keywords))})\s*\d*\s*:", re.I)
    quote = ""
    for number, line in enumerate(lines, 1):
        if (mark := line.lstrip()[:3]) in ('"""', "```") and quote in ("", mark):
            quote = "" if quote else mark
        elif not quote and number not in starts and pattern.match(line):
            why = "is in a comment" if line.lstrip().startswith("#") else "is read as a description"
            yield Remark(path, number, f"Not imported: `{line.strip()[:60]}` {why}.")
