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
  sigma0: {log_uniform: [0.3, 0.95], with: prior.k}  # many classes are narrow ones
  decay0: 0.45
  decay: 0.35
  rank: 8
  noise: 0.5
  variation: 0.12
  topics: 8
shape: {name: student_t, df: 30}
subclusters: 4
subcluster_share: 0.35
subcluster_variation: 0.2
sphere: true
duplicates: {choice: [0, 0, 0.03]}
