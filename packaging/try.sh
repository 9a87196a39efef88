#!/usr/bin/env bash
# Installs each package in FOLDER into a scratch home, without the network, and runs the tour with it.
set -euo pipefail
packages=$(cd "${1:?usage: try.sh FOLDER}" && pwd)
tour=$(cd "$(dirname "$0")/../examples" && pwd)/tour.sh
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# A version manager's stand-in for Python may not work from another home, so the real one is named.
python=$(python3 -c 'import sys; print(sys.executable)')
export HOME=$scratch/home
export ENGMEM_DATA_DIR=$HOME/data ENGMEM_CACHE_DIR=${ENGMEM_CACHE_DIR:-$HOME/cache}
mkdir "$HOME"
cd "$HOME"

install_archive() { sh "$packages/install.sh" --prefix "$1"; }
install_wheel() { "$python" -m pip install --no-index --target "$1" "$packages"/engmem-*.whl; }
install_npm() { npm install --global --offline --ignore-scripts --prefix "$1" "$packages"/engmem-*.tgz; }

for kind in archive wheel npm; do
    "install_$kind" "$HOME/$kind"
    # On Windows, npm puts commands in the prefix itself.
    ENGMEM_BIN=$(PATH=$HOME/$kind/bin:$HOME/$kind command -v engmem) "$tour" >"$scratch/tour" 2>&1 ||
        { cat "$scratch/tour" && exit 1; }
    grep 'became' "$scratch/tour"
done
