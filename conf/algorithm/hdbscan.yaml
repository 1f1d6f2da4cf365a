_target_: dpgen.evaluation.algorithms.hdbscan.HDBSCAN
