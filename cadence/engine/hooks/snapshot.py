"""Compiles what hooks need to know of a project into plain JSON, which they read cheaply."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cadence.base.encoding import decoded
from cadence.engine.extensions.hosts import registered_hosts
from cadence.engine.hooks.rules import Declared
from cadence.engine.state.phases import LAST_REPORT, base_of, open_phases
from cadence.engine.state.runners import ProjectRunners
from cadence.engine.state.status import Status, status_by_plan
from cadence.errors import CadenceError
from cadence.evidence.change.boundaries import off_limits
from cadence.evidence.change.roles import FileRoles, pytest_settings
from cadence.evidence.contract import unapproved
from cadence.formats.external import pytest_config
from cadence.formats.results.criterion_status import standings
from cadence.formats.results.report import SCHEMA
from cadence.formats.settings.hook_rules import compiled_checks
from cadence.formats.text import versioned_json
from cadence.formats.text.globs import ignore_patterns
from cadence.gates.bounds import installed_files
from cadence.hook_policy.checkout import HEAD_LOG, Checkout
from cadence.hook_policy.decisions.bounds import CONFIG
from cadence.model.config import Config
from cadence.model.draft import Draft
from cadence.model.hooks import Snapshot, blank_snapshot
from cadence.model.loop import Contract, TaskProgress
from cadence.workspace.files import read_text
from cadence.workspace.project import Phase, Project
from cadence.workspace.repository import base, git

_MOST_IGNORED = 200
_NEWEST_FOLDERS = 10


def compile_snapshot(checkout: Checkout) -> Snapshot:
    """What cannot be read becomes a problem to tell, and leaves the rest in force."""
    return _Compiler(checkout).compile()


class _WithDefaults(Project):
    """A project whose configuration cannot be read."""

    config = Config()


class _Compiler:
    """Fills in a snapshot step by step, and notes each file that it depends on."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout, self.root = checkout, Path(checkout.root)
        self.project: Project = _WithDefaults(self.root)
        self.declared = Declared()
        self.snapshot = blank_snapshot(compiled_checks(Config().checks))
        self.phase: Phase | None = None
        self.contract: Contract | None = None

    def compile(self) -> Snapshot:
        for step in (self._config, self._phase, self._contract, self._loop, self._git):
            with self._reporting():
                step()
        self.snapshot["rules"] = self.declared.rules
        self.snapshot["problems"] = list(dict.fromkeys(self.declared.problems))
        return self.snapshot

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except CadenceError as error:
            self.declared.problems.append(f"{error.message.rstrip('.')}. {error.next_step}")
        except Exception:
            self.checkout.log_fault("Reading the project")

    def _watch(self, path: Path) -> str:
        """Call it before reading the file, so that a write in between is noticed next time."""
        name = self.checkout.relative(str(path))
        self.snapshot["sources"][name] = self.checkout.stamp(name)
        return name

    def _config(self) -> None:
        for name in (CONFIG, "package.json", *pytest_config.NAMES):
            self._watch(self.root / name)
        self.declared.read_config(self.root)
        if not self.declared.problems:
            project = Project(self.root)
            self.snapshot["checks"] = compiled_checks(project.config.checks)
            self.project = project

    def _phase(self) -> None:
        for name in ("state.json", "phases"):
            self._watch(self.project.home / name)
        chosen = self.project.chosen()
        if not (chosen and chosen.is_open):
            # A DRAFT may also be written by hand, into a folder that is there already.
            newest = sorted(self.project.folders())[-_NEWEST_FOLDERS:]
            for name in (*newest, *(phase.name for phase in self.project.unsettled())):
                self._watch(self.project.home / "phases" / name)
        found = open_phases(self.project)
        if len(found) == 1:
            self.phase = phase = found[0]
            self.snapshot["draft"] = phase.id
            self.snapshot["draft_path"] = self._watch(phase.draft_path)
            for suffix in ("PROGRESS.json", "SUMMARY.json"):
                self._watch(phase.file(suffix))

    def _contract(self) -> None:
        if not self.phase:
            return
        name = self._watch(self.phase.file("CONTRACT.json"))
        try:
            self.contract = contract = self.phase.contract()
        except CadenceError as error:
            self.declared.unreadable(self.root, name, error)
            raise
        if contract:
            self.declared.add(contract.hooks, self.phase.id, name)
            self.snapshot["contract_path"] = name
            self.snapshot["files"] = list(contract.files)
            boundaries = [contract.terms.get("boundaries", "")]
            self.snapshot["forbidden"] = off_limits(self.root, boundaries, contract.base)
            self.snapshot["blocks_strays"] = _blocks_strays(contract)

    def _loop(self) -> None:
        now, snapshot = status_by_plan(self.project), self.snapshot
        snapshot["position"], snapshot["next_step"] = now.position, _next_step(now)
        tasks = now.tasks
        if now.phase and now.draft and not now.draft.tasks:
            # Such a DRAFT is its own task.
            tasks = {now.phase.id: now.phase.progress().get(now.phase.id, TaskProgress())}
        snapshot["tasks"] = {name: task.status for name, task in tasks.items()}
        if any(task.extra.get("execution") == "dispatch" for task in now.tasks.values()):
            snapshot["blocks_strays"] = True
        if now.position == "SPEC" and now.phase:
            self._watch(now.phase.file("SPEC.md"))
        # Before approval a DRAFT is being written, and its mistakes are no news.
        if self.phase and (now.draft or self.contract):
            draft = now.draft or self.phase.draft()
            snapshot["title"] = draft.title
            snapshot["link"] = ProjectRunners(self.project).of_tasks(draft.tasks).link("AC-N")
            for criterion in draft.criteria:
                snapshot["replaces"] += criterion.replaces
            self._amendments(draft)
            self._evidence(draft)

    def _amendments(self, draft: Draft) -> None:
        if self.phase and self.contract and not isinstance(self.project, _WithDefaults):
            self._watch(pytest_settings(self.project)[0] or self.root / "pytest.ini")
            changes = unapproved(self.project, self.phase, draft)
            self.snapshot["amended"] = [change.term for change in changes]

    def _evidence(self, draft: Draft) -> None:
        snapshot, path = self.snapshot, self.project.local / LAST_REPORT
        name = self._watch(path)
        snapshot["criteria"] = standings(draft, snapshot["tasks"], None)
        if not (stamp := snapshot["sources"][name]):
            return
        with versioned_json.reading(
            read_text(path), name, SCHEMA, "Run `cadence verify coverage`."
        ) as report:
            if report["draft"] == draft.id:
                snapshot["criteria"] = standings(draft, snapshot["tasks"], report)
                snapshot["evidence"], snapshot["evidence_at"] = report["files"], stamp[0]
                units = report.get("functions", ())
                snapshot["untested"] = [_untested(unit) for unit in units if unit.get("refuses")]
                if any(unit["verdict"] == "hard-coded" for unit in units):
                    snapshot["has_hard_coded"] = True

    def _git(self) -> None:
        if not (logs := self._ref_logs()):
            return
        for log in logs:
            self._watch(self.root / log)
        ignore = self.root / ".gitignore"
        self._watch(ignore)
        self.snapshot["kinds"] = FileRoles(self.project).patterns()
        if self.contract:
            lines = decoded(ignore.read_bytes()) if ignore.is_file() else ""
            present = sorted(git.ignored(self.root), key=len)[:_MOST_IGNORED]
            self.snapshot["ignored"] = [*ignore_patterns(lines), *present, *_installed_files()]
        if self.phase and self.contract:
            self.snapshot["base"] = base_of(self.project, self.phase, None)
        elif git.commit_of(self.root, "HEAD"):
            self.snapshot["base"] = base.before_approval(self.root)

    def _ref_logs(self) -> list[str]:
        """The files in which git notes each move of HEAD, or of a branch that the base follows."""
        own = self.contract and f"refs/heads/{self.contract.branch}"
        names = [HEAD_LOG, "reftable/tables.list"]
        names += [f"logs/{ref}" for ref in git.default_branches(self.root) if ref != own]
        options = []
        for name in names:
            options += ["--git-path", name]
        return (git.ask(self.root, "rev-parse", *options) or "").splitlines()


def _untested(unit: dict[str, Any]) -> str:
    return f"{unit['path']}:{unit['line']} {unit['name']}".strip() + f": {unit['reason']}"


def _installed_files() -> list[str]:
    try:
        hosts = registered_hosts()
    except CadenceError:
        hosts = []  # A broken plugin stops every gate, which says so. Hooks must go on guarding.
    return installed_files(hosts)


def _blocks_strays(contract: Contract) -> bool:
    """As it was approved, so that editing the DRAFT lifts nothing."""
    names = ("front matter: boundaryEnforcement", "config.toml: boundaries")
    return any(contract.terms.get(name, "").lower() == "block" for name in names)


def _next_step(now: Status) -> str:
    if now.moves[0].name == "record-task":
        return f"build the task, run `cadence verify coverage`, then `{now.command}`. {now.reason}"
    if now.moves[0].name.endswith("-approve"):
        return f"ask the user for `{now.command}`. {now.reason}"
    return f"`{now.command}`" + ("" if now.position == "IDLE" else f". {now.reason}")
