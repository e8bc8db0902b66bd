import shutil
from pathlib import Path

import pytest

from cadence.workspace.project import Phase
from tests.support.repo import Repo

SPECS = Path(__file__).parents[2] / "fixtures/imports"


class Library(Repo):
    """A project that holds one spec of each format."""

    def imported(self, *args):
        result = self.cadence("draft", "import", *args, "--json")
        assert result.status == 0, result.text
        self.path = result.json["path"]
        return result.json

    @property
    def draft(self):
        return Phase(self.root / self.path).draft()

    def notes(self):
        result = self.cadence("draft", "check", self.path, "--json")
        assert result.status == 0, result.text
        return [note["message"] for note in result.json["notes"]]


@pytest.fixture
def library(tmp_path):
    repo = Library(tmp_path / "project")
    shutil.copytree(SPECS, repo.root, dirs_exist_ok=True)
    (repo.root / ".cadence").mkdir()
    return repo
