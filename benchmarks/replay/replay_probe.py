"""Imported by probing tests, to note whether a statement held."""

import os


def note(path: str, held: bool) -> None:
    # Not `open`, which tests often mock. A file, since a check may run in a forked process.
    file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    os.write(file, b"+" if held else b"-")
    os.close(file)
