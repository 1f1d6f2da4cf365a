_target_: dpgen.evaluation.algorithms.gmm_bic.GaussianMixtureBIC
