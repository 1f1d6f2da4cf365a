# Images and recordings as principal components: each class lies along a curved sheet.
name: signals
n: 1200
dim: {choice: [40, 50, 64]}
prior:
  name: fixed
  k: {log_uniform: [6, 26]}
  weights: dirichlet
  alpha: {log_uniform: [20.0, 200.0]}
base:
  name: low_rank
  sigma0: {log_uniform: [0.52, 1.3]}
  decay0: 0.55
  decay: 0.45
  rank: 20
  noise: 0.3
  variation: 0.3
  topics: 5
  aligned: true
shape:
  name: sheet
  dims: {log_uniform: [1, 8]}
  bend: 0.7
  noise: {log_uniform: [0.3, 0.6], with: shape.dims}
subclusters: 1
subcluster_share: 0.3
subcluster_variation: 0.15
label_noise: {uniform: [0.02, 0.2]}
