# Figures in the plane or in space: curves, rings, filled regions and blobs, with a least gap between them.
name: shapes
n: 1000
dim: {choice: [2, 2, 2, 2, 2, 2, 2, 3]}
prior: {name: fixed, weights: dirichlet, alpha: {log_uniform: [4.0, 100.0]}}
base: {name: normal, sigma0: 0}
shape: {name: tubes}
variants:
  - prior.k: {log_uniform: [2, 4]}  # curves and rings
    shape: {length: 155, bend: 3, rings: {choice: [0, 1, 0.5]}, variation: 0.9, gap: {log_uniform: [5.5, 14.0]}}
  - prior.k: {log_uniform: [8, 35]}  # many blobs
    shape: {length: 1.5, rings: 0, variation: 1, gap: {log_uniform: [2.8, 7.0]}}
  - prior.k: {log_uniform: [2, 8]}  # filled regions
    shape: {length: 65, width: 10, bend: 1.5, rings: 0.1, variation: 0.7, gap: {log_uniform: [3.0, 8.0]}}
    outliers: {choice: [0, 0.08]}
  - prior.k: {log_uniform: [2, 5]}  # a few clusters that touch
    shape: {length: 4.5, bend: 1.5, rings: 0, variation: 1.5, gap: {log_uniform: [2.2, 6.5]}}
  - prior.k: {log_uniform: [2, 5]}  # large and small figures, some of which cross
    shape: {length: 110, width: 2, bend: 3, rings: 0.5, variation: 1.5, gap: {choice: [0, 6, 0, 8, 10]}}
    outliers: {choice: [0, 0, 0.08]}
