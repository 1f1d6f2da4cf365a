"""Everything that decides a dataset's contents."""

from collections.abc import Mapping
from dataclasses import dataclass, field, is_dataclass, replace
from typing import Any

from dpgen.checks import number, one_of, set_fields, whole
from dpgen.errors import SpecError
from dpgen.generation.family import Family, family_from, part_of
from dpgen.generation.mixture_file import mixture_from
from dpgen.generation.options import Option, option_defaults, options_from, refuse_idle_keys
from dpgen.model.bases import MAX_DIM, Base
from dpgen.model.given import GivenClusters
from dpgen.model.priors import Prior
from dpgen.model.priors.concentration import expecting, with_alpha
from dpgen.model.shapes import Shape
from dpgen.plugins import arguments_for, create, describe, is_builtin, locate, registered, settings_of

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
    mixture: GivenClusters | None = None
    clusters: float | None = None
    options: tuple[Option, ...] = ()
    """Those that are on, in the order of their effects."""
    like: Family | None = None
    typed: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """The keys that were given beside ``like``."""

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
        return _of_family(self.like, {**self.typed, "seed": seed}) if self.like else replace(self, seed=seed)

    def describe(self) -> dict[str, Any]:
        """The spec under its command-line keys. Of a family's keys, it lists those that were typed over them."""
        every = self.all_keys()
        if not self.like:
            return every
        typed = {"alpha" if key == "prior.alpha" else key for key in self.typed} | {"n", "seed"}
        # An object, or a user's class, brings all its fields.
        groups = {key: value for key, value in self.typed.items() if key in PLUGIN_KEYS}
        objects = [k for k, v in groups.items() if not (isinstance(v, str | dict) and is_builtin(vars(self)[k]))]
        typed |= {key for key in every if ("prior" if key == "alpha" else key.partition(".")[0]) in objects}
        typed |= {key for key in every if key.endswith(".code")}
        # An option that is off at this seed may be on at the next.
        off = option_defaults()
        idle = {key: value for key, value in self.typed.items() if key in off and value != off[key]}
        every = off | idle | every
        family: dict[str, Any] = {"like": self.like.name, "like.hash": self.like.hash}
        if self.like.part:
            family["like.part"] = list(self.like.part)
        return family | {key: value for key, value in every.items() if key in typed}

    def all_keys(self) -> dict[str, Any]:
        """With the values that a family drew for this seed."""
        if self.mixture:
            alpha, law = {}, describe("mixture", self.mixture)
            if self.mixture.order_depends_on(self.value("outliers")):
                law["mixture.revision"] = 2  # a folder without it holds these weights on other components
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
    sizes = {"like": None, "alpha": None, "n": Spec.n, "dim": Spec.dim, "seed": Spec.seed}
    groups = {"prior": "dp", "base": "normal", "shape": "gaussian", "mixture": None, "clusters": None}
    return sizes | groups | option_defaults()


def essentials(description: Mapping[str, Any]) -> dict[str, Any]:
    """A described spec without what is off, so that a new option changes no dataset's hash."""
    if "like" in description:  # a key that turns off what the family turns on matters
        return dict(description)
    defaults = spec_defaults()
    off = {key: defaults[key] for key in ("shape", "clusters", *ALWAYS_DESCRIBED)}
    return {key: value for key, value in description.items() if key not in off or value != off[key]}


def make_spec(**keys: Any) -> Spec:
    """A spec from keys, which may be dotted, as ``base.sigma`` is. None is unset.

    A prior, base or shape is a name, an object, or a dict of fields with or without ``name`` or ``_target_``.
    ``alpha`` is the concentration of whichever prior is chosen.
    """
    like, expected = keys.pop("like", None), keys.pop("like.hash", None)
    family = None if like is None else family_from(like)
    if family and keys.get("like.part") is not None:
        family = part_of(family, keys.pop("like.part"))
    typed = flat_keys(keys)
    spec = _spec(typed) if family is None else _of_family(family, typed)
    if spec.like and expected is not None and str(expected) != spec.like.hash:
        raise SpecError(f"like={spec.like.name} has changed: its hash is {spec.like.hash}, not {expected}")
    if not spec.like:
        refuse_idle_keys(typed, spec.options)
    return spec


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
            flat |= {f"{key}.{name}": item for name, item in fields.items()}
        else:
            flat[key] = value
    # A field's None is a value, such as that of base.nu.
    return {key: value for key, value in (flat | dotted).items() if value is not None or "." in key}


def _of_family(family: Family, typed: dict[str, Any]) -> Spec:
    """The family's keys for this seed, without those that the typed ones replace."""
    if any(key.partition(".")[0] == "mixture" for key in typed):
        raise SpecError("like cannot go with mixture=, which lists the clusters itself")
    keys, over = flat_keys(family.keys(whole("seed", typed.get("seed", 0), low=0))), dict(typed)
    for group in ("prior", "base", "shape"):
        if group in typed and not _is_choice(group, typed[group], keys.get(group)):
            keys = {key: value for key, value in keys.items() if key.partition(".")[0] != group}
    if "clusters" in typed and "prior.k" in keys.keys() - typed.keys():
        over["prior.k"] = round(number("clusters", over.pop("clusters"), 1))
    replaced = {"alpha", "prior.alpha", "clusters"} if over.keys() & {"alpha", "prior.alpha", "clusters"} else set()
    if typed.get("prior.weights", "dirichlet") != "dirichlet":
        replaced |= {"prior.alpha"} if isinstance(typed["prior.weights"], str) else {"prior.alpha", "prior.k"}
    spec = _spec({key: value for key, value in keys.items() if key not in replaced} | over)
    return replace(spec, like=family, typed=over)


def _is_choice(group: str, typed: Any, name: Any) -> bool:
    """Whether a name or a ``_target_`` that was typed is the family's own, whose fields then stay."""
    if isinstance(typed, dict):
        return locate(group, typed["_target_"]) is registered(group).get(name)
    return isinstance(typed, str) and typed == name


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
