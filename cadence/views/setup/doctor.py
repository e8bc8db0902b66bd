"""A diagnosis, as lines and as JSON."""

from collections.abc import Iterator
from typing import Any

from cadence.engine.doctor.command import Diagnosis
from cadence.views.envelope import HEAD
from cadence.views.text import table


def doctor_lines(diagnosis: Diagnosis) -> Iterator[str]:
    rows = []
    for name, each in diagnosis.findings:
        rows.append((each.status.replace("-", " "), name, each.message))
        rows += [("", "", f"Next: {each.next_step}")] if each.next_step else []
    yield from table(rows)
    yield f"\n{_verdict(diagnosis)}"


def _verdict(diagnosis: Diagnosis) -> str:
    failed = dict.fromkeys(name for name, each in diagnosis.findings if each.status == "failed")
    return f"Failed: {', '.join(failed)}." if failed else "No check failed."


def doctor_data(diagnosis: Diagnosis) -> dict[str, Any]:
    checks = [
        {
            "name": name,
            "status": each.status,
            "message": each.message,
            "next": each.next_step,
            "fixable": each.fix is not None,
        }
        for name, each in diagnosis.findings
    ]
    return {**HEAD, "ok": diagnosis.ok, "checks": checks}


def brief_data(diagnosis: Diagnosis) -> dict[str, Any]:
    """Words only for what is wrong."""
    checks = doctor_data(diagnosis)["checks"]
    wrong = [each for each in checks if each["status"] in ("failed", "warning")]
    names = {
        key: [each["name"] for each in checks if each["status"] == status]
        for key, status in (("passed", "ok"), ("notChecked", "not-checked"))
    }
    return {"ok": diagnosis.ok, "checks": wrong, **names}


def brief_lines(diagnosis: Diagnosis) -> Iterator[str]:
    data = brief_data(diagnosis)
    for each in data["checks"]:
        yield f"{each['name']} {each['status']}: {each['message']} {each['next']}"
    yield f"OK: {', '.join(data['passed'])}. Not checked: {', '.join(data['notChecked']) or 'none'}"
    yield _verdict(diagnosis)
