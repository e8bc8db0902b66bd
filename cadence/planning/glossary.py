"""What Cadence's words mean, by group."""

_CONCEPTS = {
    "loop": "DRAFT, approve, BUILD, settle. You write criteria in a DRAFT, a person approves it, "
    "you build and link tests, and `cadence settle` closes the work on their evidence alone. An "
    "optional SPEC comes first. `cadence next` says what to do now.",
    "spec": "What is wanted, without how: objective, criteria, constraints and open questions. "
    "Once approved, it seeds the DRAFT of the same id. Start one with `cadence spec new`.",
    "draft": "The plan that a phase is held to: objective, criteria, tasks and boundaries. Start "
    "one with `cadence draft new`, and find its mistakes with `cadence draft check`.",
    "criterion": "`### AC-1: title` with Given, When and Then: one outcome that a test can "
    "observe. Under it, `- example:` and a fence of Python is a test that approval freezes. "
    "Seven checks give it a verdict. See also `kinds` and `links`.",
    "kinds": "`change` (the default): new behaviour, whose test must fail on the base. "
    "`- kind: keep`: behaviour that must stay, whose test must pass on the base too. "
    "`- kind: manual`: a person attests it at settle. `- run: COMMAND` proves a criterion by a "
    "command that exits 0 now and did not on the base.",
    "links": '`@pytest.mark.ac("AC-1")`, or the id in a test\'s name or docstring, links a test '
    'that is new or changed since the base. "01-01/AC-1" links any test, and so does a '
    "criterion's `- tests: NODEID`. `- replaces: NODEID` retires an old test. In Vitest and "
    "Jest, put the id in the title of a test or its suite. Their NODEID is `FILE::SUITE::TITLE`.",
    "base": "The commit that work is measured against: HEAD at approval, or `--base REF`. All "
    "that differs from it, committed or not, is the change. What a merge or a rebase brings in "
    "from the default branch is not.",
    "contract": "What approval freezes: criteria, kinds, boundaries, hook rules, the list of "
    "tests and the configuration. After a change of meaning, settle refuses until the DRAFT is "
    "approved again, and the SUMMARY shows the amendment.",
    "boundaries": "The tasks' `files:`, and what the DRAFT's Boundaries say not to edit. Hooks "
    "watch them while an agent edits, and the gate boundary-scan asks git at settle.",
    "checks": "Seven questions about a criterion: linked, passed, asserted, exercised, "
    "failed_before, sensitive and stated. One test must meet the third to the sixth. Each answers yes, "
    "no, n/a, unknown or not-run. `verify coverage` asks four; `--full` and settle ask all.",
    "verdicts": "proven, passing and unproven are measured by the checks. attested and waived are "
    "a person's word. Settle needs each criterion to reach the floor.",
    "floor": "The least verdict that settles: `proven`, unless the project's `floor` is `passing`.",
    "guard": "A linked test that passes with and without the change. It must pass, and it proves "
    "no new behaviour.",
    "mutant": "A copy of the code with one line broken on purpose. If no test notices, it is a "
    "survivor, and its diff shows which assertion is missing.",
    "gates": "What may refuse an approval, a finished task or a settle. All run, so that every "
    "refusal is heard at once. The profile and the tier add to those that always run.",
    "profiles": "How closely people and reviewers watch: auto (the default), standard or strict. "
    "The proof is the same in all. Set it with `cadence config set profile NAME`.",
    "tiers": "A DRAFT's size: quick-fix, standard (the default) or complex. Each has the gates "
    "of the smaller ones, and more.",
    "waiver": "`--waive GATE --reason TEXT` overrides a gate or one criterion, and the SUMMARY "
    "records it. It is the user's decision. A gate listed in `sealed` cannot be waived. If work "
    "cannot be done, say so with `cadence block TASK --notes WHY`.",
    "settle": "Runs the whole suite and all the checks, asks every gate, and writes a SUMMARY only "
    "if none refuses. It trusts no stored report. `--dry-run` writes nothing.",
    "summary": "The record of a settled DRAFT: verdicts, tests, gates, waivers and amendments. "
    "Commit it. `cadence verify phase` checks it again, as `verify branch` does in CI.",
    "reviewer": "A model that reads the plan or the diff. It can refuse work, never prove it. With "
    "none set, its gates report `not run`, and under the strict profile they refuse.",
    "config": "`.cadence/config.toml`. Every key has a default. `cadence config get` lists them, "
    "and `cadence config set KEY VALUE` changes one.",
    "hooks": "Commands that Claude Code or Codex runs while an agent works. They tell it where the "
    "loop stands, keep its edits in bounds, and ask the user before it excuses itself.",
    "recommendation": "An idea for later work. `cadence recommend` ranks them, and `cadence draft "
    "new --from-rec ID` turns one into a phase.",
    "milestone": "A group of accepted, ready recommendations, from `cadence milestone propose`.",
    "dispatch": "`cadence dispatch plan` orders the open tasks in waves that share no file and "
    "no dependency. Each task gets a packet, which is all that a subagent needs.",
    "handoff": "A note for the next session, with the machine's facts filled in. `cadence resume` "
    "shows the freshest, and what has changed since.",
    "trust": "Over MCP, approving and settling need a grant, which a person gives on a terminal "
    "with `cadence mcp trust grant --tool NAME`. It holds for one checkout and one version. "
    "Waivers, attestations and second approvals need one more: `--tool waivers`.",
}

