# Compare the stored runs: which algorithm is better, where, and whether the difference is real.
#
#   python -m dpgen report                                   print the leaderboard
#   python -m dpgen report file=report.html                  one page, with tests and figures
#   python -m dpgen report algorithm=bgm,kmeans dim=2 metric=nca
#
# Keys, with their defaults:
#   file=            .html, .md, .tex, .csv (the leaderboard) or .pdf (the figures)
#   metric=ari       ari, ami, nmi, nca, accuracy, pair_precision, pair_recall, outlier_precision,
#                    outlier_recall, k_recovered, k_error, seconds or peak_memory_mb
#   heat_map=        its two keys, as [alpha,dim]; those with the most values when unset
# <common keys>
#
# Any other key is a filter, which keeps the runs that have one of its values: a key of the
# dataset (alpha=1,2  base=niw  seed='range(0,10)'), algorithm, algorithm.FIELD, algorithm_seed,
# given_k, k_true, dataset or machine.

defaults:
  - _common
  - _self_

file: null
metric: ari
heat_map: null
where: {}
