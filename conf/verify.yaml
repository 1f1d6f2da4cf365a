# Check a dataset and its stored runs against their checksums.
#
#   python -m dpgen verify data=datasets/FOLDER
#
# A damaged file is named, and the exit status is then 2.
#
# Keys, with their defaults:
#   data=PATH        a stored dataset
# <common keys>

defaults:
  - _common
  - _self_

data: null
