"""A pytest plugin that runs only the listed functions and records how each test ended.

The file named by REPLAY_EXCHANGE holds the list on entry and the outcomes on exit.
"""

import inspect
import json
import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

EXCHANGE = Path(os.environ["REPLAY_EXCHANGE"])
outcomes: dict[str, str] = {}


def definition(item: pytest.Item) -> str:
    if isinstance(item, pytest.DoctestItem):
        return item.nodeid.partition("::")[0]
    function = inspect.unwrap(getattr(item, "function", definition))
    path = os.path.relpath(inspect.getfile(function), item.config.rootpath)
    return "::".join([path, *function.__qualname__.split(".")])


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    wanted = set(json.loads(EXCHANGE.read_text()))
    items[:] = [
        item for item in items if wanted & {item.nodeid.partition("[")[0], definition(item)}
    ]


def pytest_collectreport(report: pytest.CollectReport) -> None:
    if report.failed:
        outcomes[report.nodeid] = "import"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if report.failed:
        checks = (AssertionError, pytest.fail.Exception)
        checked = call.excinfo is None or call.excinfo.errisinstance(checks)
        outcomes[item.nodeid] = "assertion" if checked else "exception"
    elif report.skipped or report.when == "call":
        outcomes.setdefault(item.nodeid, report.outcome)


def pytest_sessionfinish() -> None:
    EXCHANGE.write_text(json.dumps(outcomes))
