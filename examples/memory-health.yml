# Keeps one comment on each pull request up to date with the memories that it changes or
# breaks, and fails if it makes one outdated.
# Copy it to .github/workflows/, and set the variable ENGMEM_GIT_URL to where you get engmem.
name: Memory health

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: memory-health-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  health:
    runs-on: ubuntu-latest
    env:
      ENGMEM_MODEL: none
      BASE: ${{ github.event.pull_request.base.sha }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false

      - name: Install engmem
        env:
          ENGMEM_GIT_URL: ${{ vars.ENGMEM_GIT_URL }}
        run: cargo install --locked --git "$ENGMEM_GIT_URL" engmem

      - name: Check the memories
        # Exit 1 means that something is stale, which is for the comment and fails nothing.
        run: engmem health --since "$BASE" --markdown > "$RUNNER_TEMP/health.md" || test $? = 1

      - name: Comment
        # A pull request from a fork has no token that may comment. It still gets the annotations.
        if: github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          ISSUES: repos/${{ github.repository }}/issues
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("<!-- MEMORY-HEALTH -->"))) | .id'
          id=$(gh api --paginate "$ISSUES/$NUMBER/comments" --jq "$ours" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$ISSUES/comments/$id" --field body=@"$RUNNER_TEMP/health.md"
          elif grep -q '^### ' "$RUNNER_TEMP/health.md"; then
            gh api --silent "$ISSUES/$NUMBER/comments" --field body=@"$RUNNER_TEMP/health.md"
          fi

      - name: Fail if the change makes a memory outdated
        # `--fail-on doubtful` is stricter.
        run: engmem health --since "$BASE" --format github --fail-on outdated
