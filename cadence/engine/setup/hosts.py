"""Installs our hooks and commands into a host, and takes them out again."""

import os
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from cadence.base.roots import project_root
from cadence.errors import UsageError
from cadence.formats.external.slash_commands import MARKER
from cadence.formats.text import jsonc
from cadence.hook_policy.host import Host
from cadence.workspace import files
from cadence.workspace.hosts import hook_command, hook_files, hook_settings
from cadence.workspace.hosts.hook_settings import Entry

OWNER = "cadence"


@dataclass(frozen=True)
class Setup:
    """The options of an adapter's `install` command."""

    command: str = ""
    """Runs the adapter. Without this, `cadence` and `local`, a portable installed one is kept."""
    cadence: str = ""
    """Runs the core, if the adapter is to call another than its own."""
    settings: str = ""
    hooks: bool = True
    commands: bool = True
    local: bool = False
    memory: bool | None = None
    """None keeps it as the installed hooks have it."""


@dataclass(frozen=True)
class Installed:
    """What an install did. Paths are from the project's root."""

    host: Host
    settings: str
    """Empty if hooks were left alone."""
    commands: tuple[str, ...]
    changed: tuple[str, ...]
    warnings: tuple[str, ...] = ()


def known() -> dict[str, Host]:
    from cadence.engine.extensions.hosts import registered_hosts

    return {host.name: host for host in registered_hosts()}


def named(name: str) -> Host:
    """The host with that name or first word: `claude` means `claude-code`."""
    hosts = known()
    for host in hosts.values():
        if name.lower() in (host.name, host.name.partition("-")[0]):
            return host
    raise UsageError(f"There is no host named `{name}`.", f"Use one of: {', '.join(hosts)}.")


def root_around(folder: Path) -> Path:
    return Path(project_root(str(folder)) or folder)


def is_ours(entry: Entry) -> bool:
    return entry.get("_managedBy") == OWNER


def install(root: Path, host: Host, setup: Setup) -> Installed:
    settings = setup.settings or host.settings
    if setup.hooks and not (setup.command or setup.cadence or setup.local):
        setup = _as_installed(root, host, setup)
    cadence = setup.cadence or (_absolute("cadence") if setup.local else "cadence")
    wanted = host.command_files(cadence) if setup.commands else {}
    ours = {name: text for name, text in wanted.items() if _is_free(root / name)}
    changed, warnings = [], []
    if setup.hooks:
        memory = _has_memory(root / settings) if setup.memory is None else setup.memory
        command = _hook_command(host, setup) + (" --memory" if memory else "")
        line = _anchored(root, host, setup, command)
        changed += _set_entries(root, settings, _entries(host, line, memory))
        warnings += [*_not_on_path(command), *obstacles(root, host, root / settings)]
        is_usual = settings in hook_files.usual(host.settings)
        if not (is_usual or hook_files.note(root, host.name, settings)):
            warnings.append(f"Outside git, `uninstall` will need `--settings {settings}` too.")
    for name, text in ours.items():
        if not (root / name).exists() or files.read_text(root / name) != text:
            files.write_text(root / name, text)
            changed.append(name)
    warnings += [f"{name} is yours, and was left alone." for name in wanted if name not in ours]
    if setup.local:
        warnings += _machine_bound(setup, settings, list(ours))
    hooks_file = settings if setup.hooks else ""
    return Installed(host, hooks_file, tuple(ours), tuple(changed), tuple(warnings))


def uninstall(root: Path, host: Host, settings: str = "") -> list[str]:
    """The files that changed or went. Without `settings`, hooks go from every file of ours."""
    changed = []
    for name in [settings] if settings else settings_files(root, host):
        changed += _set_entries(root, name, {})
        hook_files.forget(root, host.name, name)
    for name in host.command_files("cadence"):
        if (root / name).is_file() and _is_free(root / name):
            (root / name).unlink()
            changed.append(name)
    for name in changed:
        with suppress(OSError):  # Up to the first folder that holds something else.
            for folder in Path(name).parents[:-1]:
                (root / folder).rmdir()
    return changed


def settings_files(root: Path, host: Host) -> list[str]:
    """The host's own file, and each other into which our hooks may have been installed."""
    _, twin = hook_files.usual(host.settings)
    # A mistake in a file that we never wrote to is none of our business.
    has_ours = (root / twin).is_file() and b'"_managedBy"' in (root / twin).read_bytes()
    names = [host.settings, *([twin] if has_ours else []), *hook_files.noted(root, host.name)]
    return list(dict.fromkeys(names))


