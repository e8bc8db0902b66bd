"""A real git repository, with real runs of pytest and of our command in it."""

import contextlib
import io
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

from cadence.cli.main import run

DRAFT = ".cadence/phases/01-work/01-01-DRAFT.md"
PYPROJECT = '[tool.pytest.ini_options]\npythonpath = ["src"]\n'


@dataclass
class Result:
    status: int
    out: str
    err: str = ""
    report_text: str = ""

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.report_text or self.out)

    @property
    def refused(self):
        """The gates that refused a settle."""
        return [each["gate"] for each in self.json["gates"] if each["status"] == "refused"]

    def criterion(self, name="AC-1"):
        return next(each for each in self.json["criteria"] if each["id"] == name)

    def checks(self, name="AC-1"):
        return {check: found["result"] for check, found in self.criterion(name)["checks"].items()}

    def first_no(self, name="AC-1"):
        return next((check for check, result in self.checks(name).items() if result == "no"), None)


def draft_text(*criteria, files="`src/`", front=""):
    """A DRAFT with one task. Each argument is the option lines of one criterion."""
    blocks = (
        f"### AC-{number}: Case {number}\nGiven an input\nWhen it is used\nThen it works\n{lines}\n"
        for number, lines in enumerate(criteria or [""], 1)
    )
    return (
        f"---\n{front or 'tier: standard'}\n---\n# The work\n\n## Objective\n\nDo the work.\n\n"
        "## Acceptance Criteria\n\n" + "\n".join(blocks) + "\n## Tasks\n\n### T1: Do it\n"
        f"- files: {files}\n- action: edit\n- verify: pytest --cadence\n- done: AC-1\n"
    )


class Repo:
    def __init__(self, root, top=None):
        """`top` is the repository's folder, if the project is below it."""
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        if not (Path(top or root) / ".git").exists():
            self.git("init", "-q", "-b", "main", str(top or root))

    def git(self, *args):
        command = ["git", "-c", "maintenance.auto=false", *args]  # It would follow each commit.
        done = subprocess.run(command, cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        """Texts are dedented. None deletes a file."""
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                path.unlink()
            else:
                path.write_bytes(dedent(text).lstrip("\n").encode())
        return self

    def read(self, name):
        return (self.root / name).read_text("utf-8")

    def edit(self, name, old, new):
        assert old in self.read(name)
        (self.root / name).write_text(self.read(name).replace(old, new), "utf-8")

    def commit(self, message="Work"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def base(self, files):
        """Commit the project as it is before the work, in the src layout."""
        self.write({"pyproject.toml": PYPROJECT, ".gitignore": "__pycache__/\n", **files})
        self.commit("Base")
        return self

    def approved(self, *criteria, path=DRAFT, **options):
        """Approve a DRAFT and mark its task done, so that only the evidence is missing."""
        self.write({path: draft_text(*criteria, **options)})
        for args in (["init"], ["draft", "approve"], ["done", "T1"]):
            result = self.cadence(*args)
            assert result.status == 0, result.text
        return self

    def cadence(self, *args, cwd="."):
        """Our command, in this process. The tests that it runs are in processes of their own."""
        out, err = io.StringIO(), io.StringIO()
        with (
            contextlib.chdir(self.root / cwd),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
        ):
            status = run(args)
        return Result(status, out.getvalue(), err.getvalue())

    def settle(self, *args):
        return self.cadence("settle", "--json", *args)

    def plain_pytest(self, *args):
        command = [sys.executable, "-m", "pytest", *args]
        return subprocess.run(command, cwd=self.root, capture_output=True, text=True)

    def pytest(self, *args, cwd=".", python=sys.executable):
        """`pytest --cadence`, with its report."""
        report = self.root.parent / f"{self.root.name}-report.json"
        report.unlink(missing_ok=True)
        command = [python, "-m", "pytest", "--cadence", f"--cadence-json={report}", *args]
        done = subprocess.run(command, cwd=self.root / cwd, capture_output=True, text=True)
        text = report.read_text("utf-8") if report.exists() else ""
        return Result(done.returncode, done.stdout, done.stderr, text)

    def snapshot(self):
        """Every byte outside `.cadence/`, and git's index and stash."""
        paths = (path for path in self.root.rglob("*") if path.is_file())
        names = {path.relative_to(self.root).as_posix(): path for path in paths}
        ours, gits = (".cadence/", ".git/"), (".git/index", ".git/refs/stash")
        return {n: p.read_bytes() for n, p in names.items() if n in gits or not n.startswith(ours)}
