# Make a dataset from real data.
#
#   python -m dpgen import file=iris.csv label=species
#   python -m dpgen import file=s1.txt labels=s1.pa
#   python -m dpgen import 'file=tables/*.npz'
#
# Keys, with their defaults:
#   file=F           CSV, TSV or a table parted by spaces, .xlsx, .parquet, .arff, .npy, .npz,
#                    .mat, .h5ad, .lrn or clustbench's x.data.gz. A folder or a pattern
#                    makes a dataset of each file
#   labels=          a separate file of true classes, in any form that score takes; or [F,G]
#   label=           the column of true classes, or first, last or none; or [A,B] for
#                    several labellings. When unset, one called label, class or the like
#   columns=         the features, as [A,B]; all but the classes and ids when unset.
#                    Without a header, columns are called x0, x1, ...
#   id=              the column that names the rows, or none; found out when unset
#   noise=           the class that marks outliers, or [A,B], none or negative; when unset,
#                    negative numbers and the word noise
#   categories=refuse  for a column of text: onehot makes a 0/1 feature of each value, and
#                    drop leaves it out
#   missing=refuse   drop leaves out the rows with missing or infinite values
#   header=          true or false: whether the first row holds names; found out when unset
#   sep=             comma, semicolon, tab, space, bar or a character; found out when unset
#   skip=0           lines to pass over at the top
#   sheet=           the sheet of a workbook, or the array of a .npz, .mat or .h5ad
#   decimal=point    comma reads 1,5 as 1.5
# <common keys>

defaults:
  - _common
  - _self_

file: null
labels: null
label: null
columns: null
id: null
noise: null
categories: null
missing: null
header: null
sep: null
skip: null
sheet: null
decimal: null
