"""Finds plugins. The built-in gates and reviewers register as a third party's would."""

from dataclasses import replace
from functools import cache
from importlib import import_module
from typing import Any

import pluggy

from cadence import hookspecs
from cadence.errors import CadenceError
from cadence.model.config import ReviewerSettings
from cadence.model.review import Reviewer, ReviewerError

_BUILT_IN = (
    "cadence.gates.bounds",
    "cadence.gates.denials",
    "cadence.gates.people",
    "cadence.gates.plan",
    "cadence.gates.proof",
    "cadence.gates.reviews",
    "cadence.gates.tasks",
    "cadence.reviewers.anthropic_api",
    "cadence.reviewers.openai_api",
)


@cache
def plugins() -> pluggy.PluginManager:
    manager = pluggy.PluginManager(hookspecs.PROJECT)
    manager.add_hookspecs(hookspecs)
    for name in _BUILT_IN:
        manager.register(import_module(name))
    try:
        manager.load_setuptools_entrypoints(hookspecs.PROJECT)
        manager.check_pending()
    except Exception as error:
        message = f"A Cadence plugin cannot be loaded: {error!r}."
        raise CadenceError(message, "Fix or uninstall that plugin.") from error
    return manager


def gates() -> list[hookspecs.Gate[Any]]:
    every = [gate for found in plugins().hook.cadence_gates() for gate in found]
    names = [gate.name for gate in every]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise CadenceError(f"Two gates are named {twice}.", "Rename or uninstall the plugin's.")
    return every


def reviewer(settings: ReviewerSettings) -> Reviewer | None:
    """None if none is set. It raises on settings that cannot work, and sends nothing."""
    if not (provider := settings.provider.strip().lower()):
        return None
    hook = plugins().hook.cadence_reviewer
    found: Reviewer | None = hook(settings=replace(settings, provider=provider))
    if found is None:
        raise ReviewerError(
            f"No reviewer is called `{settings.provider}`.",
            "Set `reviewer.provider` to anthropic, openai, local, claude or codex, or install "
            "its plugin.",
        )
    return found
