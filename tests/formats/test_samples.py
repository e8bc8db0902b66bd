"""What a release stored must open, whole. A released sample is never edited to make this pass."""

import json
import re
import shutil
import sqlite3
import tomllib
from contextlib import closing
from dataclasses import asdict
from fnmatch import fnmatch
from importlib import import_module
from pathlib import Path

import pytest

from cadence import __version__
from cadence.evidence.contract import differences, terms_of
from cadence.formats.imports import origin
from cadence.formats.legacy.typescript_config import migrate_config
from cadence.formats.plans.draft import parse_draft
from cadence.formats.plans.spec import parse_spec
from cadence.formats.results import shard
from cadence.formats.results.summary_claims import parse_claims
from cadence.formats.results.summary_compact import compacted, expanded
from cadence.formats.results.summary_view import measured, parse_account
from cadence.formats.settings.config import parse_config
from cadence.formats.state import (
    active,
    contract,
    gate_log,
    ledgers,
    progress,
    refusal,
    review,
    trust,
)
from cadence.formats.state.handoff import parse_handoff
from cadence.hook_policy.activity import activity
from cadence.memory import Memory
from cadence.memory.place import Place
from cadence.planning.ledger import FILES
from cadence.workspace.project import Project
from tests.formats.sampling import HOMES, SAMPLES, run
from tests.javascript.support import needs_node, node_project

OURS = sorted(path for path in SAMPLES.iterdir() if path.name[0].isdigit())
FOR_PEOPLE = ("*-SUMMARY.md", "*-ABANDONED.md", "anomalies.jsonl")
"""We write these, and never read them."""


def holds(whole, part):
    """Whether all that was stored is still there. A later format may add keys."""
    if isinstance(part, dict):
        keys = part.keys() - {"schemaVersion", "version", "contentHash"}
        return all(key in whole and holds(whole[key], part[key]) for key in keys)
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def round_trip(parse, dump):
    def opens(text, path):
        assert holds(json.loads(dump(parse(text, path))), json.loads(text))

    return opens


def open_config(text, path):
    assert holds(asdict(parse_config(text, path)), tomllib.loads(text))


def open_their_config(text, path):
    migration = migrate_config(text, path)
    config = parse_config(migration.text, path)
    assert migration.left == {}
    assert (config.profile, config.boundaries) == ("standard", "block")
    assert (config.pytest_args, config.tests) == (("-x",), ("checks/**/*.py",))
    assert (config.sealed, config.checks.stop) == (("test-coverage",), "advisory")


def open_state(text, path):
    phase, draft = active.parse_state(text, path) or (None, None)
    position = "BUILD" if phase else "IDLE"
    again = active.dump_state(position, phase, draft, active.state_keys(text, path))
    assert holds(json.loads(again), json.loads(text))


def open_progress(text, path):
    again = progress.dump_progress(Path(path).name[:5], progress.parse_progress(text, path))
    assert holds(json.loads(again), json.loads(text))


def open_ledger(text, path):
    kind, keys = FILES[Path(path).name]
    lists = dict(zip(keys, ledgers.parse_rows(text, path, kind, *keys), strict=True))
    assert holds(json.loads(ledgers.dump_rows(None, lists)), json.loads(text))


def assert_plan_is_whole(plan, text):
    headings = [f"{each.id}: {each.title}" for each in plan.criteria]
    assert headings == re.findall(r"^### (AC-.+)", text, re.MULTILINE)
    steps = r"^ *((?:Given|When|Then) .+)"
    read = "\n".join(each.text for each in plan.criteria)
    assert re.findall(steps, read, re.MULTILINE) == re.findall(steps, text, re.MULTILINE)
    assert [each.kind for each in plan.criteria].count("manual") == text.count("kind: manual")
    assert f"## Objective\n\n{plan.objective}\n" in text


def open_draft(text, path):
    draft = parse_draft(text, path)
    assert_plan_is_whole(draft, text)
    tasks = [(each.id, "`, `".join(each.files)) for each in draft.tasks]
    assert tasks == re.findall(r"^### (T\d):.*\n- files: `(.+)`", text, re.MULTILINE)
    assert list(draft.boundaries) == re.findall(r"DO NOT .+", text)


def open_spec(text, path):
    spec = parse_spec(text, path)
    assert_plan_is_whole(spec.plan, text)
    assert spec.status == "APPROVED"
    assert [*spec.constraints, *spec.open_questions] == re.findall(r"\n\n- (.+)", text)


