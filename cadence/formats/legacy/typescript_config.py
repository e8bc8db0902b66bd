"""The TypeScript tool's `config.json`, as our `config.toml`."""

import json
import re
import shlex
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from cadence.errors import FormatError
from cadence.formats.settings.config import new_config, parse_config
from cadence.formats.text import versioned_json

_RENAMED = {
    "profile": "profile",
    "gates.sealed": "sealed",
    "verification.testGlobs": "tests",
    "boundaryEnforcement": "boundaries",
    "skillAudit.required": "required_skills",
    "notify.transport": "notify",
    "convergence.maxAttempts": "reviewer.rounds",
    "verifier.diffCapBytes": "reviewer.max_bytes",
    **{f"modelPerClass.{each}": f"models.{each}" for each in ("mechanical", "standard", "complex")},
}
_GUARDS = ("profile", "gates.sealed", "boundaryEnforcement", "skillAudit.required")
"""Their defaults are laxer than a mistyped value was meant to be."""
_STOP = {"strict": "blocking", "soft": "advisory", "reminder": "advisory"}
_REVIEWERS = (
    *("verifier", "codeReview", "perTaskVerifier", "securityAudit"),
    *("planReview", "specReview", "uiSpecReview"),
)
_COMMAND = "verification.testCommand"
_PYTEST = re.compile(r"(?:(?:uv|poetry|pdm|pipenv) run )?(?:\S*python[\d.]* -m |\S*/)?pytest( .*)?")
_ADVICE = {
    _COMMAND: "for tests that pytest does not run, set `junit.command`",
    "gates.evidenceFloor": 'our `floor` is "proven" or "passing", and both mean that tests ran',
    "hooks.preToolUseBuildGate": "edits outside BUILD are not blocked",
    "notify.webhook": "put the address in CADENCE_WEBHOOK_URL",
}


@dataclass(frozen=True)
class Migration:
    text: str
    carried: Mapping[str, str]
    """Our key for each of theirs."""
    left: Mapping[str, str]
    """Their keys that have no equivalent, each with advice if we have any."""


def migrate_config(text: str, path: str) -> Migration:
    with versioned_json.reading(text, path, 1) as data:
        theirs = dict(_leaves(data))
    theirs.pop("schemaVersion", None)
    ours, carried, advice = {}, {}, {}
    for old, new, value in _candidates(theirs):
        # JSON spells these values as TOML does, and `status` cannot afford a TOML writer.
        spelled = json.dumps(value, ensure_ascii=False)
        try:
            parse_config(f"{new} = {spelled}", path)
            ours[new], carried[old] = spelled, new
        except FormatError as error:
            if old in _GUARDS:
                problem = f"`{old}` cannot be {spelled:.60}"
                raise FormatError(path, None, problem, error.next_step) from error
            advice[old] = f"`{new}` cannot be {spelled}. {error.next_step}".rstrip(".")
    left = {
        key: advice.get(key) or _advice(key, value)
        for key, value in theirs.items()
        if key not in carried
    }
    return Migration(_toml(ours) + _note(left), carried, left)


def _toml(values: dict[str, str]) -> str:
    tables = defaultdict(list)
    for key in sorted(values.keys() - {"profile"}):
        table, _, name = key.rpartition(".")
        tables[table].append(f"{name} = {values[key]}\n")
    profile = json.loads(values.get("profile", '"auto"')).lower()
    parts = (f"\n[{name}]\n" * bool(name) + "".join(tables[name]) for name in sorted(tables))
    return new_config(profile) + "".join(parts)


def _note(left: Mapping[str, str]) -> str:
    names = ", ".join(json.dumps(key)[1:-1] for key in left)
    rows = textwrap.wrap(f"Migrated from config.json, where these have no equivalent: {names}.", 96)
    return "\n" + "".join(f"# {row}\n" for row in rows) if left else ""


def _leaves(data: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in data.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, value


def _candidates(theirs: Mapping[str, Any]) -> Iterator[tuple[str, str, Any]]:
    yield from ((old, new, theirs[old]) for old, new in _RENAMED.items() if old in theirs)
    if (args := _pytest_args(str(theirs.get(_COMMAND, "")))) is not None:
        yield _COMMAND, "pytest_args", args
    if stop := _STOP.get(str(theirs.get("loopEnforcement")).lower()):
        yield "loopEnforcement", "checks.stop", stop
    real = [gate for gate in _REVIEWERS if theirs.get(f"{gate}.provider", "mock") != "mock"]
    for gate in real:
        # We have one reviewer, so the first real one serves every gate.
        if theirs[f"{gate}.provider"] == theirs[f"{real[0]}.provider"]:
            for name in ("provider", "model"):
                value = theirs.get(f"{gate}.{name}")
                if value and value == theirs.get(f"{real[0]}.{name}"):
                    yield f"{gate}.{name}", f"reviewer.{name}", value


def _pytest_args(command: str) -> list[str] | None:
    """None unless the command is a run of pytest and nothing else."""
    found = _PYTEST.fullmatch(" ".join(command.split()))
    if found and not re.search(r"[;&|<>$`]", command):
        with suppress(ValueError):
            return shlex.split(found[1] or "")
    return None


def _advice(key: str, value: Any) -> str:
    if key.partition(".")[0] in _REVIEWERS:
        return "there is no mock" if value == "mock" else "one `reviewer` serves every gate"
    return next((text for start, text in _ADVICE.items() if key.startswith(start)), "")
