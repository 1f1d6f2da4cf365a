_target_: dpgen.evaluation.algorithms.dpmm.DPMM
