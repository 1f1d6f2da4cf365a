"""Everything that decides a dataset's contents."""

from dataclasses import dataclass, field, fields
from typing import Any

from dpgen.checks import number, one_of, settle, whole
from dpgen.errors import SpecError
from dpgen.model.bases import Base
from dpgen.model.bases.normal import Normal
from dpgen.model.priors import Prior
from dpgen.model.priors.concentration import expecting, with_alpha
from dpgen.model.priors.dp import DP
from dpgen.plugins import describe

GENERATOR_VERSION = 1
"""Part of every dataset's hash. Raise it with any change to the numbers that a spec gives."""

MAX_ROWS = 10**13
MAX_DIM = 100_000


@dataclass(frozen=True, kw_only=True)
class Spec:
    n: int = 500
    dim: int = 2
    seed: int = 0
    clusters: float | None = None
    prior: Prior = field(default_factory=DP)
    base: Base = field(default_factory=Normal)

    def __post_init__(self) -> None:
        settle(
            self,
            n=whole("n", self.n, high=MAX_ROWS),
            dim=whole("dim", self.dim, high=MAX_DIM),
            seed=whole("seed", self.seed, low=0),
        )
        for key, kind, example in (("prior", Prior, "DP"), ("base", Base, "Normal")):
            if not isinstance(plugin := getattr(self, key), kind) or isinstance(plugin, type):
                raise SpecError(f"{key} must be an object such as dpgen.{example}(), got {plugin!r}")
        if self.clusters is not None:
            clusters = number("clusters", self.clusters, 1, self.n)
            settle(self, clusters=clusters, prior=expecting(self.prior, clusters, self.n))

    def describe(self) -> dict[str, Any]:
        """The spec under its command-line keys. An option that is off is left out."""
        prior = describe("prior", self.prior)
        alpha = {"alpha": prior.pop("prior.alpha")} if "prior.alpha" in prior else {}
        options = {"clusters": self.clusters}
        sizes = {"n": self.n, "dim": self.dim, "seed": self.seed}
        return alpha | sizes | prior | describe("base", self.base) | {k: v for k, v in options.items() if v}


def make_spec(alpha: float | None = None, **options: Any) -> Spec:
    """A spec from keywords, where ``alpha`` is the concentration of whichever prior is chosen."""
    for key in options:
        one_of("key", key, ["alpha", *(entry.name for entry in fields(Spec))])
    options = {key: value for key, value in options.items() if value is not None}
    if alpha is not None:
        if "clusters" in options:
            raise SpecError("give alpha or clusters, not both: clusters chooses alpha")
        options["prior"] = with_alpha(options.get("prior", DP()), alpha)
    return Spec(**options)


def spec_from_keywords(options: dict[str, Any]) -> Spec:
    """``make_spec`` for Python callers, whose prior carries its own alpha."""
    if options.get("alpha") is not None and options.get("prior") is not None:
        raise SpecError("alpha= is shorthand for prior=dpgen.DP(alpha); beside prior=, give alpha to the prior")
    return make_spec(**options)
