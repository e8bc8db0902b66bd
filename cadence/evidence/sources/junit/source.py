"""The evidence source for other languages: a command's JUnit XML, linked by token."""

from dataclasses import replace
from typing import cast

from cadence.evidence.checks import doubts
from cadence.evidence.runs.executor import Executor
from cadence.evidence.sources.junit.links import JunitLinks, is_named, written
from cadence.evidence.sources.junit.runner import Runs, runs_in
from cadence.hookspecs import Workbench, hookimpl
from cadence.model.config import Config
from cadence.model.draft import Criterion, Draft, Kind
from cadence.model.proof import CHECKS, YES, Check, CriterionProof, TestProof

EVIDENCE = "junit"
_UNSEEN = Check("unknown", "JUnit XML does not show it")
_UNKNOWN = dict.fromkeys(("asserted", "exercised", "sensitive"), _UNSEEN)
_LOWER_THE_FLOOR = (
    'Have a person set `floor = "passing"` in .cadence/config.toml, and approve again.'
)
_FAULTS = {
    "failed": ("failed", "Mend the test or the code."),
    "xfailed": ("fails, and is marked as to do", "Make it pass, and remove the mark."),
    "rerun": ("passed only on a rerun", "Make it pass the first time."),
}
_STANDING = ("yes", "n/a", "unknown", "no", "not-run")


@hookimpl(trylast=True)
def cadence_evidence(
    config: Config, draft: Draft, criterion: Criterion, workbench: Workbench
) -> CriterionProof | None:
    if not config.junit.command:
        return None
    runs = runs_in(cast(Executor, workbench), config.junit)
    names, stale = JunitLinks(runs, draft, workbench.full).of(criterion)
    unmatched = [each for each in criterion.tests if not any(is_named(n, each) for n in names)]
    if names and not unmatched:
        proof = _judged(criterion, names, runs, workbench.full)
        if config.floor == "passing":
            return proof
        advice = dict.fromkeys(_UNKNOWN, replace(_UNSEEN, next_step=_LOWER_THE_FLOOR))
        return replace(proof, checks={**proof.checks, **advice})
    layout = runs.change.layout
    if not (names or stale) and any(map(layout.is_test_module, layout.files)):
        return None  # It may be meant for pytest, whose judge can say more.
    linked = _unlinked(f"{draft.id}/{criterion.id}", stale, unmatched, runs)
    checks = dict.fromkeys(CHECKS, Check("not-run", "it has no test")) | {"linked": linked}
    return CriterionProof(criterion, checks, evidence=EVIDENCE)


def _unlinked(token: str, stale: dict[str, str], unmatched: list[str], runs: Runs) -> Check:
    bare = token.rpartition("/")[2]
    if fault := runs.now.fault:
        return Check("no", fault.message, fault.next_step)
    if unmatched:
        reason = f"`tests:` names {unmatched[0]}, which is not in the JUnit report"
        return Check("no", reason, "Copy the test's title.")
    for name, why in stale.items():
        step = f"Write a test for this work, or put `{token}` in that one's title."
        return Check("no", f"`{name}` says {bare}, but {why}", step)
    return Check("no", "no test is linked to it", f"Put `{bare}` in the title of a test.")


def _judged(criterion: Criterion, names: list[str], runs: Runs, full: bool) -> CriterionProof:
    tests = [_test(name, criterion.kind, runs, full) for name in names]
    tests.sort(key=lambda test: _STANDING.index(test.checks["failed_before"].result))
    befores = [test.checks["failed_before"] for test in tests]
    # One test can prove a change, but every test must show that behaviour is kept.
    broken = [each for each in befores if each.result == "no" and criterion.kind == "keep"]
    found = _UNKNOWN | {"linked": YES, "passed": _passed(names, runs)}
    found["failed_before"] = (broken or befores)[0]
    skipped = tuple(f"`{test.nodeid}` is skipped" for test in tests if test.outcome == "skipped")
    checks = {name: found[name] for name in CHECKS}
    return CriterionProof(criterion, checks, tuple(tests), warnings=skipped, evidence=EVIDENCE)


def _passed(names: list[str], runs: Runs) -> Check:
    for name in names:
        test = runs.now.tests[name]
        if test.outcome in _FAULTS:
            what, step = _FAULTS[test.outcome]
            return Check("no", f"`{name}` {what} ({test.message or 'no message'})", step)
    if fault := runs.now.fault:
        return Check("no", fault.message, fault.next_step)
    if any(map(runs.now.passed, names)):
        return YES
    return Check("no", f"`{names[0]}` is skipped", "Let it run.")


def _test(name: str, kind: Kind, runs: Runs, full: bool) -> TestProof:
    outcome = runs.now.tests[name].outcome
    if outcome != "passed":
        before = Check("not-run", "it does not pass now")
    elif not full:
        before = Check("not-run", "settle and --full run it on the base")
    else:
        before = _before(name, kind, runs)
        before = replace(before, reason=f"`{name}` {before.reason}")
    title = runs.now.tests[name].titles[-1]
    source = next(filter(None, (written(f.path, f.new, title) for f in runs.change.tests)), None)
    return TestProof(name, outcome, _UNKNOWN | {"failed_before": before}, source)


def _before(name: str, kind: Kind, runs: Runs) -> Check:
    if runs.change.base_doubt:
        return _unproven(runs.change.base_doubt)
    then = runs.on_base_product
    if then.passed(name):
        if kind == "keep":
            return Check("n/a", "passes on the base too, as `keep` requires", how="passed")
        if runs.may_meet_todays_schema:
            return _unproven(doubts.migrated(runs.state))
        step = "Test what the change does. If this is old behaviour, add `- kind: keep`."
        return Check("no", "passes without the change", step, "passed")
    test = then.tests.get(name)
    if doubt := _doubt(name, runs):
        return _unproven(doubt)
    if test and test.outcome == "failed":
        how, detail = ("assertion" if test.is_assertion else "exception"), test.message
    elif test is None and then.fails_more_than(runs.control):
        how, detail = "import", "its file does not load"
    else:
        why = then.fault.message if then.fault else "it is skipped or absent there"
        step = "If its file is taken for product code, name it under `tests` in config.toml."
        return Check("unknown", f"cannot be run on the base: {why}", step)
    if kind == "keep":
        step = "Make this a criterion of kind `change`."
        return Check("no", f"must pass on the base for `keep`, and fails ({detail})", step, how)
    # This reason is committed, so it holds none of the failure's own text.
    cause = detail if how == "import" else f"by an {how}"
    return Check("yes", f"fails on the base ({cause})", how=how)


def _doubt(name: str, runs: Runs) -> Check | None:
    """Why the test's failure on the base may not be the doing of the base's code."""
    control, then = runs.control, runs.on_base_product
    if not control.passed(name):
        if control.fault and not control.tests and not control.denials:
            return doubts.failed_control(control.fault.message, (), runs.state)
        test = control.tests.get(name)
        what = (test.message or test.outcome) if test else "it is not in the report there"
        return doubts.failed_control(what, control.denials, runs.state)
    if then.denials:
        return doubts.denied_on_base(then.denials[0])
    if any(again.passed(name) for again in runs.on_base_product_again):
        return doubts.flaky("it failed on the base, and not when that was repeated", runs.state)
    return None if runs.control_again.passed(name) else doubts.leaked(runs.state)


def _unproven(doubt: Check) -> Check:
    """The reason will follow the test's name."""
    return replace(doubt, reason=f"shows nothing on the base: {doubt.reason}")
