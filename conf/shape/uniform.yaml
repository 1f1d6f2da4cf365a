_target_: dpgen.Uniform
