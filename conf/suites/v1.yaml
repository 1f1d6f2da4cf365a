# Suite v1. It is frozen: papers cite it, so any change belongs in a new version.

subsets:
  all: {seeds: 10}
  quick: {seeds: 3, scenarios: [long-tail, high-dim, heavy-tails, rings, bananas, outliers]}

scenarios:
  long-tail:
    tests: The default draw, with a few large clusters and many small ones
    spec: {alpha: 2, n: 500}
  many-clusters:
    tests: About forty clusters, most of them of a few rows
    spec: {alpha: 10, n: 500, dim: 10, base: {_target_: dpgen.Normal, sigma0: auto}}
  power-law:
    tests: Power-law sizes, with dozens of single rows
    spec: {n: 1000, dim: 4, prior: {_target_: dpgen.PitmanYor, alpha: 1, discount: 0.5}}
  high-dim:
    tests: Fifty dimensions, and few rows for a covariance
    spec: {alpha: 2, n: 500, dim: 50, base: {_target_: dpgen.Anisotropic}}
  large:
    tests: More rows, where rare clusters appear and large ones tempt a split
    spec: {alpha: 3, n: 4000, dim: 3, base: {_target_: dpgen.Anisotropic}}
  overlapping:
    tests: Equal clusters that overlap, at a Bayes error of 15%
    spec: {n: 600, dim: 5, prior: {_target_: dpgen.Fixed, k: 6}, bayes_error: 0.15}
  unequal-spread:
    tests: A random finite K, with covariances of very different size
    spec:
      n: 600
      dim: 3
      prior: {_target_: dpgen.MixtureOfFiniteMixtures, alpha: 6}
      base: {_target_: dpgen.NormalInverseWishart, nu: 4, kappa: 0.1}
  groups:
    tests: Groups that share clusters, calibrated by pairwise overlap
    spec: {n: 600, dim: 4, prior: {_target_: dpgen.HDP, alpha: 5, groups: 4}, overlap: 0.01}
  heavy-tails:
    tests: Student's t, whose far rows pass for clusters
    spec: {alpha: 2, n: 800, dim: 3, shape: {_target_: dpgen.StudentT, df: 2.5}, base: {_target_: dpgen.Normal, sigma: 0.5}}
  skewed:
    tests: Lopsided clusters, which Gaussians cut in two
    spec: {n: 1000, prior: {_target_: dpgen.Fixed, k: 5}, shape: {_target_: dpgen.Skewed, skew: 1}}
  flat:
    tests: Filled ellipsoids, with edges and no peak
    spec: {n: 1000, prior: {_target_: dpgen.Fixed, k: 6}, shape: {_target_: dpgen.Uniform}, base: {_target_: dpgen.Anisotropic}}
  rings:
    tests: Rings inside rings, which share their centre
    spec:
      n: 1200
      prior: {_target_: dpgen.Fixed, k: 4}
      shape: {_target_: dpgen.Shell, nest: 2}
      base: {_target_: dpgen.Normal, sigma0: 2}
  spheres:
    tests: Nested hollow spheres of long-tailed sizes
    spec:
      alpha: 2
      n: 1500
      dim: 3
      shape: {_target_: dpgen.Shell, nest: 2, thickness: 0.04}
      base: {_target_: dpgen.Normal, sigma0: 2.5}
  bananas:
    tests: Curved clusters of unequal weight that hook into each other
    spec:
      n: 1000
      dim: 3
      prior: {_target_: dpgen.Fixed, k: 6, weights: dirichlet, alpha: 1}
      shape: {_target_: dpgen.Curved, thickness: 0.1}
      base: {_target_: dpgen.Normal, sigma: 0.6}
  filaments:
    tests: Thin curves through four dimensions
    spec:
      alpha: 2
      n: 1000
      dim: 4
      shape: {_target_: dpgen.Curved, bend: 0.3, thickness: 0.04}
      base: {_target_: dpgen.Normal, sigma: 0.8}
  mixed-shapes:
    tests: Another shape for each cluster
    spec: {n: 1000, dim: 3, prior: {_target_: dpgen.Fixed, k: 8}, shape: {_target_: dpgen.Mixed}, base: {_target_: dpgen.Normal, sigma: 0.5}}
  documents:
    tests: Word counts, which are discrete and sum to a constant
    spec: {alpha: 2, n: 500, dim: 20, shape: {_target_: dpgen.Counts, length: 15}}
  outliers:
    tests: A fifth of the rows belong to no cluster
    spec: {n: 800, prior: {_target_: dpgen.Fixed, k: 6}, outliers: 0.2}
  noise-columns:
    tests: Three columns of signal, turned among four of noise
    spec: {n: 800, dim: 3, prior: {_target_: dpgen.Fixed, k: 5}, noise_dims: 4, rotate: true}
  units:
    tests: Columns whose scales differ a hundredfold
    spec: {alpha: 2, n: 600, dim: 5, base: {_target_: dpgen.Anisotropic}, scales: 100}
  drift:
    tests: Clusters that move as the rows go by, leaving streaks
    spec: {n: 1000, dim: 3, prior: {_target_: dpgen.Fixed, k: 5}, drift: 0.003}
