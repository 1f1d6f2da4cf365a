_target_: dpgen.PitmanYor
