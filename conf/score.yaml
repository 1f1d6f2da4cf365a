# Score the labels that another program wrote, and store them as a run.
#
#   python -m dpgen score data=datasets/FOLDER labels=answer.csv name=mine
#
# Keys, with their defaults:
#   data=PATH        a stored dataset
#   labels=F         a label for each row: text or CSV, .xlsx, .npy, .parquet, .pa or a
#                    clustbench result
#   column=          the one column to score; each of them when unset
#   name=            of the run, which replaces one so called; the file's name when unset
#   id=              the column that puts the rows in order, or none; found out when unset
#   noise=           the label that means noise, such as 0 for R's dbscan; or [A,B], none or
#                    negative. When unset, negative numbers and the word noise
#   header=          true or false: whether the first row holds names; found out when unset
#   sep=             comma, semicolon, tab, space, bar or a character; found out when unset
#   skip=0           lines to pass over at the top
#   sheet=           the sheet of a workbook, or the array of a .npz or .mat
# <common keys>

defaults:
  - _common
  - _self_

data: null
labels: null
column: null
name: null
id: null
noise: null
header: null
sep: null
skip: null
sheet: null
