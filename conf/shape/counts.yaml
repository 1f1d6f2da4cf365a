defaults:
  - override /base@_global_.base: dirichlet

_target_: dpgen.Counts
