#!/usr/bin/env bash
# Opens the review page on a scratch copy of examples/shop, in which a few things need a person.
# ENGMEM_BIN names the binary, if it is not on the PATH. Arguments go to `engmem ui`.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R "$(dirname "$0")/shop" "$scratch/shop"
cd "$scratch/shop"
git init -q
git config user.name you
unset ENGMEM_DB
export ENGMEM_DATA_DIR=$scratch/data

engmem() { command "${ENGMEM_BIN:-engmem}" "$@"; }

engmem import notes.jsonl >/dev/null
engmem store "Tokens are refreshed **five minutes** before they expire. With less, parallel requests get 401s from the provider." \
    --kind lesson --severity high --tags auth --cite src/auth.rs:5-9 >/dev/null
engmem store "Totals round half up: \`+ 500\` comes before the division. Refunds are negative, so they round towards zero." \
    --draft --kind risk_note --tags billing --cite src/billing.rs:3-6 >/dev/null
rival=$(engmem store "Webhooks arrive exactly once since the provider's v2 API, so handlers need no idempotency key." \
    --draft --kind decision --tags billing)
engmem contradict "$rival" webhooks >/dev/null
sed 's/from_secs(300)/from_secs(30)/' src/auth.rs >edited && mv edited src/auth.rs

engmem ui "$@"
