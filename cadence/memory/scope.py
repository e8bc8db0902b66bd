"""Whether a later run shows that an earlier failure is over. In doubt, it does not."""

from __future__ import annotations

import os

from cadence.memory.repository import text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cadence.model.memory import Evidence, Run

_TEST_RUNNERS = ("pytest", "unittest")
_FILTERS = ("-k", "-m", "-c", "-o", "--deselect", "--ignore", "--sw", "--stepwise", "--pyargs")
_FILTERS_OF_PLUGINS = ("--cadence-only", "--testmon", "--picked", "--splits", "--pattern")
_LAST_FAILED = frozenset(("--lf", "--last-failed"))
_WIDENING = ("--strict", "--extend-select", "--all-files", "--all-features", "--workspace")


def skips_in(root: str, item: str) -> int:
    text = text_of(os.path.join(root, item.partition("::")[0])).lower()
    return text.count("skip") + text.count("xfail") + text.count("expectedfailure")


def clears(run: Run, thread: Evidence, root: str) -> bool:
    earlier, item = thread["run"], thread["item"]
    if run["tool"] != earlier["tool"] and (run["tool"], earlier["tool"]) != _TEST_RUNNERS:
        return False
    if item and any(_within(item, failed) for failed in run["failures"]):
        return False
    # A file fails as a whole when it cannot be imported, which any test that ran disproves.
    if item in run["passes"] or (item and any(_within(failed, item) for failed in run["failures"])):
        return True
    if not run["complete"] or (not item and "" in run["failures"]):
        return False
    if item and run["tool"] in _TEST_RUNNERS:
        ran = _collects(run, item) and _selects(run, earlier, item)
        return ran and not _skips(run, thread, root)
    covers = _spans(run, earlier) or (bool(item) and _reaches(run, item))
    return covers and _as_strict(run, earlier)


def only_an_option_failed(run: Run) -> bool:
    return run["passed"] is False and bool(run["counts"]) and "failed" not in run["counts"]


def disproves(run: Run, failed: list[str], worked: Run) -> bool:
    """Whether a failing run shows that a command which once worked would not now."""
    if run["tool"] != worked["tool"]:
        return False
    if run["tool"] in _TEST_RUNNERS and any(failed):
        return any(
            _reaches(worked, item) and _selects(worked, run, item) for item in failed if item
        )
    if not _as_strict(worked, run):
        return False
    return _spans(worked, run) or any(_reaches(worked, item) for item in failed if item)


def _reaches(run: Run, item: str) -> bool:
    return any(_within(item, target) for target in run["targets"])


def _within(item: str, target: str) -> bool:
    return target in (".", item) or item.startswith((f"{target}/", f"{target}::", f"{target}["))


def _collects(run: Run, item: str) -> bool:
    return _reaches(run, item) or (
        "::" not in item and any(_within(t, item) for t in run["targets"])
    )


def _selects(run: Run, earlier: Run, item: str) -> bool:
    mine, theirs = _filters(run), _filters(earlier)
    if not mine:
        # With no filter in sight, what was deselected was deselected by configuration.
        hidden = "deselected" in run["counts"] and _LAST_FAILED.isdisjoint(run["options"])
        return not hidden or (not theirs and "deselected" in earlier["counts"])
    return mine == theirs or all(_lets_through(option, item) for option in mine)


def _filters(run: Run) -> list[str]:
    filters = (*_FILTERS, *_FILTERS_OF_PLUGINS, *(["-p"] if run["tool"] == "unittest" else []))
    return [option for option in run["options"] if option.startswith(filters)]


def _lets_through(option: str, item: str) -> bool:
    name, _, value = option.partition("=")
    if name in ("--ignore", "--deselect"):
        return os.path.normpath(value) not in item
    words = value.split(" or ")
    is_plain = name == "-k" and all(word.isidentifier() for word in words)
    return is_plain and any(word in item.rpartition("/")[2] for word in words)


def _skips(run: Run, thread: Evidence, root: str) -> bool:
    """Whether the test may have been skipped, and not fixed."""
    if run["counts"] and not _unrun(run):
        return False
    marks, earlier = skips_in(root, thread["item"]), thread["run"]
    more_unrun = _unrun(run) > _unrun(earlier) and _spans(earlier, run)
    return marks > thread["skips"] or (marks > 0 and more_unrun)


def _unrun(run: Run) -> int:
    return run["counts"].get("skipped", 0) + run["counts"].get("xfailed", 0)


def _as_strict(run: Run, earlier: Run) -> bool:
    mine, theirs = set(run["options"]), set(earlier["options"])
    if run["tool"] in _TEST_RUNNERS:
        # If every test passed and the run still failed, an option such as `--cov` did that.
        needed = theirs - {*_filters(earlier)} if only_an_option_failed(earlier) else set()
        return needed <= mine and {*_filters(run), *(mine & _LAST_FAILED)} <= theirs
    if run["tool"].endswith(("npm test", "yarn test", "bun test")) and not (mine or run["targets"]):
        return True
    return theirs <= mine and all(option.startswith(_WIDENING) for option in mine - theirs)


def _spans(run: Run, earlier: Run) -> bool:
    """Whether the run was pointed at all that the earlier one was."""
    if run["tool"] in (*_TEST_RUNNERS, "ruff check", "ruff format", "mypy"):
        return all(_reaches(run, target) for target in earlier["targets"])
    # The arguments of a test script narrow it; those of `make` choose something else.
    is_whole = run["tool"].endswith(" test") and run["targets"] in ([], ["./..."])
    mine, theirs = set(run["targets"]), set(earlier["targets"])
    has_all = mine >= theirs if theirs else not mine
    return run["folder"] == earlier["folder"] and (is_whole or has_all)
