_target_: dpgen.Shell
