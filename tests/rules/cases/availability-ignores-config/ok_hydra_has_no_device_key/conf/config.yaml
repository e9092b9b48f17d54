defaults:
  - data: small
rate: 0.1
