_target_: dpgen.Fixed
