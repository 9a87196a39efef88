# Reports what each pull request makes untrue in the documents and the memories, and fails if
# something is outdated. Copy it to .github/workflows/, and replace OWNER with the account that
# publishes your engmem.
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
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/engmem@v0.3.0
