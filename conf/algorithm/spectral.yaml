_target_: dpgen.evaluation.algorithms.spectral.Spectral
