"""The model's values as JSON that names each class, for a cache that only the same code reads.

Unlike a pickle, reading it runs nothing but the classes that the caller lists.
"""

import enum
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import PurePath
from typing import Any


def tagged(value: Any) -> Any:
    """Fields that do not count for equality, such as times, are left out."""
    if isinstance(value, enum.Enum):
        return {"enum": type(value).__name__, "name": value.name}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, list):
        return [tagged(item) for item in value]
    if isinstance(value, tuple):
        return {"tuple": [tagged(item) for item in value]}
    if isinstance(value, set | frozenset):
        return {"set": sorted(map(tagged, value), key=str)}
    if isinstance(value, Mapping):
        return {"map": {key: tagged(item) for key, item in value.items()}}
    if is_dataclass(value):
        names = [field.name for field in fields(value) if field.compare]
        parts = {name: tagged(getattr(value, name)) for name in names}
        return {"class": type(value).__name__, "fields": parts}
    raise TypeError(f"{type(value).__name__} has no tagged form")


def untagged(data: Any, classes: Mapping[str, Any]) -> Any:
    """The value again. `classes` has its dataclasses and enums, by name."""
    match data:
        case list():
            return [untagged(item, classes) for item in data]
        case {"tuple": items}:
            return tuple(untagged(items, classes))
        case {"set": items}:
            return frozenset(untagged(items, classes))
        case {"map": items}:
            return {key: untagged(item, classes) for key, item in items.items()}
        case {"enum": name, "name": member}:
            return classes[name][member]
        case {"class": name, "fields": parts}:
            return classes[name](**untagged({"map": parts}, classes))
    return data
