"""Starts Cadence's recorder in a Python process, which need not have it installed.

This folder goes on PYTHONPATH, so it must hold nothing else.
"""

import os
import sys
from importlib.machinery import PathFinder, SourceFileLoader


def _start_recorder(boot: str) -> None:
    """Load the plugin from beside this folder, without putting its neighbours on `sys.path`."""
    name = "cadence_pytest_plugin"
    spec = PathFinder.find_spec(name, [os.path.dirname(os.path.dirname(boot))])
    if spec and spec.origin:
        package = type(sys)(name)
        vars(package).update(__spec__=spec, __file__=spec.origin, __package__=name)
        package.__path__ = [os.path.dirname(boot)]
        sys.modules[name] = package
        SourceFileLoader(name, spec.origin).exec_module(package)

        from cadence_pytest_plugin.runtime.child import start

        start()


def _run_the_one_that_we_hide(boot: str) -> None:
    """Run the environment's own `sitecustomize`, since Python imports only the first."""
    ours = os.path.join("cadence_pytest_plugin", os.path.basename(boot))
    spec = PathFinder.find_spec("sitecustomize", [p for p in sys.path if not p.endswith(ours)])
    if spec and spec.loader:
        spec.loader.exec_module(sys.modules[__name__])


def _has_work() -> bool:
    """Whether this process is to be traced or redirected, now or later.

    A fork server may start for a test that is not traced, and later serve one that is.
    """
    if "CADENCE_OWNER" in os.environ or "CADENCE_REDIRECT" in os.environ:
        return True
    return any("multiprocessing.forkserver" in argument for argument in sys.orig_argv)


def _prepare_pytest() -> None:
    """Do what cannot wait until pytest loads its plugins."""
    from cadence_pytest_plugin.protocol.environment import RECORD_VARIABLE
    from cadence_pytest_plugin.protocol.request import load

    if RECORD_VARIABLE not in os.environ:
        return
    request = load(os.environ[RECORD_VARIABLE])
    if request.get("template"):
        from cadence_pytest_plugin.recorder import template

        template.start(request["packages"])
    if request["stub_missing_names"]:
        from cadence_pytest_plugin.recorder.missing_names import forgive_absent_warnings

        forgive_absent_warnings()


_BOOT = os.path.dirname(os.path.abspath(__file__))
_OLDEST = (3, 10)
if sys.version_info >= _OLDEST and _has_work():
    _start_recorder(_BOOT)
_run_the_one_that_we_hide(_BOOT)
if "cadence_pytest_plugin.runtime.child" in sys.modules:
    _prepare_pytest()  # Last, since the hidden one may be what makes pytest importable.
