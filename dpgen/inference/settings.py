"""Every setting that shapes the estimator's answer.

``python -m benchmarks estimator_ablation`` changes them one at a time, and prints what each change costs.
"""

# Columns
MAX_FULL_COLUMNS = 64
"""Wider data are modelled as low rank plus noise, unless all columns together predict better."""
MAX_RANK = 40
BLUR = 0.45
"""The noise that is added to a discrete column during the fit, as a share of its usual jump."""

# The search for components
STARTS = 3
MAX_ROUNDS = 40
MIN_GAIN = 3.0
"""The rise in log predictive density that counts as progress."""
OVERLAP_PENALTY = 0.125
"""The share of two components' label entropy that does not count in favour of keeping them apart."""
NARROWER = 0.6
"""A factor on the covariance, for a second climb where clusters crowd."""
DRAWS = 20
"""The most partitions that are averaged."""

# Many rows
FIRST_ROWS = 1000
LATER_ROWS = 5000
"""Of a later sample, drawn evenly from all rows."""
UNEXPLAINED_ROWS = 2000
"""Of a later sample, drawn from the rows that no component explains."""
ROWS_PER_COMPONENT = (8, 50)
"""The least that a later sample takes from a component: if there are very many, and if there are few."""
EM_FACTOR = 6
"""The final estimates rest on a sample this many times larger."""

# Whether the components are distinct Gaussians
MAX_LOG_DISPERSION = 0.1
"""How far the spread of the rows' distances from their components may differ from a Gaussian's, in logs."""
MAX_CLUMPING = 3.5
"""By how many standard errors rows may lie nearer to each other than Gaussian rows would."""
MIN_EXCESS_NU = 1.0
"""With nu below dim plus this, the components' covariances are so unlike that their prior has no mean."""
MIN_OVERLAP = 0.03
"""Two components touch if they share this much of the larger one's rows."""
MAX_TOUCHING = {"shared": 0.95, "few columns": 0.75, "many columns": 0.6}
"""The share of rows whose component may touch another. Gaussians crowd most easily in few columns,
and one covariance for all of them speaks against pieces."""
MAX_KAPPA = 0.15
"""Above it, components lie about as far apart as they are wide, and touch by chance."""

# Joining components
MAX_DENSITY_COLUMNS = 3
"""Up to here, neighbours measure the density well enough for valleys alone to part clusters."""
NEIGHBOURS = 10
"""For communities and for contact. The width of a boundary is measured with twice as many, and density with thrice."""
MAX_EDGE = 3.0
"""An edge is dropped if it is this many times longer than the edges of the row that it leads to."""
ONE_WAY_WEIGHT = 0.2
"""A factor on the weight of an edge whose ends are not mutual neighbours."""
MIN_CONDUCTANCE = 0.12
"""In many columns, a group joins a larger one that takes this share of its edges."""
SIZE_POWER = 0.3
"""The share that it takes falls with this power of the larger group's size."""
CLUSTER_PENALTY = 0.2
"""What each cluster takes off the sum of the rows' silhouettes."""
MAX_CHANCE_DEPTH = 1.35
"""A valley deeper than 1 parts two clusters. Within an isolated body, one of up to this depth is put down to chance."""
GAP = 4.0
"""How much lower the log density counts along an edge whose ends are not mutual neighbours."""
VALLEY_WEIGHTS = (0.65, 0.25, 0.3, 0.1)
"""In a valley's depth: the fall in density, the narrowing, the contrast of the two peaks, and the smaller size."""
SIZE_WEIGHT = 0.2
"""With ``n_clusters`` given, how much sooner a small group is joined than a large one."""
