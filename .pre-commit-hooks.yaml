- id: engmem-check
  name: engmem check
  description: Finds the claims in AGENTS.md, README and other documents that this commit makes outdated.
  # This runs the installed engmem, since any other language would have pre-commit compile it.
  language: system
  entry: engmem check
  args: [--since, HEAD]
  # A change to any file can make a document wrong, and so can deleting one.
  always_run: true
  pass_filenames: false
