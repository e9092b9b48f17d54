defaults:
  - _self_
  - trainer: small
  - override hydra/launcher: basic
rate: 0.1
