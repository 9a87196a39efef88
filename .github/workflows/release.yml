# Builds every package. For a tag such as v0.3.0 it also drafts a release; docs/releasing.md has the steps.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  programs:
    strategy:
      fail-fast: false
      matrix:
        # Each is built on its own kind of machine, so that its packages can be tried there.
        include:
          - { platform: linux-x64, runner: ubuntu-24.04 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: win32-x64, runner: windows-2025, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    env:
      BINARY: target/release/engmem${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup update --no-self-update stable
      - run: packaging/notices.sh
      # On Linux this builds in a container that has glibc 2.28, which dates from 2018.
      - uses: PyO3/maturin-action@v1
        with:
          manylinux: "2_28"
          args: --release --out wheels
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test "$("$BINARY" --version)" = "engmem ${GITHUB_REF_NAME#v}"
      - run: packaging/pack.sh "$BINARY" dist && cp wheels/*.whl dist/
      - run: packaging/try.sh dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist

  extension:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci && npm run package
        working-directory: editors/vscode
      - uses: actions/upload-artifact@v4
        with:
          name: extension
          path: editors/vscode/engmem.vsix

  draft:
    if: github.ref_type == 'tag'
    needs: [programs, extension]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          path: artifacts
      - name: Gather the files
        # Every platform has made the install script and npm's launcher, so one copy of each remains.
        run: |
          mkdir dist
          for folder in artifacts/*/ artifacts/linux-x64/; do cp "$folder"* dist/; done
          address=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME
          sed -i "s|^release=''|release='$address'|" dist/install.sh
          awk '/^## / { section++; next } section == 1' CHANGELOG.md > notes.md
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file notes.md dist/*
        env:
          GH_TOKEN: ${{ github.token }}
