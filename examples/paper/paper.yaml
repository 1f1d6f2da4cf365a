# Our method against tuned baselines. Run it with: python -m dpgen study file=paper.yaml

datasets:
  shape: [gaussian, curved]  # a list is swept, so these are two scenarios
  prior: {name: fixed, k: 5}
  bayes_error: 0.01
  n: 300
seeds: 10

algorithms:  # each under the name that the tables show
  Peaks:
    _target_: peaks.Peaks  # the class in peaks.py, which declares its own search space
  HDBSCAN: hdbscan
  Birch:
    _target_: sklearn.cluster.Birch
    n_clusters: null
    search_space:
      threshold: {loguniform: [0.05, 2]}
  mclust:
    run: Rscript mclust.R {input} {output} {models} {shrinkage}
    models: all
    shrinkage: 0
    search_space:
      models: [all, EII, VII, EEE, VVV]
      shrinkage: [0, 0.01, 0.1]
    version: 1  # dpgen cannot see R's packages, so raise this when you upgrade them

tune:  # the same for each algorithm and scenario, on seeds that are never reported
  trials: 10
  seeds: 5  # fewer than the usual 10, to keep the example short
timeout: 60

focus: Peaks
metric: [ari, nca]
include: [paper.tex]
