"""Everything that decides a dataset's contents."""

from collections.abc import Mapping
from dataclasses import dataclass, is_dataclass, replace
from typing import Any

from dpgen.checks import number, one_of, set_fields, whole
from dpgen.errors import SpecError
from dpgen.generation.mixture_file import mixture_from
from dpgen.generation.options import Option, option_defaults, options_from
from dpgen.model.bases import MAX_DIM, Base
from dpgen.model.given import Given
from dpgen.model.priors import Prior
from dpgen.model.priors.concentration import expecting, with_alpha
from dpgen.model.shapes import Shape
from dpgen.plugins import arguments_for, create, describe, settings_of

GENERATOR_VERSION = 1
"""Part of every dataset's hash. Raise it with any change to the numbers that a spec gives."""

MAX_ROWS = 10**13
PLUGIN_KEYS = ("prior", "base", "shape", "mixture")
"""The keys that have fields."""
ALWAYS_DESCRIBED = ("bayes_error", "overlap", "outliers", "noise_dims", "scales", "rotate", "drift")
"""The options that a JSON line lists even when they are off."""


@dataclass(frozen=True, kw_only=True)
class Spec:
    """``make_spec`` makes one from keys."""

    n: int = 500
    dim: int = 2
    seed: int = 0
    prior: Prior
    base: Base
    shape: Shape
    mixture: Given | None = None
    clusters: float | None = None
    options: tuple[Option, ...] = ()
    """Those that are on, in the order of their effects."""

    def __post_init__(self) -> None:
        set_fields(
            self,
            dim=whole("dim", self.dim, high=MAX_DIM),
            n=whole("n", self.n, high=MAX_ROWS),
            seed=whole("seed", self.seed, low=0),
        )
        if self.mixture and not self.shape.continuous:
            raise SpecError("a shape of counts cannot go with mixture=, whose clusters are continuous")
        if self.mixture and (key := self.shape.moves_clusters):
            raise SpecError(f"{key} moves clusters, so it cannot go with mixture=, which lists their means")
        self.shape.check(self.base, self.dim)
        for option in self.options:
            option.check(self)
        if self.clusters is not None:
            rows = max(1, round(self.n * (1 - self.value("outliers"))))
            clusters = number("clusters", self.clusters, 1, rows)
            set_fields(self, clusters=clusters, prior=expecting(self.prior, clusters, rows))

    @property
    def columns(self) -> int:
        return self.dim + sum(option.added_columns() for option in self.options)

    def value(self, key: str) -> Any:
        """Of an option's key."""
        return next((vars(option)[key] for option in self.options if key in vars(option)), option_defaults()[key])

    def with_seed(self, seed: int) -> "Spec":
        return replace(self, seed=seed)

    def describe(self) -> dict[str, Any]:
        """The spec under its command-line keys."""
        if self.mixture:
            alpha, law = {}, describe("mixture", self.mixture)
        else:
            law = describe("prior", self.prior) | describe("base", self.base)
            alpha = {"alpha": law.pop("prior.alpha")} if "prior.alpha" in law else {}
        sizes = {"n": self.n, "dim": self.dim, "seed": self.seed}
        options = {"clusters": self.clusters} | {key: self.value(key) for key in ALWAYS_DESCRIBED}
        for option in self.options:
            options |= settings_of(option)
        return alpha | sizes | law | describe("shape", self.shape) | options


def spec_defaults() -> dict[str, Any]:
    """Every top-level key, with its default. None is unset."""
    sizes = {"alpha": None, "n": Spec.n, "dim": Spec.dim, "seed": Spec.seed}
    groups = {"prior": "dp", "base": "normal", "shape": "gaussian", "mixture": None, "clusters": None}
    return sizes | groups | option_defaults()


def essentials(description: Mapping[str, Any]) -> dict[str, Any]:
    """A described spec without what is off, so that a new option changes no dataset's hash."""
    defaults = spec_defaults()
    off = {key: defaults[key] for key in ("shape", "clusters", *ALWAYS_DESCRIBED)}
    return {key: value for key, value in description.items() if key not in off or value != off[key]}


