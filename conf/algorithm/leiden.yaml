_target_: dpgen.evaluation.algorithms.leiden.Leiden
