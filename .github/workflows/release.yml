# A tag such as v1.2.3 builds and publishes a release. A run by hand only builds.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # Each builds for its own processor, since packing runs the executables to get their man pages.
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15]
    runs-on: ${{ matrix.runner }}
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

      - name: Check that the tag is the version in Cargo.toml
        if: github.ref_type == 'tag'
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml

      - name: Install the C compiler for musl
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y musl-tools

      - name: Build and pack
        run: make dist REPOSITORY="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"

      - name: Install the archive, and gate a command with it
        run: |
          LIVE_DOWNLOAD_URL="file://$PWD/dist" PREFIX="$RUNNER_TEMP/prefix" sh dist/install.sh
          export PATH="$RUNNER_TEMP/prefix/bin:$PATH"
          mkdir "$RUNNER_TEMP/project" && cd "$RUNNER_TEMP/project"
          live-gate -- touch allowed &
          live allow "$(live pending --json --follow | head -n 1 | jq -r .request)"
          wait $!
          test -e allowed
          live doctor
        timeout-minutes: 5

      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.runner }}
          path: dist/
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          path: built

      - name: Gather the files, with one list of checksums
        run: |
          mkdir dist
          cp built/*/live* built/ubuntu-24.04/install.sh dist
          sort -u -k 2 built/*/SHA256SUMS > dist/SHA256SUMS
          cd dist && sha256sum --check SHA256SUMS

      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag --title "live ${GITHUB_REF_NAME#v}" \
            --notes "The [changelog]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_REF_NAME/CHANGELOG.md) lists the changes and the steps to upgrade."
