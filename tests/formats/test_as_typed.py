"""Files as people paste and type them."""

import pytest

from cadence.formats.external import pytest_config
from cadence.formats.imports.checklist import read_checklist
from cadence.formats.imports.page import Page
from cadence.formats.plans.boundaries import forbidden_paths
from cadence.formats.plans.draft import parse_draft
from cadence.formats.state.progress import parse_progress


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


@pytest.mark.parametrize(
    ("rule", "path"),
    [
        ("DO NOT edit *.lock", "**/*.lock"),
        ("DO NOT edit **/*.sql", "**/*.sql"),
        ("DO NOT edit *_pb2.py", "**/*_pb2.py"),
        ("DO NOT edit __init__.py", "**/__init__.py"),
        ("**DO NOT edit** _vendor/.", "**/_vendor/"),
        ("**Never touch:** db/*", "db/*"),
        ("DO NOT edit **src/a.py**", "src/a.py"),
        ("DO NOT edit *src/a.py*.", "src/a.py"),
        ("DO NOT edit **`src/a.py`**", "src/a.py"),
        ("Do not touch the `db/old/` folder.", "db/old/"),
        ("_DO NOT edit `src/a.py`_", "src/a.py"),
    ],
)
def test_a_forbidden_path_keeps_its_first_sign_and_loses_its_emphasis(rule, path):
    assert forbidden_paths([rule]) == [path]


def test_an_imported_tasks_path_keeps_its_first_sign():
    text = "- [ ] T1 Add .github/ci.yml, _lib/a.py, ./src/b.py and _src/c.py_."
    [step], _ = read_checklist(Page(text, "tasks.md"))
    assert step.files == (".github/ci.yml", "_lib/a.py", "src/b.py", "src/c.py")
