# Run an algorithm over the frozen suite, and rank it among the built-in ones.
#
#   python -m dpgen suite subset=quick
#   python -m dpgen suite algorithm=command algorithm.run='Rscript fit.R {input} {output}'
#
# Keys, with their defaults:
#   algorithm=bgm    <algorithm>; or your own, as for the main command
#   version=v1       which suite
#   subset=all       or quick, which takes under a minute
#   scenario=        only this one
#   metric=ari       or ami, nca, accuracy
#   file=            also save the leaderboard and its tests, as .md, .tex or .csv
#   preprocess=      steps before the algorithm, as [standardize,pca]
#   tune=            also tune the algorithm, with so many trials on other data
#   timeout=120      seconds after which a fit is stopped
# <common keys>

defaults:
  - _common
  - algorithm: bgm
  - _self_

version: v1
subset: all
scenario: null
metric: ari
file: null
preprocess: null
tune: null
timeout: 120
