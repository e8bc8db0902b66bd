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
    description: What to compare with. By default, a pull request's target, or what a push follows.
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

runs:
  using: composite
  steps:
    - name: Install Cadence
      shell: bash
      run: python -m pip install --quiet "$GITHUB_ACTION_PATH"
    - name: Verify
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs reach the script as variables, so that the shell never reads them as code.
      env:
        VERIFY: ${{ inputs.verify }}
        BASE: ${{ inputs.base }}
        JUNIT: ${{ inputs.junit }}
        SHARDS: ${{ inputs.shards }}
        BEFORE: ${{ github.event.merge_group.base_sha || github.event.before }}
      run: |
        base=$BASE
        if [ -z "$base" ] && [ -n "$GITHUB_BASE_REF" ]; then
          base=origin/$GITHUB_BASE_REF
        elif [ -z "$base" ] && [[ $BEFORE == *[!0]* ]]; then
          # A forced push leaves no such commit. A shallow clone must say that it lacks one.
          if git cat-file -e "$BEFORE^{commit}" 2>/dev/null ||
            [ "$(git rev-parse --is-shallow-repository)" = true ]; then
            base=$BEFORE
          fi
        fi
        case $VERIFY in
          phase) set -- --all ${base:+--changed "--base=$base"} ;;
          changes) set -- ${base:+"--base=$base"} ;;
          coverage) set -- --full ${BASE:+"--base=$BASE"} ;;
          *)
            echo "::error::The input 'verify' must be phase, coverage or changes."
            exit 2
            ;;
        esac
        cadence verify "$VERIFY" "$@" ${JUNIT:+"--junit=$JUNIT"} ${SHARDS:+"--shards=$SHARDS"}
