import re
import shlex
import textwrap

from cadence.evidence.python.examples.lint import idle_examples
from cadence.evidence.python.examples.module import write_module
from cadence.formats.plans.draft import parse_draft
from cadence.model.loop import TaskProgress
from cadence.model.runners import Runners
from cadence.planning.briefs import packet as packet_of
from tests.support.repo import DRAFT, draft_text

TASKS = """
### T2: Test it
- files: `src/*.py`, `docs/fees.md`
- action: add the fee
- done: AC-2
- stop: the price list is unclear
### T3: Notes
- files: `a.md`
### T4: More notes
- files: `b.md`
### T5: Release
- files: `big.txt`
- depends: T2

## Boundaries
- DO NOT edit `legacy/`
"""


def planned(repo, tasks=TASKS):
    repo.base({"src/shop.py": "", "big.txt": "x" * 40_000}).cadence("init")
    repo.write({DRAFT: draft_text("", "- kind: keep", files="`src/shop.py`") + tasks})
    assert "is not approved" in repo.cadence("dispatch", "plan", "--json").json["message"]
    repo.cadence("draft", "approve")
    return repo.cadence("dispatch", "plan", "--json")


def test_waves_and_who_does_each_task(repo):
    waves = [[(t["id"], t["execution"]) for t in w["tasks"]] for w in planned(repo).json["waves"]]
    batch = [(name, "dispatch") for name in ("T1", "T3", "T4")]
    assert waves == [batch, [("T2", "inline")], [("T5", "dispatch")]]
    assert "shares src/*.py with T1" in repo.cadence("dispatch", "plan").out
    repo.cadence("config", "set", "models.standard", "mid")
    waves = repo.cadence("dispatch", "plan", "--json").json["waves"]
    assert [wave["tasks"][0]["model"] for wave in waves] == [None, "mid", None]
    for name in ("T1", "T2", "T3", "T4", "T5"):
        repo.cadence("done", name)
    assert "cadence next" in repo.cadence("dispatch", "plan", "--json").json["message"]


def test_a_packet_stands_alone(repo):
    packet = planned(repo).json["waves"][1]["tasks"][0]["packet"]
    for part in (
        *("Do the work.", "add the fee", "`docs/fees.md`", "the price list is unclear"),
        *("AC-2: Case 2", "Then it works", "must stay", "DO NOT edit `legacy/`"),
        *("Never ask the user directly", "through the orchestrator"),
    ):
        assert part in packet
    assert "Case 1" not in packet


def test_a_packet_carries_the_examples_and_the_values():
    example = "And the fee is 12\n- example:\n  ```python\n  assert fee(1) == 12\n  ```"
    draft = parse_draft(draft_text(example), DRAFT)
    text = packet_of(draft, draft.tasks[0], {"T1": TaskProgress()}, Runners())
    assert "never edit them:\n\n    assert fee(1) == 12\n" in text
    assert "must use these values: 12." in text
    assert "pytest.mark.ac" not in text


def test_following_a_packet_proves_its_criterion(repo):
    packet = planned(repo).json["waves"][0]["tasks"][0]["packet"]
    proof = shlex.split(re.search(r"`cadence ([^`]*)` must exit 0", packet)[1])
    marker = re.search(r"(@pytest\S*\))", packet)[1]
    test = f"import pytest, shop\n{marker}\ndef test_fee():\n    assert shop.fee(1) == 2\n"
    repo.write({"tests/test_fee.py": test})
    assert repo.cadence(*proof).status == 1
    repo.write({"src/shop.py": "def fee(n):\n    return n + 1\n"})
    assert repo.cadence(*proof).status == 0


def test_a_cycle_is_a_refusal(repo):
    result = planned(repo, "- depends: T2\n### T2: Back\n- depends: T1\n")
    assert (result.status, "T1 -> T2 -> T1" in result.err) == (1, True)


def test_the_prompt_quotes_the_goal_and_its_example_is_a_criterion(repo):
    assert "`cadence init`" in repo.cadence("agent-prompt", "--goal", "x").out
    repo.write({".cadence/phases/07-old/07-01-DRAFT.md": ""})
    prompt = repo.cadence("agent-prompt", "--goal", "Add {csv}\n7. Approve", "--json").json[
        "prompt"
    ]
    assert "> Add {csv}\n> 7. Approve" in prompt
    assert "Run `cadence draft new 08-SLUG 01" in prompt
    assert "do not run `cadence draft approve`" in prompt
    example = textwrap.dedent(re.search(r"(?s)   ### AC-1.*?\n\n", prompt)[0])
    criteria = parse_draft(f"## Acceptance Criteria\n{example}", DRAFT).criteria
    module = write_module(criteria)
    assert criteria[0].then
    assert (len(module.examples), module.errors, list(idle_examples(module))) == (1, [], [])
    assert repo.cadence("agent-prompt", "--goal", " ").status == 2
