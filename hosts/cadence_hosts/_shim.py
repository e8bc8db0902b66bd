"""An adapter's entry point. `hook` alone takes the fast path, before click is imported."""

import sys

from cadence.ambient.host import Host


def run(host: Host) -> None:
    if sys.argv[1:] == ["hook"]:
        from cadence.cli.hook_stream import serve_and_end

        serve_and_end(host)
    else:
        from cadence_hosts._cli import main

        main(host)
