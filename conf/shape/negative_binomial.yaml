defaults:
  - override /base@_global_.base: low_rank

_target_: dpgen.NegativeBinomial
