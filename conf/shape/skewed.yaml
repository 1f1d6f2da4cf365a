_target_: dpgen.Skewed