def assert_report_is_whole(report, data):
    units = [(each["name"], each["verdict"], each["reason"]) for each in data.get("functions", ())]
    assert [(each.name, each.verdict, each.reason) for each in report.functions] == units
    for proof, stored in zip(report.criteria, data["criteria"], strict=True):
        assert (proof.criterion.id, proof.verdict) == (stored["id"], stored["verdict"])
        assert [each.nodeid for each in proof.tests] == [e["nodeid"] for e in stored["tests"]]
        assert len(proof.survivors) == len(stored["survivors"])
        for name, check in stored["checks"].items():
            read = proof.checks[name]
            assert (read.result, read.reason) == (check["result"], check.get("reason", ""))


def open_report(text, path):
    assert_report_is_whole(measured(json.loads(text)).report, json.loads(text))


def open_summary(text, path):
    stored, account, claims = json.loads(text), parse_account(text, path), parse_claims(text, path)
    assert claims.is_intact and not account.faults
    data = expanded(stored)
    if "acResults" in stored:
        results = [(each["id"], each["pass"]) for each in data["acResults"]]
    else:  # Version 4 is written only for a phase that settled.
        assert holds(compacted(data), stored)
        results = [(each["id"], True) for each in data["criteria"]]
    assert [(each.id, each.passed) for each in claims.criteria] == results
    tasks = [{"id": name, **asdict(task)} for name, task in account.tasks.items()]
    assert holds(tasks, data["taskResults"])
    assert [each.gate for each in account.gates] == [e["gate"] for e in data.get("gates", ())]
    if claims.is_ours:
        assert_report_is_whole(account.report, data)
        parts = ("title", "terms", "waivers", "attestations", "amendments")
        assert holds(asdict(account), {key: data[key] for key in parts})
    else:
        assert account.state == "recorded"
        assert [each.note for each in account.claims] == [e["note"] for e in data["acResults"]]
        assert len(account.waivers) == len(data.get("gateBypasses", ()))


def open_handoff(text, path):
    handoff = parse_handoff(text, path)
    facts = handoff.facts
    assert list(handoff.sections) == re.findall(r"^## (.+)", text, re.MULTILINE)
    assert len(handoff.unfilled) == text.count("FILL IN")
    assert (facts.position, facts.draft, facts.branch) == ("BUILD", "03-01", "main")
    assert f"git_head: {facts.head}\n" in text and facts.dirty
    for key, table in re.findall(r"^(\w+): (\{.*)", text, re.MULTILINE):
        assert getattr(facts, key) == json.loads(table)


READERS = {
    "config.toml": open_config,
    "config.json": open_their_config,
    "state.json": open_state,
    "mcp-trust.json": round_trip(trust.parse_grants, trust.dump_grants),
    "*-DRAFT.md": open_draft,
    "*-SPEC.md": open_spec,
    "*-CONTRACT.json": round_trip(contract.parse_contract, contract.dump_contract),
    "*-PROGRESS.json": open_progress,
    "*-GATES.json": round_trip(gate_log.parse_gate_log, gate_log.dump_gate_log),
    "*-REVIEW.json": round_trip(review.parse_reviews, review.dump_reviews),
    "*-IMPORT.json": round_trip(origin.parse_origin, origin.dump_origin),
    "*-SUMMARY.json": open_summary,
    "SESSION-*.md": open_handoff,
    "shard-*.json": round_trip(shard.parse_shard, shard.dump_shard),
    "last-report.json": open_report,
    "last-refusal.json": round_trip(refusal.parse_refusal, refusal.dump_refusal),
    **dict.fromkeys(FILES, open_ledger),
}
STORED = [
    path
    for path in sorted(SAMPLES.glob("**/cadence/**/*.*"))
    if not any(fnmatch(path.name, each) for each in (*FOR_PEOPLE, "records-*"))
]


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.relative_to(SAMPLES).as_posix())
def test_a_stored_file_opens_whole(path):
    (opens,) = (each for pattern, each in READERS.items() if fnmatch(path.name, pattern))
    opens(path.read_text("utf-8"), str(path))


def test_every_reader_has_a_sample():
    assert [each for each in READERS if not any(fnmatch(p.name, each) for p in STORED)] == []


