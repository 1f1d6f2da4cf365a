# Rscript mclust.R INPUT OUTPUT MODELS SHRINKAGE
# Gaussian mixtures from the package mclust. BIC chooses the number of clusters and, with "all", the covariance model.
suppressPackageStartupMessages(library(mclust))

arguments <- commandArgs(trailingOnly = TRUE)
X <- read.csv(arguments[1])
models <- if (arguments[3] == "all") NULL else arguments[3]
shrinkage <- as.numeric(arguments[4])
prior <- if (shrinkage > 0) priorControl(shrinkage = shrinkage) else NULL

set.seed(1) # with many rows, mclust starts from a random subset
fit <- Mclust(X, modelNames = models, prior = prior, verbose = FALSE)
writeLines(as.character(fit$classification), arguments[2])
