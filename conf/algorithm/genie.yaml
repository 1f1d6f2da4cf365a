_target_: dpgen.evaluation.algorithms.genie.Genie
