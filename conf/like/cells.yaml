# Single-cell RNA: overdispersed counts of genes, in related cell types that each vary within.
name: cells
n: 500
dim: {choice: [800, 1000, 1200]}
prior:
  name: fixed
  k: {log_uniform: [4, 20]}
  weights: dirichlet
  alpha: {log_uniform: [1.0, 10.0]}
base:
  name: low_rank
  sigma0: {log_uniform: [0.2, 0.5]}
  sigma: 0.18
  decay0: {uniform: [0.2, 0.9]}
  decay: 0.8
  rank: 4
  noise: 0.02
  variation: 0.3
  topics: 6
  sparsity: 0.8
shape:
  name: negative_binomial
  depth: {log_uniform: [1.0, 8.0]}
  depth_variation: 0.55
subclusters: 6
subcluster_share: 0.99
label_noise: {uniform: [0.0, 0.14]}