def obstacles(root: Path, host: Host, settings: Path) -> list[str]:
    """Why the host would not run the hooks in that file."""
    found = host.obstacles(root, settings)
    if jsonc.has_comments(hook_settings.read(settings) or ""):
        found.append(f"{host.name} ignores {settings.name} while it holds comments. Remove them.")
    return found


def command_in(entries: Mapping[str, list[Entry]]) -> str:
    """What our installed entries run, or nothing if they have been taken apart."""
    with suppress(LookupError, TypeError):
        return str(entries["PreToolUse"][0]["hooks"][0]["command"])
    return ""


def _as_installed(root: Path, host: Host, setup: Setup) -> Setup:
    """The options of the last install, if they are portable and its program is still there."""
    entries = hook_settings.installed(root / (setup.settings or host.settings), is_ours)
    line = hook_command.as_typed(command_in(entries)).removesuffix(" --memory")
    command, _, core = line.partition(" --cadence ")
    with suppress(UsageError):
        program, cadence = _words(command)[0], core and _words(core)[0]
        is_there = shutil.which(program) or (root / program).is_file()
        if not is_there or hook_settings.starts_node(program):
            return setup
        return replace(setup, command=_if_portable(command), cadence=_if_portable(cadence))
    return setup


def _if_portable(command: str) -> str:
    return "" if not command or any(map(os.path.isabs, _words(command))) else command


def _anchored(root: Path, host: Host, setup: Setup, command: str) -> str:
    named = filter(None, [setup.command, setup.cadence])
    if not any(map(hook_command.depends_on_folder, named)):
        return command
    if host.project_variable:
        return hook_command.from_variable(command, host.project_variable)
    return hook_command.from_git(command, root)


def _has_memory(settings: Path) -> bool:
    return "PostCompact" in hook_settings.installed(settings, is_ours)


def _entries(host: Host, command: str, memory: bool) -> dict[str, list[Entry]]:
    events = [*host.decisions, *host.memory_events] if memory else list(host.decisions)
    entries = {}
    for event in events:
        matchers = host.matchers.get(event, [""])
        entries[event] = [hook_settings.entry(command, matcher, OWNER) for matcher in matchers]
    return entries


def _set_entries(root: Path, name: str, entries: Mapping[str, list[Entry]]) -> list[str]:
    text = hook_settings.read(root / name)
    # Codex rejects a file that is tagged as a whole.
    if text and jsonc.loads(text).get("_managedBy") == OWNER:
        text = jsonc.remove(text, ("_managedBy",))
    text = hook_settings.merged(text, entries, is_ours)
    return [name] if hook_settings.save(root / name, text) else []


def _hook_command(host: Host, setup: Setup) -> str:
    command = setup.command or (_absolute(host.shim) if setup.local else host.shim)
    if Path(_words(command)[-1]).stem == host.shim:
        command += " hook"
    if setup.cadence and _words(setup.cadence):
        command += f" --cadence {shlex.quote(setup.cadence)}"
    return command


def _words(command: str) -> list[str]:
    with suppress(ValueError):
        if words := shlex.split(command):
            return words
    raise UsageError(f"`{command}` is not a command.", "Name a program, and close every quote.")


def _absolute(program: str) -> str:
    folders = os.pathsep.join([str(Path(sys.argv[0]).parent), sysconfig.get_path("scripts")])
    if found := shutil.which(program, path=folders) or shutil.which(program):
        return shlex.quote(Path(found).absolute().as_posix())
    raise UsageError(f"{program} cannot be found.", "Name it with --command or --cadence.")


def _not_on_path(command: str) -> list[str]:
    program = _words(command)[0]
    if not program.startswith("cadence") or shutil.which(program):
        return []
    return [f"{program} is not on PATH. Start the host where it is, or install with --local."]


def _machine_bound(setup: Setup, settings: str, commands: list[str]) -> list[str]:
    names = [settings] if setup.hooks and not setup.command else []
    if commands and not setup.cadence:
        names.append(f"{Path(os.path.commonpath(commands)).as_posix()}/cadence-*")
    warning = f"Paths of this machine are in {' and '.join(names)}. Keep them out of git."
    return [warning] if names else []


def _is_free(path: Path) -> bool:
    """Whether there is no file, or one that we wrote."""
    return MARKER.encode() in path.read_bytes() if path.is_file() else not os.path.lexists(path)
