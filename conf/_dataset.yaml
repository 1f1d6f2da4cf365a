#   alpha=2          concentration: the larger, the more clusters
#   clusters=        in place of alpha: the number of clusters to expect
#   n=500 dim=2      rows and dimensions
#   seed=0           the same settings and seed give the same data
#   repeats=1        how many seeds, counting up from seed
#   base=normal      where clusters lie and how they spread: <base>
#                    fields are set as base.sigma=0.5

defaults:
  - _spec  # the fields of dpgen.generation.spec.Spec, with their defaults
  - base: normal
  - _self_

repeats: 1
