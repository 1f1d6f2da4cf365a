#   out=datasets     the root folder for all that is stored
#   workers=         cores to use; all when unset
#   json=false       true prints one JSON object a line, and nothing else

defaults:
  - _hydra
  - _self_

out: datasets
workers: null
json: false
