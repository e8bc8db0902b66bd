"""Texts for an agent that knows nothing else: a task's packet, and the prompt that plans a goal."""

import textwrap
from collections.abc import Iterator, Mapping

from cadence.model.draft import Criterion, Draft, Task
from cadence.model.loop import FINISHED, TaskProgress
from cadence.model.runners import Runners

_RULES = """\
- Change only the task's files and their tests. Other agents may be at work in this tree.
- Do not edit `.cadence/`, commit, or run `cadence done`, `draft approve` or `settle`.
- Never skip, delete or weaken a test to get a pass.
- Never ask the user directly, by a tool or otherwise. Questions go back through the \
orchestrator: stop, and report NEEDS_CONTEXT with your question.
- End with a report for the orchestrator: DONE, DONE_WITH_CONCERNS, NEEDS_CONTEXT or BLOCKED; \
the files that you changed; and the output of the proof."""

_KINDS = {
    "change": "Its test must fail on the old code and pass on yours.",
    "keep": "This behaviour must stay: its test must pass on the old code and on yours.",
    "manual": "A person attests this at settle. Say in your report how they can see it.",
}

_GOAL_PROMPT = """\
Plan this goal as a Cadence DRAFT. Do not build it yet.

{goal}

1. Read the code and the tests that it touches. If the goal can mean two things, ask first.
2. Run {start}`cadence draft new {phase}-SLUG 01 --title TITLE`. Add `--template bugfix` or \
`--template refactor` where one fits.
3. Fill in the DRAFT. Give each criterion one outcome that a test can observe, with concrete \
values, and give bad input its own criterion. {how_to_test} "Works well" cannot be tested; this can:

   ### AC-1: A blank title is refused
   Given the title "  "
   When it is slugified
{outcome}

4. Give each criterion its kind, on a line below Then:
   - New or different behaviour needs no line. Its test will have to fail on today's code.
   - `- kind: keep`: behaviour that holds today and must stay, as in a refactor.
   - `- run: COMMAND`: what no test can see, such as a build. It must fail today.
   - `- kind: manual`: only what no program can judge. A person will attest it.{no_example}
   Add `- replaces: NODEID` where the work retires an existing test.
5. Give each task its `files:`, `action:`, `verify:`, and the criteria that it serves in `done:`; \
add `depends:` where order matters. Under Boundaries, list what must not change.
6. Run `cadence draft check`, and fix its errors and notes. It lists the values that the tests \
must use: where a list is wrong, reword the step or add a `- values:` line.
7. Show the user the criteria, and stop. Approval is theirs: do not run `cadence draft approve`, \
and change no code or test until they have."""

_WITH_EXAMPLES = {
    "how_to_test": "Under each, write an example that uses those values: a doctest, `assert` "
    "statements or `test_` functions. It imports what it calls, even if that is not written yet, "
    "and approval freezes it.",
    "outcome": """\
   Then a ValueError says "title is blank"
   - example:
     ```python
     >>> from slug import slugify
     >>> slugify("  ")
     Traceback (most recent call last):
     ValueError: title is blank
     ```""",
    "no_example": "\n   The last two take no example. Nor does code that is not Python.",
}
_WITH_TITLES = {
    "how_to_test": "After approval, each gets a test that has its id in the title.",
    "outcome": '   Then an error says "title is blank"',
    "no_example": "",
}


def goal_prompt(goal: str, phase: str, is_set_up: bool, runners: Runners) -> str:
    quoted = textwrap.indent(goal.strip(), "> ", lambda line: True)
    start = "" if is_set_up else "`cadence init`, then "
    parts = _WITH_EXAMPLES if runners.has_pytest else _WITH_TITLES
    return _GOAL_PROMPT.format(goal=quoted, phase=phase, start=start, **parts)


def packet(draft: Draft, task: Task, progress: Mapping[str, TaskProgress], runners: Runners) -> str:
    criteria = [each for each in draft.criteria if each.id in task.done]
    sections = {
        "Objective of the whole": draft.objective,
        "Your task": "\n".join(_task(draft, task, progress)),
        "Criteria": "\n\n".join(_criterion(draft, each, runners) for each in criteria),
        "Boundaries": "\n".join(f"- {each}" for each in draft.boundaries) or "None are listed.",
        "Proof": "\n".join(_proof(draft, task, criteria, progress)),
        "Rules": _RULES,
    }
    body = (f"## {name}\n\n{text}" for name, text in sections.items() if text)
    return "\n\n".join([f"# {task.id} of {draft.id}: {task.title or draft.title}", *body])


def _task(draft: Draft, task: Task, progress: Mapping[str, TaskProgress]) -> Iterator[str]:
    earlier = (f"{each.id} ({each.title})" for each in draft.tasks if each.id in task.depends)
    last = progress[task.id]
    fields = {
        "Action": task.action,
        "Files": ", ".join(f"`{path}`" for path in task.files) or "the DRAFT lists none",
        "Builds on": ", ".join(earlier),
        "Stop and report if": task.stop,
        "Last reported": last.notes and f"{last.status}: {last.notes}",
    }
    return (f"- {name}: {text}" for name, text in fields.items() if text)


def _criterion(draft: Draft, criterion: Criterion, runners: Runners) -> str:
    if criterion.run:
        how = f"It is proven by this command:\n{textwrap.indent(criterion.run, '    ')}"
    elif criterion.kind == "manual":
        how = _KINDS["manual"]
    elif criterion.examples:
        how = _examples(criterion)
    elif criterion.tests:
        how = f"Its tests are {', '.join(criterion.tests)}. {_KINDS[criterion.kind]}"
    else:
        link = runners.link(f"{draft.id}/{criterion.id}")
        how = f"Link a test to it with {link}. {_KINDS[criterion.kind]}"
    if criterion.values:
        how += f"\nIts tests must use these values: {', '.join(map(str, criterion.values))}."
    retires = f"\nIt retires {', '.join(criterion.replaces)}." if criterion.replaces else ""
    return f"### {criterion.id}: {criterion.title}\n{criterion.text}\n\n{how}{retires}"


def _examples(criterion: Criterion) -> str:
    """Each as an indented block, since its code may hold a fence of any length."""
    blocks = [textwrap.indent(example.code, "    ") for example in criterion.examples]
    lead = "Its examples are frozen tests. Make them pass, and never edit them:"
    others = f"Its other tests are {', '.join(criterion.tests)}. " if criterion.tests else ""
    return "\n\n".join([lead, *blocks, f"{others}{_KINDS[criterion.kind]}"])


def _proof(
    draft: Draft, task: Task, criteria: list[Criterion], progress: Mapping[str, TaskProgress]
) -> Iterator[str]:
    if task.verify:
        yield f"- The task's own check: {task.verify}"
    measured = [each for each in criteria if each.kind != "manual"]
    left = [t for t in draft.tasks if t is not task and progress[t.id].status not in FINISHED]
    for each in measured:
        command = f"- `cadence verify coverage --full --explain {each.id}`"
        if others := [other.id for other in left if each.id in other.done]:
            yield f"{command}. It also needs {', '.join(others)}, so report what is still short."
        else:
            yield f"{command} must exit 0."
    if not measured:
        yield "- `cadence verify coverage` must show no criterion that your change made unproven."
