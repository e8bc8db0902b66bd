"""A step of the GitHub action: `python -m cadence.cli.action_node SCRIPT`, in the project's folder.

It writes a script that installs the packages whose runner is missing, and prints the step's outputs.
"""

import os
import shutil
import sys
from pathlib import Path

from cadence.engine.setup.node_installs import ANY_NODE, install_commands, version_file
from cadence.errors import CadenceError
from cadence.workspace.node.packages import NodePackages
from cadence.workspace.project import likely_project
from cadence.workspace.repository import git


def main(script: Path) -> None:
    root = likely_project(Path.cwd(), ("package.json",)).root
    node = NodePackages(root, git.files(root))
    missing = [package for package in node.packages if not node.has_its_runner(package)]
    if not missing:
        return
    script.write_text("\n".join([*install_commands(root, missing), ""]), "utf-8", newline="\n")
    print(f"folder={root}")
    if pin := version_file(root, missing):
        print(f"version-file={os.path.relpath(pin, os.environ['GITHUB_WORKSPACE'])}")
    elif not shutil.which("node"):  # Otherwise the job's own Node stays.
        print(f"version={ANY_NODE}")


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]))
    except CadenceError as error:
        sys.exit(f"{error.message} {error.next_step}")
