name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

# A new push to a pull request ends the run of the one before.
concurrency:
  group: ci-${{ github.ref }}-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: golang:1.26-bookworm
      # The tests on a real node make a network namespace, and build a guest's disk in a chroot.
      options: --privileged --init
    env:
      # The image may hold an older patch release than go.mod asks for.
      GOTOOLCHAIN: auto
    steps:
      - uses: actions/checkout@v5
        with:
          # The last release is built from the history, to test upgrades from it.
          fetch-depth: 0
          persist-credentials: false
      - name: Let root use the runner's checkout
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
