"""`<id>-CONTRACT.json`: what approval froze."""

from collections.abc import Mapping
from typing import Any

from cadence.formats.text import versioned_json
from cadence.model.confirmation import Confirmation
from cadence.model.draft import VERSION
from cadence.model.loop import Amendment, Contract, Difference
from cadence.model.stated import Limit, Stated, ValueKind


def contract_data(contract: Contract) -> dict[str, Any]:
    values = {name: list(map(_value_data, found)) for name, found in contract.values.items()}
    optional = {"head": contract.head, "values": values}
    return {
        "schemaVersion": contract.version,
        "draftId": contract.draft,
        "base": contract.base,
        "branch": contract.branch,
        "approvedAt": contract.approved_at,
        "terminal": contract.terminal,
        "terms": dict(contract.terms),
        "files": list(contract.files),
        "hooks": list(contract.hooks),
        "uncommittedTests": dict(contract.uncommitted_tests),
        "amendments": [amendment_data(amendment) for amendment in contract.amendments],
    } | {key: value for key, value in optional.items() if value}


def _value_data(value: Stated) -> dict[str, Any]:
    context = {
        "outcome": value.is_outcome,
        "unit": value.unit,
        "limit": value.limit.value,
        "instance": value.is_instance,
    }
    return {value.kind.value: value.text} | {key: fact for key, fact in context.items() if fact}


def _value_of(data: Mapping[str, Any]) -> Stated:
    [kind] = (kind for kind in ValueKind if kind in data)
    text = str(data[kind])
    if kind is ValueKind.NUMBER:
        float(text)  # A damaged number must be reported here.
    return Stated(
        kind,
        text,
        is_outcome=bool(data.get("outcome")),
        unit=str(data.get("unit", "")),
        limit=Limit(data.get("limit", "")),
        is_instance=bool(data.get("instance")),
    )


def amendment_data(amendment: Amendment) -> dict[str, Any]:
    return {
        "at": amendment.at,
        "terminal": amendment.terminal,
        "differences": [_difference_data(difference) for difference in amendment.differences],
        "confirmed_by": amendment.confirmed_by,
    }


def _difference_data(difference: Difference) -> dict[str, Any]:
    return {"term": difference.term, "before": difference.before, "after": difference.after}


def dump_contract(contract: Contract) -> str:
    return versioned_json.dumps(contract_data(contract))


def parse_contract(text: str, path: str) -> Contract:
    with versioned_json.reading(text, path, VERSION) as data:
        return Contract(
            draft=str(data["draftId"]),
            base=str(data["base"]),
            branch=str(data["branch"]),
            approved_at=data["approvedAt"],
            terminal=data["terminal"],
            terms=dict(data["terms"]),
            files=tuple(data["files"]),
            hooks=tuple(data["hooks"]),
            uncommitted_tests=dict(data["uncommittedTests"]),
            amendments=tuple(map(amendment_of, data["amendments"])),
            head=str(data.get("head", "")),
            version=int(data.get("schemaVersion", 1)),
            values={
                name: tuple(map(_value_of, found)) for name, found in data.get("values", {}).items()
            },
        )


def amendment_of(data: dict[str, Any]) -> Amendment:
    differences = tuple(Difference(**stored) for stored in data["differences"])
    return Amendment(str(data["at"]), data["terminal"], differences, confirmation_of(data))


def confirmation_of(data: Mapping[str, Any]) -> Confirmation:
    """Of a stored waiver, attestation, amendment or later confirmation."""
    without_key = Confirmation.TERMINAL if data.get("terminal") else Confirmation.NOBODY
    return Confirmation(data.get("confirmed_by", without_key))
