"""What a command costs, beside others in the same run."""

import os
import subprocess
import sys
import time
from statistics import median
from typing import NamedTuple


class Cost(NamedTuple):
    wall: float
    cpu: float
    """Of the command and the children that it waited for."""
    megabytes: float
    """The peak of its largest process."""


def cost(command, folder):
    start = time.perf_counter()
    child = subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.exit(f"{' '.join(map(str, command))} exited {child.returncode} in {folder}.")
    return Cost(
        time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )


def in_turns(jobs, runs):
    """The median of each (command, folder). A busy moment slows all alike; one turn warms up."""
    turns = [{name: cost(*job) for name, job in jobs.items()} for _ in range(runs + 1)][1:]
    return {name: Cost(*map(median, zip(*(t[name] for t in turns), strict=True))) for name in jobs}


def medians(commands, folder, runs):
    return in_turns({name: (command, folder) for name, command in commands.items()}, runs)


def compare(name, one, other):
    ratios = (a / b for a, b in zip(one, other, strict=True))
    print(
        "{:<34}{:6.2f} s   wall {:.2f}x   CPU {:.2f}x   memory {:.2f}x".format(
            name, one.wall, *ratios
        )
    )