def make_spec(**keys: Any) -> Spec:
    """A spec from keys, which may be dotted, as ``base.sigma`` is. None is unset.

    A prior, base or shape is a name, an object, or a dict of fields with or without ``name`` or ``_target_``.
    ``alpha`` is the concentration of whichever prior is chosen.
    """
    return _spec(flat_keys(keys))


def spec_from_keywords(keys: dict[str, Any]) -> Spec:
    """``make_spec`` for Python callers, whose prior object carries its own alpha."""
    if keys.get("alpha") is not None and not isinstance(keys.get("prior"), str | Mapping | None):
        raise SpecError("alpha= is shorthand for prior=dpgen.DP(alpha); beside prior=, give alpha to the prior")
    return make_spec(**keys)


def flat_keys(keys: Mapping[str, Any]) -> dict[str, Any]:
    """The keys that are set, with each group's choice under the group and each of its fields under a dotted key."""
    known, flat, dotted = spec_defaults(), {}, {}
    for key, value in keys.items():
        group, dot, _ = key.partition(".")
        one_of("key", group, known)
        if dot and group not in PLUGIN_KEYS:
            raise SpecError(f"unknown key '{key}': {group} has no fields")
        if dot:
            dotted[key] = value
        elif isinstance(value, Mapping) and key in PLUGIN_KEYS:
            fields = dict(value)
            if "_target_" in fields:
                flat[key] = {"_target_": fields.pop("_target_")}
            elif key != "mixture":
                flat[key] = fields.pop("name", None)
            flat |= {f"{key}.{name}": field for name, field in fields.items()}
        else:
            flat[key] = value
    # A field's None is a value, such as that of base.nu.
    return {key: value for key, value in (flat | dotted).items() if value is not None or "." in key}


def _spec(keys: dict[str, Any]) -> Spec:
    defaults = spec_defaults()
    shape = _plugin("shape", keys, defaults["shape"])
    parts = {key: keys[key] for key in ("n", "dim", "seed", "clusters") if key in keys}
    if any(key.partition(".")[0] == "mixture" for key in keys):
        return Spec(**parts | _given(keys), shape=shape, options=options_from(keys))
    if "alpha" in keys and "clusters" in keys:
        raise SpecError("give alpha or clusters, not both: clusters chooses alpha")
    if "prior.alpha" in keys and keys.keys() & {"alpha", "clusters"}:
        raise SpecError("prior.alpha cannot go with alpha or clusters, which set it too")
    prior, base = _plugin("prior", keys, defaults["prior"]), _plugin("base", keys, shape.default_base)
    prior = with_alpha(prior, keys["alpha"]) if "alpha" in keys else prior
    return Spec(**parts, prior=prior, base=base, shape=shape, options=options_from(keys))


def _fields(group: str, keys: dict[str, Any]) -> dict[str, Any]:
    return {key.removeprefix(f"{group}."): value for key, value in keys.items() if key.startswith(f"{group}.")}


def _plugin(group: str, keys: dict[str, Any], default: str) -> Any:
    choice, fields = keys.get(group, default), _fields(group, keys)
    if isinstance(choice, str | dict):
        return create(group, ({"name": choice} if isinstance(choice, str) else choice) | fields)
    plugin = create(group, choice)
    if fields and not is_dataclass(plugin):
        raise SpecError(f"{group}.{next(iter(fields))} cannot be set on an object; give it to the object itself")
    return replace(plugin, **arguments_for(group, type(plugin), fields)) if fields else plugin


def _given(keys: dict[str, Any]) -> dict[str, Any]:
    """The parts of a spec that ``mixture=`` decides."""
    for key in keys:
        if key.partition(".")[0] in ("alpha", "clusters", "prior", "base"):
            raise SpecError(f"{key} cannot go with mixture=, which lists the clusters itself")
    choice, fields = keys.get("mixture", {}), _fields("mixture", keys)
    if fields and not isinstance(choice, dict):
        raise SpecError("give mixture=FILE or fields such as mixture.means=, not both")
    mixture = mixture_from(choice | fields if fields else choice)
    if keys.get("dim", mixture.dim) != mixture.dim:
        raise SpecError(f"dim={keys['dim']} does not match the mixture, whose means have {mixture.dim} coordinates")
    return {"mixture": mixture, "prior": mixture.prior, "base": mixture, "dim": mixture.dim}
