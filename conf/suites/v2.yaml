# Suite v2. It is frozen: papers cite it, so any change belongs in a new version.

subsets:
  all: {seeds: 10}
  quick: {seeds: 2}

# The shipped tuned scores had so many trials. A track is tuned on so many seeds of each of its scenarios.
tuning: {trials: 10, seeds: 2}

scenarios:
  shapes-curves:
    track: shapes
    tests: Curves and rings
    spec: {like: shapes, like.part: [1, 5]}
  shapes-blobs:
    track: shapes
    tests: Many round clusters
    spec: {like: shapes, like.part: [2, 5]}
  shapes-regions:
    track: shapes
    tests: Filled regions, some with background noise
    spec: {like: shapes, like.part: [3, 5]}
  shapes-touching:
    track: shapes
    tests: A few clusters that touch
    spec: {like: shapes, like.part: [4, 5]}
  shapes-crossing:
    track: shapes
    tests: Large and small figures, some of which cross
    spec: {like: shapes, like.part: [5, 5]}
  tables-few:
    track: tables
    tests: Tables of measurements, with few classes
    spec: {like: tables, like.part: [1, 3]}
  tables-some:
    track: tables
    tests: Tables of measurements, with some classes
    spec: {like: tables, like.part: [2, 3]}
  tables-many:
    track: tables
    tests: Tables of measurements, with many classes
    spec: {like: tables, like.part: [3, 3]}
  signals-few:
    track: signals
    tests: Images and recordings, with few classes
    spec: {like: signals, like.part: [1, 3]}
  signals-some:
    track: signals
    tests: Images and recordings, with some classes
    spec: {like: signals, like.part: [2, 3]}
  signals-many:
    track: signals
    tests: Images and recordings, with many classes
    spec: {like: signals, like.part: [3, 3]}
  cells-few:
    track: cells
    tests: Single-cell counts, with few classes
    spec: {like: cells, like.part: [1, 3]}
  cells-some:
    track: cells
    tests: Single-cell counts, with some classes
    spec: {like: cells, like.part: [2, 3]}
  cells-many:
    track: cells
    tests: Single-cell counts, with many classes
    spec: {like: cells, like.part: [3, 3]}
  embeddings-few:
    track: embeddings
    tests: Text embeddings, with few classes
    spec: {like: embeddings, like.part: [1, 3]}
  embeddings-some:
    track: embeddings
    tests: Text embeddings, with some classes
    spec: {like: embeddings, like.part: [2, 3]}
  embeddings-many:
    track: embeddings
    tests: Text embeddings, with many classes
    spec: {like: embeddings, like.part: [3, 3]}
  long-tail:
    track: long-tail
    tests: The default draw, with a few large clusters and many small ones
    spec: {alpha: 2, n: 500}
  many-clusters:
    track: long-tail
    tests: About forty clusters, most of them of a few rows
    spec: {alpha: 10, n: 500, dim: 10, base: {name: normal, sigma0: auto}}
  power-law:
    track: long-tail
    tests: Power-law sizes, with dozens of single rows
    spec: {n: 1000, dim: 4, prior: {name: pitman_yor, alpha: 1, discount: 0.5}}
  large:
    track: long-tail
    tests: More rows, where rare clusters appear and large ones tempt a split
    spec: {alpha: 3, n: 4000, dim: 3, base: anisotropic}
