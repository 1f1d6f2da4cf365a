# Film the process, point by point, as a GIF.
#
#   python -m dpgen animate alpha=5 file=process.gif
#
# Keys, with their defaults:
#   file=F           the film: .gif
#   alpha=2          concentration: the larger, the more clusters
#   n=100            points
#   frames=100       at most; with more points than frames, the film speeds up
#   fps=5            frames a second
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
n: 100
frames: null
fps: null
