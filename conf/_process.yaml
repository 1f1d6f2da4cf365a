# The keys of a DirichletProcess. Here and in the commands that use them, null keeps the library's default.

defaults:
  - base: normal
  - _self_

alpha: null
dim: 2
seed: 0
