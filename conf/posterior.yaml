# Write the soft truth: each row's chances of each true cluster.
#
#   python -m dpgen posterior data=PATH file=soft.parquet
#
# Keys, with their defaults:
#   data=PATH        a generated dataset
#   file=F           the Parquet file to write
#   top=             keep only each row's likeliest few; unset is all, or 5 past 50 clusters
# <common keys>

defaults:
  - _common
  - _self_

data: null
file: null
top: null
