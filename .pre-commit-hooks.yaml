- id: devlint
  name: devlint
  description: Find device-handling bugs in PyTorch code.
  entry: devlint check --force-exclude
  language: python
  types_or: [python, jupyter]
  require_serial: true

- id: devlint-fix
  name: devlint --fix
  description: Find device-handling bugs in PyTorch code and apply the safe fixes.
  entry: devlint check --force-exclude --fix
  language: python
  types_or: [python, jupyter]
  require_serial: true
