"""Inferring a Dirichlet-process mixture of Gaussians from the rows alone."""
