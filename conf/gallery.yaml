# Draw a grid of independent draws of the random measure G.
#
#   python -m dpgen gallery alpha=0.5,2,10 file=gallery.png
#
# Keys, with their defaults:
#   file=F           the picture: .png, .svg or .pdf
#   alpha=2          concentration; several, with commas between, get a row each
#   draws=           for each alpha: 4, or 8 when there is only one
#   n=300            points from each draw
#   dim=2            1 gives a histogram, and more than 2 a projection
#   base=normal      where clusters lie and how they spread: <base>
#                    fields are set as base.sigma=0.5
#   seed=0           the same settings and seed give the same picture
#   json=false       true prints one JSON object, and nothing else

defaults:
  - _common
  - _process
  - _self_

file: null
draws: null
n: 300
