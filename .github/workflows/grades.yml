# Grades of record, for a private staff repo with a classroom.toml. It does nothing until RLGRADE_ORG is set.
name: grades
on:
  schedule:
    - cron: "17 */6 * * *" # a late start does no harm: GitHub's log of pushes says what was on time
  push:
    paths: [classroom.toml, "record/**", "submissions/**", "solutions/**", "course/**", "grader/**"]
  workflow_dispatch:
permissions: {}
concurrency: grades
env:
  RLGRADE_ORG: ${{ vars.RLGRADE_ORG }}
  GIT_AUTHOR_NAME: rlgrade
  GIT_AUTHOR_EMAIL: rlgrade@example.invalid
  GIT_COMMITTER_NAME: rlgrade
  GIT_COMMITTER_EMAIL: rlgrade@example.invalid
  PACKAGE: .
  UV_TORCH_BACKEND: cpu
defaults:
  run:
    shell: bash

jobs:
  collect:
    # A scheduled run is always on the default branch.
    if: >-
      vars.RLGRADE_ORG != '' && github.event.repository.visibility != 'public' &&
      (github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch)
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write # of the staff repo alone
    outputs:
      grade: ${{ steps.plan.outputs.grade }}
      package: ${{ steps.plan.outputs.package }}
      gpu_runner: ${{ steps.plan.outputs.gpu_runner }}
      publish: ${{ steps.plan.outputs.publish }}
    steps:
      - &checkout
        uses: actions/checkout@v5
        with:
          ref: ${{ github.ref }} # as it is now, for a run may have waited its turn
      - &python
        uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - &install
        name: Install
        run: |
          python -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install --quiet 'uv>=0.8,<1'
          "$RUNNER_TEMP/venv/bin/uv" pip install --quiet --no-cache --python "$RUNNER_TEMP/venv" "$PACKAGE"
          echo "$RUNNER_TEMP/venv/bin" >> "$GITHUB_PATH"
      - name: Collect
        run: rlgrade staff collect
        env:
          RLGRADE_READ_TOKEN: ${{ secrets.RLGRADE_READ_TOKEN }}
      - name: See what there is to do
        id: plan
        if: ${{ !cancelled() }} # one repo's failure holds up no other
        run: rlgrade staff plan
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() && steps.plan.outputs.grade != '' }}
        with:
          name: work
          path: ${{ steps.plan.outputs.paths }}
          include-hidden-files: true
          overwrite: true
          retention-days: 3

  # Student code runs only here and in `gpu`. Neither has a secret, a checkout or any permission.
  grade:
    needs: collect
    if: ${{ !cancelled() && needs.collect.outputs.grade != '' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    env:
      PACKAGE: ${{ needs.collect.outputs.package }}
      UV_COMPILE_BYTECODE: 1 # the sandbox cannot save any
      ASSIGNMENTS: ${{ needs.collect.outputs.grade }}
    outputs:
      gpu: ${{ steps.grade.outputs.gpu }}
      saved: ${{ steps.save.outcome }}
    steps:
      - &work
        uses: actions/download-artifact@v7
        with:
          name: work
      - *python
      - *install
      - &grade
        name: Grade
        id: grade
        timeout-minutes: 320 # before the job's own limit, so that what is finished is saved
        run: |
          read -ra names <<< "$ASSIGNMENTS"
          exec rlgrade staff grade "${names[@]}"
      - &save
        id: save
        if: ${{ always() && steps.grade.outcome != 'skipped' }}
        uses: actions/upload-artifact@v6
        with:
          name: results-${{ github.job }}
          path: results
          include-hidden-files: true
          if-no-files-found: error
          overwrite: true
          retention-days: 14

  publish:
    needs: [collect, grade]
    if: ${{ always() && (needs.grade.outputs.saved == 'success' || needs.collect.outputs.publish != '') }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
    steps:
      - *checkout
      - *python
      - *install
      - if: needs.grade.outputs.saved == 'success'
        uses: actions/download-artifact@v7
        with:
          name: results-grade
          path: results
      - &publish
        name: Record the grades, and publish feedback
        run: rlgrade staff publish
        env:
          RLGRADE_WRITE_TOKEN: ${{ secrets.RLGRADE_WRITE_TOKEN }}

  gpu:
    needs: [collect, grade]
    if: ${{ !cancelled() && needs.grade.outputs.gpu != '' }}
    runs-on: ${{ fromJSON(needs.collect.outputs.gpu_runner) }}
    timeout-minutes: 350
    env:
      PACKAGE: .[deep]
      UV_COMPILE_BYTECODE: 1
      UV_TORCH_BACKEND: auto # the build that suits the runner's driver
      ASSIGNMENTS: ${{ needs.grade.outputs.gpu }}
    outputs:
      saved: ${{ steps.save.outcome }}
    steps:
      - name: Stop at once if there is no GPU
        run: nvidia-smi
      - &clear
        name: Clear the workspace # a self-hosted runner keeps it between jobs
        if: always()
        run: find "$GITHUB_WORKSPACE" -mindepth 1 -delete
      - *work
      - uses: actions/download-artifact@v7
        with:
          name: results-grade
          path: results
      - *python
      - *install
      - *grade
      - *save
      - name: Fail if the GPU did # or else nobody would know
        if: steps.grade.outputs.gpu != ''
        run: echo "::error::Some agents still wait for a GPU. The log of Grade says why." && exit 1
      - *clear

  publish-gpu:
    needs: [publish, gpu]
    if: ${{ always() && needs.gpu.outputs.saved == 'success' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
    steps:
      - *checkout
      - *python
      - *install
      - uses: actions/download-artifact@v7
        with:
          name: results-gpu
          path: results
      - *publish
