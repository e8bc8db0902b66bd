"""Follows docs/tutorial.md as a reader would: saves each file, and runs each command in a shell."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.docs.pages import ROOT, tokens

REFUSAL = re.compile(r"^Refused", re.MULTILINE)


def blocks():
    """Each fence, with the last code span before it: the name of the file that it shows."""
    name = ""
    for token in tokens(ROOT / "docs" / "tutorial.md"):
        if token.type == "code_inline":
            name = token.content
        elif token.type == "fence":
            yield token.info, name, token.content


def shows(shown, printed):
    return doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS)


def test_the_tutorial_prints_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    ran = []
    for language, name, text in blocks():
        if language != "console":
            (tmp_path / name).write_text(text, "utf-8")
            continue
        for command, shown in re.findall(r"^\$ (.+)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
            done = subprocess.run(
                command, shell=True, cwd=tmp_path, input="", capture_output=True, text=True
            )
            assert shows(shown, done.stdout), f"$ {command}\n{done.stdout}{done.stderr}"
            assert done.returncode == (1 if REFUSAL.search(shown) else 0), command
            ran.append((command, done.returncode))
    assert [status for command, status in ran if command == "cadence settle"] == [1, 0]
