name: engmem
description: Reports the documents and memories that a change has made untrue.
branding:
  icon: book-open
  color: blue

inputs:
  since:
    description: Report only what has broken since this commit, which by default is where the pull request leaves its base branch. If it is empty, everything is reported.
    default: ${{ github.event.pull_request.base.sha }}
  fail-on:
    description: The outlook that fails the job, which is `outdated`, `doubtful` or `never`.
    default: outdated
  token:
    description: The token that writes the comment. If it is empty, there is no comment.
    default: ${{ github.token }}
  comment-author:
    description: The login that the token writes as, by which the action finds its own comment again.
    default: github-actions[bot]
  install-from:
    description: The address or folder of a release's files. By default it is this action's own release.
    default: ""

runs:
  using: composite
  steps:
    - name: Install engmem, unless it is on the PATH
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INSTALL_FROM: ${{ inputs.install-from }}
      run: '"$GITHUB_ACTION_PATH/packaging/action/install.sh"'

    - name: Check the documents and the memories
      shell: bash
      env:
        SINCE: ${{ inputs.since }}
        FAIL_ON: ${{ inputs.fail-on }}
        TOKEN: ${{ inputs.token }}
        COMMENT_AUTHOR: ${{ inputs.comment-author }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        BASE_SHA: ${{ github.event.pull_request.base.sha }}
        HEAD_SHA: ${{ github.event.pull_request.head.sha }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: '"$GITHUB_ACTION_PATH/packaging/action/report.sh"'
