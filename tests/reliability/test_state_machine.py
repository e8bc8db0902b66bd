"""Whatever is done in whatever order, nothing settles unproven without a recorded waiver.

The tests really run. What the work deserves is known here apart from Cadence's own verdicts.
Set CADENCE_STORIES for a longer run.
"""

import itertools
import json
import os
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from cadence.model.proof import YES, Check
from tests.support.repo import DRAFT, Repo, draft_text
from tests.support.work import BASE, CODE, HOLLOW, HONEST, SUMMARY, configured, waiving

pytestmark = pytest.mark.usefixtures("without_replay", "without_survivors")

UNLINKED = {name: text.replace("@pytest.mark.ac('AC-1')", "") for name, text in HOLLOW.items()}
TESTS = {"hollow": HOLLOW, "honest": HONEST, "unlinked": UNLINKED}
EVERYTHING = waiving(
    "structural-verifier", "draft-read", "evidence-floor", "build-test-must-pass", "untested-change"
)
EXCUSES = {
    (): set(),
    ("--auto",): set(),
    ("--ac", "AC-1=pass:trust me"): set(),
    waiving("structural-verifier"): {"task"},
    waiving("draft-read"): {"contract"},
    waiving("AC-1"): {"proof"},
    EVERYTHING: {"task", "contract", "proof"},
}
WAIVED = {
    "structural-verifier": "task",
    "draft-read": "contract",
    "test-coverage": "proof",
    "evidence-floor": "proof",
}


class Loop(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.repo = configured(Repo(Path(self.folder.name, "project")))
        self.approved = None
        self.is_done = self.is_closed = self.is_settled = False

    def teardown(self):
        """Random steps seldom get as far as a settle, so each story is played to its end."""
        with self.folder:
            if self.is_closed or not hasattr(self, "last_flags") or sys.exception():
                return
            if not self.approved:
                self.approve()
            self.settle(self.last_flags, is_dry=False)
            if not self.is_closed:
                self.edit_work("honest", is_built=True)
                self.approve()
                self.mark("done")
                self.settle((), is_dry=False)
            self.a_summary_means_settled()
            assert self.is_settled

    def run(self, *args, works):
        result = self.repo.cadence(*args)
        assert result.status == (0 if works else 1), result.text
        return works

    @initialize(
        tests=st.sampled_from(list(TESTS)),
        is_ready=st.sampled_from([True, True, False]),
        flags=st.sampled_from(list(EXCUSES)),
    )
    def start(self, tests, is_ready, flags):
        self.last_flags = flags
        self.edit_draft("works")
        self.edit_work(tests, True)
        if is_ready:
            self.approve()
            self.mark("done")

    @precondition(lambda self: not self.is_closed)
    @rule(word=st.sampled_from(["works", "runs"]))
    def edit_draft(self, word):
        self.word = word
        self.repo.write({DRAFT: draft_text().replace("works", word)})

    @rule(tests=st.sampled_from(list(TESTS)), is_built=st.sampled_from([True, True, False]))
    def edit_work(self, tests, is_built):
        self.is_proven = tests == "honest" and is_built
        self.repo.write((CODE if is_built else BASE) | TESTS[tests])
        self.is_red = tests == "honest" and not is_built

    @rule()
    def approve(self):
        if self.run("draft", "approve", works=not self.is_closed):
            self.approved = self.word

    @rule(command=st.sampled_from(["done", "done", "block"]))
    def mark(self, command):
        if self.run(command, "T1", works=bool(self.approved) and not self.is_closed):
            self.is_done = command == "done"

    @precondition(lambda self: self.approved not in (None, self.word) and not self.is_done)
    @rule()
    def abandon(self):
        self.is_closed |= self.run("draft", "abandon", works=not self.is_closed)

    @rule()
    def lose_local_state(self):
        (self.repo.root / ".cadence/state.json").unlink(missing_ok=True)

    @rule(flags=st.sampled_from(list(EXCUSES)), is_dry=st.sampled_from([False, False, True]))
    def settle(self, flags, is_dry):
        holds = {"task": self.is_done, "contract": self.approved == self.word}
        faults = {name for name, ok in (holds | {"proof": self.is_proven}).items() if not ok}
        is_open = bool(self.approved) and not self.is_closed
        excused = faults <= EXCUSES[flags] and (flags == EVERYTHING or not self.is_red)
        works = self.run("settle", *flags, *["--dry-run"] * is_dry, works=is_open and excused)
        if works and not is_dry:
            self.is_closed = self.is_settled = True
            summary = json.loads(self.repo.read(SUMMARY))
            assert faults <= {WAIVED.get(each["gate"]) for each in summary["waivers"]}
            assert summary["criteria"][0]["verdict"] == ("proven" if self.is_proven else "waived")

    @invariant()
    def a_summary_means_settled(self):
        found = sorted(self.repo.root.glob(".cadence/phases/*/*SUMMARY*"))
        assert len(found) == 2 * self.is_settled
        position = "IDLE" if self.is_closed else "BUILD" if self.approved else "DRAFT"
        assert self.repo.cadence("status", "--json").json["loopPosition"] == position


def test_nothing_settles_unproven_without_a_recorded_waiver():
    """The usual run is short and always the same. A longer one explores new stories."""
    stories = os.environ.get("CADENCE_STORIES")
    chosen = settings(
        max_examples=int(stories or 6),
        stateful_step_count=20 if stories else 8,
        deadline=None,
        database=None,
        phases=[Phase.generate, Phase.shrink],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Loop if stories else seed(4)(Loop), settings=chosen)


def test_work_would_settle_exactly_if_each_of_its_faults_is_waived(repo, proven):
    """Every set of faults meets every set of options, which a few random stories cannot promise."""
    configured(repo).approved()
    for task, contract, proof in itertools.product([False, True], repeat=3):
        repo.cadence("block" if task else "done", "T1")
        repo.write({DRAFT: draft_text().replace("works", "runs" if contract else "works")})
        proven["asserted"] = Check("no", "it asserts nothing") if proof else YES
        faults = set(itertools.compress(["task", "contract", "proof"], [task, contract, proof]))
        for flags, excused in EXCUSES.items():
            result = repo.settle("--dry-run", *flags)
            assert {WAIVED[gate] for gate in result.refused} == faults - excused, flags
            assert result.status == (0 if faults <= excused else 1)
