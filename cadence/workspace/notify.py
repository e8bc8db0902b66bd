"""Sending anomalies to stderr, a file or a webhook. A failure here never stops the work."""

import json
import os
import sys
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from cadence.errors import CadenceError
from cadence.formats.text.redaction import redacted_copy
from cadence.model.anomaly import Anomaly
from cadence.model.config import Transport
from cadence.workspace.files import locked

VERSION = 1
WEBHOOK = "CADENCE_WEBHOOK_URL"
"""A webhook's address is a secret, so it is not in the committed configuration."""
WEBHOOK_SECONDS = 5


def notify(anomalies: Sequence[Anomaly], transport: Transport, local: Path) -> bool:
    """Whether they arrived. If not, they go to stderr with the reason."""
    if not anomalies or transport == "none":
        return True
    anomalies = redacted_copy(list(anomalies))
    stamp = {"schemaVersion": VERSION, "at": datetime.now(UTC).isoformat(timespec="seconds")}
    sent = [_anomaly_data(anomaly) for anomaly in anomalies]
    problem = ""
    if transport == "file":
        problem = _append(local / "anomalies.jsonl", [stamp | data for data in sent])
    elif transport == "webhook":
        problem = _post(stamp | {"anomalies": sent})
    if problem:
        _say(f"anomalies were not sent to the {transport}: {problem}")
    if problem or transport == "stderr":
        for anomaly in anomalies:
            _say(f"anomaly: {anomaly.kind}: {anomaly.message}")
    return not problem


def _anomaly_data(anomaly: Anomaly) -> dict[str, Any]:
    return {
        "kind": anomaly.kind,
        "message": anomaly.message,
        "draft": anomaly.draft,
        "severity": anomaly.severity,
    }


def _say(text: str) -> None:
    print("cadence:", "".join(c if c.isprintable() else " " for c in text), file=sys.stderr)


def _append(path: Path, records: list[dict[str, Any]]) -> str:
    try:
        with locked(path.with_suffix(".lock")), path.open("a", encoding="utf-8") as file:
            file.writelines(json.dumps(record) + "\n" for record in records)
    except (OSError, CadenceError) as error:
        return str(error)
    return ""


def _post(body: dict[str, Any]) -> str:
    from http.client import HTTPException
    from urllib import error, request

    class NoRedirects(request.HTTPRedirectHandler):
        """Following one would turn the POST into a GET, and report success."""

        def redirect_request(self, *_: Any, **__: Any) -> None:
            return None

    url = os.environ.get(WEBHOOK, "").strip()
    if not url.startswith(("http://", "https://")):
        return f"{WEBHOOK} holds no http(s) address"
    try:
        post = request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
        request.build_opener(NoRedirects).open(post, timeout=WEBHOOK_SECONDS).close()
    except error.HTTPError as answer:
        answer.close()
        return f"it answered {answer.code}"
    except (OSError, ValueError, HTTPException) as failure:
        # The error's own text may quote the address.
        return f"it cannot be reached ({type(getattr(failure, 'reason', failure)).__name__})"
    return ""
