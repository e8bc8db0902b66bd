name: Cadence
description: Checks that tests prove the change, and that settled work still holds.
branding:
  icon: check-circle
  color: green

inputs:
  verify:
    description: >-
      `phase` checks all settled phases, and proves new ones again. `coverage` checks the open
      DRAFT. `changes` checks the branch's own tests, and needs no DRAFT.
    default: phase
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
  shards:
    description: A folder with the record of every `pytest --cadence-shard`.
    default: ""
  this-package:
    description: With `changes` in a monorepo, `true` leaves other packages to their own runs.
    default: "false"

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
    - name: Verify
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs reach the script as variables, so that the shell never reads them as code.
      env:
        VERIFY: ${{ inputs.verify }}
        BASE: ${{ inputs.base }}
        JUNIT: ${{ inputs.junit }}
        SHARDS: ${{ inputs.shards }}
        THIS_PACKAGE: ${{ inputs.this-package }}
        BEFORE: ${{ github.event.merge_group.base_sha || github.event.before }}
        TRUNK: ${{ github.event.repository.default_branch }}
      run: |
        # Unless the project has an environment of its own, its tests run on the job's Python.
        if [ -z "$VIRTUAL_ENV$CONDA_PREFIX" ] && [ ! -e poetry.lock ]; then
          VIRTUAL_ENV=$(python -I -c 'import sys; print(sys.prefix)' 2>/dev/null || true)
          export VIRTUAL_ENV
        fi
        if [ -n "$BASE" ]; then
          base=$BASE
        elif [ -n "$GITHUB_BASE_REF" ]; then
          base=origin/$GITHUB_BASE_REF
        elif [ "$GITHUB_EVENT_NAME" = merge_group ]; then
          base=$BEFORE
        elif [ -n "$TRUNK" ] && [ "$GITHUB_REF" != "refs/heads/$TRUNK" ]; then
          base=origin/$TRUNK # The whole branch, or a second push would clear what the first broke.
        elif [ -n "$BEFORE" ] && git merge-base "$BEFORE" HEAD >/dev/null 2>&1; then
          base=$BEFORE
        elif [ "$VERIFY" = coverage ]; then
          base= # The DRAFT's approval names its base.
        elif [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          echo "::error::This clone lacks the history to compare with. Check out with fetch-depth: 0."
          exit 1
        elif git rev-parse -q --verify "HEAD^" >/dev/null; then
          echo "::warning::What this run follows is unknown, so only the last commit counts as new."
          base=HEAD^
        elif [ "$VERIFY" = changes ]; then
          echo "::warning::The first commit has nothing to compare with, so nothing was checked."
          exit 0
        else
          base=
        fi
        case $VERIFY in
          phase) set -- --all ${base:+--changed "--base=$base"} ;;
          changes)
            set -- "--base=$base"
            if [ "$THIS_PACKAGE" = true ]; then set -- "$@" --this-package; fi
            ;;
          coverage) set -- --full ${BASE:+"--base=$BASE"} ;;
          *)
            echo "::error::The input 'verify' must be phase, coverage or changes."
            exit 2
            ;;
        esac
        cadence verify "$VERIFY" "$@" ${JUNIT:+"--junit=$JUNIT"} ${SHARDS:+"--shards=$SHARDS"}
