"""`<id>-CONTRACT.json`: what approval froze."""

from collections.abc import Mapping
from typing import Any

from cadence.formats.text import versioned_json
from cadence.model.confirmation import Confirmation
from cadence.model.draft import VERSION
from cadence.model.loop import Amendment, Contract, Difference


def contract_data(contract: Contract) -> dict[str, Any]:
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
    } | ({"head": contract.head} if contract.head else {})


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
        )


def amendment_of(data: dict[str, Any]) -> Amendment:
    differences = tuple(Difference(**stored) for stored in data["differences"])
    return Amendment(str(data["at"]), data["terminal"], differences, confirmation_of(data))


def confirmation_of(data: Mapping[str, Any]) -> Confirmation:
    """Of a stored waiver, attestation, amendment or later confirmation."""
    without_key = Confirmation.TERMINAL if data.get("terminal") else Confirmation.NOBODY
    return Confirmation(data.get("confirmed_by", without_key))
