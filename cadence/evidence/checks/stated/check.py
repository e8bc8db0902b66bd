"""`stated`: each value that the criterion states was met by one of its tests."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.stated.matching import Seen, words_of
from cadence.evidence.language.syntax import Statement
from cadence.evidence.python.written_values import in_a_doctest
from cadence.model.draft import Criterion
from cadence.model.proof import YES, Check
from cadence.model.record import Test
from cadence.model.stated import Met, Role, Sighting, Stated, ValueKind

_MOST_NAMED = 5
_OR_AMEND = "If the criterion does not mean that, give it a `- values:` line, and approve it again."


class StatedCheck:
    """Looks for a criterion's values in all that its tests' runs involved.

    Say that AC-1 reads `When "90s" or "2h" is parsed`, and its test calls only `seconds("90s")`.
    The control's record of that call holds "90s". No call, assertion or constant holds "2h", so
    the answer is `no`. The tests share the work: each may meet some of the values.
    """

    def __init__(self, analysis: Analysis, control: Mapping[str, Test]) -> None:
        self._analysis, self._control = analysis, control

    def check(self, criterion: Criterion, nodeids: Sequence[str]) -> tuple[Check, tuple[Met, ...]]:
        """The answer for these passing tests, and where each value was met."""
        by_test = {nodeid: list(self._sightings(nodeid)) for nodeid in nodeids}
        owners = {id(each): nodeid for nodeid, found in by_test.items() for each in found}
        # Calls come first, since a call is what a reader wants to see beside a value.
        sightings = [each for found in by_test.values() for each in found]
        seen = Seen(sorted(sightings, key=lambda each: list(Role).index(each.role)))
        functions = self._functions_near(nodeids)
        meetings, missing = [], []
        for value in criterion.values:
            is_a_function = value.text.removesuffix("()").rpartition(".")[2] in functions
            if found := seen.meeting(value, is_a_function):
                meetings.append(Met(str(value), owners[id(found)], _described(found)))
            else:
                meetings.append(Met(str(value)))
                missing.append(value)
        return self._answer(criterion, missing, nodeids, sightings), tuple(meetings)

    def _answer(
        self,
        criterion: Criterion,
        missing: Sequence[Stated],
        nodeids: Sequence[str],
        sightings: Sequence[Sighting],
    ) -> Check:
        if not missing:
            return YES
        states = f"{criterion.id} states {_joined(missing)}"
        it = "it" if len(missing) == 1 else "them"
        for nodeid in nodeids:
            if nodeid not in self._control or self._control[nodeid].outcome != "passed":
                return Check("unknown", f"{states}, and {nodeid} did not pass in the sandbox")
        if any(each.is_cut and each.role is not Role.INSIDE for each in sightings):
            reason = f"{states}, and its tests pass too much data to search it all"
            return Check("unknown", reason, f"Add a small test that uses {it}.")
        step = f"Build what the criterion says, and test it with {_joined(missing)}. {_OR_AMEND}"
        return Check("no", f"{states}, and none of its tests uses {it}", step)

    def _sightings(self, nodeid: str) -> Iterator[Sighting]:
        test, reach = self._analysis.record.tests[nodeid], self._analysis.reach
        if recorded := self._control.get(nodeid):
            yield from recorded.sightings
            yield from _counts(recorded.sightings)
        for site in self._analysis.assertions(test)[0]:
            yield self._written_in(site, Role.ASSERTED)
        if test.kind == "doctest":
            yield in_a_doctest(test.docstring, test.path)
        ran = reach.product_statements(test)
        functions = dict.fromkeys(statement.function for statement in ran)
        for function in filter(None, functions):
            module = function.path.rpartition(".")[0].split("/")
            place = f"{function.path}:{function.first}"
            yield Sighting(Role.RAN, place, names=(*module, *function.scope, function.name))
            yield self._written_in(function, Role.CONSTANT)
        for statement in (*ran, *reach.product_relied_on(test)):
            yield self._written_in(statement, Role.CONSTANT)

    def _written_in(self, statement: Statement, role: Role) -> Sighting:
        return self._analysis.change.language(statement.path).written_in(statement, role)

    def _functions_near(self, nodeids: Sequence[str]) -> set[str]:
        """The names of the functions in the product's files that changed, or that the tests ran."""
        change = self._analysis.change
        paths = {file.path for file in change.product if change.is_code(file.path)}
        for nodeid in nodeids:
            paths.update(filter(change.is_product, self._analysis.record.tests[nodeid].lines))
        names = set()
        for path in paths:
            for definition in change.code(path).definitions.values():
                # A plain word, such as `total`, may as well mean a field or a key.
                is_plain_word = definition.scope and len(words_of(definition.name)) == 1
                if definition.is_function and not is_plain_word:
                    names.add(definition.name)
        return names


def _counts(sightings: Sequence[Sighting]) -> Iterator[Sighting]:
    """How often the test made each call, since "3 attempts" may be a loop of three."""
    calls = Counter(each.place.partition("(")[0] for each in sightings if each.role is Role.GIVEN)
    for name, count in calls.items():
        if count > 1:
            yield Sighting(Role.GIVEN, f"{count} calls of {name}", lengths=(count,))


def _described(sighting: Sighting) -> str:
    wording = {
        Role.GIVEN: "{}",
        Role.GOT: "the outcome of {}",
        Role.INSIDE: "the inner call {}",
        Role.ASSERTED: "the assertion at {}",
        Role.CONSTANT: "the code at {}",
        Role.RAN: "the function at {}",
    }
    return wording[sighting.role].format(sighting.place)


def _joined(values: Sequence[Stated]) -> str:
    shown = [_with_limit(value) for value in values[:_MOST_NAMED]]
    if values[_MOST_NAMED:]:
        shown.append(f"{len(values) - _MOST_NAMED} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def _with_limit(value: Stated) -> str:
    return f"the limit {value}" if value.kind is ValueKind.NUMBER and value.limit else str(value)
