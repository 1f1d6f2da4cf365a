_target_: dpgen.Sheet
