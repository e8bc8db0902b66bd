"""Convergence: a verdict on some work is given once, and refusals are limited in number.

Otherwise asking again and again would get any work past a reviewer whose answers vary.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path

from cadence.formats.state.review import dump_reviews, parse_reviews
from cadence.model.config import ReviewerSettings
from cadence.model.review import (
    Finding,
    Review,
    Reviewer,
    ReviewerError,
    ReviewLog,
    ReviewRequest,
    Round,
)
from cadence.reviewers.diffs import substance
from cadence.reviewers.findings import parse_findings
from cadence.reviewers.prompts import plan_of, prompts_for
from cadence.workspace.files import locked, read_text, write_text
from cadence.workspace.processes import Progress, silent


def review(
    request: ReviewRequest,
    reviewer: Reviewer,
    settings: ReviewerSettings,
    path: Path,
    lock: Path | None,
    progress: Progress = silent,
) -> Review:
    """The verdict on the work, kept in `path` under the lock. With no lock, it is not kept."""
    log = _read(path)
    if standing := _standing(log, request, settings):
        return standing
    refusals = _refusals(log, request)
    earlier = [f for f in refusals[0].findings if f.blocks(request.gate)] if refusals else []
    answer = _ask(request, reviewer, settings, earlier, progress)
    if lock is None:
        return _verdict(answer, settings.rounds - len(refusals))
    with locked(lock):
        log = _read(path)
        # Of two answers about the same work, the first to arrive stands.
        if standing := _standing(log, request, settings):
            return standing
        log = replace(log, rounds=(*log.rounds, answer))
        write_text(path, dump_reviews(log))
    return _verdict(answer, settings.rounds - len(_refusals(log, request)))


def _read(path: Path) -> ReviewLog:
    return parse_reviews(read_text(path), str(path)) if path.exists() else ReviewLog()


def _digest(request: ReviewRequest) -> str:
    """Leaves out the reviewer and the evidence, which can change while the work does not."""
    changes = {path: substance(part) for path, part in request.diff.items()}
    work = [_without_spacing(plan_of(request)), {path: c for path, c in changes.items() if c}]
    return hashlib.sha256(json.dumps(work, sort_keys=True).encode()).hexdigest()


def _without_spacing(value: object) -> object:
    if isinstance(value, dict):
        return {key: _without_spacing(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_without_spacing(each) for each in value]
    return " ".join(str(value).split())


def _refusals(log: ReviewLog, request: ReviewRequest) -> list[Round]:
    """The refusals since the last round without an objection, latest first."""
    ours = (each for each in reversed(log.rounds) if each.subject == request.subject)
    return list(takewhile(lambda each: each.refused, ours))


def _verdict(answer: Round, left: int) -> Review:
    return Review("refused" if answer.refused else "no-objection", answer, max(left, 0))


def _standing(log: ReviewLog, request: ReviewRequest, settings: ReviewerSettings) -> Review | None:
    refusals, work = _refusals(log, request), _digest(request)
    left = settings.rounds - len(refusals)
    for each in log.rounds:
        if (each.subject, each.work) == (request.subject, work):
            return _verdict(each, left)
    return Review("exhausted", refusals[0], 0) if left <= 0 else None


def _ask(
    request: ReviewRequest,
    reviewer: Reviewer,
    settings: ReviewerSettings,
    earlier: Sequence[Finding],
    progress: Progress,
) -> Round:
    prompts = prompts_for(request, settings.max_bytes, earlier)
    paths = [path for _, files in prompts for path in files]
    criteria = [each.id for each in request.draft.criteria]
    doing = f"{request.gate}: asking {reviewer.name}"
    findings: list[Finding] = []
    unread: tuple[str, ...] = ()
    for at, (prompt, _) in enumerate(prompts):
        try:
            reply = reviewer.ask(prompt, lambda: progress(doing))
            findings += parse_findings(reply, paths, criteria)
        except ReviewerError:
            # A later outage must not wipe out a refusal that was already given.
            if not any(each.blocks(request.gate) for each in findings):
                raise
            unread = tuple(path for _, files in prompts[at:] for path in files)
            break
    now = datetime.now(UTC).isoformat(timespec="seconds")
    refused = any(each.blocks(request.gate) for each in findings)
    distinct = tuple(dict.fromkeys(findings))
    return Round(request.subject, _digest(request), reviewer.name, now, refused, distinct, unread)
