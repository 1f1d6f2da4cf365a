# Tables of measurements: correlated, skewed and rounded columns of about unit variance, in overlapping classes.
name: tables
n: 500
dim: {log_uniform: [4, 36]}
prior:
  name: fixed
  k: {log_uniform: [2, 10]}
  weights: dirichlet
  alpha: {log_uniform: [1.5, 40.0]}
base:
  name: low_rank
  sigma0: {log_uniform: [0.8, 1.9]}
  decay0: {uniform: [0.3, 0.9]}
  decay: 0.9
  rank: 5
  noise: {uniform: [0.25, 0.6]}
  variation: 0.3
shape: {name: student_t, df: 8}
subclusters: 2
subcluster_share: 0.2
warp: 0.3
skewed: {uniform: [0.2, 0.8]}
bounded: 0.15
skew: 0.8
rounded: {choice: [0, 0.1, 0, 0.4]}
duplicates: {choice: [0, 0, 0.02]}
label_noise: {uniform: [0.0, 0.26]}
