"""The evidence sources, which answer for criteria that no pytest test is linked to."""

from collections.abc import Collection
from functools import cached_property

import pluggy

from cadence import hookspecs
from cadence.engine.extensions.plugins import plugins
from cadence.evidence.runs.executor import Executor
from cadence.evidence.sources.commands import CommandSource
from cadence.evidence.suite.old_suite import OldSuite
from cadence.model.draft import Criterion, Draft
from cadence.model.proof import CriterionProof


class EvidenceSources:
    """The built-in sources and the plugins'. Make one for each executor, and ask it every time.

    The built-in ones implement the same hook as a plugin. They need more than a `Workbench`, and
    keep their runs from one criterion to the next, so they are objects that hold the executor.
    """

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._test_runners = []
        if executor.config.junit.command:
            # Late, so that a project with only pytest does not wait for it.
            from cadence.evidence.sources.junit.source import JunitSource

            self._test_runners.append(JunitSource(executor))

    def proof(self, draft: Draft | None, criterion: Criterion) -> CriterionProof | None:
        """What the first source that answers for the criterion makes of it."""
        found: CriterionProof | None = self._manager.hook.cadence_evidence(
            config=self._executor.config, draft=draft, criterion=criterion, workbench=self._executor
        )
        return found

    def suites(self, draft: Draft, replaced: Collection[str]) -> list[OldSuite]:
        """The suites that the project has beside pytest's. Each must stay whole too."""
        return [source.suite(draft, replaced) for source in self._test_runners]

    @cached_property
    def _manager(self) -> pluggy.PluginManager:
        """Made late, since a run whose criteria all have pytest tests need load no plugin."""
        manager = pluggy.PluginManager(hookspecs.PROJECT)
        manager.add_hookspecs(hookspecs)
        for source in (CommandSource(self._executor), *self._test_runners):
            manager.register(source)
        for name, plugin in plugins().list_name_plugin():
            manager.register(plugin, name)
        return manager
