"""Examples in a plain `pytest`: those of a DRAFT that is named, or with a setting, all."""

from __future__ import annotations

from collections.abc import Sequence

import pytest

from cadence.engine.verify.examples import examples_for_pytest
from cadence.errors import CadenceError
from cadence.views.text import printable
from cadence_pytest_plugin.recorder.examples import ExampleCollection


def start(config: pytest.Config, named: Sequence[str]) -> None:
    """Without `named` DRAFTs, it collects every one of the project's."""
    here = config.invocation_params.dir
    paths = [(here / path).resolve() for path in named]
    try:
        found = examples_for_pytest([here, config.rootpath], paths)
    except CadenceError as error:
        raise pytest.UsageError(printable(str(error))) from None
    for problem in found.unread:
        warning = pytest.PytestWarning(f"Its examples are not run: {printable(problem)}")
        config.issue_config_time_warning(warning, stacklevel=2)
    collection = ExampleCollection(str(found.root), found.examples, is_users_run=True)
    config.pluginmanager.register(collection, "cadence-examples")
