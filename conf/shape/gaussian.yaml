_target_: dpgen.Gaussian
