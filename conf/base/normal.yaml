_target_: dpgen.Normal