_CHECKS = {
    "linked": 'A collected test is linked to the criterion. If not, add `@pytest.mark.ac("AC-1")` '
    "to a pytest test, `AC-1` to the title of any other, or `- tests: NODEID` to the criterion.",
    "passed": "Its tests ran in this run and passed, setup and teardown included. A failure, an "
    "xfail, a pass only on a rerun or a constant skip is `no`. A skip on a real condition is no "
    "evidence, and spoils none.",
    "asserted": "A check that could fail really ran: an assert, `raises`, a mock's assertion or "
    "the like. A constant, a tautology or a swallowed assertion is none. Assert on the result.",
    "exercised": "Its tests ran product lines that changed since the base; for `keep`, any "
    "product line. If not, call the real code rather than a mock or a copy.",
    "failed_before": "Today's tests fail on the base's product code. One that passes there does "
    "not show the change: assert what is new, or make the criterion `- kind: keep`.",
    "sensitive": "Its tests notice when the changed lines that they run are broken on purpose. If "
    "not, read the surviving mutants, and assert exact values.",
    "stated": "Its tests use each value that it states: the quoted texts, numbers, exceptions and "
    "names in backticks of its short steps. If not, build and test that case. `- values:` replaces "
    "the list, and needs a new approval.",
}

_VERDICTS = {
    "proven": "Every check that applies is yes.",
    "passing": "No check is no, but one is unknown or was not run. It settles only where the "
    "floor is `passing`. `cadence verify coverage --full` runs all seven.",
    "unproven": "A check is no. `cadence verify coverage --explain AC-1` shows which, and why.",
    "attested": "A person vouched for a manual criterion: `cadence settle --ac AC-3=pass:NOTE`.",
    "waived": "It fell short, and a person overrode that with a recorded reason.",
}

_RESULTS = {
    "yes": "The check was made, and holds.",
    "no": "The check was made, and fails. That makes the criterion unproven.",
    "n/a": "The check does not apply, as failed_before does not to a `keep` criterion.",
    "unknown": "The check was tried and could not tell. The criterion is at best passing.",
    "not-run": "The check or gate was not tried in this run. That is never a pass. Said of a "
    "changed function, it means that no test runs it: see `untested-change`.",
}

_GATES = {
    "spec-review": "A reviewer finds nothing that stops the SPEC.",
    "coherence-check": "No task lists a file that PROJECT.md says not to edit.",
    "soft-cap": "A complex DRAFT under the auto profile would get no review, so it is refused. "
    "Split it, or give it `profile: standard`.",
    "approve": "A person confirms the DRAFT. Without a terminal it is recorded as not run.",
    "plan-review": "A reviewer finds nothing that stops the DRAFT.",
    "per-task-verify": "A reviewer accepts each task that is marked done.",
    "draft-read": "The contract is as it was approved. Undo the change, or approve it again.",
    "structural-verifier": "Every task is DONE or DONE_WITH_CONCERNS.",
    "boundary-scan": "Only the tasks' files and tests changed. A file that the Boundaries say "
    "not to edit refuses. Another stray warns, unless `boundaries` is `block` or a task was "
    "dispatched.",
    "denied-edits": "No shell command changed a file that a hook rule denies editing.",
    "task-verify-required": "Every finished task has a `verify:` line.",
    "skill-audit": "Hooks saw each required skill used.",
    "build-test-must-pass": "The suite stays whole: no new failure, and no test that vanished or "
    "became skipped, unless it moved or is named in `replaces`.",
    "test-coverage": "Every criterion has a linked test, and no link names an unknown id.",
    "evidence-floor": "Every criterion's verdict reaches the floor.",
    "untested-change": "Some test runs each changed function, and notices when it is broken. "
    "A function is refused if it is `not-run` (no test runs it), `unchecked` (no test notices a "
    "fault in it) or `hard-coded` (it answers only its tests' inputs). It is `guarded` if an older "
    "test notices, and `exempt` if there is nothing to test. `cadence verify changes` and "
    "`cadence verify coverage --full` show the verdict on each.",
    "interactive-verdict": "A person judges each criterion. Without a terminal it is not run.",
    "deep-verify": "A reviewer finds that the diff meets each criterion.",
    "code-review": "A reviewer has no finding of high severity.",
    "security-audit": "A reviewer has no critical finding on security.",
    "anomaly-notify": "Reports waivers, amendments and troubled tasks. It refuses nothing.",
}

GLOSSARY = {
    "concept": _CONCEPTS,
    "check": _CHECKS,
    "result": _RESULTS,
    "verdict": _VERDICTS,
    "gate": _GATES,
}
ALIASES = {
    **dict.fromkeys(("criteria", "ac"), "criterion"),
    **dict.fromkeys(("change", "keep", "manual", "run"), "kinds"),
    **dict.fromkeys(("auto", "standard", "strict"), "profiles"),
    **dict.fromkeys(("quick-fix", "complex"), "tiers"),
    **dict.fromkeys(("grant", "mcp"), "trust"),
    **dict.fromkeys(("wave", "packet"), "dispatch"),
    **dict.fromkeys(("waive", "sealed", "block"), "waiver"),
    **dict.fromkeys(("marker", "replaces"), "links"),
    **dict.fromkeys(("unchecked", "hard-coded", "guarded", "exempt"), "untested-change"),
    "build": "loop",
    "survivor": "mutant",
    "resume": "handoff",
    "amendment": "contract",
}
