"""The slash commands. One text serves Claude Code's commands, Codex's skills and MCP prompts."""

from dataclasses import dataclass

MARKER = "<!-- managed-by: cadence -->"
END_OF_ARGUMENTS = "(end of arguments)"
"""A host cuts a command short at three backticks. This line shows that it did not."""
HAND_OVER = "cadence build task TASK --status IN_PROGRESS --execution dispatch"
"""Marks a task as dispatched, after which strays are refused."""
_REFUSAL = "If it refused, tell the user why and follow its next step. Never work around a refusal."


@dataclass(frozen=True)
class Command:
    runs: str
    """The words after `cadence`."""
    description: str
    guidance: str
    hint: str = ""
    """The arguments that it takes."""
    passes_arguments: bool = True
    """If not, they are for the model alone."""


COMMANDS = {
    "verify": Command(
        "verify changes",
        "Check that this branch's tests prove its change",
        "Report the verdict as it was measured. For each function that falls short, add a test "
        "that asserts on its result, or fix the code, then run it again. Only the user may "
        "declare inputs `--invalid`.",
        "[--base REF] [--keep]",
    ),
    "progress": Command(
        "progress", "Show the next action in the Cadence loop", "Say what comes next, in a line."
    ),
    "next": Command(
        "next",
        "List the moves that are open in the Cadence loop",
        "Take the first move, unless it is the user's to make.",
    ),
    "draft": Command(
        "draft new",
        "Start a DRAFT with acceptance criteria",
        "Fill in the new DRAFT. Give each criterion one behaviour that a test can observe, with "
        "concrete values in Given, When and Then. Under each about Python code, write an "
        "`- example:` that uses those values: a Python fence with a doctest, asserts or test "
        "functions. Mark what must stay `kind: keep`, and what only a person can judge "
        "`kind: manual`. List each task's files. Run `cadence draft check`, "
        "then stop: approval is the user's.",
        "PHASE NUM [--title TEXT] [--tier quick-fix|standard|complex]",
    ),
    "approve": Command(
        "draft approve",
        "Approve a DRAFT and freeze its contract",
        "Once it is approved, build the first task. Make the DRAFT's examples pass, and never "
        "edit them. Link each other test to its criterion as the approval says, and check with "
        "`cadence verify coverage`.",
        "[PHASE NUM]",
    ),
    "check": Command(
        "draft check", "Check a DRAFT for mistakes", "Correct what it names in the DRAFT.", "[PATH]"
    ),
    "build": Command(
        "build task",
        "Record a task's status",
        "Go on to the next task.",
        "TASK [--status STATUS] [--notes TEXT]",
    ),
    "settle": Command(
        "settle run",
        "Run the tests and close the work on their evidence",
        "Report each criterion's verdict as it was measured. Fix the code or the tests that fall "
        "short, but never edit the DRAFT's examples. If it cannot be done, report `cadence block "
        "TASK --notes WHY`. Waivers and attestations are the user's.",
        "[--ac AC-1=pass:NOTE] [--waive GATE --reason TEXT]",
    ),
    "done": Command(
        "done",
        "Mark tasks as done",
        "Go on to the next task. After the last, run `cadence settle`.",
        "TASK... [--notes TEXT]",
    ),
    "block": Command(
        "block",
        "Mark a task as blocked",
        "Say what would lift the block, and stop.",
        "TASK [--notes TEXT]",
    ),
    "needs-context": Command(
        "needs-context",
        "Mark a task as waiting for an answer",
        "Ask the user the question, and stop.",
        "TASK [--notes TEXT]",
    ),
    "handoff": Command(
        "handoff",
        "Write a handoff for the next session",
        "Open the new handoff and replace each FILL IN comment with what you know.",
        "[LABEL]",
    ),
    "resume": Command(
        "resume",
        "Pick up from the latest handoff",
        "Say where the work stands and what has changed since, then take its next action.",
    ),
    "recommend": Command(
        "recommend --top 5",
        "Rank what to work on next",
        "Present the ranking, and let the user choose.",
    ),
    "scout": Command(
        "recommend",
        "Explore ideas with the user and record the best",
        "Now hold a dialogue. Widen: read the code, and offer several different ideas that the "
        "ranking lacks. Narrow: weigh them with the user, one question at a time. Record: for each "
        "that the user keeps, run `cadence recommendation add --title TITLE --summary TEXT "
        "--evidence TEXT`. Change no code.",
        "[TOPIC]",
        passes_arguments=False,
    ),
    "dispatch": Command(
        "dispatch plan --json",
        "Plan the remaining tasks in waves for subagents",
        "Work through the waves in order. Where the plan says inline, do the task yourself. "
        f"Otherwise run `{HAND_OVER}`, and give the task's packet whole to a subagent. "
        "Check each result with its command before `cadence done`, and pass subagents' questions "
        "on to the user.",
    ),
}


def prompt(name: str, arguments: str = "", cadence: str = "cadence") -> str:
    """The text for a model that has to run the command itself."""
    command = COMMANDS[name]
    run = f"Run `{cadence} {command.runs}`"
    if command.hint and command.passes_arguments:
        run += f" with the user's arguments ({command.hint}), each quoted as plain text"
    given = f"\n\nThe user gave: {arguments}" if arguments else ""
    return f"{run}. {_REFUSAL}\n\n{command.guidance}{given}"


def afterword(name: str) -> str:
    """The text for a model that is shown the command's output."""
    command = COMMANDS[name]
    return f"That is the result of `cadence {command.runs}`. {_REFUSAL}\n\n{command.guidance}"
