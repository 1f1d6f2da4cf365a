_target_: dpgen.HDP
