"""The `cadence` command."""

import sys


def main() -> int:
    # A hook runs on every edit, and cannot wait for click to load.
    if len(sys.argv) == 3 and sys.argv[1] == "hook":
        from cadence.cli.hook_stream import serve_and_end
        from cadence.hook_policy.host import Host
        from cadence.hook_policy.payload import EVENT_NAMES

        if sys.argv[2] in (*EVENT_NAMES, *EVENT_NAMES.values()):
            serve_and_end(Host(), sys.argv[2])
            return 0
    from cadence.cli.main import run
    from cadence.engine.hooks.snapshot_cache import keeping_fresh

    return keeping_fresh(".", lambda: run(sys.argv[1:]))


if __name__ == "__main__":
    sys.exit(main())
