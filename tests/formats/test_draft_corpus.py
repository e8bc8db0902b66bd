"""The TypeScript tool's own documents, counted here by plain line matching."""

import json
import re
from pathlib import Path

import pytest

from cadence.formats.plans.draft import parse_draft

PHASES = Path(__file__).parents[2].parent / "shared/corpus/cadence-ts/phases"
pytestmark = pytest.mark.skipif(not PHASES.is_dir(), reason="../shared/corpus is absent")


def read(path):
    text = path.read_text("utf-8")
    return text, parse_draft(text, str(path))


def test_every_draft_and_spec_reads_whole():
    paths = [*PHASES.glob("*/*-DRAFT.md"), *PHASES.glob("*/*-SPEC.md")]
    assert len(paths) == 48
    for path in paths:
        text, draft = read(path)
        assert (draft.phase, draft.id) == (path.parent.name, path.name.rpartition("-")[0])
        typed = re.findall(r"^### (AC-\d+): (.*)\n((?:(?!##).*\n)*)", text, re.MULTILINE)
        found = [(c.id, c.title, c.text.split()) for c in draft.criteria]
        assert found == [(id, title, body.split()) for id, title, body in typed], path
        assert [task.id for task in draft.tasks] == re.findall(r"^### (T\d+):", text, re.MULTILINE)
        boundaries = text.partition("\n## Boundaries\n")[2].partition("\n## ")[0]
        items = re.findall(r"\n(?:- |\d\. |\n[^-\s])", boundaries)
        assert len(draft.boundaries) == len(items), path
        assert draft.objective
        assert all("has no Then" in note.message for note in draft.notes), path


def test_criteria_match_those_that_were_settled():
    compared = 0
    for path in PHASES.glob("*/*-DRAFT.md"):
        summary = path.with_name(path.name.replace("DRAFT.md", "SUMMARY.json"))
        settled = {result["id"] for result in json.loads(summary.read_bytes())["acResults"]}
        ids = {criterion.id for criterion in read(path)[1].criteria}
        assert ids == settled or not settled, path
        compared += bool(settled)
    assert compared > 30
