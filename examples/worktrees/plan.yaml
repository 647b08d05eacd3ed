# Each task gets a worktree and a branch of its own, in the repository that this file lies in.
tasks:
  - key: greet
    title: Write the greeting
    workspace: worktree
    check: sh greet.sh Ada | grep 'Hello, Ada'

  - key: part
    title: Write the farewell
    workspace: worktree

  - key: license
    title: Add a license
    workspace: worktree

  - key: readme
    title: List the files in the README
    after: [greet, part, license]
    workspace: worktree
    review: true
