"""Makes a replay's calls in the sandbox: on the new code, on the base, or on a mutant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from cadence.evidence.runs.base_run import PreparedBase
from cadence.evidence.runs.executor import Executor
from cadence.evidence.runs.requests import only_these
from cadence.evidence.runs.variant_runner import VariantRunner
from cadence.model.replay import Answer, Arguments, Seed
from cadence.sandbox.limits import Limits
from cadence.sandbox.variant import CONTROL, Detail, Variant

if TYPE_CHECKING:
    from cadence_pytest_plugin.protocol.replay import Batch, Plan

_SECONDS_FOR_A_RUN = 30
QUICK, PATIENT = 0.1, 1.0
"""Seconds for one call: while looking for differences, and while making sure of them."""


@dataclass(frozen=True)
class Trial:
    """One call to make: a seed's function, with these arguments."""

    test: str
    seed: Seed
    arguments: Arguments
    conditions: tuple[str, ...] = ()
    """Python expressions that declare an input invalid."""
    hides_pytest: bool = False

    @property
    def is_seed(self) -> bool:
        """Whether the test itself made this very call."""
        return self.arguments == self.seed.arguments

    def __str__(self) -> str:
        return self.seed.shown(self.arguments)


Answers = Mapping[int, Answer]
"""By the trial's index. One that was never made, as its test did not get that far, is left out."""


class ReplayRunner:
    """Uses the processes that the control and the base have started, where it can.

    With `apart`, each call is made in a fork of its own and has more time. That is slower, and
    shows what the call does by itself.
    """

    def __init__(self, executor: Executor, runner: VariantRunner, base: PreparedBase) -> None:
        self._executor, self._runner, self._base = executor, runner, base
        self._files = sorted(file.path for file in executor.change.product if file.is_python)

    def on_new(self, trials: Sequence[Trial], apart: bool = False) -> Answers:
        return self.on_mutant(CONTROL, trials, apart)

    def on_mutant(self, variant: Variant, trials: Sequence[Trial], apart: bool = False) -> Answers:
        """The variant's one file must differ only inside functions."""
        if not trials:
            return {}
        variant = replace(variant, replay=self._plan(trials, apart))
        run = self._runner.replay(variant, _hosts(trials), self._limits)
        return run.record.answers if run else self._in_a_new_process(variant, trials)

    def on_old(self, trials: Sequence[Trial], apart: bool = False, hash_seed: int = 0) -> Answers:
        """Another `hash_seed` changes the order of sets, and takes a new process."""
        if not trials:
            return {}
        variant = replace(self._base.variant, replay=self._plan(trials, apart, hash_seed))
        forks, usual = self._base.forks, self._runner.control_seconds
        if forks and forks.is_usable and not hash_seed:
            run = forks.run(
                variant,
                _hosts(trials),
                self._limits,
                usual,
                Detail.OUTCOME,
                cpu_seconds=_SECONDS_FOR_A_RUN,
            )
            if run:
                return run.record.answers
        return self._in_a_new_process(variant, trials)

    @property
    def _limits(self) -> Limits:
        return Limits(_SECONDS_FOR_A_RUN + self._runner.recipe.time_limit(cold=True))

    def _in_a_new_process(self, variant: Variant, trials: Sequence[Trial]) -> Answers:
        # Even plain calls need their modules on the path, as collecting a test puts them.
        tests = _hosts(trials) or [trials[0].test]
        request = only_these(self._executor.watching, (), self._runner.recipe.selectors(tests))
        request["stub_missing_names"] = variant.has_base_code
        request["cpu_seconds"] = _SECONDS_FOR_A_RUN + self._runner.recipe.cpu_limit(cold=True)
        run = self._executor.sandbox.pytest(request, variant, self._runner.conditions, self._limits)
        return run.record.answers

    def _plan(self, trials: Sequence[Trial], apart: bool, hash_seed: int = 0) -> "Plan":
        batches: dict[tuple[str, ...], Batch] = {}
        for index, trial in enumerate(trials):
            seed = trial.seed
            test, key = (trial.test, seed.key) if seed.needs_its_test else ("", "")
            batch = batches.setdefault(
                (seed.module, seed.owner, seed.name, test, key),
                {
                    "module": seed.module,
                    "owner": seed.owner,
                    "name": seed.name,
                    "test": test,
                    "key": key,
                    "trials": [],
                },
            )
            batch["trials"].append(
                {
                    "id": index,
                    "arguments": {name: value.node for name, value in seed.passed(trial.arguments)},
                    "conditions": list(trial.conditions),
                    "hide_pytest": trial.hides_pytest,
                }
            )
        return {
            "batches": list(batches.values()),
            "files": self._files,
            "seconds": PATIENT if apart else QUICK,
            "apart": apart,
            "hash_seed": hash_seed,
        }


def _hosts(trials: Sequence[Trial]) -> list[str]:
    """The tests that must run, to build the arguments that cannot be written down."""
    return list(dict.fromkeys(trial.test for trial in trials if trial.seed.needs_its_test))
