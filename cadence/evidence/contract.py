"""The meaning that approval freezes, as named texts. Spacing counts only in examples."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict

from cadence.base.encoding import decoded
from cadence.base.roots import HOME
from cadence.evidence.change.diff import Change
from cadence.evidence.change.roles import pytest_settings
from cadence.evidence.language.syntax import body_digest
from cadence.evidence.python.testing.defined_tests import defined_tests
from cadence.formats.external import pytest_config
from cadence.formats.plans.boundaries import spelled_out
from cadence.formats.settings.config import parse_config
from cadence.model.config import Config
from cadence.model.draft import Draft
from cadence.model.loop import Difference
from cadence.workspace.project import Phase, Project
from cadence.workspace.repository import git
from cadence.workspace.repository.base import after_approval
from cadence_pytest_plugin.protocol.nodeid import as_selector

_LINK = " is linked to "
_SETTINGS = ("pytest: ", "config.toml: ")
_NOT_RULES = ("phase", "id", "title", "status", "tier")
_NOT_FROZEN = ("python",)
"""Settings that differ from one machine to the next."""


def terms_of(project: Project, draft: Draft) -> dict[str, str]:
    """What an approval would freeze now, such as `{"AC-1 kind": "keep"}`. Nothing is empty."""
    terms = {name: _squeezed(value) for name, value in _terms(project, draft)}
    for criterion in draft.criteria:
        # Spacing is part of what Python means, so these are not squeezed.
        for number, example in enumerate(criterion.examples, 1):
            terms[f"{criterion.id} example {number}"] = example.code
    return {name: text for name, text in terms.items() if text}


def _terms(project: Project, draft: Draft) -> Iterator[tuple[str, object]]:
    for criterion in draft.criteria:
        yield criterion.id, f"{criterion.title}\n{criterion.text}"
        yield f"{criterion.id} kind", criterion.kind
        yield f"{criterion.id} run", criterion.run
        yield f"{criterion.id} values", criterion.values_line
        yield f"{criterion.id} replaces", ", ".join(sorted(criterion.replaces))
        for test in criterion.tests:
            yield f"{criterion.id}{_LINK}{as_selector(test)}", "yes"
    yield "boundaries", "; ".join(sorted(map(_squeezed, spelled_out(draft.boundaries))))
    yield "tier", draft.tier
    for key, value in draft.front.items():
        if key not in _NOT_RULES:
            yield f"front matter: {key}", value
    yield from _settings(pytest_settings(project)[1], project.config)


def _settings(pytest_options: Mapping[str, object], config: Config) -> Iterator[tuple[str, object]]:
    """The terms for pytest's settings, and for those of ours that are not at their default."""
    for key, value in pytest_options.items():
        if key == "markers":  # Registering one leaves out no test.
            continue
        yield f"pytest: {key}", " ".join(map(str, value)) if type(value) is list else value
    defaults = asdict(Config())
    for key, value in asdict(config).items():
        if key not in _NOT_FROZEN and value != defaults[key]:
            yield f"config.toml: {key}", value


def frozen_settings(terms: Mapping[str, str], config: Config) -> Iterator[str]:
    """The keys of the configuration that are still as these terms froze them."""
    today = {name: _squeezed(value) for name, value in _settings({}, config)}
    for key in vars(config):
        term = f"config.toml: {key}"
        if terms.get(term, "") == today.get(term, ""):
            yield key


def _squeezed(value: object) -> str:
    if not isinstance(value, str):
        value = json.dumps(value, sort_keys=True, ensure_ascii=False, default=str)
    return " ".join(value.split())


def differences(frozen: Mapping[str, str], today: Mapping[str, str]) -> tuple[Difference, ...]:
    """The terms that were changed, dropped or added.

    A further entry on a `tests:` line is none: a marker could link that test just as well.
    """
    added = [term for term in today if term not in frozen and _LINK not in term]
    terms = [*frozen, *added]
    came_or_went = {term for term in terms if not (frozen.get(term) and today.get(term))}
    found = []
    for term in terms:
        before, after = frozen.get(term, ""), today.get(term, "")
        # A criterion that came or went is one difference: `AC-2`, and not `AC-2 kind` as well.
        owner, space, _ = term.partition(" ")
        if before != after and not (space and owner in came_or_went):
            found.append(Difference(term, before, after))
    return tuple(found)


def unapproved(project: Project, phase: Phase, draft: Draft) -> tuple[Difference, ...]:
    """What differs from the contract, less settings that came in from the default branch."""
    contract = phase.contract()
    if not contract:
        return ()
    found = differences(contract.terms, terms_of(project, draft))
    if not any(difference.term.startswith(_SETTINGS) for difference in found):
        return found
    base = after_approval(project.root, contract, phase.file("CONTRACT.json"))
    then, now = _settings_at(project, contract.base), _settings_at(project, base)
    ours = []
    for difference in found:
        on_old_base, on_new_base = then.get(difference.term, ""), now.get(difference.term, "")
        came_with_the_base = on_new_base != on_old_base and on_new_base == difference.after
        if not came_with_the_base:
            ours.append(difference)
    return tuple(ours)


def _settings_at(project: Project, commit: str) -> dict[str, str]:
    """The terms for the settings as a commit has them."""
    ours = f"{HOME}/config.toml"
    files = git.contents_at(project.root, commit, [*pytest_config.NAMES, ours])
    texts = {name: decoded(data) for name, data in files.items()}
    config = parse_config(texts.pop(ours, ""), f"{commit[:8]}:{ours}")
    pytest_options: Mapping[str, object] = {}
    for file, text in texts.items():
        section, _ = pytest_config.split(file, text)
        if section is not None:
            pytest_options = section
            break
    return {name: _squeezed(value) for name, value in _settings(pytest_options, config)}


def uncommitted_tests(change: Change) -> dict[str, str]:
    """Tests that stand in the tree and not in the base, with the digests of their bodies."""
    found: dict[str, str] = {}
    for file in change.tests:
        if file.new and change.layout.is_test_module(file.path):
            old = {test.nodeid for test in defined_tests(change.before(file.path))}
            for test in defined_tests(change.now(file.path)):
                if test.nodeid not in old:
                    found[test.nodeid] = body_digest(test.statement)
    return found