@pytest.mark.parametrize(
    ("module", "pattern"),
    [
        ("formats.settings.config", "config.toml"),
        ("formats.state.active", "state.json"),
        ("formats.state.trust", "mcp-trust.json"),
        ("formats.state.contract", "*-CONTRACT.json"),
        ("formats.state.progress", "*-PROGRESS.json"),
        ("formats.state.gate_log", "*-GATES.json"),
        ("formats.state.review", "*-REVIEW.json"),
        ("formats.imports.origin", "*-IMPORT.json"),
        ("formats.results.summary", "*-SUMMARY.json"),
        ("formats.state.handoff", "SESSION-*.md"),
        ("formats.results.shard", "shard-*.json"),
        ("formats.state.refusal", "last-refusal.json"),
        ("formats.state.ledgers", "recommendations.json"),
        ("workspace.notify", "anomalies.jsonl"),
        ("memory.store", "*.v*.json"),
    ],
)
def test_every_version_of_a_format_has_a_sample(module, pattern):
    stamp = re.compile(r'\b(?:schemaVersion|version|cadence_handoff)"? ?[:=] ?(\d+)')
    found = (stamp.search(path.read_text("utf-8")) for path in SAMPLES.rglob(pattern))
    newest = import_module(f"cadence.{module}").VERSION
    assert {int(each[1]) for each in found if each} == set(range(1, newest + 1))


def test_this_release_has_samples():
    assert SAMPLES / __version__ in OURS, "Run `uv run python -m tests.formats.sampling`."


def restored(repo, release):
    shutil.copytree(
        release, repo.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("memory", "web")
    )
    for name, home in HOMES.items():
        if (repo.root / name).exists():
            (repo.root / name).rename(repo.root / home)
    repo.commit()
    return repo


@pytest.mark.parametrize("release", OURS, ids=lambda path: path.name)
def test_a_releases_project_goes_on_where_it_stopped(repo, release):
    restored(repo, release)
    project = Project(repo.root)
    for phase in project.phases():
        assert differences(phase.contract().terms, terms_of(project, phase.draft())) == ()
    assert holds(run(repo, "status", "--json").json["tasks"], [{"id": "T1", "status": "BLOCKED"}])
    (settled,) = run(repo, "verify", "phase", "--all", "--json").json["results"]
    assert [each["status"] for each in settled["perAc"]] == ["holds", "attested", "waived"]
    seen = activity(repo.root, "03-01")
    assert (seen.touched, seen.skills) == (("shipping.py",), ("tdd",))
    assert [each.paths for each in seen.denials] == [("secrets/key.txt",)]


@needs_node
@pytest.mark.parametrize("web", sorted(SAMPLES.glob("*/web")), ids=lambda path: path.parent.name)
def test_what_a_release_proved_with_jest_still_holds(repo, web):
    # The samples hold no `package.json`, which would make them a package of our own repository.
    restored(node_project(repo, "jest", {}), web)
    (settled,) = run(repo, "verify", "phase", "--all", "--json").json["results"]
    assert [each["status"] for each in settled["perAc"]] == ["holds"]


@pytest.mark.parametrize("release", OURS, ids=lambda path: path.name)
def test_a_releases_memory_opens_whole(repo, release, tmp_path):
    restored(repo, release)
    folder = shutil.copytree(release / "memory", Place(str(repo.root), str(tmp_path)).folder)
    query = "SELECT id, kind, text, quote, body FROM records LEFT JOIN artifacts USING (id)"
    with closing(sqlite3.connect(Path(folder, "memory.db"))) as store:
        stored = store.execute(f"{query} ORDER BY id").fetchall()
    memory = Memory(repo.root, tmp_path)
    memory.add("A write enters the event that was waiting")
    *older, waited, _ = ((e.id, e.kind, e.text, e.quote, e.artifact) for e in memory.export())
    assert older == stored != []
    assert "And exchanges" in waited
    assert [each.text for each in memory.search("cents")] == ["Fees are in cents"]


def test_the_typescript_tools_project_goes_on_where_it_stopped(repo):
    restored(repo, SAMPLES / "typescript-1.65")
    status = run(repo, "status", "--json").json
    assert holds(status["tasks"], [{"id": "T1", "status": "IN_PROGRESS"}])
    results = run(repo, "verify", "phase", "--all", "--no-test-run", "--json").json["results"]
    assert [each["status"] for phase in results for each in phase["perAc"]] == ["recorded"] * 2
