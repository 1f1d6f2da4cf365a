"""Choosing a prior's concentration from the number of clusters that it should give."""

import dataclasses
import math
from functools import singledispatch
from typing import Any

from dpgen.errors import SpecError
from dpgen.model.laws import ALPHA_RANGE
from dpgen.model.priors import Concentrated, Prior
from dpgen.plugins import name_of, settings_of


@singledispatch
def alpha_range(prior: Prior) -> tuple[float, float]:
    """The least and the greatest alpha. A prior with narrower bounds registers them."""
    return ALPHA_RANGE


def with_alpha(prior: Any, alpha: float) -> Concentrated:
    if "alpha" not in settings_of(prior):
        raise SpecError(f"prior={name_of(prior)} has no concentration, so alpha and clusters do not apply")
    return dataclasses.replace(prior, alpha=alpha)


def expecting(prior: Prior, clusters: float, n: int) -> Prior:
    """The prior with the alpha at which ``clusters`` clusters are expected among n rows."""
    from scipy.optimize import brentq

    least, most = alpha_range(prior)
    shift = least - 1e-9 if least < 0 else 0.0  # the search is in logs, of something positive

    def at(log_alpha: float) -> Concentrated:
        # Rounded, so that the last bits of exp and log do not reach the dataset's hash.
        return with_alpha(prior, float(f"{math.exp(log_alpha) + shift:.10g}"))

    def excess(log_alpha: float) -> float:
        return at(log_alpha).expected_clusters(n) - clusters

    low, high = math.log(least - shift), math.log(most)
    under, over = excess(low), excess(high)
    for end, miss in ((low, under), (high, over)):
        if abs(miss) <= 1e-12 * clusters:
            return at(end)
    if not under < 0 < over:
        span = f"from {under + clusters:.6g} to {over + clusters:.6g}"
        raise SpecError(f"clusters must be {span} for prior={name_of(prior)} at n={n:,}, got {clusters:g}")
    return at(brentq(excess, low, high, xtol=1e-11, maxiter=500))
