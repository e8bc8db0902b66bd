"""The DRAFT that `cadence draft new` starts from."""

import json
import re

from cadence.base.text import visible
from cadence.model.runners import Runners

_BLANK_EXAMPLE = """
- example:
  ```python
  >>> _(import what it calls)_
  >>> _(a call, with the values above)_
  _(what it must return)_
  ```"""

_CRITERIA = {
    None: """\
### AC-1: _(name)_
Given _(a starting point)_
When _(something happens)_
Then _(what can be observed)_""",
    "bugfix": """\
### AC-1: _(the right behaviour)_
Given _(the input or state that shows the bug)_
When _(the action that goes wrong today)_
Then _(what should happen instead)_""",
    "feature": """\
### AC-1: _(what a user can now do)_
Given _(a starting point)_
When _(the user does it)_
Then _(the result that they see)_""",
    "refactor": """\
### AC-1: _(the behaviour that must stay)_
Given _(a starting point)_
When _(the reshaped code is used)_
Then _(the same result as today)_
- kind: keep""",
}
_ADVICE = {
    None: "The {test} must fail without your change and pass with it.",
    "bugfix": "The {test} must fail on the bug and pass with the fix.",
    "feature": "Add a criterion (AC-2, AC-3) for each further outcome, bad input included.",
    "refactor": "The {test} of a `keep` criterion must pass both before and after your change.",
}
TEMPLATES = tuple(name for name in _CRITERIA if name)

_DRAFT = """\
{head}

## Objective

_(what this achieves, in one sentence)_

## Acceptance Criteria

<!--
Replace each placeholder. State concrete values in the steps, such as "2h" or 7200.
{how_to_test}
{advice}
-->

{criteria}{example}

## Tasks

### T1: _(name)_
- files: _(paths that it changes)_
- action: _(what to do)_
- verify: cadence verify coverage
- done: AC-1

## Boundaries

- _(what must not change, such as: DO NOT edit `migrations/`)_
"""


def render_draft(
    *,
    draft_id: str,
    phase: str,
    title: str,
    tier: str,
    runners: Runners,
    template: str | None = None,
) -> str:
    head = document_head({"phase": phase, "id": draft_id, "tier": tier}, draft_id, title)
    return _DRAFT.format(
        head=head,
        how_to_test=_how_to_test(runners),
        advice=_ADVICE[template].format(test="example" if runners.has_pytest else "test"),
        criteria=_CRITERIA[template],
        example=blank_example(runners),
    )


def blank_example(runners: Runners) -> str:
    """The lines to add to a criterion. Only pytest runs examples."""
    return _BLANK_EXAMPLE if runners.has_pytest else ""


def _how_to_test(runners: Runners) -> str:
    link = runners.link("AC-1")
    if not runners.has_pytest:
        return f"Each criterion will need a test, with {link}."
    which = " about Python code" if runners.has_titles else ""
    return (
        f"Give each criterion{which} an example: a doctest, `assert` statements or `test_` "
        f"functions.\nApproval freezes it. If none fits, delete it, and link a test with {link}."
    )


def document_head(front: dict[str, str], draft_id: str, title: str) -> str:
    settings = "".join(f"{key}: {_scalar(value)}\n" for key, value in front.items())
    return f"---\n{settings}---\n\n{title_line(draft_id, title)}"


def title_line(draft_id: str, title: str) -> str:
    """The first heading, escaped so that the title reads back as it was given."""
    text = re.sub(r"\\(?=[\\<#])|<(?=!--)|#$", r"\\\g<0>", visible(" ".join(title.split())))
    return f"# {draft_id} \u2014 {text}" if text else f"# {draft_id}"


def _scalar(value: str) -> str:
    return value if re.fullmatch(r"\w[\w.-]*", value) else json.dumps(value, ensure_ascii=False)
