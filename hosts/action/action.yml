name: nightward
description: Run the tests, and fail unless every approved behavior is intact. It never approves. It can also show what a pull request changes, with no store.

inputs:
  path:
    description: The tests to run. By default, `path` in nightward's configuration.
    default: ""
  dir:
    description: The store. By default, the nearest .nightward.
    default: ""
  working-directory:
    description: The folder to run in. `path`, `dir` and `shards` are relative to it.
    default: .
  pytest-args:
    description: More arguments for pytest, one a line, with no quoting.
    default: ""
  shards:
    description: A folder with one subfolder for each `run --shard-out`. They are merged, and no tests run.
    default: ""
  allow-not-run:
    description: Pass although some tests were not selected.
    default: "false"
  allow-skipped:
    description: Pass although tests with approved behaviors were skipped.
    default: "false"
  base:
    description: A branch or commit. Lists what this branch did to the store since then, checks its signatures, and lists the changed lines that no capture ran.
    default: ""
  require-signers:
    description: Fail if `base` lists no signers.
    default: "false"
  compare:
    description: Report the inputs on which this branch behaves unlike `base`, or else unlike the pull request's base. It needs no store.
    default: "false"
  compare-seconds:
    description: How long `compare` searches, after the tests have run. By default, 10.
    default: ""
  require-no-difference:
    description: Fail if `compare` finds a difference, or could not tell.
    default: "false"
  gate:
    description: Run the gate. Set it to false for `compare` alone, in a project with no store.
    default: "true"
  install:
    description: Use the nightward-gate of the job's Python, and install it if it is missing. With false, use the `nightward` on the PATH.
    default: "true"
  version:
    description: The version of nightward-gate that is required.
    default: ""
  sha256:
    description: The SHA-256 of the wheel of that version, or of several, one a line. Nothing is installed without it.
    default: ""
  summary:
    description: Write the report to the job summary.
    default: "true"
  comment:
    description: Keep each report in one comment on the pull request. Needs the permission to write pull requests.
    default: "false"
  token:
    description: The token for the comment. The tests never see it.
    default: ${{ github.token }}

outputs:
  boundary:
    description: intact, breached, stale, incomplete, partial or unknown.
    value: ${{ steps.gate.outputs.boundary || 'unknown' }}
  conclusion:
    description: Of `compare`. differs, none-found, could-not-tell or unknown.
    value: ${{ steps.compare.outputs.conclusion || 'unknown' }}

# Inputs travel in `env`. Written into `run`, they would be read by the shell.
runs:
  using: composite
  steps:
    - id: install
      name: Find or install nightward-gate
      shell: bash
      env:
        INPUT_INSTALL: ${{ inputs.install }}
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_SHA256: ${{ inputs.sha256 }}
      run: |
        "$(command -v python || command -v python3)" "$GITHUB_ACTION_PATH/main.py" install

    # Before the gate, whose tests may leave files in the checkout that would count as edits.
    - id: compare
      name: Compare with the base
      shell: bash
      env:
        INPUT_PROGRAM: ${{ steps.install.outputs.program }}
        INPUT_COMPARE: ${{ inputs.compare }}
        INPUT_COMPARE_SECONDS: ${{ inputs.compare-seconds }}
        INPUT_REQUIRE_NO_DIFFERENCE: ${{ inputs.require-no-difference }}
        INPUT_GATE: ${{ inputs.gate }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_DIR: ${{ inputs.dir }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_PYTEST_ARGS: ${{ inputs.pytest-args }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_SUMMARY: ${{ inputs.summary }}
        INPUT_COMMENT: ${{ inputs.comment }}
      run: |
        "$(command -v python || command -v python3)" "$GITHUB_ACTION_PATH/main.py" compare

    - id: gate
      name: Run the gate
      if: ${{ !cancelled() && steps.install.outputs.program != '' }}
      shell: bash
      env:
        INPUT_GATE: ${{ inputs.gate }}
        INPUT_COMPARE: ${{ inputs.compare }}
        INPUT_PROGRAM: ${{ steps.install.outputs.program }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_DIR: ${{ inputs.dir }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_PYTEST_ARGS: ${{ inputs.pytest-args }}
        INPUT_SHARDS: ${{ inputs.shards }}
        INPUT_ALLOW_NOT_RUN: ${{ inputs.allow-not-run }}
        INPUT_ALLOW_SKIPPED: ${{ inputs.allow-skipped }}
        INPUT_BASE: ${{ steps.compare.outputs.base || inputs.base }}
        INPUT_REQUIRE_SIGNERS: ${{ inputs.require-signers }}
        INPUT_SUMMARY: ${{ inputs.summary }}
        INPUT_COMMENT: ${{ inputs.comment }}
      run: |
        "$(command -v python || command -v python3)" "$GITHUB_ACTION_PATH/main.py" gate

    # Steps of their own, so that the tests have no token in their environment.
    - id: compare-comment
      name: Post the comparison on the pull request
      if: ${{ !cancelled() && steps.compare.outputs.comment-file != '' }}
      continue-on-error: true
      shell: bash
      env:
        INPUT_COMMENT_FILE: ${{ steps.compare.outputs.comment-file }}
        INPUT_CONCLUSION: ${{ steps.compare.outputs.conclusion }}
        INPUT_DIR: ${{ inputs.dir }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: |
        "$(command -v python || command -v python3)" "$GITHUB_ACTION_PATH/main.py" comment

    - id: comment
      name: Comment on the pull request
      if: ${{ !cancelled() && steps.gate.outputs.comment-file != '' }}
      continue-on-error: true
      shell: bash
      env:
        INPUT_COMMENT_FILE: ${{ steps.gate.outputs.comment-file }}
        INPUT_BOUNDARY: ${{ steps.gate.outputs.boundary }}
        INPUT_DIR: ${{ inputs.dir }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: |
        "$(command -v python || command -v python3)" "$GITHUB_ACTION_PATH/main.py" comment
