"""A SPEC: what is wanted, agreed before anyone plans how. It reads as a DRAFT without tasks."""

import hashlib
import json
import re
from typing import Any

from cadence.formats.plans.draft import outline_of, parse_draft
from cadence.formats.plans.templates import blank_example, document_head
from cadence.formats.text.front_matter import split_front_matter
from cadence.formats.text.markdown import list_items, text_of, unindented_lines
from cadence.model.draft import Criterion
from cadence.model.runners import Runners
from cadence.model.spec import Spec

_SPEC = """\
{head}

## Objective

_(what is wanted, and why)_

## Acceptance Criteria

{advice}### AC-1: _(name)_
Given _(a starting point)_
When _(something happens)_
Then _(what can be observed)_{example}

## Constraints

- _(what the solution must respect; these become the DRAFT's boundaries)_

## Open Questions

- _(what is not decided yet)_
"""
_ON_EXAMPLES = """\
<!-- Give each criterion an example, which the DRAFT will run. If none fits yet, delete it. -->

"""
_SEEDED = """\
{head}

## Objective

{objective}

## Acceptance Criteria

{criteria}

## Tasks

### T1: _(name)_
- files: _(paths that it changes)_
- action: _(what to do)_
- verify: cadence verify coverage
- done: {done}

## Boundaries

{boundaries}
"""
_NO_QUESTION = re.compile(r"(?i)\W*(none|n/?a|no open questions)\b")


def render_spec(*, spec_id: str, phase: str, title: str, runners: Runners) -> str:
    head = document_head({"phase": phase, "id": spec_id, "status": "PENDING"}, spec_id, title)
    advice = _ON_EXAMPLES if runners.has_pytest else ""
    return _SPEC.format(head=head, advice=advice, example=blank_example(runners))


def parse_spec(text: str, path: str) -> Spec:
    plan = parse_draft(text, path)
    questions = list_items(plan.sections.get("open questions", ""))
    approved = str(plan.front.get("status", "")).strip().upper() == "APPROVED"
    # The TypeScript tool's approvals have no digest.
    digest = _digest(text, path)
    edited = approved and plan.front.get("digest", digest) != digest
    return Spec(
        plan,
        constraints=(*list_items(plan.sections.get("constraints", "")), *plan.boundaries),
        open_questions=tuple(item for item in questions if not _NO_QUESTION.match(item)),
        status="EDITED" if edited else "APPROVED" if approved else "PENDING",
    )


def _digest(text: str, path: str) -> str:
    """Of what seeds the DRAFT, without its spacing."""
    # In version 1 each later option is part of the text, so a new one voids no approval.
    plan = parse_draft(text, path, version=1)
    criteria = [_digested(criterion) for criterion in plan.criteria]
    limits = [plan.sections.get(name, "") for name in ("constraints", "boundaries")]
    words = json.dumps([plan.objective, criteria, limits]).replace("\\n", " ").split()
    return hashlib.sha256(" ".join(words).encode()).hexdigest()[:16]


def _digested(criterion: Criterion) -> dict[str, Any]:
    """What is hashed of a criterion. Any change to these keys or their order voids every approval."""
    return {
        "id": criterion.id,
        "title": criterion.title,
        "line": 0,
        "text": criterion.text,
        "given": criterion.given,
        "when": criterion.when,
        "then": criterion.then,
        "kind": criterion.kind,
        "run": criterion.run,
        "tests": criterion.tests,
        "replaces": criterion.replaces,
        "source": criterion.source,
    }


def approved_text(text: str, path: str) -> str:
    """The same document, with its approval in the front matter."""
    marks = ["status: APPROVED", f"digest: {_digest(text, path)}"]
    lines = unindented_lines(text, path)
    front, _ = split_front_matter(lines, path)
    if not front.lines:
        return "\n".join(["---", *marks, "---", "", *lines])
    old = {front.lines[key] - 1 for key in ("status", "digest") if key in front.lines}
    at = min(old, default=min(front.lines.values()) - 1)
    kept = [line for number, line in enumerate(lines) if number not in old]
    return "\n".join([*kept[:at], *marks, *kept[at:]])


def seeded_draft(text: str, path: str, *, draft_id: str, phase: str, title: str, tier: str) -> str:
    """A DRAFT with the SPEC's objective and criteria as they were typed."""
    spec = parse_spec(text, path)
    parts = outline_of(text, path).of("criterion")
    title = title or (spec.plan.title if spec.plan.title != spec.plan.id else "")
    return _SEEDED.format(
        head=document_head({"phase": phase, "id": draft_id, "tier": tier}, draft_id, title),
        objective=spec.plan.objective,
        criteria="\n\n".join(text_of([part.heading, *part.body]) for part in parts),
        done=", ".join(criterion.id for criterion in spec.plan.criteria),
        boundaries="\n".join(f"- {constraint}" for constraint in spec.constraints),
    )
