# Run an algorithm over the frozen suite, and rank it among the built-in ones.
#
#   python -m dpgen suite subset=quick
#   python -m dpgen suite algorithm=command algorithm.run='Rscript fit.R {input} {output}'
#
# Keys, with their defaults:
#   algorithm=bgm    <algorithm>; or your own, as for the main command
#   version=v2       which suite: v1 or v2
#   subset=all       or quick, which takes under a minute
#   track=           only shapes, tables, signals, cells, embeddings or long-tail
#   seed=0           the first seed; fresh draws seeds that nobody has seen. Scores ship for 0 alone
#   scenario=        only this one
#   metric=ari       or ami, nca, accuracy
#   file=            also write the report: .html, .md, .tex, .csv or .pdf
#   preprocess=      steps before the algorithm, as [standardize,pca]
#   tune=            also tune the algorithm, with so many trials on other data
#   timeout=120      seconds after which a fit is stopped
# <common keys>

defaults:
  - _common
  - algorithm: bgm
  - _self_

version: v2
subset: all
track: null
seed: 0
scenario: null
metric: ari
file: null
preprocess: null
tune: null
timeout: 120
