"""An adapter's entry point. A plain `hook` takes the fast path, before click is imported."""

import sys

from cadence.hook_policy.host import Host


def run(host: Host) -> None:
    if sys.argv[1:] in (["hook"], ["hook", "--memory"]):
        from cadence.cli.hook_stream import serve_and_end

        serve_and_end(host, memory="--memory" in sys.argv)
    else:
        from cadence_hosts._cli import main

        main(host)
