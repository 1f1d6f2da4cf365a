# Run a whole comparison from one YAML file, and write its report.
#
#   python -m dpgen study file=paper.yaml dry_run=true     check the file, and count the fits
#   python -m dpgen study file=paper.yaml                  run it, or resume it
#
# The report goes into paper_report/, with all that a co-author needs to run the study again.
# A short file:
#
#   datasets: {like: tables, n: [300, 1000]}
#   seeds: 10
#   algorithms:
#     Ours: {_target_: ours.Method}
#     HDBSCAN: hdbscan
#   tune: 20
#   focus: Ours
#
# Keys, with their defaults:
#   file=PATH        the study. Paths inside it start from its folder
#   dry_run=false    true runs nothing
# <common keys>

defaults:
  - _common
  - _self_

file: null
dry_run: false
