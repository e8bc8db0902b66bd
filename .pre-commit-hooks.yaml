- id: cadence-draft-check
  name: DRAFTs are well formed
  language: python
  entry: sh -c 'status=0; for draft; do cadence draft check "$draft" || status=1; done; exit $status' sh
  files: (^|/)\.cadence/phases/[^/]+/[^/]+-DRAFT\.md$
  stages: [pre-commit, manual]
  minimum_pre_commit_version: 3.2.0

- id: cadence-settled
  name: settled phases are intact
  description: Reads each SUMMARY, its DRAFT and its test files. Runs no test.
  language: python
  entry: cadence verify phase --all --no-test-run
  pass_filenames: false
  always_run: true # A commit that only deletes a test names no file.
  stages: [pre-commit, manual]
  minimum_pre_commit_version: 3.2.0

- id: cadence-verify-branch
  name: the branch passes as it would in CI
  description: Judges the branch's changes and rechecks all settled phases, in one run of the suite.
  language: python
  entry: cadence verify branch
  pass_filenames: false
  always_run: true
  stages: [pre-push, manual]
  minimum_pre_commit_version: 3.2.0

- id: cadence-verify-phase
  name: settled phases still hold
  description: Runs the tests of every settled phase.
  language: python
  entry: cadence verify phase --all
  pass_filenames: false
  always_run: true
  stages: [pre-push, manual]
  minimum_pre_commit_version: 3.2.0

- id: cadence-verify-changes
  name: tests prove the change
  description: Compares with the default branch, or on that branch with the remote. Needs no DRAFT.
  language: python
  entry: cadence verify changes
  pass_filenames: false
  always_run: true
  stages: [pre-push, manual]
  minimum_pre_commit_version: 3.2.0
