"""The default estimator, `adaptive`: Shapley values by Bayesian quadrature with a Gaussian process.

`kernel` is the prior over games, `tuning` fits its parameters, and `posterior` gives the values and
their errors in closed form (Rasmussen and Williams, Gaussian Processes for Machine Learning,
chapters 2 and 5). `design` picks the next subsets. `hints` supplies a prior mean from a local
model's attention, and `screening` takes over where only a few units matter.

The priors were set on recorded games of real models; docs/benchmarks.md says which.
"""
