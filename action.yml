name: Cadence
description: Checks that tests prove the change, and that settled work still holds.
branding:
  icon: check-circle
  color: green

inputs:
  verify:
    description: >-
      `branch` judges the branch's changes and rechecks all settled phases. `changes` does only the
      first, and `phase` only the second. `coverage` checks the open DRAFT.
    default: branch
  base:
    description: >-
      What to compare with. By default, a pull request's target or the default branch, and on the
      default branch what the push follows.
    default: ""
  working-directory:
    description: The project's folder.
    default: .
  junit:
    description: Where to write JUnit XML.
    default: ""
  coverage-data:
    description: Where to write coverage.py's data. It is not for `phase` or for shards.
    default: ""
  shards:
    description: >-
      A folder with the record of every `pytest --cadence-shard`, for `branch`, `phase` or
      `coverage`. For `branch`, each shard needs `--cadence-base` too.
    default: ""
  this-package:
    description: With `branch` or `changes` in a monorepo, `true` leaves other packages to their own runs.
    default: "false"
  install-node:
    description: >-
      `true` installs, by its lock file, each package whose Vitest or Jest is missing. It sets up
      the Node that `.nvmrc` or `.node-version` names, or else keeps the job's.
    default: "true"
  token:
    description: The token for the comment on a pull request. It needs `pull-requests` set to `write`.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      id: tool-python
      with:
        python-version: ">=3.11"
        update-environment: false
    - name: Install Cadence apart, so that the project keeps its own pins
      shell: bash
      env:
        PYTHON: ${{ steps.tool-python.outputs.python-path }}
      run: |
        home=$RUNNER_TEMP/cadence
        "$PYTHON" -m venv "$home"
        scripts=$home/bin
        [ -d "$scripts" ] || scripts=$home/Scripts
        "$scripts/python" -m pip install --quiet "$GITHUB_ACTION_PATH"
        # Only our own commands go on PATH: our python and pytest would hide the project's.
        mkdir -p "$home/commands"
        cp "$scripts"/cadence* "$home/commands"
        echo "$home/commands" >>"$GITHUB_PATH"
    - name: Find the JavaScript packages that are not installed
      id: node
      if: inputs.install-node == 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: |
        scripts=$RUNNER_TEMP/cadence/bin
        [ -d "$scripts" ] || scripts=$RUNNER_TEMP/cadence/Scripts
        "$scripts/python" -I -m cadence.cli.action_node "$RUNNER_TEMP/cadence/node.sh" \
          >>"$GITHUB_OUTPUT"
    - uses: actions/setup-node@v6
      if: steps.node.outputs.version || steps.node.outputs.version-file
      with:
        node-version: ${{ steps.node.outputs.version }}
        node-version-file: ${{ steps.node.outputs.version-file }}
        package-manager-cache: false
    - name: Install the JavaScript packages
      if: steps.node.outputs.folder
      shell: bash
      working-directory: ${{ steps.node.outputs.folder }}
      run: bash -e "$RUNNER_TEMP/cadence/node.sh"
    - name: Verify
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs reach the script as variables, so that the shell never reads them as code.
      env:
        VERIFY: ${{ inputs.verify }}
        BASE: ${{ inputs.base }}
        JUNIT: ${{ inputs.junit }}
        COVERAGE_DATA: ${{ inputs.coverage-data }}
        SHARDS: ${{ inputs.shards }}
        THIS_PACKAGE: ${{ inputs.this-package }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        # Unless the project has an environment of its own, its tests run on the job's Python.
        if [ -z "$VIRTUAL_ENV$CONDA_PREFIX" ] && [ ! -e poetry.lock ]; then
          VIRTUAL_ENV=$(python -I -c 'import sys; print(sys.prefix)' 2>/dev/null || true)
          export VIRTUAL_ENV
        fi
        case $VERIFY in
          branch | changes) if [ "$THIS_PACKAGE" = true ]; then set -- --this-package; fi ;;
          phase) set -- --all --changed ;;
          coverage) set -- --full ;;
          *)
            echo "::error::The input 'verify' must be branch, changes, phase or coverage."
            exit 2
            ;;
        esac
        cadence verify "$VERIFY" "$@" ${BASE:+"--base=$BASE"} ${JUNIT:+"--junit=$JUNIT"} \
          ${SHARDS:+"--shards=$SHARDS"} ${COVERAGE_DATA:+"--coverage-data=$COVERAGE_DATA"}
