# Draw a dataset: its true clusters, and a run's prediction beside them.
#
#   python -m dpgen plot data=datasets/FOLDER file=plot.png
#
# Keys, with their defaults:
#   data=PATH        a stored dataset
#   file=F           the picture: .png, .svg or .pdf
#   run=             an algorithm's name or a folder in the dataset's runs/;
#                    the latest finished run when unset, and none for the truth alone
#   points=20000     of more rows than this, a random sample is drawn
# <common keys>

defaults:
  - _common
  - _self_

data: null
file: null
run: null
points: null
