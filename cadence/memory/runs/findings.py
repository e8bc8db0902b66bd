"""What a run teaches: a thread for each failure, or the claim that its command works."""

from __future__ import annotations

import re

from cadence.hook_policy.events import clipped
from cadence.memory import tree
from cadence.memory.notes import note
from cadence.memory.place import OBSERVED
from cadence.memory.repository import Repository, digest
from cadence.memory.runs.commands import READ_IN_DETAIL
from cadence.memory.scope import clears, only_an_option_failed, skips_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cadence.model.memory import Evidence, Note, Run, Tree

_JUDGE_ONE_FILE = ("ruff check", "ruff format")
_INSTALLS = (" install", " sync", " ci")
_MANIFESTS = ("pyproject.toml", "requirements.txt", "uv.lock", "package.json", "package-lock.json")


def notes_of(run: Run, later: list[Run], repository: Repository, now: Tree) -> list[Note]:
    """`later` are the runs that followed in the same line, and may have fixed it already."""
    kept = run.copy()
    kept["failures"], kept["passes"] = {}, []
    if run["passed"]:
        return [_claim(kept, repository, now)]
    if run["tool"].endswith(" install") and run["targets"] not in ([], ["."]):
        return []  # Trying to install some package says nothing of the project.
    if only_an_option_failed(run) and any(flag.startswith("--cadence") for flag in run["options"]):
        return []  # The loop's own brief tells of unproven criteria.
    still_open = []
    for item, detail in run["failures"].items():
        thread = _thread(kept, item, detail, repository, now)
        if not any(clears(rerun, thread["evidence"], repository.root) for rerun in later):
            still_open.append(thread)
    return still_open


def _claim(run: Run, repository: Repository, now: Tree) -> Note:
    counts = ", ".join(f"{count} {name}" for name, count in run["counts"].items())
    text = f"{_command(run)} succeeded" + (f" ({counts})" if counts else "")
    evidence = _evidence(run, run["targets"], repository, now)
    return note("claim", OBSERVED, run["tool"], text, key=_key("claim", run), evidence=evidence)


def _thread(run: Run, item: str, detail: str, repository: Repository, now: Tree) -> Note:
    evidence = _evidence(run, [item] if item else run["targets"], repository, now)
    evidence["item"] = item
    key, text = _key("thread", run), f"{_command(run)} fails"
    if item:
        evidence["anchor"] = item.partition("::")[0]
        evidence["skips"] = skips_in(repository.root, item)
        evidence["watches_tree"] = run["tool"] not in _JUDGE_ONE_FILE
        name, bracket, parameters = item.partition("[") if "::" in item else (item, "", "")
        if re.fullmatch(r"[\w.-]{0,24}\]?", parameters):
            name = item
        else:  # A test's parameters are free text.
            name, detail = f"{name}[…]", f"{bracket}{parameters} {detail}"
        key, text = f"thread {run['tool']} {item}", f"{clipped(name, 200)} fails in {_command(run)}"
    elif run["tool"] in READ_IN_DETAIL:
        evidence["anchor"] = run["targets"][0].partition("::")[0]
    return note("thread", OBSERVED, run["tool"], text, detail, key, evidence)


def _evidence(run: Run, names: list[str], repository: Repository, now: Tree) -> Evidence:
    installs = run["tool"].endswith(_INSTALLS)
    if installs:
        names = [f"{run['folder']}/{name}".removeprefix("./") for name in _MANIFESTS]
    paths = [name.partition("::")[0] for name in names[:50]]
    files = tree.digests(repository, list(filter(repository.has, paths)))
    return {"run": run, "tree": now, "files": files, "watches_tree": not installs}


def _key(kind: str, run: Run) -> str:
    scope = (run["folder"], run["targets"], run["options"])
    return f"{kind} {run['tool']} {digest(ascii(scope))[:16]}"


def _command(run: Run) -> str:
    return f"`{clipped(run['command'], 200).replace('`', chr(39))}`"
