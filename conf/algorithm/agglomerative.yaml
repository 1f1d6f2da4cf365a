_target_: dpgen.evaluation.algorithms.agglomerative.Agglomerative
