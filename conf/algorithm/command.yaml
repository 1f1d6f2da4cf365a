_target_: dpgen.Command
