_target_: dpgen.Anisotropic
