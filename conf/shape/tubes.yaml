_target_: dpgen.Tubes
