# Generate data that resemble a real dataset, class by class.
#
#   python -m dpgen twin data=PATH
#   python -m dpgen twin data=PATH repeats=5 -m algorithm=bgm,hdbscan,gmm_bic
#   python -m dpgen twin data=PATH truth=kmeans truth.n_clusters=5
#
# Keys, with their defaults:
#   data=PATH        an imported dataset
#   truth=           where the classes come from: labels, or an algorithm, whose fields are truth.FIELD=;
#                    when unset, the labels if the data have some, and dpmm if not
#   n=               rows; as many as the real data when unset
#   seed=0 repeats=1 each seed draws other rows from the same mixture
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
truth: null
n: null
seed: 0
repeats: 1
file: null
algorithm: null
preprocess: null
timeout: null
