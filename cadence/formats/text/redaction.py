"""Redacting a whole document: JSON that is read back, or a model that is only shown."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar, cast

from cadence.base.redact import Redactor

_Value = TypeVar("_Value")
_FREE_TEXT = frozenset(
    (
        *("message", "reason", "next", "next_step", "note", "notes", "warnings"),
        *("survivors", "unreached", "changed_expectations", "output", "skip_reason"),
    )
)
"""The keys under which our JSON holds messages and excerpts of code."""


def redacted_data(data: Mapping[str, Any]) -> dict[str, Any]:
    """For JSON that is read back. Ids, digests and criteria are compared later, so they stay."""
    redactor = Redactor()

    def walk(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [walk(item) for item in value]
        if isinstance(value, Mapping):
            return {
                key: _copy(item, redactor) if key in _FREE_TEXT else walk(item)
                for key, item in value.items()
            }
        return value

    return cast(dict[str, Any], walk(data))


def redacted_copy(value: _Value) -> _Value:
    """For what is only shown or sent: every text in it is redacted, however deep it lies.

    Call it before escaping or shortening, after which a secret may no longer be recognised.
    """
    return cast(_Value, _copy(value, Redactor()))


def _copy(value: Any, redactor: Redactor) -> Any:
    if type(value) is str:
        return redactor.sparingly(value)
    if type(value) in (list, tuple):
        return type(value)(_copy(item, redactor) for item in value)
    if isinstance(value, Mapping):
        return {_copy(key, redactor): _copy(item, redactor) for key, item in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        names = [field.name for field in fields(value) if field.init]
        return replace(value, **{name: _copy(getattr(value, name), redactor) for name in names})
    return value
