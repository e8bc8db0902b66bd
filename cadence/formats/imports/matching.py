"""Gives each entry of a new import the id that it had in the last."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import replace
from itertools import count

from cadence.formats.imports.page import squeezed
from cadence.formats.text.similarity import Likeness, words
from cadence.model.planning.imports import Entry, Revision

_ALIKE = 0.5
_MOST_COMPARED = 250_000
_KEYS: tuple[Callable[[Entry], Hashable], ...] = (
    lambda each: (each.path, each.group, each.title, squeezed(each.text)),
    lambda each: (each.title, squeezed(each.text)),
    lambda each: each.is_named and (each.path, each.group, each.title),
    lambda each: squeezed(each.text),
)


def revisions(
    old: Sequence[Entry], new: Sequence[Entry], prefix: str, used: Collection[str]
) -> list[Revision]:
    """A new entry's id, if it has one, is only a wish. `used` ids are not given out."""
    before = _paired(old, new)
    taken = {*used, *(each.id for each in old)}
    ids = {at: old[was].id for at, was in before.items()}
    for at, entry in enumerate(new):
        if at not in ids and entry.id and entry.id not in taken:
            ids[at] = entry.id
            taken.add(entry.id)
    numbers = [int(each.removeprefix(prefix)) for each in taken if each.startswith(prefix)]
    fresh = (f"{prefix}{number}" for number in count(max(numbers, default=0) + 1))
    found = [
        Revision(
            old[before[at]] if at in before else None, replace(e, id=ids.get(at) or next(fresh))
        )
        for at, e in enumerate(new)
    ]
    gone = sorted(set(range(len(old))) - set(before.values()))
    return [*found, *(Revision(old[was], None) for was in gone)]


def _paired(old: Sequence[Entry], new: Sequence[Entry]) -> dict[int, int]:
    """The place in `old` for each place in `new`: the same words first, then the nearest."""
    pairs: dict[int, int] = {}
    free = dict(enumerate(old))
    for key in _KEYS:
        waiting = defaultdict(list)
        for was, entry in free.items():
            waiting[key(entry)].append(was)
        for at, entry in enumerate(new):
            if at not in pairs and (shared := key(entry)) and waiting[shared]:
                pairs[at] = waiting[shared].pop(0)
                del free[pairs[at]]
    rest = [at for at in range(len(new)) if at not in pairs]
    for _, at, was in sorted(_alike(old, new, list(free), rest)):
        if at not in pairs and was in free:
            pairs[at] = was
            del free[was]
    return pairs


def _alike(
    old: Sequence[Entry], new: Sequence[Entry], free: list[int], rest: list[int]
) -> list[tuple[float, int, int]]:
    if not (free and rest):
        return []
    before, after = ([words(f"{e.title} {e.text}") for e in each] for each in (old, new))
    likeness = Likeness([*before, *after])
    # Where hundreds were reworded at once, each is compared with its neighbours alone.
    reach = _MOST_COMPARED // len(rest)
    found = []
    for place, at in enumerate(rest):
        start = max(0, min(place - reach // 2, len(free) - reach))
        for was in free[start : start + reach]:
            if (score := likeness.between(before[was], after[at])) >= _ALIKE:
                found.append((-score - 0.1 * (old[was].group == new[at].group), at, was))
    return found
