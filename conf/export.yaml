# Write a dataset as CSV, NPZ, ARFF or clustbench.
#
#   python -m dpgen export data=datasets/FOLDER file=points.csv
#   python -m dpgen export data=datasets/FOLDER format=clustbench file=points
#
# Keys, with their defaults:
#   data=PATH        a stored dataset
#   file=F           what to write, or write over, but not the file that was imported.
#                    CSV and ARFF may end in .gz
#   format=          csv, npz, arff or clustbench; by the extension when unset.
#                    clustbench writes F.data.gz and F.labels0.gz
# <common keys>

defaults:
  - _common
  - _self_

data: null
file: null
format: null
