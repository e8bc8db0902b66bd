"""`project-memory-claude-hook`. An event takes the fast path, before click is imported."""

import gc
import os
import sys


def main() -> None:
    arguments = sys.argv[1:]
    if (not arguments or arguments[:-1] == ["--data-dir"]) and not sys.stdin.isatty():
        # The process is too short to gain from collecting garbage, now or on the way out.
        gc.disable()
        from cadence_hosts.claude_code._memory_hook import serve

        serve("".join(arguments[1:]))
        sys.stdout.flush()
        os._exit(0)
    from cadence_hosts.claude_code._memory_cli import run

    run()
