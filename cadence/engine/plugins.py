"""Finds gates and evidence sources. Our own register as a third party's would."""

from functools import cache
from importlib import import_module

import pluggy

from cadence import hookspecs
from cadence.errors import CadenceError

_BUILT_IN = (
    "cadence.evidence.commands",
    "cadence.gates.proof",
    "cadence.gates.tasks",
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
        raise CadenceError(message, "Mend or uninstall that plugin.") from error
    return manager


def gates() -> list[hookspecs.Gate]:
    return [gate for found in plugins().hook.cadence_gates() for gate in found]
