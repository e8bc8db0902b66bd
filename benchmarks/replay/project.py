"""A replayed project: its clone, its environment, and plain pytest runs in them."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

PYTEST_TIMEOUT = 60


@dataclass(frozen=True)
class Project:
    """A folder that holds `repo`, a disposable clone, and `venv`, where it is installed."""

    folder: Path

    @property
    def repo(self) -> Path:
        return self.folder / "repo"

    @property
    def pytest(self) -> list[str]:
        return [str(self.folder / "venv/bin/python"), "-m", "pytest"]

    def environment(self) -> dict[str, str]:
        venv = self.folder / "venv"
        path = f"{venv / 'bin'}{os.pathsep}{os.environ['PATH']}"
        return {**os.environ, "VIRTUAL_ENV": str(venv), "PATH": path}

    def git(self, *args: str) -> str:
        return subprocess.check_output(["git", *args], cwd=self.repo, encoding="utf-8")

    def check_out(self, commit: str) -> None:
        """Discard everything but ignored files, which the editable install may need."""
        self.git("checkout", "--quiet", "--force", "--recurse-submodules", "--detach", commit)
        self.git("clean", "--quiet", "--force", "-d")
        self.git("clean", "--quiet", "--force", "-dx", "--", ".cadence")
        self.forget_bytecode()

    def forget_bytecode(self) -> None:
        # Bytecode is keyed by size and whole seconds, which two quick checkouts can share.
        for cached in self.repo.rglob("*.pyc"):
            cached.unlink()

    def outcomes(self, functions: Iterable[str]) -> dict[str, str]:
        """Run the tests that these `path::Class::name` functions define, by node id.

        A bare path stands for that file's doctests.
        """
        wanted = sorted(functions)
        files = sorted({function.partition("::")[0] for function in wanted})
        if not all(Path(file).name.startswith("test_") for file in files):
            # A mixin's methods are collected in other files, and naming a document would run
            # doctests that the project does not.
            files = []
        with tempfile.TemporaryDirectory() as scratch:
            exchange = Path(scratch, "exchange.json")
            exchange.write_text(json.dumps(wanted))
            extra = {"PYTHONPATH": str(Path(__file__).parent), "REPLAY_EXCHANGE": str(exchange)}
            try:
                subprocess.run(
                    [
                        *self.pytest,
                        "-p",
                        "outcomes_plugin",
                        "--continue-on-collection-errors",
                        *files,
                    ],
                    cwd=self.repo,
                    env=self.environment() | extra,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    timeout=PYTEST_TIMEOUT,
                )
            except subprocess.TimeoutExpired:
                return {"session": "hang"}
            answer = json.loads(exchange.read_text())
        return answer if isinstance(answer, dict) else {"conftest": "import"}


def all_pass(outcomes: dict[str, str]) -> bool:
    return set(outcomes.values()) - {"skipped"} == {"passed"}
