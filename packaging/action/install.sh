#!/usr/bin/env bash
# The GitHub Action's first step: installs the release that has the action's own version.
set -euo pipefail
if command -v engmem; then exit; fi

version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
release=$GITHUB_SERVER_URL/${ACTION_REPOSITORY:-$GITHUB_REPOSITORY}/releases/download/v$version
sh "$GITHUB_ACTION_PATH/packaging/install.sh" --from "${INSTALL_FROM:-$release}" --prefix "$RUNNER_TEMP/engmem"
echo "$RUNNER_TEMP/engmem/bin" >>"$GITHUB_PATH"
