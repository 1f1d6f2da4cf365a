# List the stored runs, or remove those that newer code has superseded.
#
#   python -m dpgen runs
#   python -m dpgen runs prune=true
#
# Keys, with their defaults:
#   prune=false      true removes the superseded runs and trials; never a dataset,
#                    and never labels that were given to score
# <common keys>

defaults:
  - _common
  - _self_

prune: false
