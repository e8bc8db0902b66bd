"""The reviewer that is a host's own program, with the user's sign-in.

It runs in an empty folder with hooks off, so that a review cannot start another.
"""

import os
import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from cadence.hook_policy.host import INSIDE_REVIEW
from cadence.hookspecs import Prompt, ReviewerError, ReviewerSettings
from cadence.reviewers import service
from cadence.reviewers.findings import one_line
from cadence.workspace import processes
from cadence.workspace.repository import git

_ANY_HOST = "host-cli"


@dataclass(frozen=True)
class HostReviewer(ABC):
    """Runs the program on one question. A subclass knows its flags, and how it replies."""

    provider: ClassVar[str]
    """The value of `reviewer.provider` that chooses it, which is also the program's name."""

    settings: ReviewerSettings
    program: str

    @property
    def name(self) -> str:
        return f"{self.provider}/{self.settings.model or 'default'}"

    def ask(self, prompt: Prompt, tick: Callable[[], None]) -> str:
        # A host may attach the file after an @, even with no tools. The JSON value is the same.
        data = prompt.data.replace("@", "\\u0040")
        with processes.temporary_folder() as folder:
            (folder / "question").write_text(data, encoding="utf-8")
            return self._review(prompt, folder, tick)

    @abstractmethod
    def _review(self, prompt: Prompt, folder: Path, tick: Callable[[], None]) -> str:
        """The model's reply. Call `_run` with the flags that turn tools and hooks off."""

    def _environment(self) -> dict[str, str]:
        return git.environment() | {INSIDE_REVIEW: "1"}

    def _run(self, flags: list[str], folder: Path, tick: Callable[[], None]) -> int:
        """The program's exit status. What it printed is in the folder's `out` and `errors`."""
        model = [f"--model={self.settings.model}"] if self.settings.model else []
        with (
            (folder / "question").open("rb") as question,
            (folder / "out").open("wb") as out,
            (folder / "errors").open("wb") as errors,
        ):
            try:
                process = subprocess.Popen(
                    [self.program, *flags, *model],
                    cwd=folder,
                    env=self._environment(),
                    stdin=question,
                    stdout=out,
                    stderr=errors,
                    start_new_session=True,
                )
            except OSError as error:
                raise self._failed(folder, str(error)) from error
        with process, processes.owning_group(process.pid):
            status = processes.wait(process, self.settings.timeout, tick)
        if status is None:
            raise service.timed_out(self.name, self.settings)
        return status

    def _failed(self, folder: Path, said: str = "") -> ReviewerError:
        said = said or processes.tail(folder / "errors", 1) or processes.tail(folder / "out", 1)
        return ReviewerError(
            f"{self.name} gave no review: {one_line(said) or '(no output)'}",
            f"Run `{self.provider}` to check that it is signed in, up to date and within its limits.",
        )


def find_reviewer(
    settings: ReviewerSettings, kinds: Sequence[type[HostReviewer]]
) -> HostReviewer | None:
    """The one that the settings name, or None. `host-cli` names the first that is installed."""
    wanted = [kind for kind in kinds if settings.provider in (kind.provider, _ANY_HOST)]
    if not wanted:
        return None
    if os.environ.get(INSIDE_REVIEW):
        raise ReviewerError("A review cannot start another.", f"Unset {INSIDE_REVIEW}.")
    for kind in wanted:
        if program := shutil.which(kind.provider):
            return kind(settings, os.path.abspath(program))
    raise ReviewerError(
        f"The reviewer needs {' or '.join(kind.provider for kind in wanted)} on PATH.",
        "Install it and sign in, or choose another `reviewer.provider`.",
    )
