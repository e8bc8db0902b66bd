"""The pytest plugin: the `ac` marker and the `--cadence` options.

This module loads in every pytest run, so it imports nothing until it is asked to work.
PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec

    import pytest

__all__: list[str] = []

# These repeat `protocol.environment`, so that a run without Cadence imports no other module.
_MARKER = "ac(*ids): the acceptance criteria that this test proves, such as AC-1 or 01-01/AC-1"
_RECORD_VARIABLE = "CADENCE_RECORD"
_EXAMPLES = "cadence_examples"

_OPTIONS = {
    "--cadence": (None, "show how far each criterion of the active DRAFT is proven"),
    "--cadence-draft": ("PATH", "use this DRAFT instead of the active one"),
    "--cadence-base": ("REF", "measure the change from this commit"),
    "--cadence-only": (None, "run only the tests that are linked to a criterion"),
    "--cadence-full": (None, "also run the linked tests on the base and on mutants"),
    "--cadence-json": ("PATH", "write the report to this file"),
    "--cadence-shard": ("K/N", "run and record this share of the tests, to be merged later"),
    "--cadence-presplit": (None, "something else has chosen this shard's tests: only record"),
}


class _PlainImports:
    """An import finder that loads our modules before pytest's own finder sees them."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        from importlib.machinery import PathFinder

        is_ours = name.partition(".")[0] in ("cadence", __name__)
        return PathFinder.find_spec(name, path) if is_ours else None


def _spare_our_modules() -> None:
    """Keep pytest from compiling each of our modules again, to rewrite its assertions."""
    sys.meta_path.insert(0, _PlainImports)


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    group = parser.getgroup("cadence", "proving acceptance criteria")
    for flag, (metavar, text) in _OPTIONS.items():
        if metavar:
            group.addoption(flag, metavar=metavar, help=text)
        else:
            group.addoption(flag, action="store_true", help=text)
    parser.addini(_EXAMPLES, "collect the examples of every DRAFT", type="bool", default=False)
    if request_path := os.environ.pop(_RECORD_VARIABLE, None):
        _spare_our_modules()
        from cadence_pytest_plugin.recorder.launch import Launch

        pluginmanager.register(Launch(request_path), "cadence-launch")


def _is_wanted(options: object) -> bool:
    """Whether any of our options was given."""
    return any(getattr(options, flag[2:].replace("-", "_"), None) for flag in _OPTIONS)


def pytest_load_initial_conftests(early_config: pytest.Config, parser: pytest.Parser) -> None:
    # Recording starts here because a conftest may import the product, which may read data files.
    options = early_config.known_args_namespace
    if _is_wanted(options) and not early_config.pluginmanager.has_plugin("cadence-launch"):
        _spare_our_modules()
        if options.cadence_shard or options.cadence_presplit:
            from cadence_pytest_plugin.frontend import shard

            shard.start(early_config)
        else:
            from cadence_pytest_plugin.frontend import summary

            summary.start(early_config, parser)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", _MARKER)
    if _is_wanted(config.option) and not _is_wanted(config.known_args_namespace):
        import pytest

        raise pytest.UsageError(
            f"Cadence was loaded too late to record.\nNext: pass -p {__name__}."
        )
    if config.option.cadence_shard and not config.option.cadence_presplit:
        from cadence_pytest_plugin.frontend.shard_split import ShardSplit

        config.pluginmanager.register(
            ShardSplit(config.option.cadence_shard), "cadence-shard-split"
        )
    _collect_examples(config)


def _collect_examples(config: pytest.Config) -> None:
    """In a run that is not recorded: if a DRAFT is named, or the project wants all of them."""
    paths = [str(argument).partition("::")[0] for argument in config.args]
    named = [path for path in paths if path.endswith("DRAFT.md")]
    is_recorded = config.pluginmanager.has_plugin("cadence-recorder")
    if (named or config.getini(_EXAMPLES)) and not is_recorded:
        _spare_our_modules()
        from cadence_pytest_plugin.frontend import examples

        examples.start(config, named)
