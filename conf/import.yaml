# Make a dataset from real data.
#
#   python -m dpgen import file=iris.csv label=species
#   python -m dpgen import file=s1.txt labels=s1.pa
#
# Keys, with their defaults:
#   file=F           CSV, TSV or a table parted by spaces, .xlsx, .parquet, .arff, .npy,
#                    .npz, or clustbench's x.data.gz, which finds x.labels0.gz
#   labels=          a separate file of true classes, in any form that score takes
#   label=           the column of true classes, or last, or none; when unset, one
#                    called label, class or the like
#   columns=         the features, as [A,B]; all but the classes and ids when unset.
#                    Without a header, columns are called x0, x1, ...
#   missing=refuse   drop leaves out the rows with missing or infinite values
#   header=          true or false: whether the first row holds names; found out when unset
#   decimal=point    comma reads 1,5 as 1.5
# <common keys>

defaults:
  - _common
  - _self_

file: null
labels: null
label: null
columns: null
missing: null
header: null
decimal: null
