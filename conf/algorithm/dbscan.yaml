_target_: dpgen.evaluation.algorithms.dbscan.DBSCAN
