"""`linked`: whether a criterion has tests."""

from cadence.evidence.checks.outcomes import LEFT_OUT, UserSelection, broken_run
from cadence.evidence.checks.wording import Wording
from cadence.evidence.language.protocol import DefinedTest
from cadence.evidence.links.linker import Links
from cadence.model.proof import YES, Check
from cadence.model.record import Record
from cadence.model.scripts import is_script
from cadence_pytest_plugin.protocol.examples import is_draft
from cadence_pytest_plugin.protocol.nodeid import file_of

_COLLECT_EXAMPLES = "Keep the DRAFT in .cadence/phases/, and let no hook remove its examples."


class LinkedCheck:
    """Decides `linked` from the links that were found. It says why, if there are none."""

    def __init__(self, wording: Wording, record: Record, selection: UserSelection) -> None:
        self._wording = wording
        self._record = record
        self._selection = selection

    def check(self, links: Links, criterion: str) -> Check:
        """`yes` if it has a test and its `tests:` line is right, or else the likeliest cause."""
        wording, broken = self._wording, broken_run(self._record)
        for name in links.unmatched:
            if not self._selection.leaves_out(name):
                if is_draft(file_of(name)):
                    return broken or Check("no", f"{name} was not collected", _COLLECT_EXAMPLES)
                reason = f"`tests:` names {name}, which {wording.not_found}"
                return broken or Check("no", reason, wording.how_to_name)
        if links.tests:
            return YES
        if self._selection.leaves_out_some(links, self._record):
            return LEFT_OUT
        if broken:
            return broken
        if links.uncollected:
            return _uncollected(links.uncollected[0])
        if links.stale:
            nodeid, why = links.stale[0]
            reason = f"{wording.test(nodeid)} says {criterion}, but {why}"
            if owner := links.owners.get(nodeid):
                # A `tests:` line would link it, and leave two criteria that contradict each other.
                step = (
                    f"If {criterion} changes that behaviour, write `- replaces: {owner}` under it, "
                    "and have the DRAFT approved again. If not, write a new test."
                )
                return Check("no", reason, step)
            return Check("no", reason, wording.how_to_link_old.format(criterion=criterion))
        step = wording.how_to_link.format(criterion=criterion)
        return Check("no", "no test is linked to it", step)

    def warnings(self, links: Links) -> list[str]:
        """A line for each linked test that is never collected, beside others that are."""
        if not links.tests:
            return []
        found = []
        for test in links.uncollected:
            if not self._selection.leaves_out(file_of(test.nodeid)):
                found.append(f"{_uncollected(test).reason}, so it has never run")
        return found


def _uncollected(test: DefinedTest) -> Check:
    where = f"{test.statement.path}:{test.statement.first}"
    if test.shadowed:
        reason = f"the test at {where} is hidden by a later one of the same name"
        return Check("no", reason, "Rename one of them.")
    if is_script(test.statement.path):
        step = "Name the file as the runner's settings expect, and do not exclude it."
        return Check("no", f"no runner collects the test at {where}", step)
    step = "Name the file, class and function as pytest expects, and do not ignore them."
    return Check("no", f"pytest does not collect the test at {where}", step)
