#!/usr/bin/env bash
# Writes LICENSE-THIRD-PARTY: the licences of the crates that are compiled into engmem, which
# must go along with every package of it.
set -euo pipefail
shopt -s nullglob nocaseglob
cd "$(dirname "$0")/.."

crates='.packages[] | select(.source) | [.name, .version, .license, .manifest_path] | join("|")'
cargo metadata --locked --format-version 1 --filter-platform host-tuple | jq -r "$crates" | tr -d '\r' | tr \\\\ / |
    while IFS='|' read -r name version licence manifest; do
        printf '\n==== %s %s (%s) ====\n\n' "$name" "$version" "$licence"
        for file in "${manifest%/*}"/{licen[cs]e,copying,notice}*; do
            if [ -f "$file" ]; then cat "$file"; fi
        done
    done >LICENSE-THIRD-PARTY
