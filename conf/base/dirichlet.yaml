_target_: dpgen.Dirichlet
