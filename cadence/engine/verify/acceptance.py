"""Whether a branch with no DRAFT has shown enough, and if not, what it has left unshown."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from cadence.engine.verify.settled_work import SettledWork
from cadence.evidence.change.diff import Change
from cadence.evidence.language.changed_unit import ChangedUnit
from cadence.evidence.language.constants import new_constants
from cadence.evidence.language.units import Removal, Unit, UnitKind
from cadence.evidence.python.changed_units.files import holds_logic
from cadence.evidence.suite.changed_tests import is_of_old_tests
from cadence.evidence.verdict.full import UnitScope
from cadence.model.proof import CriterionProof, Floor, Problem, Report

_MOST_NAMED = 5
_ADD_A_TEST = "Add a test that fails without the change."
_DECLARE = (
    "If this is a refactor, end its commit message with `Cadence: keep`, or add `--keep` locally."
)
_SHOW_IT_IS_GONE = "Restore it, or add a test that it is gone."


@dataclass(frozen=True)
class Work:
    """What a branch changed, in every package that is checked."""

    change: Change
    others: Sequence[Change] = ()
    kept: Collection[Unit] = ()
    """The units that only commits with the trailer `Cadence: keep` changed."""
    settled: SettledWork = field(default_factory=SettledWork)
    """The part that the branch's phases answer for, which `units` and `removals` leave out."""
    collected: Collection[str] = ()
    """The files in which a runner found tests, once the suite has run."""

    @property
    def units(self) -> list[ChangedUnit]:
        return self.settled.other_units(UnitScope()).units_of(self.change)

    @property
    def removals(self) -> list[Removal]:
        """Another package's code counts too, since `change` has adopted it."""
        return [each for each in self.change.removals if each.unit.path not in self.settled.files]

    @property
    def foreign_tests(self) -> list[str]:
        """Changed tests that no runner of ours runs, such as Go's or Playwright's."""
        paths = []
        for change in (self.change, *self.others):
            for file in change.tests:
                if change.is_script(file.path):
                    holds_tests = any(
                        change.javascript.defined_tests(change.javascript.now(file.path))
                    )
                    is_foreign = (
                        holds_tests and change is self.change and file.path not in self.collected
                    )
                else:
                    is_foreign = file.role == "test" and not file.is_python and holds_logic(file)
                if file.new and is_foreign:
                    paths.append(file.path)
        return paths


def why_unproven(work: Work, report: Report, floor: Floor) -> Problem | None:
    """None if a test proves the change, or if all of it is routine or is shown to be a refactor."""
    rows = [proof for proof in report.criteria if not is_of_old_tests(proof.criterion)]
    if any(proof.reaches(floor) for proof in rows):
        return None
    if alive := [removal for removal in work.removals if removal.why_alive]:
        return _removed(alive, "The branch removes code that is not dead, and no test proves that")
    unmeasured = _unmeasured(work)
    if not work.foreign_tests and (sources := _with_logic(unmeasured, work.change)):
        message = f"No test was added or changed for {named(sources)}, which no runner measures."
        return Problem(message, "Add a test for it. If it is no product code, list it in `docs`.")
    names = _names_to_prove(work, report, unmeasured)
    if not names or is_a_refactor(work, report):
        return None

    step = f"{_ADD_A_TEST} {_DECLARE}"
    if rows:
        message = f"Product code changed, and no test proves it: {named(names)}."
        step = step if all(proof.is_guard for proof in rows) else "Fix a test that fell short."
    elif work.foreign_tests:
        message = (
            f"Product code changed, and no test that Cadence runs is new or edited: {named(names)}."
        )
    else:
        message = f"Product code changed, and no test was added or changed: {named(names)}."
    if report.replayed and report.replayed.differences:
        message += f" `{report.replayed.differences[0].function}` behaves differently now."
        step = step.removesuffix(f" {_DECLARE}")
    elif may_be_a_refactor(report) and (unseen := _not_replayed(work, report)):
        if any(work.change.runs_on_node(name.partition("::")[0]) for name in unseen):
            message += " JavaScript is not replayed, so nothing shows that this is a refactor."
        else:
            message += f" The replay saw too little of {named(unseen)} to call it a refactor."
    return Problem(message, step)


def is_proven_by_phases(work: Work, report: Report) -> bool:
    """Whether the branch's new phases leave nothing that needs a proven test of its own.

    A unit that is only guarded may behave differently, and a phase beside it does not prove that.
    """
    are_proven = all(unit.verdict in ("proven", "exempt") for unit in report.functions)
    removes_live_code = any(removal.why_alive for removal in work.removals)
    return bool(work.settled.files) and are_proven and not removes_live_code


def may_be_a_refactor(report: Report) -> bool:
    """Whether nothing speaks against it: no test fails on the base, and no call differs."""
    if report.untested or (report.suite and report.suite.problems):
        return False
    if report.replayed and report.replayed.differences:
        return False
    return not any(map(_fails_on_the_base, report.criteria))


