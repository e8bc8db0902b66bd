import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PRESS_TAB = """
eval "$(cadence completion bash)"
COMP_WORDS=(cadence "$@"); COMP_CWORD=$#
_cadence_completion cadence; echo "${COMPREPLY[*]}"
"""


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not installed")
def test_bash_completes_commands_and_ids(repo):
    def tab(*words):
        env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        command = ["bash", "--norc", "-c", PRESS_TAB, "bash", *words]
        done = subprocess.run(command, cwd=repo.root, env=env, capture_output=True, text=True)
        return (done.stdout + done.stderr).split()

    assert tab("recomm") == ["recommend", "recommendation"]
    assert tab("recommendation", "show", "rec-") == []
    repo.cadence("init")
    name = repo.cadence("recommendation", "add", "--title", "X", "--json").json["id"]
    assert tab("draft", "new", "--from-rec", "rec-") == [name]
