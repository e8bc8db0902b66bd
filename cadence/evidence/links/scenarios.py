"""A pytest-bdd test is linked to the imported criterion that quotes its scenario.

Going by the words, and not by name or line, means that a scenario which was weakened after
approval proves nothing, and that one which only moved still does.
"""

from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

from cadence.errors import FormatError
from cadence.model.draft import Criterion, Draft
from cadence.model.record import Frame, Test
from cadence.workspace.files import read_text

_CHANGED = "its scenario differs from the criterion's text (`cadence draft check` shows the way)"


def feature_files(draft: Draft) -> dict[str, list[Criterion]]:
    """Each feature file that the DRAFT was imported from, with the criteria that came from it."""
    found = defaultdict(list)
    for criterion in draft.criteria:
        if criterion.source and criterion.source[0].lower().endswith(".feature"):
            found[criterion.source[0]].append(criterion)
    return dict(found)


def scenario_text(feature: str, place: Frame) -> str:
    """The words of the scenario at this place in a feature file, with its background."""
    from cadence.formats.imports.features import read_feature

    try:
        items = read_feature(feature, place.path).items
    except FormatError:  # pytest-bdd accepted it, so any edit of the file counts.
        return feature
    text = next((item.text for item in items if item.line == place.line), "")
    # Without the table of examples, since a new example is no edit of the others.
    return "\n".join(line for line in text.split("\n") if not line.lstrip().startswith("|"))


class _Candidate(NamedTuple):
    """A criterion that has a scenario's words, or only its title."""

    criterion: str
    is_quoted: bool


class Scenarios:
    """The scenarios of a DRAFT's feature files. Each file is read once, when a test needs it."""

    def __init__(self, draft: Draft, root: Path) -> None:
        self._root, self._criteria = root, feature_files(draft)
        self._read = cache(self._read_file)

    def quoting(self, test: Test) -> list[str]:
        """The ids of the criteria that quote the test's scenario."""
        return [found.criterion for found in self._candidates(test) if found.is_quoted]

    def outdated(self, test: Test) -> list[tuple[str, str]]:
        """Criteria that bear the scenario's name and not its words, and why they do not count."""
        candidates = self._candidates(test)
        return [(found.criterion, _CHANGED) for found in candidates if not found.is_quoted]

    def _candidates(self, test: Test) -> list[_Candidate]:
        if test.scenario is None or test.scenario.path not in self._criteria:
            return []
        return self._read(test.scenario.path).get(test.scenario.line, [])

    def _read_file(self, path: str) -> dict[int, list[_Candidate]]:
        """The candidates of each scenario, by the line that it starts on."""
        from cadence.formats.imports.entries import criterion_entry
        from cadence.formats.imports.features import read_feature
        from cadence.formats.imports.page import squeezed

        try:
            items = read_feature(read_text(self._root / path), path).items
        except FormatError:  # `draft check` reports it. Here, it links nothing.
            return {}
        texts = [(criterion, squeezed(criterion.text)) for criterion in self._criteria[path]]
        by_line = {}
        for item in items:
            scenario = criterion_entry(item, "gherkin")
            quote, candidates = squeezed(scenario.text), []
            for criterion, text in texts:
                if quote in text or criterion.title == scenario.title:
                    candidates.append(_Candidate(criterion.id, is_quoted=quote in text))
            by_line[scenario.line] = candidates
        return by_line
