_target_: dpgen.Mixed
