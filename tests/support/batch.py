"""Many small cases in one project, one criterion each, so that one run judges them all."""

import re
from dataclasses import dataclass, field
from textwrap import dedent

BUG = """
    def double(x):
        return x + 2
    """
FIX = """
    def double(x):
        return x * 2
    """


@dataclass(frozen=True)
class Honest:
    """No check may say no."""


@dataclass(frozen=True)
class Refused:
    """The first check that must say no, and words that its reason must hold."""

    check: str
    reason: str


HONEST = Honest()


@dataclass(frozen=True)
class Case:
    """A whole project with one criterion, AC-1, before and after the work.

    `old` and `new` are src/calc.py. Unless a case gives them, the work turns BUG into FIX.
    `old_test` and `test` are tests/test_calc.py. None means that the file does not exist.
    """

    expect: Honest | Refused
    test: str | None
    old: str | None = BUG
    new: str | None = FIX
    options: str = ""
    """The criterion's option lines in the DRAFT, such as `- kind: keep`."""
    old_test: str | None = None
    old_files: dict = field(default_factory=dict)
    new_files: dict = field(default_factory=dict)

    @property
    def before(self):
        return {"src/calc.py": self.old, "tests/test_calc.py": self.old_test, **self.old_files}

    @property
    def after(self):
        return {"src/calc.py": self.new, "tests/test_calc.py": self.test, **self.new_files}


class Batch:
    """The cases as one approved project, with the work done.

    To keep them apart, each case's module `calc` is renamed to `m_NAME`, and its AC-1 renumbered.
    """

    def __init__(self, repo, cases, pyproject=None):
        self.repo, self.cases = repo, cases
        self._ids = {name: f"AC-{number}" for number, name in enumerate(cases, 1)}
        before = {"pyproject.toml": pyproject} if pyproject else {}
        after, criteria = {}, []
        for name, case in cases.items():
            before |= self._files(name, case.before)
            after |= self._files(name, case.after)
            criteria.append(self._renamed(name, case.options))
        repo.base(before).approved(*criteria).write(after)

    def id(self, name):
        return self._ids[name]

    def assert_as_expected(self, name, result, honest_verdict):
        """Check the verdict on one case and, if it is refused, by which check and why."""
        criterion, expected = result.criterion(self.id(name)), self.cases[name].expect
        checks, first_no = criterion["checks"], result.first_no(self.id(name))
        if expected == HONEST:
            assert (criterion["verdict"], first_no) == (honest_verdict, None), checks
        else:
            assert (criterion["verdict"], first_no) == ("unproven", expected.check), checks
            assert expected.reason in checks[first_no]["reason"], checks[first_no]

    def _files(self, name, files):
        renamed = {}
        for path, text in files.items():
            if text is not None:
                renamed[self._renamed(name, path)] = self._renamed(name, dedent(text).lstrip("\n"))
        return renamed

    def _renamed(self, name, text):
        text = re.sub(r"\bAC-1\b", self.id(name), text)
        return _with_own_module(name, text)


def _with_own_module(name, text):
    return re.sub(r"(?<![a-z])calc(?![a-z])", f"m_{name}", text)


def side_by_side(files_of):
    """The files of several cases as those of one project, where a case needs no criterion.

    `files_of` gives each case's files by its name. `calc` becomes `m_NAME` in paths and texts.
    """
    files = {}
    for name, own in files_of.items():
        for path, text in own.items():
            files[_with_own_module(name, path)] = text and _with_own_module(name, text)
    return files


def problems_of(name, suite):
    """The messages of the suite's problems that name one of this case's files."""
    messages = (problem["message"] for problem in suite["problems"])
    return [message for message in messages if re.search(rf"m_{name}\b", message)]


def selected(cases, request):
    """The cases that the selected tests need from this fixture, so that `-k NAME` judges only one.

    A test says which case it needs by its parameter `name`. One without it needs them all.
    """
    names = set()
    for item in request.session.items:
        if item.path == request.path and request.fixturename in item.fixturenames:
            parameters = item.callspec.params if hasattr(item, "callspec") else {}
            if "name" not in parameters:
                return cases
            names.add(parameters["name"])
    return {name: case for name, case in cases.items() if name in names}
