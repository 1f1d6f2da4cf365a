_target_: dpgen.NormalInverseWishart
