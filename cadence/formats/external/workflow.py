"""The GitHub workflow that `init --ci` writes."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from string import Template

_WORKFLOW = Template("""\
# Checks settled work again on a clean checkout. `cadence init --ci` wrote this; edit it freely.
name: $name

on:
  pull_request:
  merge_group:
  push:
    branches: [$branch]

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    defaults:
      run:
        working-directory: $folder
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # New phases are proven against their base.
          persist-credentials: false$checkout
      - uses: actions/setup-python@v6
        id: tool-python
        with:
          python-version: ">=3.11"
          update-environment: false
      - name: Install Cadence apart, so that the project keeps its own pins
        env:
          PYTHON: $${{ steps.tool-python.outputs.python-path }}
        run: pipx install --python "$$PYTHON" $wheel
      - uses: actions/setup-python@v6
        with:
          $python
      - name: Install the project and what its tests need
        run: |
$install
      - name: Verify settled phases
        env:
          BEFORE: $${{ github.event.merge_group.base_sha || github.event.before }}
        run: |
          if [ -n "$$GITHUB_BASE_REF" ]; then
            cadence verify phase --all --changed --base "origin/$$GITHUB_BASE_REF"
          elif [ -n "$$BEFORE" ] && git merge-base "$$BEFORE" HEAD >/dev/null 2>&1; then
            cadence verify phase --all --changed --base "$$BEFORE"
          elif git rev-parse -q --verify "HEAD^" >/dev/null; then
            echo "::warning::What this push follows is unknown, so only its last commit counts as new."
            cadence verify phase --all --changed --base "HEAD^"
          else
            cadence verify phase --all # The first commit has nothing to compare with.
          fi
""")


@dataclass(frozen=True)
class Job:
    """What the workflow must know of a project."""

    branch: str
    folder: str
    wheel: str
    install: Sequence[str]
    """Shell commands, already quoted."""
    python_file: str
    """From the repository's top: a file that names the project's Python, if there is one."""
    python_version: str
    has_submodules: bool
    has_lfs: bool


def _text(value: str) -> str:
    """A YAML string in which GitHub finds no expression."""
    return json.dumps(value.replace("${{", "${{ '${{' }}"), ensure_ascii=False)


def render_workflow(job: Job) -> str:
    checkout = ["submodules: recursive"] * job.has_submodules + ["lfs: true"] * job.has_lfs
    key = "python-version-file" if job.python_file else "python-version"
    return _WORKFLOW.substitute(
        name=_text("Cadence" if job.folder == "." else f"Cadence ({_slug(job.folder)})"),
        branch=json.dumps(re.sub(r"[+!]", r"\\\g<0>", job.branch), ensure_ascii=False),
        folder=_text(job.folder),
        checkout="".join(f"\n          {setting}" for setting in checkout),
        wheel=job.wheel,
        python=f"{key}: {_text(job.python_file or job.python_version)}",
        install="\n".join(f"          {command}" for command in job.install),
    )


def workflow_name(folder: str) -> str:
    """Each project of a monorepo gets its own."""
    return "cadence.yml" if folder == "." else f"cadence-{_slug(folder)}.yml"


def _slug(folder: str) -> str:
    return re.sub(r"\W+", "-", folder).strip("-")
