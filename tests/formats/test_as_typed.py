"""Files as people paste and type them."""

import pytest

from cadence.formats import pytest_config
from cadence.formats.draft import parse_draft
from cadence.formats.progress import parse_progress


@pytest.mark.parametrize("unseen", ["\x1b[1;32m", "\u200b", "\u200e\u2060"])
def test_an_invisible_character_hides_no_criterion(unseen):
    text = f"### AC-1: a\nThen b\n\n{unseen}### AC-2: c\nThen d\n- kind: manual\n"
    criteria = parse_draft(text, "01-01-DRAFT.md").criteria
    assert [(each.id, each.kind) for each in criteria] == [("AC-1", "change"), ("AC-2", "manual")]


def test_a_quoted_path_of_pytests_is_one_word():
    settings, _ = pytest_config.split("pytest.ini", '[pytest]\ntestpaths = "unit tests"\n  more\n')
    assert pytest_config.words(settings["testpaths"]) == ["unit tests", "more"]


def test_the_marker_goes_below_a_header_with_a_comment():
    marked = pytest_config.with_marker("tox.ini", "[pytest]  # ours\naddopts = -x\n")
    assert marked.startswith("[pytest]  # ours\nmarkers =\n")


def test_a_status_may_be_in_any_case():
    tasks = parse_progress('{"tasks": {"T1": {"status": "done "}}}', "01-01-PROGRESS.json")
    assert tasks["T1"].status == "DONE"
