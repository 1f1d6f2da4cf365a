_target_: dpgen.BGM
