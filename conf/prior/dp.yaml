_target_: dpgen.DP
