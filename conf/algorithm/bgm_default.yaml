_target_: dpgen.DefaultBGM
