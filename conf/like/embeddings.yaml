# Sentence embeddings: rows of length 1, in which classes hold a small share of the variance.
name: embeddings
n: 1500
dim: {choice: [256, 384, 384, 512]}
prior:
  name: fixed
  k: {log_uniform: [4, 90]}
  weights: dirichlet
  alpha: {log_uniform: [0.8, 60.0]}
base:
  name: low_rank
  sigma0: {log_uniform: [0.32, 0.9], with: prior.k}  # many classes are narrow ones
  decay0: 0.5
  decay: 0.5
  rank: 8
  noise: 0.9
  variation: 0.1
  topics: 8
shape: {name: student_t, df: 20}
subclusters: 5
subcluster_share: 0.2
subcluster_variation: 0.22
label_noise: {uniform: [0.24, 0.1], with: prior.k}
sphere: true
duplicates: {choice: [0, 0, 0.03]}
