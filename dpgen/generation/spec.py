"""Everything that decides a dataset's contents."""

from dataclasses import dataclass, field, fields
from typing import Any

from dpgen.checks import flag, number, one_of, set_fields, whole
from dpgen.errors import SpecError
from dpgen.model.bases import MAX_DIM, Base
from dpgen.model.bases.dirichlet import Dirichlet
from dpgen.model.bases.normal import Normal
from dpgen.model.difficulty import SMALLEST_TARGET
from dpgen.model.given import GivenMixture
from dpgen.model.priors import Prior
from dpgen.model.priors.concentration import expecting, with_alpha
from dpgen.model.priors.dp import DP
from dpgen.model.shapes import Shape
from dpgen.model.shapes.counts import Counts
from dpgen.model.shapes.gaussian import Gaussian
from dpgen.model.shapes.mixed import Mixed
from dpgen.plugins import describe, name_of

GENERATOR_VERSION = 1
"""Part of every dataset's hash. Raise it with any change to the numbers that a spec gives."""

MAX_ROWS = 10**13
MAX_TRANSFORMED_DIM = 2000


@dataclass(frozen=True, kw_only=True)
class Spec:
    n: int = 500
    dim: int = 2
    seed: int = 0
    prior: Prior = field(default_factory=DP)
    base: Base = field(default_factory=Normal)
    shape: Shape | Mixed | Counts = field(default_factory=Gaussian)
    mixture: GivenMixture | None = None
    clusters: float | None = None
    bayes_error: float | None = None
    overlap: float | None = None
    outliers: float = 0.0
    noise_dims: int = 0
    scales: float = 1.0
    rotate: bool = False
    drift: float = 0.0

    def __post_init__(self) -> None:
        set_fields(self, dim=whole("dim", self.dim, high=MAX_DIM))
        set_fields(
            self,
            n=whole("n", self.n, high=MAX_ROWS),
            seed=whole("seed", self.seed, low=0),
            outliers=number("outliers", self.outliers, 0, 0.99),
            noise_dims=whole("noise_dims", self.noise_dims, 0, MAX_DIM - self.dim),
            scales=number("scales", self.scales, 1, 1e12),
            rotate=flag("rotate", self.rotate),
            drift=number("drift", self.drift, 0),
        )
        for key in ("bayes_error", "overlap"):
            if getattr(self, key) is not None:
                set_fields(self, **{key: number(key, getattr(self, key), SMALLEST_TARGET, 1)})
        self._check_plugins()
        self._check_combination()
        if self.clusters is not None:
            rows = max(1, round(self.n * (1 - self.outliers)))
            clusters = number("clusters", self.clusters, 1, rows)
            set_fields(self, clusters=clusters, prior=expecting(self.prior, clusters, rows))

    def _check_plugins(self) -> None:
        kinds: Any = (("prior", Prior, "DP"), ("base", Base, "Normal"), ("shape", Shape | Mixed | Counts, "Shell"))
        for key, kind, example in kinds:
            if not isinstance(plugin := getattr(self, key), kind) or isinstance(plugin, type):
                raise SpecError(f"{key} must be an object such as dpgen.{example}(), got {plugin!r}")

    def _check_combination(self) -> None:
        counts = isinstance(self.shape, Counts)
        if counts != isinstance(self.base, Dirichlet):
            other = "mixture=" if self.mixture else f"base={name_of(self.base)}"
            raise SpecError(
                f"shape={name_of(self.shape)} cannot go with {other}: counts and base=dirichlet need each other"
            )
        if counts and self.dim < 2:
            raise SpecError("shape=counts needs dim of 2 or more: it is the number of words")
        for key in ("bayes_error", "overlap", "noise_dims", "scales", "rotate", "drift"):
            if counts and getattr(self, key) != OPTIONS[key]:
                raise SpecError(f"{key} cannot go with shape=counts, whose rows must stay counts")
        if self.mixture and getattr(self.shape, "nest", 1) > 1:
            raise SpecError("shape.nest moves clusters, so it cannot go with mixture=; list equal means there instead")
        if self.bayes_error and self.overlap:
            raise SpecError("give bayes_error or overlap, not both: each chooses the clusters' spread")
        if (self.rotate or self.scales > 1) and self.columns > MAX_TRANSFORMED_DIM:
            raise SpecError(f"rotate and scales take at most {MAX_TRANSFORMED_DIM:,} columns, got {self.columns:,}")
        if self.scales > 1 and self.columns == 1:
            raise SpecError("scales is a ratio between columns, and there is only one")

    @property
    def columns(self) -> int:
        return self.dim + self.noise_dims

    def describe(self) -> dict[str, Any]:
        """The spec under its command-line keys."""
        if self.mixture:
            alpha, law = {}, describe("mixture", self.mixture)
        else:
            law = describe("prior", self.prior) | describe("base", self.base)
            alpha = {"alpha": law.pop("prior.alpha")} if "prior.alpha" in law else {}
        sizes = {"n": self.n, "dim": self.dim, "seed": self.seed}
        return alpha | sizes | law | describe("shape", self.shape) | {key: getattr(self, key) for key in OPTIONS}


_NAMES = [entry.name for entry in fields(Spec)]
OPTIONS = {entry.name: entry.default for entry in fields(Spec)[_NAMES.index("clusters") :]}
"""The keys that are off by default, with that default."""


def essentials(description: dict[str, Any]) -> dict[str, Any]:
    """A described spec without what is off, so that a new option changes no dataset's hash."""
    off = OPTIONS | {"shape": Gaussian.name}
    return {key: value for key, value in description.items() if key not in off or value != off[key]}


def make_spec(alpha: float | None = None, **options: Any) -> Spec:
    """A spec from keywords, where ``alpha`` is the concentration of whichever prior is chosen."""
    for key in options:
        one_of("key", key, ["alpha", *_NAMES])
    options = {key: value for key, value in options.items() if value is not None}
    if "mixture" in options:
        return Spec(**options | _from_mixture(options | ({} if alpha is None else {"alpha": alpha})))
    if isinstance(options.get("shape"), Counts):
        options.setdefault("base", Dirichlet())
    if alpha is not None:
        if "clusters" in options:
            raise SpecError("give alpha or clusters, not both: clusters chooses alpha")
        options["prior"] = with_alpha(options.get("prior", DP()), alpha)
    return Spec(**options)


def _from_mixture(options: dict[str, Any]) -> dict[str, Any]:
    for key in ("alpha", "clusters", "prior", "base"):
        if key in options:
            raise SpecError(f"{key} cannot go with mixture=, which lists the clusters itself")
    mixture = options["mixture"]
    if not isinstance(mixture, GivenMixture):
        mixture = GivenMixture.from_fitted(mixture)
    if options.get("dim", dim := mixture.means.shape[1]) != dim:
        raise SpecError(f"dim={options['dim']} does not match the mixture, whose means have {dim} coordinates")
    return {"mixture": mixture, "prior": mixture.prior, "base": mixture, "dim": dim}


def spec_from_keywords(options: dict[str, Any]) -> Spec:
    """``make_spec`` for Python callers, whose prior carries its own alpha."""
    if options.get("alpha") is not None and options.get("prior") is not None:
        raise SpecError("alpha= is shorthand for prior=dpgen.DP(alpha); beside prior=, give alpha to the prior")
    return make_spec(**options)
