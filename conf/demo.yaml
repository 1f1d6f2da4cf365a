# Step through the process from the keyboard.
#
#   python -m dpgen demo alpha=5
#
# Enter draws one point, a number draws that many, and x or the end of input quits.
# In the title, #means counts the sticks broken and #clust those that hold a point.
#
# Keys, with their defaults:
#   window=          true for a window, false to draw in the terminal; when unset,
#                    a window if there is a display and nothing is piped
#   alpha=2          concentration: the larger, the more clusters
#   dim=2            1 gives a histogram, and more than 2 a projection
#   base=normal      where clusters lie and how they spread: <base>
#                    fields are set as base.sigma=0.5
#   seed=0           the same settings and seed give the same picture
#   json=false       true prints one JSON object, and nothing else

defaults:
  - _common
  - _process
  - _self_

window: null
