"""The Dirichlet process, as a law over cluster locations."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from dpgen.arrays import Floats
from dpgen.checks import set_fields, whole
from dpgen.errors import SpecError
from dpgen.machine import require_memory
from dpgen.model.bases import MAX_DIM, Base
from dpgen.model.bases.normal import Normal
from dpgen.model.measure import Predictive, RandomMeasure
from dpgen.model.priors.dp import DP
from dpgen.model.urn import Seed, chinese_restaurant, generator
from dpgen.plugins import create


@dataclass(frozen=True)
class DirichletProcess:
    """DP(alpha, G0), where G0 is the law of a cluster's location under ``base``.

    For any partition of space, (G(B_1), ..., G(B_r)) is Dirichlet(alpha G0(B_1), ..., alpha G0(B_r)).
    ``base`` is an object or a name, such as ``"niw"``.
    Every ``rng`` is a NumPy Generator, a seed, or None for a fresh one.
    """

    alpha: float = DP.alpha
    base: Base | Predictive = field(default_factory=Normal)
    dim: int = 2

    def __post_init__(self) -> None:
        set_fields(self, alpha=DP(self.alpha).alpha, dim=whole("dim", self.dim, high=MAX_DIM))
        if isinstance(self.base, Predictive):
            if self.base.dim != self.dim:
                raise SpecError(f"dim must be {self.base.dim}, that of the values in the base, got {self.dim}")
        else:
            set_fields(self, base=create("base", self.base))
            self.base.draw(generator(0), 0, self.dim)  # a base checks its settings against dim as it draws

    def draw(self, rng: Seed = None) -> RandomMeasure:
        """A random measure G, which grows as it is sampled."""
        return RandomMeasure(DP(self.alpha), self.base, self.dim, generator(rng))

    def predictive(self, thetas: ArrayLike = ()) -> Predictive:
        """The law of the next draw from G, after ``thetas`` (n, dim): (alpha G0 + their masses) / (alpha + n)."""
        return Predictive.of(self.base, self.dim).updated(self.alpha, self._locations(thetas))

    def posterior(self, thetas: ArrayLike) -> "DirichletProcess":
        """The law of G after the draws ``thetas`` (n, dim): DP(alpha + n, the predictive law)."""
        seen = self._locations(thetas)
        return DirichletProcess(self.alpha + len(seen), self.predictive(seen), self.dim)

    def urn(self, n: int, rng: Seed = None, observed: ArrayLike = ()) -> Floats:
        """(n, dim) draws from the Blackwell-MacQueen urn, which starts with the values ``observed``.

        Each comes from the predictive law of all before it. Together they have the law of
        ``posterior(observed).draw().sample(n)``, with no G ever drawn.
        """
        seen, rng = self._locations(observed), generator(rng)
        require_memory(whole("n", n, low=0), self.dim, "draw fewer at a time")
        tables = chinese_restaurant(self.alpha, n, rng, np.ones(len(seen)))
        opened = max(tables.max(initial=-1) + 1 - len(seen), 0)
        return np.concatenate([seen, Predictive.of(self.base, self.dim).sample(opened, rng)]).take(tables, axis=0)

    def _locations(self, thetas: ArrayLike) -> Floats:
        """As (n, dim). A flat list is n values at dim=1, and one location otherwise."""
        try:
            values = np.asarray(thetas, dtype=float)
        except (TypeError, ValueError):
            raise SpecError(f"thetas must be an array of numbers, of shape (n, {self.dim})") from None
        if values.ndim < 2 and (self.dim == 1 or values.size in (0, self.dim)):
            values = values.reshape(-1, self.dim)
        if values.shape[1:] != (self.dim,):
            raise SpecError(f"thetas must have shape (n, {self.dim}) for dim={self.dim}, got {values.shape}")
        if not np.isfinite(values).all():
            raise SpecError("thetas must be finite, got nan or inf")
        return values
