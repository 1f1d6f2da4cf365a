# dpgen draws data from a Dirichlet-process mixture, stores it with its ground truth,
# clusters it, and shows how close the answer came to the best possible one.
#
# Usage: python -m dpgen [command] key=value ... [-m]
#
#   python -m dpgen alpha=2 n=500                  generate, cluster and score
#   python -m dpgen clusters=12 dim=10 base=anisotropic
#   python -m dpgen -m alpha=0.5,2,10 repeats=5    a sweep, ending in one table
#   python -m dpgen generate n=1e6                 only write the dataset
#
# Keys, with their defaults:
# <dataset keys>
#   data=PATH        in place of all the above: a stored dataset
#   algorithm=bgm    <algorithm>
#                    fields are set as algorithm.n_components=50
#                    your own: algorithm._target_=module.Class, or
#                    algorithm=command algorithm.run='Rscript fit.R {input} {output}'
#   preprocess=      steps before the algorithm, as [standardize,pca]
#   tune=            also tune the algorithm, with so many trials on other data
#   timeout=         seconds after which a fit is stopped
#   plot=false       true also saves a picture of the answer beside the truth
# <common keys>
#
# Other commands, each with its own --help:
# <commands>
#
# Options:
#   -m               run every combination of comma-separated values or range(0,10);
#                    add hydra/launcher=joblib to run them side by side
#   --config-name F  start from your own config file, F.yaml
#   --config-dir D   also look in D for your own YAML files; --config-path D looks there first
#   --cfg job        print the settings and stop; also hydra or all, and --resolve
#   --info           print which files the settings come from, and stop
#
# Exit status: 0 when all is done, 1 when a run failed, 2 for bad input.

defaults:
  - _common
  - _dataset
  - algorithm: bgm
  - _self_

data: null
preprocess: null
tune: null
timeout: null
plot: false
