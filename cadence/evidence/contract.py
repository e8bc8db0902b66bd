"""The meaning that approval freezes, as named texts that spacing does not change."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict

from cadence.evidence.change.diff import Change
from cadence.evidence.change.roles import pytest_settings
from cadence.evidence.python.testing.defined_tests import body_digest, defined_tests
from cadence.formats.external import pytest_config
from cadence.formats.plans.boundaries import spelled_out
from cadence.formats.settings.config import parse_config
from cadence.model.config import Config
from cadence.model.draft import Draft
from cadence.model.loop import Difference
from cadence.workspace.project import HOME, Phase, Project
from cadence.workspace.repository import git
from cadence.workspace.repository.base import after_approval
from cadence_pytest_plugin.protocol.nodeid import as_selector

_LINK = " is linked to "
_SETTINGS = ("pytest: ", "config.toml: ")
_NOT_RULES = ("phase", "id", "title", "status", "tier")
_NOT_FROZEN = ("python",)
"""Settings that differ from one machine to the next."""


def terms_of(project: Project, draft: Draft) -> dict[str, str]:
    terms = {name: _squeezed(value) for name, value in _terms(project, draft)}
    return {name: text for name, text in terms.items() if text}


def _terms(project: Project, draft: Draft) -> Iterator[tuple[str, object]]:
    for each in draft.criteria:
        yield each.id, f"{each.title}\n{each.text}"
        yield f"{each.id} kind", each.kind
        yield f"{each.id} run", each.run
        yield f"{each.id} replaces", ", ".join(sorted(each.replaces))
        yield from ((f"{each.id}{_LINK}{as_selector(test)}", "yes") for test in each.tests)
    yield "boundaries", "; ".join(sorted(map(_squeezed, spelled_out(draft.boundaries))))
    yield "tier", draft.tier
    for key, value in draft.front.items():
        if key not in _NOT_RULES:
            yield f"front matter: {key}", value
    yield from _settings(pytest_settings(project)[1], project.config)


def _settings(pytests: Mapping[str, object], config: Config) -> Iterator[tuple[str, object]]:
    for key, value in pytests.items():
        if key != "markers":  # Registering one leaves out no test.
            yield f"pytest: {key}", " ".join(map(str, value)) if type(value) is list else value
    defaults = asdict(Config())
    for key, value in asdict(config).items():
        if key not in _NOT_FROZEN and value != defaults[key]:
            yield f"config.toml: {key}", value


def _squeezed(value: object) -> str:
    if not isinstance(value, str):
        value = json.dumps(value, sort_keys=True, ensure_ascii=False, default=str)
    return " ".join(value.split())


def differences(frozen: Mapping[str, str], today: Mapping[str, str]) -> tuple[Difference, ...]:
    """A further entry on a `tests:` line is none: a marker could link that test just as well."""
    names = [*frozen, *(name for name in today if name not in frozen and _LINK not in name)]
    found = [Difference(name, frozen.get(name, ""), today.get(name, "")) for name in names]
    whole = {each.term for each in found if not (each.before and each.after)}
    return tuple(
        each
        for each in found
        # A criterion that came or went is one difference, not one for each of its lines.
        if each.before != each.after
        and not (" " in each.term and each.term.partition(" ")[0] in whole)
    )


def unapproved(project: Project, phase: Phase, draft: Draft) -> tuple[Difference, ...]:
    """What differs from the contract, less settings that came in from the default branch."""
    contract = phase.contract()
    found = differences(contract.terms, terms_of(project, draft)) if contract else ()
    if not contract or not any(each.term.startswith(_SETTINGS) for each in found):
        return found
    base = after_approval(project.root, contract, phase.file("CONTRACT.json"))
    then, now = (_settings_at(project, commit) for commit in (contract.base, base))
    return tuple(
        each
        for each in found
        if not then.get(each.term, "") != now.get(each.term, "") == each.after
    )


def _settings_at(project: Project, commit: str) -> dict[str, str]:
    ours = f"{HOME}/config.toml"
    files = git.contents_at(project.root, commit, [*pytest_config.NAMES, ours])
    texts = {name: data.decode("utf-8-sig", "replace") for name, data in files.items()}
    config = parse_config(texts.pop(ours, ""), f"{commit[:8]}:{ours}")
    sections = (pytest_config.split(name, text)[0] for name, text in texts.items())
    pytests = next((each for each in sections if each is not None), {})
    return {name: _squeezed(value) for name, value in _settings(pytests, config)}


def uncommitted_tests(change: Change) -> dict[str, str]:
    """Tests that stand in the tree and not in the base, with the digests of their bodies."""
    found: dict[str, str] = {}
    for file in change.tests:
        if file.new and change.layout.is_test_module(file.path):
            old = {each.nodeid for each in defined_tests(change.before(file.path))}
            new = (each for each in defined_tests(change.now(file.path)) if each.nodeid not in old)
            found |= {each.nodeid: body_digest(each.statement) for each in new}
    return found
