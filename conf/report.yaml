# Compare the stored runs: which algorithm is better, where, and whether the difference is real.
#
#   python -m dpgen report                                   print the leaderboard
#   python -m dpgen report file=report.html                  one page, with tests and figures
#   python -m dpgen report algorithm=bgm,kmeans dim=2 metric=nca
#   python -m dpgen report table=leaderboard 'metric=[ari,seconds]' focus=bgm file=results.tex
#
# Keys, with their defaults:
#   file=            .html, .md, .tex, .csv (the leaderboard) or .pdf (the figures)
#   metric=ari       a score such as ami, nca, k_error or brier; seconds; or peak_memory_mb.
#                    A list is shown side by side, and its first ranks
#   focus=           test this algorithm against each other one, and no other pairs
#   table=           only this table: leaderboard, scenarios, tracks, pairs, tuning or settings
#   spread=sd        beside that table's means: sd, interval or none
#   digits=3         of that table's numbers
#   figures=         a folder, which gets a file for each figure
#   figure_format=pdf   or png or svg
#   heat_map=        its two keys, as [alpha,dim]; those with the most values when unset
# <common keys>
#
# Any other key is a filter, which keeps the runs that have one of its values: a key of the
# dataset (alpha=1,2  base=niw  seed='range(0,10)'), algorithm, algorithm.FIELD, preprocess,
# algorithm_seed, given_k, tuned, k_true, dataset, machine or threads.
# With != it drops those runs instead: algorithm!=dbscan.

defaults:
  - _common
  - _self_

file: null
metric: ari
focus: null
table: null
spread: sd
digits: 3
figures: null
figure_format: pdf
heat_map: null
where: {}
