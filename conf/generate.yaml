# Write a dataset as Parquet, with its ground truth.
#
#   python -m dpgen generate alpha=2 n=1e6 dim=8
#
# Keys, with their defaults:
# <dataset keys>
# <common keys>

defaults:
  - _common
  - _dataset
  - _self_
