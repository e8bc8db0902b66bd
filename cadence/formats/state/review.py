"""`<id>-{SPEC,PLAN,CODE}-REVIEW.json`: each round of each review."""

from typing import Any, get_args

from cadence.formats.text import versioned_json
from cadence.formats.text.redaction import redacted_data
from cadence.model.review import Finding, ReviewGate, ReviewLog, Round, Severity

VERSION = 1


def review_suffix(gate: ReviewGate) -> str:
    """The end of the name of the file that holds this gate's rounds."""
    return {"spec-review": "SPEC", "plan-review": "PLAN"}.get(gate, "CODE") + "-REVIEW.json"


def parse_reviews(text: str, path: str) -> ReviewLog:
    with versioned_json.reading(text, path, VERSION) as data:
        if data and not data.keys() & {"schemaVersion", "rounds"}:
            # The TypeScript tool's record does not say what was reviewed, so it binds nothing.
            return ReviewLog(extra=data)
        extra = {key: data[key] for key in data if key not in ("schemaVersion", "rounds")}
        return ReviewLog(tuple(_round(**stored) for stored in data["rounds"]), extra)


def _round(findings: Any, unread: Any, **rest: Any) -> Round:
    found = Round(findings=tuple(Finding(**f) for f in findings), unread=tuple(unread), **rest)
    if not isinstance(found.refused, bool):
        raise ValueError("refused")
    if any(finding.severity not in get_args(Severity) for finding in found.findings):
        raise ValueError("severity")
    return found


def dump_reviews(log: ReviewLog) -> str:
    rounds = [redacted_data(_round_data(answer)) for answer in log.rounds]
    return versioned_json.dumps({"schemaVersion": VERSION, **log.extra, "rounds": rounds})


def _round_data(answer: Round) -> dict[str, Any]:
    return {
        "subject": answer.subject,
        "work": answer.work,
        "reviewer": answer.reviewer,
        "at": answer.at,
        "refused": answer.refused,
        "findings": [finding_data(finding) for finding in answer.findings],
        "unread": list(answer.unread),
    }


def finding_data(finding: Finding) -> dict[str, Any]:
    return {
        "severity": finding.severity,
        "message": finding.message,
        "path": finding.path,
        "line": finding.line,
        "criterion": finding.criterion,
    }