def is_a_refactor(work: Work, report: Report) -> bool:
    """Whether the runs show that, with no word from the user but for the trailers."""
    unmeasured = {changed.unit.path for changed in _unmeasured(work)}
    measured = [unit for unit in report.functions if unit.path not in unmeasured]
    if not measured or not all(unit.holds for unit in measured):
        return False
    # The replay of another package is not at hand here, so its other files need a test.
    own = {changed.unit.path for changed in work.change.units}
    if any(unit.verdict != "exempt" and unit.path not in own for unit in measured):
        return False
    return may_be_a_refactor(report) and not _not_replayed(work, report)


def why_not_kept(work: Work, report: Report, floor: Floor) -> Problem | None:
    """Why the tests do not show the refactor that the user declared."""
    step = "Restore the old behaviour, or leave out `--keep` and the trailer `Cadence: keep`."
    names = named(_names_to_prove(work, report, ()))
    for proof in filter(_fails_on_the_base, report.criteria):
        changed = f", so behaviour changed in {names}" if names else ""
        return Problem(
            f"This is no refactor: {proof.criterion.id} fails on the base{changed}.", step
        )
    for difference in report.replayed.refusing if report.replayed else ():
        message = f"This is no refactor: `{difference.function}` behaves differently"
        step = "Restore the old behaviour, and pin it with a test of that call."
        return Problem(f"{message} after the change to {names}.", step)
    if offered := [removal for removal in work.removals if removal.was_offered]:
        problem = _removed(offered, "This is no refactor, since it removes code that is not dead")
        return Problem(problem.message, step)
    if not names or not report.changed or any(_keeps(proof, floor) for proof in report.criteria):
        return None
    # The units' verdicts say the same of each function, and say where.
    if report.untested or (report.functions and all(unit.holds for unit in report.functions)):
        return None
    step = "Add a test that runs the changed lines, and asserts on their result."
    return Problem(f"No test shows that the changed code behaves as it did: {names}.", step)


def notes_on(work: Work) -> list[str]:
    """What was accepted without a test, or was not looked at."""
    notes = []
    if dead := [_title(removal.unit) for removal in work.removals if not removal.why_alive]:
        notes.append(f"Removed as dead code, which nothing names or exports: {named(dead)}.")
    if work.foreign_tests:
        notes.append(
            f"Not run, since neither pytest, Vitest nor Jest collects them: {named(work.foreign_tests)}."
        )
    return notes


def _not_replayed(work: Work, report: Report) -> list[str]:
    """The changed units for which neither the replay nor a trailer speaks."""
    replayed = report.replayed.ran_every_line if report.replayed else ()
    spoken_for = {*work.kept, *new_constants(work.change.units)}
    judged = {(unit.path, unit.name) for unit in report.functions}  # A phase has the others.
    names = []
    for unit in (changed.unit for changed in work.change.measured_units):
        is_shown = unit in spoken_for or _title(unit) in replayed
        if (unit.path, unit.name) in judged and not is_shown:
            names.append(_title(unit))
    return names


def _unmeasured(work: Work) -> list[ChangedUnit]:
    """The changed files that no runner can measure, such as Go, CSS and images."""
    return [changed for changed in work.units if changed.unknown and not changed.exempt]


def _with_logic(units: Iterable[ChangedUnit], change: Change) -> list[str]:
    return [each.unit.path for each in units if holds_logic(change.files[each.unit.path])]


def _names_to_prove(work: Work, report: Report, left_out: Iterable[ChangedUnit]) -> list[str]:
    """The changed units that are not exempt. A run that ended early gives no verdicts on them."""
    paths = {changed.unit.path for changed in left_out}
    if report.functions:
        places = [(unit.path, unit.name) for unit in report.functions if unit.verdict != "exempt"]
    else:
        places = [(each.unit.path, each.unit.name) for each in work.units if not each.exempt]
    return [f"{path}::{name}" if name else path for path, name in places if path not in paths]


def _removed(removals: Sequence[Removal], lead: str) -> Problem:
    names = [f"{_title(removal.unit)} ({removal.why_alive})" for removal in removals]
    return Problem(f"{lead}: {named(names)}.", _SHOW_IT_IS_GONE)


def _fails_on_the_base(proof: CriterionProof) -> bool:
    return proof.checks["failed_before"].how in ("assertion", "exception")


def _keeps(proof: CriterionProof, floor: Floor) -> bool:
    return proof.reaches(floor) and any(test.reached for test in proof.tests)


def _title(unit: Unit) -> str:
    return unit.path if unit.kind is UnitKind.DATA_FILE else f"{unit.path}::{unit.name}"


def named(names: Sequence[str]) -> str:
    """The first few of them, for a message."""
    more = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
    return ", ".join(names[:_MOST_NAMED]) + more
