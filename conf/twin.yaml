# Generate labelled data that resemble a real dataset.
#
#   python -m dpgen twin data=PATH
#   python -m dpgen twin data=PATH repeats=5 -m algorithm=bgm,hdbscan,gmm_bic
#
# Keys, with their defaults:
#   data=PATH        an imported dataset; its labels, if any, are not used
#   n=               rows; as many as the real data when unset
#   seed=0 repeats=1 each seed draws another twin from the posterior
#   file=            the side-by-side picture; in the twin's folder when unset
#   algorithm=       also run this on each twin: <algorithm>
#   preprocess=      steps before the algorithm, as [standardize,pca]
#   timeout=         seconds after which a fit is stopped
# <common keys>

defaults:
  - _common
  - _self_
  - algorithm: null

data: null
n: null
seed: 0
repeats: 1
file: null
algorithm: null
preprocess: null
timeout: null
