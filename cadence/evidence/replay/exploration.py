"""Chooses which of the tests' calls to vary, and finds what the new code does with the inputs."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from cadence.evidence.python.replay_targets import Target
from cadence.evidence.replay.variation import Variation
from cadence.evidence.runs.replay_runner import ReplayRunner, Trial
from cadence.model.record import Test
from cadence.model.replay import Answer, Seed

_CALLS_IN_ALL = 1800
_MOST_CALLS, _LEAST_CALLS = 300, 20
"""For one function."""
_MOST_SEEDS = 40
_MOST_VARIED_SEEDS = 12
_MOST_ENTRIES = 3
"""The functions through which one target is replayed."""
_MOST_HOSTS, _SECONDS_OF_HOSTS = 6, 1.0
"""Of the tests that must run again to lend their objects: for one function, and in all."""


@dataclass
class Site:
    """One function that is called again and again, to reach some targets."""

    seeds: list[Trial]
    """The calls that tests made."""
    targets: list[Target] = field(default_factory=list)
    conditions: tuple[str, ...] = ()
    """Those that declare one of its inputs invalid."""
    trials: list[Trial] = field(default_factory=list)
    """The seeds, and then their variations."""
    answers: dict[int, Answer] = field(default_factory=dict)
    """What the new code did, by the index in `trials`."""

    @property
    def function(self) -> str:
        return self.seeds[0].seed.function

    @property
    def answered(self) -> list[tuple[Trial, Answer]]:
        return [(self.trials[index], answer) for index, answer in sorted(self.answers.items())]


def explore(
    tests: Iterable[Test], targets: Sequence[Target], invalid: Sequence[str], runner: ReplayRunner
) -> list[Site]:
    """`tests` are the control's, with their seeds. `invalid` are as `page_count: total < 1`."""
    sites = _choose_sites(sorted(tests, key=lambda test: test.nodeid), targets)
    count = max(_LEAST_CALLS, min(_MOST_CALLS, _CALLS_IN_ALL // max(1, len(sites))))
    trials: list[tuple[Site, int]] = []
    for site in sites[: _CALLS_IN_ALL // _LEAST_CALLS]:
        site.conditions = conditions_for(site.function, invalid)
        site.trials = [*site.seeds, *_varied(site, count)]
        trials += ((site, index) for index in range(len(site.trials)))
    answers = runner.on_new([site.trials[index] for site, index in trials])
    for number, answer in answers.items():
        site, index = trials[number]
        site.answers[index] = answer
    return sites


def conditions_for(function: str, invalid: Sequence[str]) -> tuple[str, ...]:
    """A declaration names a method with or without its class."""
    names = (function, function.rpartition(".")[2], function.removesuffix(".__init__"))
    parts = (declaration.partition(":") for declaration in invalid)
    return tuple(condition.strip() for name, _, condition in parts if name.strip() in names)


def _varied(site: Site, count: int) -> list[Trial]:
    step = math.ceil(len(site.seeds) / _MOST_VARIED_SEEDS)
    seeds = site.seeds[::step]
    constants = [constant for target in site.targets for constant in target.constants]
    variation = Variation(constants, [trial.arguments for trial in seeds])
    return [
        replace(seeds[index], arguments=arguments, conditions=site.conditions)
        for index, arguments in variation.inputs(count)
    ]


def _choose_sites(tests: Sequence[Test], targets: Sequence[Target]) -> list[Site]:
    """For each target, the few functions that reach it most directly."""
    calls = _usable_calls(tests)
    by_target: defaultdict[str, dict[tuple[str, str], int]] = defaultdict(dict)
    for function, trials in calls.items():
        for trial in trials:
            for name, distance in trial.seed.targets.items():
                by_target[name][function] = min(distance, by_target[name].get(function, distance))
    sites: dict[tuple[str, str], Site] = {}
    by_nodeid = {test.nodeid: test for test in tests}
    for target in targets:
        distances = by_target[target.id]
        ranked = sorted(distances, key=lambda f: (not _can_vary(calls[f]), distances[f], f))
        reached = {f: _changes_run(calls[f], by_nodeid, target) for f in ranked}
        for function in _covering(ranked, reached):
            sites.setdefault(function, Site(calls[function])).targets.append(target)
    seconds = {test.nodeid: test.seconds for test in tests}
    hosts: set[str] = set()
    for site in sites.values():
        site.seeds = _affordable(site.seeds, seconds, hosts)
    return [site for site in sites.values() if site.seeds]


def _changes_run(trials: Sequence[Trial], tests: Mapping[str, Test], target: Target) -> set[int]:
    """The first lines of the target's changed statements that some test with such a call ran."""
    callers = [tests[trial.test].lines.get(target.path, frozenset()) for trial in trials]
    found = set()
    for statement in target.changed.changed if target.changed else ():
        if not all(ran.isdisjoint(statement.lines) for ran in callers):
            found.add(statement.first)
    return found


def _covering(
    ranked: Sequence[tuple[str, str]], reached: Mapping[tuple[str, str], set[int]]
) -> list[tuple[str, str]]:
    """The best function, then those that seem to lead to further changes, then the next best.

    Twenty subclasses may pass through one constructor, and only one through its changed branch.
    """
    first = list(ranked[:1])
    covered: set[int] = set()  # The best is often the target itself, which every such test calls.
    for function in ranked[1:]:
        if reached[function] - covered:
            first.append(function)
            covered |= reached[function]
    return list(dict.fromkeys([*first, *ranked]))[:_MOST_ENTRIES]


def _usable_calls(tests: Sequence[Test]) -> dict[tuple[str, str], list[Trial]]:
    """By function, each different call once."""
    calls: defaultdict[tuple[str, str], dict[object, Trial]] = defaultdict(dict)
    for test in tests:
        for seed in test.seeds if test.outcome == "passed" else ():
            if not _is_usable(seed):
                continue
            # Two objects of one class look alike, and may hold anything.
            origin = (test.nodeid, seed.key) if seed.needs_its_test else ()
            trial = Trial(test.nodeid, seed, seed.arguments)
            calls[seed.module, seed.function].setdefault((repr(seed.arguments), origin), trial)
    return {function: list(found.values()) for function, found in calls.items()}


def _is_usable(seed: Seed) -> bool:
    """A test's own call always is.

    A call inside the product is not if its function is private, since its callers may never pass
    the varied input. Nor is it if it takes objects, which the old code may not make at that point.
    """
    is_private = any(_is_private(part) for part in f"{seed.module}.{seed.function}".split(".")[-2:])
    return bool(seed.key) or not (is_private or seed.needs_its_test)


def _is_private(name: str) -> bool:
    return name.startswith("_") and not name.endswith("__")


def _can_vary(trials: Sequence[Trial]) -> bool:
    fixed = ("kept", "None", "class", "new", "field")
    values = (value for trial in trials for _, value in trial.arguments)
    return any(part.kind not in fixed for value in values for part in value.walk())


def _affordable(
    seeds: Sequence[Trial], seconds: Mapping[str, float], hosts: set[str]
) -> list[Trial]:
    """All that need no test, and those of a few tests that run quickly. It adds to `hosts`."""
    chosen, lent = [], 0
    for trial in seeds:
        if trial.seed.needs_its_test:
            # In tenths of a second, so that the choice is the same in every run.
            cost = sum(round(seconds[nodeid], 1) for nodeid in {*hosts, trial.test})
            if lent == _MOST_HOSTS or (lent and cost > _SECONDS_OF_HOSTS):
                continue
            hosts.add(trial.test)
            lent += 1
        chosen.append(trial)
    return chosen[:_MOST_SEEDS]
