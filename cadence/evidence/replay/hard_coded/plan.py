"""Whether the criteria give a value as the rule itself, or only as one instance of a rule."""

import re
from collections.abc import Sequence

from cadence.evidence.python.written_answers import Atoms
from cadence.model.draft import Criterion


class Plan:
    """In 'a noun in y, such as "city"', the city is an instance. In '"ox" becomes "oxen"', it is not.

    Without a DRAFT there are no criteria, and so a value is neither.
    """

    def __init__(self, criteria: Sequence[Criterion]) -> None:
        self._prose = "\n".join(f"{each.title}\n{each.text}" for each in criteria)
        self._examples = "\n".join(e.code for each in criteria for e in each.examples)
        values = [value for each in criteria for value in each.values]
        self._rules = {value.text for value in values if not value.is_instance}
        self._instances = {value.text for value in values if value.is_instance} - self._rules

    def states(self, atoms: Atoms) -> bool:
        """Whether the criteria name all of these, and none as a mere instance."""
        for text in map(str, atoms):
            is_named = text in self._rules or _holds(self._prose, text)
            if not is_named or text in self._instances:
                return False
        return bool(atoms)

    def calls_an_instance(self, atoms: Atoms) -> bool:
        return any(str(atom) in self._instances for atom in atoms)

    def has_in_an_example(self, atoms: Atoms) -> bool:
        return bool(atoms) and all(_holds(self._examples, str(atom)) for atom in atoms)

    @property
    def is_about_pytest(self) -> bool:
        return "pytest" in self._prose.lower()


def _holds(text: str, value: str) -> bool:
    return bool(value) and bool(re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text, re.I))
