"""What a run fits: preprocessing steps and an algorithm, under a name."""

import inspect
import pickle
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from dpgen.checks import one_of
from dpgen.errors import SpecError
from dpgen.evaluation import dependencies
from dpgen.evaluation.algorithms import Algorithm, CannotRun
from dpgen.evaluation.algorithms.foreign import adapt
from dpgen.evaluation.algorithms.kmeans import KMeans
from dpgen.evaluation.measurement import Package
from dpgen.evaluation.records import AlgorithmRecord, Tuning, now
from dpgen.evaluation.steps import Step
from dpgen.fingerprint import Snapshot, is_importable, is_library
from dpgen.generation.dataset import Dataset
from dpgen.plugins import (
    arguments_for,
    construct,
    create,
    is_builtin,
    locate,
    name_of,
    parameters_of,
    registered,
    settings_of,
)
from dpgen.storage.runs import has_other_versions

DEFAULT_ALGORITHM = "bgm"


@dataclass(frozen=True, eq=False)
class Pipeline:
    """It looks at code and files once, so make a new one for each call by the user."""

    algorithm: Algorithm
    steps: tuple[Step, ...] = ()
    name: str | None = None
    """What tables call it, if not the algorithm's own name."""
    version: str | None = None
    """The user's word that what dpgen cannot see has not changed."""
    search_space: Any = None
    """The user's, in place of the algorithm's own."""
    fixed: frozenset[str] = frozenset()
    """The parameters that the user set by name. Tuning leaves them out of the algorithm's own search space."""
    is_trial: bool = False
    tuning: Tuning | None = None
    tuned_from: AlgorithmRecord | None = None
    """With ``tuning``: the algorithm before it, which is what tables show."""
    chose_steps: bool = False
    """The user gave ``preprocess=``, perhaps as none."""
    default_steps: tuple[str, ...] = ()
    """Those that the dataset brings. They are part of the problem, and so not of the algorithm's identity."""
    created: str = field(default_factory=now)
    _looked_up: dict[Any, Any] = field(default_factory=dict, repr=False)
    """Shared with the copies that tuning makes."""
    _with_steps: dict[tuple[str, ...], "Pipeline"] = field(default_factory=dict, init=False, repr=False)

    def on(self, data: Dataset) -> "Pipeline":
        """With the dataset's default steps, unless the user chose others."""
        if not (names := tuple(data.default_preprocess)):
            return self
        if names not in self._with_steps:
            steps = self.steps if self.chose_steps else tuple(create("step", name) for name in names)
            self._with_steps[names] = replace(self, steps=steps, default_steps=names)
        return self._with_steps[names]

    @cached_property
    def record(self) -> AlgorithmRecord:
        """All that is known before a fit."""
        record = self.algorithm.describe()
        depends_on, unseen = dict(record.depends_on), record.unseen
        for step in self.steps:
            depends_on[f"step {name_of(step)}"] = dependencies.code_version(type(step))
            depends_on |= dependencies.package_versions(*step.libraries)
        if record.kind == "python" or not all(map(is_builtin, self.steps)):
            snapshot = Snapshot((self.algorithm, self.steps))
            depends_on |= dependencies.snapshot_versions(snapshot)
            unseen = unseen or dependencies.unseen_in(snapshot)
        if self.version is not None:
            depends_on["version"] = self.version
        preprocess = tuple({"name": name_of(step)} | settings_of(step) for step in self.steps)
        if self.default_steps:
            preprocess = (preprocess or ({"name": "none"},)) if self.chose_steps else ()
        record = self.tuned_from or record
        return replace(
            record, name=self.name or record.name, preprocess=preprocess, depends_on=depends_on, unseen=unseen
        )

    @cached_property
    def package(self) -> Package | str:
        """Or why it cannot be pickled."""
        import cloudpickle

        snapshot = Snapshot((self.algorithm, self.steps))
        modules = sorted(filter(is_importable, snapshot.modules))
        try:
            for name in snapshot.modules.intersection(sys.modules).difference(modules):
                if not is_library(name):
                    cloudpickle.register_pickle_by_value(sys.modules[name])
            pickled = cloudpickle.dumps((self.algorithm, self.steps, snapshot.bindings))
        except Exception as error:
            return str(error)
        builtins = [step for step in self.steps if is_builtin(step)]
        watched = self.record.kind == "python" or len(builtins) < len(self.steps)
        parts = [self.algorithm, *builtins] if self.record.kind == "builtin" else builtins
        if "sklearn" in snapshot.packages:  # its first fit takes some 15 ms longer, which built-ins are spared too
            parts = [*parts, KMeans()]
        return Package(pickled, tuple(modules), pickle.dumps(parts), frozenset(snapshot.texts) if watched else None)

    def check_size(self, n: int, dim: int) -> None:
        if absent := [name for name, version in self.record.packages.items() if version == dependencies.ABSENT]:
            raise CannotRun(
                f'it needs {" and ".join(absent)}: pip install {" ".join(absent)}, or ".[baselines]" in dpgen\'s folder'
            )
        self.algorithm.check_size(n, dim)

    def is_current(self, depends_on: Mapping[str, str]) -> bool:
        """Whether everything that a fit once used is still the same."""
        for key in depends_on.keys() - self.record.depends_on.keys() - self._looked_up.keys():
            self._looked_up[key] = dependencies.current_version(key)
        known = {**self._looked_up, **self.record.depends_on}
        return all(known[key] == version for key, version in depends_on.items())

    def has_other_versions(self, run: Path) -> bool:
        """It looks once for all the datasets in one folder."""
        if (key := (run.absolute().parents[2], run.parent.name, run.name[:-8])) not in self._looked_up:
            self._looked_up[key] = has_other_versions(run)
        return self._looked_up[key]


def as_pipeline(
    algorithm: Any = None, *, name: str | None = None, preprocess: Any = None, version: Any = None
) -> Pipeline:
    """From a built-in's name, an estimator, a function, or a config node.

    A node is ``{"name": "kmeans", "n_init": 1}``, or has a ``_target_``; its ``name`` is then what tables call it.
    A node may also hold a ``version``, and a ``search_space`` for tuning.
    """
    if isinstance(algorithm, Pipeline):
        return algorithm
    space, fields = None, {}
    if algorithm is None or isinstance(algorithm, str):
        algorithm = {"name": DEFAULT_ALGORITHM if algorithm is None else algorithm}
    if isinstance(algorithm, Mapping):
        fields = dict(algorithm)
        if "_target_" in fields:
            target = locate("algorithm", fields.pop("_target_"))
        elif "name" in fields:
            target = registered("algorithm")[one_of("algorithm", fields.pop("name"), registered("algorithm"))]
        else:
            raise SpecError("algorithm needs a _target_, such as sklearn.cluster.Birch")
        name, space = fields.pop("name", None) or name, fields.pop("search_space", None)
        if "version" not in (parameters_of(target) or ()):  # else it is the target's own setting
            version = fields.pop("version", version)
        arguments = arguments_for("algorithm", target, fields)
        is_adapter = inspect.isclass(target) and Algorithm in target.__mro__
        algorithm = construct("algorithm", target, arguments) if is_adapter else adapt(target, arguments)
    elif Algorithm not in type(algorithm).__mro__:
        algorithm = adapt(algorithm)
    listed = preprocess if isinstance(preprocess, list | tuple) else [preprocess]
    steps = tuple(create("step", step, key="preprocess") for step in listed if step not in (None, "none"))
    name, version = (None if text is None else str(text) for text in (name, version))
    return Pipeline(algorithm, steps, name, version, space, frozenset(fields), chose_steps=preprocess is not None)
