"""Project memory. The names in `__all__` are public, and load on first use to spare the hooks."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cadence.memory.api import Memory
    from cadence.memory.hook import handle
    from cadence.memory.settings import (
        install_settings,
        print_settings,
        uninstall_settings,
        validate_settings,
    )
    from cadence.model.memory import Record

__all__ = [
    "Memory",
    "Record",
    "handle",
    "install_settings",
    "print_settings",
    "uninstall_settings",
    "validate_settings",
]
_HOMES = {"Memory": "api", "Record": "api", "handle": "hook"}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'settings')}"), name)
