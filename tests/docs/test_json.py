"""The keys of each command's JSON are a promise, as the names in the pinned list are."""

import pytest

from cadence.cli.main import cadence
from tests.docs.surface import commands
from tests.support.repo import draft_text
from tests.support.work import CODE, HONEST, configured

HEAD = "schemaVersion ok "
REPORT = (
    "schema ok draft base full criteria functions differences replay errors warnings changed "
    "unreached suite files "
)
CHECK = HEAD + "draft criteria tasks notes "
ITEM = HEAD + "id recommendation "
RECORD = (
    HEAD + "id kind status at text unverified source capture_path trusted stale branch workspace "
    "session ended_by evidence artifact"
)
FEATURE = "Feature: Cart\n  Scenario: Add\n    When I add\n    Then it is there\n"
# In an order in which each can succeed. REC stands for the id that is made on the way.
KEYS = {
    "config get": HEAD + "values",
    "draft check": CHECK,
    "draft approve": HEAD + "draft base examples",
    "spec check SPEC.md": CHECK + "status openQuestions",
    "draft import a.feature --dry-run": HEAD
    + "format draft path dryRun criteria tasks removed leftOut ticked restored overwritten notes",
    "draft tests": HEAD + "draft tests",
    "status": HEAD + "project loopPosition activePhase activeDraft activeSpec tier profile "
    "draftTitle tasks acs conductionDriftStreak next",
    "next": HEAD + "position remainingTasks blockedOn legalMoves",
    "progress": HEAD + "command reason",
    "dispatch plan": HEAD + "waves message",
    "agent-prompt --goal x": HEAD + "goal prompt",
    "hook Stop --dry-run --prompt x": HEAD + "event answers decision reply notes",
    "verify changes --base HEAD": REPORT,
    "verify coverage": REPORT,
    "verify coverage --explain AC-1": REPORT + "acId text assertions reached missed",
    "handoff": HEAD + "path filename lastHandoff gitAvailable stamped pruned verdicts unfilled",
    "resume": HEAD
    + "found handoffPath generatedAt mode doc context drift unfilled notices next candidates",
    "settle": REPORT + "schemaVersion draftId phase title completedAt floor acResults taskResults "
    "gates waivers attestations approval amendments confirmation terms meanings contentHash",
    "verify phase --all --no-test-run": "schema ok mode results testRun",
    "verify branch --base HEAD": REPORT + "phases overridden_by",
    "report": HEAD + "path draft state doubts",
    "recommendation add --title x --status accepted": ITEM,
    "recommendation promote REC --readiness ready-for-milestone": ITEM,
    "recommendation show REC": ITEM + "raw score terms evidence",
    "recommend": HEAD + "generatedAt ranked parked needsAttention advisory totals",
    "milestone propose": HEAD + "milestones",
    "milestone accept mil-rec-REC": HEAD + "milestones",
    "milestone list": HEAD + "milestones",
    "recommendation convert REC --to-phase 01-work": ITEM,
    "recommendation archive REC": ITEM,
    "recommendation harvest": HEAD + "recommendations",
    "recommendation list": HEAD + "recommendations",
    "memory add x": RECORD,
    "memory show": HEAD + "project brief",
    "memory search x": HEAD + "records",
    "memory forget 1": HEAD + "forgotten",
    "mcp trust list": HEAD + "grants",
    "doctor": HEAD + "checks",
}


def test_each_command_keeps_its_keys(repo, monkeypatch, tmp_path):
    monkeypatch.setenv("CADENCE_MEMORY_DIR", str(tmp_path / "memory"))
    configured(repo).write({"SPEC.md": draft_text(), "a.feature": FEATURE}).commit()
    repo.approved().write(CODE | HONEST)
    found, name = {}, ""
    for line in KEYS:
        result = repo.cadence(*line.replace("REC", name).split(), "--json")
        assert (result.status, result.json["ok"]) == (0, True), result.text
        found[line] = set(result.json)
        name = result.json["id"] if "recommendation" in result.json else name
    assert found == {line: set(keys.split()) for line, keys in KEYS.items()}


def test_no_command_is_left_out():
    for words, command in commands(cadence):
        if any("--json" in option.opts for option in command.params):
            assert any(tuple(line.split()[: len(words)]) == words for line in KEYS), words


@pytest.mark.parametrize("line", KEYS)
def test_an_error_has_no_key_of_another_commands(repo, line):
    result = repo.cadence(*line.split(), "--json", "--pick=x", "--limit=x")
    keys = KEYS[line].split()
    assert (result.status, result.json["ok"]) == (2, False)
    assert {keys[0], "errors"} <= result.json.keys() <= {*keys, "errors"}
    assert list(result.json["errors"][0]) == ["message", "next"]
    assert ("criteria" in result.json) == ("criteria" in keys)
