"""The GitHub workflow that `init --ci` writes."""

import json
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from string import Template

_WORKFLOW = Template("""\
# Checks each change, and all settled work. `cadence init --ci` wrote this; edit it freely.
name: $name

on:
  pull_request:
    # The label `cadence-waive` overrides a refusal, so a change of labels runs the check again.
    types: [opened, synchronize, reopened, labeled, unlabeled]
  merge_group:
  push:
    branches: [$branch]

permissions:
  contents: read
  pull-requests: write # For one comment with the result.

jobs:
  verify:
    runs-on: ubuntu-latest
    defaults:
      run:
        working-directory: $folder
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The work is compared with its base.
          persist-credentials: false$checkout
      - uses: actions/setup-python@v6
        id: tool-python
        with:
          python-version: ">=3.11"
          update-environment: false
      - name: Install Cadence apart, so that the project keeps its own pins
        env:
          PYTHON: $${{ steps.tool-python.outputs.python-path }}
        run: pipx install --python "$$PYTHON" $wheel$toolchains
      - name: Verify the branch
        env:
          GITHUB_TOKEN: $${{ github.token }} # Cadence keeps it out of the tests' environment.
        # Outside a pull request, Cadence takes the base from the event.
        run: cadence verify branch $${GITHUB_BASE_REF:+--base "origin/$$GITHUB_BASE_REF"}
""")
_PYTHON = Template("""
      - uses: actions/setup-python@v6
        with:
          python-$version
      - name: Install the project and what its tests need
        run: |
$install""")
_NODE = Template("""
      - uses: actions/setup-node@v6
        with:
          node-$version
          package-manager-cache: false
      - name: Install the JavaScript packages
        run: |
$install""")


@dataclass(frozen=True)
class Toolchain:
    """Which Python or Node the tests run on, and how to install what they need."""

    version_file: str
    """From the repository's top: a file that names the version, if there is one."""
    version: str
    install: Sequence[str]
    """Shell commands, already quoted."""


@dataclass(frozen=True)
class Job:
    """What the workflow must know of a project."""

    branch: str
    folder: str
    wheel: str
    python: Toolchain | None
    node: Toolchain | None
    has_submodules: bool
    has_lfs: bool


def _text(value: str) -> str:
    """A YAML string in which GitHub finds no expression."""
    return json.dumps(_literal(value), ensure_ascii=False)


def _literal(value: str) -> str:
    return value.replace("${{", "${{ '${{' }}")


def _steps(template: Template, toolchain: Toolchain | None) -> str:
    if toolchain is None:
        return ""
    key = "version-file" if toolchain.version_file else "version"
    script = _literal("\n".join(toolchain.install))
    return template.substitute(
        version=f"{key}: {_text(toolchain.version_file or toolchain.version)}",
        install=textwrap.indent(script, " " * 10),
    )


def render_workflow(job: Job) -> str:
    checkout = ["submodules: recursive"] * job.has_submodules + ["lfs: true"] * job.has_lfs
    return _WORKFLOW.substitute(
        name=_text("Cadence" if job.folder == "." else f"Cadence ({_slug(job.folder)})"),
        branch=json.dumps(re.sub(r"[+!]", r"\\\g<0>", job.branch), ensure_ascii=False),
        folder=_text(job.folder),
        checkout="".join(f"\n          {setting}" for setting in checkout),
        wheel=job.wheel,
        toolchains=_steps(_PYTHON, job.python) + _steps(_NODE, job.node),
    )


def workflow_name(folder: str) -> str:
    """Each project of a monorepo gets its own."""
    return "cadence.yml" if folder == "." else f"cadence-{_slug(folder)}.yml"


def _slug(folder: str) -> str:
    return re.sub(r"\W+", "-", folder).strip("-")
