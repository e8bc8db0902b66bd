"""Our tracer and coverage.py's see the same lines of a varied program."""

import subprocess
import sys

import coverage

from tests.support.repo import Repo

PROGRAM = """
    import asyncio
    import contextlib
    import dataclasses
    import functools
    import subprocess
    import sys
    import threading

    LIMITS = {
        "low": 1,
        "high": max(
            2,
            3,
        ),
    }
    if LIMITS["low"] > 1:
        NEVER = True


    def twice(function):
        @functools.wraps(function)
        def wrapper(*args):
            return 2 * function(*args)

        return wrapper


    @twice
    def total(rows):
        odd = [
            row
            for row in rows
            if row % 2
        ]
        squares = {row: row * row for row in odd}
        return sum(
            square
            for square in squares.values()
        )


    @dataclasses.dataclass
    class Box:
        size: int = 1

        @property
        def kind(self):
            match self.size:
                case 1:
                    return "small"
                case _:
                    return "large"


    def count():
        try:
            yield 1
            yield from (2, 3)
        finally:
            Box()


    def never_started():
        yield 1


    @contextlib.contextmanager
    def quietly():
        try:
            yield
        except KeyError:
            pass
        else:
            raise AssertionError


    async def ticks():
        for tick in range(2):
            await asyncio.sleep(0)
            yield tick


    async def collect():
        sleeper = asyncio.create_task(sleep())
        found = [tick async for tick in ticks()]
        sleeper.cancel()
        return found


    async def sleep():
        await asyncio.sleep(60)
        return "woke"


    def in_a_thread():
        found = []

        def work():
            class Local:
                value = 7

            found.append(Local.value)

        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
        return found


    def in_a_child():
        command = [sys.executable, "-m", "child"]
        return subprocess.run(command, cwd="src", capture_output=True, text=True).stdout


    def late():
        import lazy

        return lazy.VALUE
"""
CHILD = """
    from helper import shout


    def unused():
        return 0


    if __name__ == "__main__":
        print(shout("hi"))
"""
TESTS = """
    import asyncio

    import pytest

    import program


    @pytest.fixture(scope="session")
    def box():
        yield program.Box()
        program.late()


    @pytest.mark.ac("AC-1")
    def test_all(box):
        assert (program.total([1, 2, 3]), box.kind, next(program.count())) == (20, "small", 1)
        program.never_started().close()
        with program.quietly():
            raise KeyError
        assert asyncio.run(program.collect()) == [0, 1]
        assert (program.in_a_thread(), program.in_a_child()) == ([7], "HI\\n")
"""
FILES = {
    "src/program.py": PROGRAM,
    "src/child.py": CHILD,
    "src/helper.py": "def shout(text):\n    return text.upper()\n",
    "src/lazy.py": "VALUE = 5\n",
    "src/unused.py": "VALUE = 6\n",
    "tests/test_program.py": TESTS,
}


def missed(repo, name):
    """Each file's statements that did not run, as coverage.py's reports would give them."""
    reader = coverage.Coverage(data_file=repo.root / name, config_file=False)
    reader.load()
    paths = [path for path in FILES if path.startswith("src/")]
    return {path: reader.analysis2(str(repo.root / path))[3] for path in paths}


def test_both_tracers_miss_the_same_statements(tmp_path):
    repo = Repo(tmp_path / "project").base({".coveragerc": "[run]\npatch = subprocess\n"})
    repo.approved().write(FILES)
    result = repo.cadence("verify", "coverage", "--coverage-data", "ours")
    assert result.status == 0, result.text
    for args in (["run", "-m", "pytest"], ["combine"]):
        subprocess.run([sys.executable, "-m", "coverage", *args], cwd=repo.root, check=True)

    ours = missed(repo, "ours")

    assert ours == missed(repo, ".coverage")
    lines = repo.read("src/program.py").splitlines()
    assert [lines[number - 1].strip() for number in ours.pop("src/program.py")] == [
        "NEVER = True",
        "case _:",
        'return "large"',
        "yield from (2, 3)",
        "yield 1",
        "raise AssertionError",
        'return "woke"',
    ]
    assert ours == {
        "src/child.py": [5],
        "src/helper.py": [],
        "src/lazy.py": [],
        "src/unused.py": [1],
    }
