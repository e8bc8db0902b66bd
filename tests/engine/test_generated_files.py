"""Git is told which of a phase's files are generated."""

import pytest

from tests.support.repo import DRAFT
from tests.support.work import BASE, CODE, HONEST

ATTRIBUTES = ".cadence/.gitattributes"


@pytest.mark.usefixtures("without_units")
def test_the_json_is_marked_as_generated_and_that_is_no_change(repo):
    assert ATTRIBUTES in repo.base(BASE).cadence("init").out
    repo.approved().write({ATTRIBUTES: None}).cadence("draft", "approve")
    assert "linguist-generated" in repo.read(ATTRIBUTES)
    repo.write({ATTRIBUTES: "# Mine\n"}).cadence("init")
    assert repo.read(ATTRIBUTES) == "# Mine\n"

    settled = repo.write({ATTRIBUTES: None, **CODE, **HONEST}).settle()

    assert (settled.status, ATTRIBUTES in settled.json["files"]) == (0, False)
    answers = repo.git("check-attr", "linguist-generated", *repo.git("ls-files", "-o").split())
    marked = [row.partition(":")[0] for row in answers.splitlines() if row.endswith(": set")]
    names = ("CONTRACT", "GATES", "PROGRESS", "SUMMARY")
    assert marked == [DRAFT.replace("DRAFT.md", f"{name}.json") for name in names]
