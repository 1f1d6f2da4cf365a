_target_: dpgen.StudentT
