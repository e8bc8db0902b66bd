"""`mcp-trust.json`: the grants of one checkout."""

from collections.abc import Iterable
from typing import Any

from cadence.formats.text import versioned_json
from cadence.model.trust import CAPABILITIES, Grant

VERSION = 1


def parse_grants(text: str, path: str) -> list[Grant]:
    with versioned_json.reading(
        text, path, VERSION, "Run `cadence doctor --fix`, then grant anew."
    ) as data:
        return [_grant(row) for row in data["grants"]]


def _grant(row: dict[str, Any]) -> Grant:
    return Grant(
        tool=str(row["toolName"]),
        definition=str(row["defHash"]),
        version=str(row["grantedVersion"]),
        granted_at=str(row["grantedAt"]),
        expires_at=versioned_json.parse_time(row["expiresAt"]) if row.get("expiresAt") else None,
        seal=str(row.get("seal", "")),
    )


def as_row(grant: Grant) -> dict[str, Any]:
    return {
        "toolName": grant.tool,
        "capabilityClass": CAPABILITIES.get(grant.tool),
        "defHash": grant.definition,
        "grantedAt": grant.granted_at,
        "grantedVersion": grant.version,
        "expiresAt": grant.expires_at and grant.expires_at.isoformat(),
    }


def dump_grants(grants: Iterable[Grant]) -> str:
    rows = [as_row(grant) | {"seal": grant.seal} for grant in grants]
    return versioned_json.dumps({"schemaVersion": VERSION, "grants": rows})
