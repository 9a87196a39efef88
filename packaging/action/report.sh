#!/usr/bin/env bash
# The GitHub Action's second step: runs `check` and `health`, and shows what they find as
# annotations, in the step summary and in one comment. action.yml describes the variables.
set -euo pipefail
export ENGMEM_MODEL=none
: "${BASE_SHA:=$SINCE}" "${HEAD_SHA:=none}" "${DEFAULT_BRANCH:=}"
marker='<!-- MEMORY-HEALTH -->'
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

refuse() {
    echo "::error::$1"
    exit 2
}

case $FAIL_ON in
    outdated | doubtful) gate=$FAIL_ON ;;
    never) gate=outdated ;;
    *) refuse "fail-on must be outdated, doubtful or never" ;;
esac
# The event's base can lag behind its branch, and would blame the pull request for what that has gained since.
commit_of() { git rev-parse --quiet --verify "$1^{commit}"; }
if [ -n "$PULL_REQUEST" ] && [ -n "$SINCE" ] && [ "$SINCE" = "$BASE_SHA" ]; then
    if [ "$(commit_of HEAD^2)" = "$HEAD_SHA" ]; then
        SINCE=$(commit_of HEAD^1)
    else
        SINCE=$(commit_of "refs/remotes/origin/${GITHUB_BASE_REF:-}") || SINCE=$BASE_SHA
    fi
fi

# A job's checkout has no origin/HEAD to tell the default branch by.
if [ -n "$DEFAULT_BRANCH" ] && ! git config engmem.defaultBranch >/dev/null; then
    count=${GIT_CONFIG_COUNT:-0}
    export "GIT_CONFIG_KEY_$count=engmem.defaultBranch" "GIT_CONFIG_VALUE_$count=$DEFAULT_BRANCH" GIT_CONFIG_COUNT=$((count + 1))
fi

if [ -n "$SINCE" ] && ! git cat-file -e --end-of-options "$SINCE^{commit}"; then
    refuse "The commit to compare with is not in this clone. Give actions/checkout 'fetch-depth: 0'."
fi

# Exit 1 is a finding. A higher code is a failure, which must never look like a clean report.
has_finding=false has_failed=false
report() {
    local code=0
    engmem "$@" ${SINCE:+--since "$SINCE"} --format github || true
    engmem "$@" ${SINCE:+--since "$SINCE"} --format markdown >"$work/$1.md" 2>/dev/null || code=$?
    engmem "$@" ${SINCE:+--since "$SINCE"} --format job-summary >>"$GITHUB_STEP_SUMMARY" 2>/dev/null || true
    echo >>"$GITHUB_STEP_SUMMARY"
    if [ $code = 1 ]; then has_finding=true; fi
    if [ $code -gt 1 ]; then
        has_failed=true
        printf '\n### engmem %s failed\n\nThe log of this job has the cause.\n' "$1" | tee -a "$GITHUB_STEP_SUMMARY" >>"$work/$1.md"
    fi
}
report health --fail-on "$gate"
report check

# A comment holds 65,536 characters, so each report gets as many whole sections as fit in half of it.
shortened() {
    LC_ALL=C awk '
        function flush() { size += length(section); if (size < 31000) printf "%s", section; section = "" }
        /^### / { flush() }
        !/^<!-- .* -->$/ { section = section $0 "\n" }
        END { flush(); if (size >= 31000) print "The rest is in the summary of this job."; print "" }
    ' "$1"
}

github() {
    curl --fail --silent --show-error --max-time 30 --oauth2-bearer "$TOKEN" \
        --header 'Accept: application/vnd.github+json' "${@:2}" "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues/$1"
}

comment() {
    local page=0 id='' count=100
    while [ -z "$id" ] && [ "$count" = 100 ]; do
        github "$PULL_REQUEST/comments?per_page=100&page=$((++page))" >"$work/page.json" || return
        count=$(jq -j length "$work/page.json") || return
        id=$(jq -j --arg author "$COMMENT_AUTHOR" --arg marker "$marker" \
            'first(.[] | select(.user.login == $author and (.body | startswith($marker))) | .id)' "$work/page.json")
    done
    { echo "$marker" && shortened "$work/health.md" && shortened "$work/check.md"; } | jq -Rs '{body: .}' >"$work/body.json"
    # A clean report starts no comment, but it does replace an earlier one.
    if [ -n "$id" ]; then
        github "comments/$id" --request PATCH --data-binary "@$work/body.json"
    elif grep -q '^### ' "$work"/*.md; then
        github "$PULL_REQUEST/comments" --data-binary "@$work/body.json"
    fi
}

if [ -n "$PULL_REQUEST" ] && [ -n "$TOKEN" ] && ! comment >/dev/null; then
    echo "::notice::No comment was written, so see the job's summary. A comment needs 'pull-requests: write', which a fork never has."
fi

if $has_failed; then exit 2; fi
if $has_finding && [ "$FAIL_ON" != never ]; then exit 1; fi
