"""A pytest-bdd test is linked to the imported criterion that quotes its scenario.

Going by the words, and not by name or line, means that a scenario which was weakened after
approval proves nothing, and that one which only moved still does.
"""

from collections import defaultdict
from functools import cache
from pathlib import Path

from cadence.errors import FormatError
from cadence.model.draft import Criterion, Draft
from cadence.model.record import Frame, Test
from cadence.workspace.files import read_text

_CHANGED = "its scenario differs from the criterion's text (`cadence draft check` shows the way)"


def feature_files(draft: Draft) -> dict[str, list[Criterion]]:
    found = defaultdict(list)
    for each in draft.criteria:
        if each.source and each.source[0].lower().endswith(".feature"):
            found[each.source[0]].append(each)
    return dict(found)


def scenario_text(feature: str, place: Frame) -> str:
    """The words of the scenario at this place in a feature file, with its background."""
    from cadence.formats.imports.features import read_feature

    try:
        items = read_feature(feature, place.path).items
    except FormatError:  # pytest-bdd accepted it, so any edit of the file counts.
        return feature
    # Without the examples, since a new row is no edit of the others.
    texts = (item.text.split("\n") for item in items if item.line == place.line)
    return "\n".join(row for row in next(texts, []) if not row.lstrip().startswith("|"))


class Scenarios:
    def __init__(self, draft: Draft, root: Path) -> None:
        self._root, self._criteria = root, feature_files(draft)
        self._read = cache(self._read_file)

    def quoting(self, test: Test) -> list[str]:
        return [id for id, is_same in self._candidates(test) if is_same]

    def outdated(self, test: Test) -> list[tuple[str, str]]:
        """Criteria that bear the scenario's name and not its words, and why they do not count."""
        return [(id, _CHANGED) for id, is_same in self._candidates(test) if not is_same]

    def _candidates(self, test: Test) -> list[tuple[str, bool]]:
        if test.scenario is None or test.scenario.path not in self._criteria:
            return []
        return self._read(test.scenario.path).get(test.scenario.line, [])

    def _read_file(self, path: str) -> dict[int, list[tuple[str, bool]]]:
        from cadence.formats.imports.entries import criterion_entry
        from cadence.formats.imports.features import read_feature
        from cadence.formats.imports.page import squeezed

        try:
            items = read_feature(read_text(self._root / path), path).items
        except FormatError:  # `draft check` reports it. Here, it links nothing.
            return {}
        texts = [(each, squeezed(each.text)) for each in self._criteria[path]]
        entries = (criterion_entry(item, "gherkin") for item in items)
        quotes = ((entry, squeezed(entry.text)) for entry in entries)
        return {
            entry.line: [
                (each.id, quote in text)
                for each, text in texts
                if quote in text or each.title == entry.title
            ]
            for entry, quote in quotes
        }
