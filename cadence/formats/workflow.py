"""The GitHub workflow that `init --ci` writes."""

import json
import re
from collections.abc import Sequence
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
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: $python
      - name: Install the project and what its tests need
        run: |
$install
      - name: Verify settled phases
        env:
          BEFORE: $${{ github.event.merge_group.base_sha || github.event.before }}
        run: |
          if [ -n "$$GITHUB_BASE_REF" ]; then
            cadence verify phase --all --changed --base "origin/$$GITHUB_BASE_REF"
          elif git cat-file -e "$$BEFORE^{commit}" 2>/dev/null; then
            cadence verify phase --all --changed --base "$$BEFORE"
          else
            cadence verify phase --all # A first or forced push has nothing to compare with.
          fi
""")


def _text(value: str) -> str:
    """A YAML string in which GitHub finds no expression."""
    return json.dumps(value.replace("${{", "${{ '${{' }}"), ensure_ascii=False)


def render_workflow(branch: str, folder: str, python: str, install: Sequence[str]) -> str:
    """`install` holds shell commands, already quoted."""
    return _WORKFLOW.substitute(
        name=_text("Cadence" if folder == "." else f"Cadence ({_slug(folder)})"),
        branch=json.dumps(re.sub(r"[+!]", r"\\\g<0>", branch), ensure_ascii=False),
        folder=_text(folder),
        python=_text(python),
        install="\n".join(f"          {command}" for command in install),
    )


def workflow_name(folder: str) -> str:
    """Each project of a monorepo gets its own."""
    return "cadence.yml" if folder == "." else f"cadence-{_slug(folder)}.yml"


def _slug(folder: str) -> str:
    return re.sub(r"\W+", "-", folder).strip("-")
