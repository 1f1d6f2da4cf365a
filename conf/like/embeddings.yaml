# Sentence embeddings: rows of length 1, in which classes hold a small share of the variance.
name: embeddings
n: 1500
dim: {choice: [384, 320, 384, 448, 384]}
prior:
  name: fixed
  k: {log_uniform: [4, 90]}
  weights: dirichlet
  alpha: {log_uniform: [0.8, 60.0]}
base:
  name: low_rank
  sigma0: {log_uniform: [0.27, 0.72], with: prior.k}  # many classes are narrow ones
  decay0: 0.42
  decay: 0.5
  rank: 8
  noise: 0.92
  variation: 0.08
  topics: 30
shape: {name: student_t, df: 50}
subclusters: 6
subcluster_share: 0.15
subcluster_variation: 0.14
label_noise: {uniform: [0.25, 0.16], with: prior.k}  # broad classes are the most ambiguous
sphere: true
zero_sum: true
duplicates: {choice: [0, 0, 0.03]}
