#!/usr/bin/env bash
# Builds engmem and walks through its main job in a scratch copy of examples/shop.
# ENGMEM_BIN names a binary to use instead.
set -euo pipefail
examples=$(cd "$(dirname "$0")" && pwd)

if [ -z "${ENGMEM_BIN:-}" ]; then
    cd "$examples/.."
    cargo build --release --locked
    ENGMEM_BIN=$(cd "${CARGO_TARGET_DIR:-target}/release" && pwd)/engmem
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R "$examples/shop/." "$scratch"
cd "$scratch"
git init -q
unset ENGMEM_DB

say() { printf '\n# %s\n' "$*"; }

# Shows the command on standard error, and runs it.
engmem() {
    local word shown=''
    for word in "$@"; do
        if [[ $word == *' '* ]]; then shown+=" \"$word\""; else shown+=" $word"; fi
    done
    echo "\$ engmem$shown" >&2
    "$ENGMEM_BIN" "$@"
}

say "Bring in a team's notes. The first run downloads a 99 MB model."
engmem import notes.jsonl

say "Store what you learned, citing the code that it is about."
id=$(engmem store "Tokens are refreshed five minutes before they expire, or parallel requests get 401s." \
    --kind lesson --tags auth --cite src/auth.rs:5)
echo "$id"

say "Find it later, in other words."
engmem find "why do we renew credentials early" --limit 1
engmem find "annual plans billed double" --limit 1

say "Vouch that it is still true."
engmem validate "${id:0:12}" --note "checked against the provider's documentation"

say "The file is renamed and grows. The citation follows."
{ echo '// Tokens.'; cat src/auth.rs; } >src/tokens.rs && rm src/auth.rs
engmem for-path src/tokens.rs

say "Someone changes 300 seconds to 600, which makes the memory false."
sed 's/from_secs(300)/from_secs(600)/' src/tokens.rs >edited && mv edited src/tokens.rs
engmem health || test $? = 1

say "One command mends it."
engmem health --fix --unsafe-fixes
engmem for-path src/tokens.rs

say "It is all one SQLite file."
engmem sql "SELECT kind, count(*) AS memories FROM current_memories GROUP BY kind"
