#   out=datasets     the root folder for all that is stored
#   workers=         threads; all cores when unset
#   json=false       true prints one JSON object a line, and nothing else

defaults:
  - _self_
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

out: datasets
workers: null
json: false

hydra:
  output_subdir: null
  sweep:
    subdir: .
