_target_: dpgen.evaluation.algorithms.mean_shift.MeanShift
