"""Confinement on macOS, by the system's own `sandbox-exec`. It has not been run on a Mac."""

import subprocess
from collections.abc import Sequence
from functools import cache

_PROGRAM = "/usr/bin/sandbox-exec"


@cache
def is_available() -> bool:
    """It fails inside another Seatbelt sandbox, such as a coding agent's."""
    try:
        probe = confined(["/usr/bin/true"], [], ["/dev/null"])
        return subprocess.run(probe, capture_output=True).returncode == 0
    except OSError:
        return False


def confined(command: Sequence[str], writable: Sequence[str], devices: Sequence[str]) -> list[str]:
    """The command that runs this one confined. Paths go in as parameters, and so stay text."""
    rules = [
        "(version 1)",
        "(allow default)",
        "(deny signal)",
        "(allow signal (target same-sandbox))",
        "(deny file-write*)",
        '(allow file-write-data (regex #"^/dev/(fd/|ttys)[0-9]+$"))',
    ]
    parameters = []
    for number, path in enumerate([*writable, *devices]):
        operation = "file-write*" if number < len(writable) else "file-write-data"
        rules.append(f'(allow {operation} (subpath (param "PATH_{number}")))')
        parameters += ["-D", f"PATH_{number}={path}"]
    return [_PROGRAM, "-p", "\n".join(rules), *parameters, *command]
