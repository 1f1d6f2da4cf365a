#   like=            data that behave like real ones; any key below may be typed over them:
#                    <like>
#   alpha=2          concentration: the larger, the more clusters
#   clusters=        in place of alpha: the number of clusters to expect
#   n=500 dim=2      rows and dimensions
#   seed=0           the same settings and seed give the same data
#   repeats=1        how many seeds, counting up from seed
#   prior=dp         the clusters' sizes: <prior>
#   base=normal      where clusters lie and how they spread: <base>
#   shape=gaussian   <shape>
#                    fields are set as base.sigma=0.5 or prior.discount=0.5
#   mixture=FILE     in place of prior and base: YAML with means, covariances, weights
#   difficulty=1     every cluster is so many times wider
#   bayes_error=     widen or narrow the clusters until the best classifier errs so often
#   overlap=         or until their mean pairwise overlap is this
#   outliers=0       share of rows that belong to no cluster
#   noise_dims=0     extra columns without signal
#   scales=1         ratio of the widest column's scale to the narrowest's
#   rotate=false     turn the data at random
#   drift=0          distance that each cluster moves with every row
#   subclusters=0    concentration of a Dirichlet process inside each cluster, with
#                    subcluster_share=0.5 and subcluster_variation=0
#   label_noise=0    share of a cluster's rows that are drawn from its neighbours
#   warp=0           bend the space
#   skewed=0         share of the columns with a long tail, of up to skew=1; also bounded=0
#   rounded=0        share of the columns with levels=5 whole numbers; also categorical=0
#   sphere=false     rows of length 1
#   zero_sum=false   rows that sum to 0
#   duplicates=0     share of rows that repeat an earlier one
#   shards= shard=   split the dataset into so many parts, and write just this one

defaults:
  - _spec  # the fields of dpgen.generation.spec.Spec, with their defaults
  - like: null
  - prior: dp
  - base: normal
  - shape: gaussian
  - _self_

repeats: 1
shard: null
shards: null
