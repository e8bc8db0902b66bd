"""How alike two short texts are, by the words that they share. Rare words weigh more."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Set

# Chinese and Japanese are written without spaces, so each character stands for a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_ENDING = re.compile(r"(?<=\w{3})(?:i?es|i?ed|ing|ion|(?<!s)s|e|y)$")


def spelled_words(text: str) -> list[str]:
    return _WORD.findall(_HUMP.sub(" ", text).casefold())


def words(text: str) -> frozenset[str]:
    """Stems, so that `joinedWords` and `test_joins_a_word` meet."""
    return frozenset(_ENDING.sub("", word) for word in spelled_words(text))


class Likeness:
    def __init__(self, texts: Iterable[Set[str]]) -> None:
        every = list(texts)
        counts = Counter(word for text in every for word in text)
        self._weights = {word: math.log(1 + len(every) / count) for word, count in counts.items()}

    def weight(self, text: Set[str]) -> float:
        return math.fsum(self._weights[word] for word in text)

    def between(self, one: Set[str], other: Set[str]) -> float:
        """From 0, for no shared word, to 1."""
        shared = self.weight(one & other)
        return shared and 2 * shared / (self.weight(one) + self.weight(other))
