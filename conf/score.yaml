# Score the labels that another program wrote, and store them as a run.
#
#   python -m dpgen score data=datasets/FOLDER labels=answer.csv name=mine
#
# Keys, with their defaults:
#   data=PATH        a stored dataset
#   labels=F         a label for each row: text or CSV, .xlsx, .npy, .parquet, .pa or a
#                    clustbench result. A column called id puts the rows in order.
#                    Negative numbers and the word noise mean noise
#   column=          the one column to score; each of them when unset
#   name=            of the run, which replaces one so called; the file's name when unset
# <common keys>

defaults:
  - _common
  - _self_

data: null
labels: null
column: null
name: null
