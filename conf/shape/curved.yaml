_target_: dpgen.Curved
