"""Runs a Cadence command, and writes what its replay found and cost to a file. It needs Linux.

Usage: timed_replay.py OUT whole|short ARGUMENT...

A short run ends before it would try any mutant.
"""

import dataclasses
import functools
import json
import os
import sys
from importlib.metadata import entry_points
from pathlib import Path

from cadence.evidence.verdict.replaying import Replaying


def cpu_seconds(pid):
    """Of a process and all its descendants, whether they still run or were waited for."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        lists = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        return 0  # It has just ended.
    own = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return own + sum(map(cpu_seconds, " ".join(lists).split()))


def main():
    out, length = Path(sys.argv.pop(1)), sys.argv.pop(1)
    found = {"seconds": {}}

    def timed(step):
        @functools.wraps(step)
        def run(*args, **options):
            start = cpu_seconds(os.getpid())
            result = step(*args, **options)
            found["seconds"][step.__name__] = round(cpu_seconds(os.getpid()) - start, 2)
            if step.__name__ == "compare":
                found.update(dataclasses.asdict(result))
            if step.__name__ == "suspicions":
                found["hard_coded"] = [each.reason for each in result if each.is_sure]
            out.write_text(json.dumps(found))
            if step.__name__ == "suspicions" and length == "short":
                raise KeyboardInterrupt  # Cadence cleans up after this.
            return result

        return run

    for name in ("__init__", "compare", "suspicions", "inputs_for"):
        setattr(Replaying, name, timed(getattr(Replaying, name)))
    sys.exit(entry_points(group="console_scripts")["cadence"].load()())


if __name__ == "__main__":
    main()
