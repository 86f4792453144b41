- &hook
  id: waypost
  name: waypost
  description: Check AI-agent workflow files, with a waypost that is built from this repository.
  language: rust
  entry: waypost lint --skip-unrecognized
  files: (?i)\.(ya?ml|json|rb|md|sh|ps1|bat|zip)$
  # A folder of states is then checked once, however many of its files changed.
  require_serial: true

- <<: *hook
  id: waypost-system
  description: Check AI-agent workflow files, with the waypost on your PATH.
  language: system
