_target_: dpgen.LowRank
