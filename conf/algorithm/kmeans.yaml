_target_: dpgen.evaluation.algorithms.kmeans.KMeans
