# Finds out within a day when an agent's new release breaks a promise, or gains a tool or a hook event.
name: Latest agents

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:
    inputs:
      only:
        description: The agents to check, such as `claude codex`. By default all

permissions:
  contents: read

jobs:
  latest:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Install the Rust version that Cargo.toml names
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal
          rustup default "$version"

      - uses: mamba-org/setup-micromamba@v2

      - name: Let Codex's sandbox make its user namespace
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0

      - name: Run the suite on each newest release, and list what is new
        shell: bash
        env:
          ONLY: ${{ inputs.only }}
        run: make --silent test-latest | tee -a "$GITHUB_STEP_SUMMARY"
