"""Our entries in a host's hook settings: `{"hooks": {EVENT: [ENTRY, ...]}}`.

Whatever is not ours stays byte for byte, and taking our entries out restores the file.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from cadence.errors import FormatError
from cadence.formats.text import jsonc
from cadence.workspace import files

Entry = dict[str, Any]
Entries = Mapping[str, Sequence[Entry]]
IsOurs = Callable[[Entry], bool]

# An entry that went into an empty list, object or file says so, and that container outlives it.
_KEEP = "_keep"
_MOST_BYTES = 1024 * 1024
_TAG = "_managedBy"
_FIX = "Correct it and try again. The file was not changed."


def starts_node(program: str) -> bool:
    """An entry that goes through node is the TypeScript tool's."""
    return Path(program).stem in ("node", "npx", "pnpm", "bunx")


def entry(command: str, matcher: str = "", owner: str = "") -> Entry:
    made: Entry = {"matcher": matcher} if matcher else {}
    made["hooks"] = [{"type": "command", "command": command}]
    return made | {_TAG: owner} if owner else made


def installed(path: Path, is_ours: IsOurs) -> dict[str, list[Entry]]:
    """Our entries in the file, by event."""
    return _ours(read(path), is_ours)


def read(path: Path) -> str | None:
    """The exact text of a well-formed settings file, or None if there is no file."""
    text = read_json(path, "hooks")
    for event, entries in jsonc.loads(text or "{}").get("hooks", {}).items():
        if not isinstance(entries, list):
            raise _refusal(path, text or "", event, "must be a list of hook entries")
    return text


def read_json(path: Path, key: str) -> str | None:
    """The exact text of any of a host's JSON files, in which we edit the object under that key."""
    if not path.exists():
        return None
    # `read_text` refuses what is too large, or not UTF-8.
    if not files.read_text(path, _MOST_BYTES).strip():
        return "{}\n"
    text = path.read_bytes().decode()
    try:
        settings = jsonc.loads(text)
    except json.JSONDecodeError as error:
        raise FormatError(path, error.lineno, f"is not valid JSON ({error.msg})", _FIX) from error
    if not isinstance(settings, dict):
        raise FormatError(path, 1, "must hold a JSON object", _FIX)
    if not isinstance(settings.get(key, {}), dict):
        raise _refusal(path, text, key, "must be an object")
    return text


def save(path: Path, text: str | None) -> bool:
    """Write what `merged` gave. Says whether the file changed."""
    if text == read(path):
        return False
    if text is None:
        path.unlink()
    else:
        files.write_text(path, text)
    return True


def merged(text: str | None, wanted: Entries, is_ours: IsOurs) -> str | None:
    """The text with exactly the wanted entries as ours. None stands for no file."""
    present = _ours(text, is_ours)
    if present == {event: list(entries) for event, entries in wanted.items()}:
        return text
    for event, entries in reversed(present.items()):
        for _ in entries:
            text = text and _without_last(text, event, is_ours)
    for event in wanted:
        for item in wanted[event]:
            text = _with(text, event, item)
    return text


def _refusal(path: Path, text: str, key: str, problem: str) -> FormatError:
    line = text.count("\n", 0, max(text.find(json.dumps(key)), 0)) + 1
    return FormatError(path, line, f'"{key}" {problem}', _FIX)


def _ours(text: str | None, is_ours: IsOurs) -> dict[str, list[Entry]]:
    found: dict[str, list[Entry]] = {}
    for event, entries in jsonc.loads(text or "{}").get("hooks", {}).items():
        for item in entries:
            if isinstance(item, dict) and is_ours(item):
                item.pop(_KEEP, None)
                found.setdefault(event, []).append(item)
    return found


def _with(text: str | None, event: str, item: Entry) -> str:
    if text is None:
        return jsonc.append("{}\n", (), {event: [item]}, "hooks")
    settings = jsonc.loads(text)
    if "hooks" not in settings:
        return jsonc.append(text, (), {event: [_noting(item, settings, "file")]}, "hooks")
    hooks = settings["hooks"]
    if event not in hooks:
        return jsonc.append(text, ("hooks",), [_noting(item, hooks, "hooks")], event)
    return jsonc.append(text, ("hooks", event), _noting(item, hooks[event], "event"))


def _noting(item: Entry, container: object, name: str) -> Entry:
    return item if container else item | {_KEEP: name}


def _without_last(text: str, event: str, is_ours: IsOurs) -> str | None:
    settings = jsonc.loads(text)
    entries = settings["hooks"][event]
    index = max(at for at, item in enumerate(entries) if isinstance(item, dict) and is_ours(item))
    item = entries[index]
    hooks = item.get("hooks")
    if _TAG in item and isinstance(hooks, list) and len(hooks) > 1:
        return _handed_over(text, ("hooks", event, index), item)
    keep = item.get(_KEEP)
    if len(entries) > 1 or keep == "event":
        return jsonc.remove(text, ("hooks", event, index))
    if len(settings["hooks"]) > 1 or keep == "hooks":
        return jsonc.remove(text, ("hooks", event))
    text = jsonc.remove(text, ("hooks",))
    return None if text.strip() == "{}" and keep != "file" else text


def _handed_over(text: str, place: jsonc.Place, item: Entry) -> str:
    """Our entry holds one command. If the user has put theirs beside it, the entry is theirs."""
    ours = (at for at, hook in enumerate(item["hooks"]) if "cadence-host-" in str(hook))
    text = jsonc.remove(text, (*place, "hooks", next(ours, 0)))
    for key in item.keys() & {_TAG, _KEEP}:
        text = jsonc.remove(text, (*place, key))
    return text
