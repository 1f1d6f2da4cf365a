"""A run as frozen records: the dataset, the algorithm, the fit and the scores."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from dpgen.evaluation.scores import Scores
from dpgen.fingerprint import digest
from dpgen.generation.origin import DatasetRecord, Twin

Status = Literal["ok", "failed", "timeout", "skipped"]

MARKS = {
    "given_k": ("*", "was given the true number of clusters"),
    "at_home": ("^", "fitted the twin whose truth it is scored against"),
}
"""The sign after an algorithm's name, and its legend, wherever a table shows such a run."""

SAME_METHOD = {
    "bgm_default": "bgm",
    "kmeans_silhouette": "kmeans",
    "dpgen.DirichletProcessMixture": "dpmm",
    "genieclust.Genie": "genie",
    "hdbscan.HDBSCAN": "hdbscan",
    "sklearn.cluster.AgglomerativeClustering": "agglomerative",
    "sklearn.cluster.DBSCAN": "dbscan",
    "sklearn.cluster.HDBSCAN": "hdbscan",
    "sklearn.cluster.KMeans": "kmeans",
    "sklearn.cluster.MeanShift": "mean_shift",
    "sklearn.cluster.MiniBatchKMeans": "kmeans",
    "sklearn.cluster.SpectralClustering": "spectral",
    "sklearn.mixture.BayesianGaussianMixture": "bgm",
    "sklearn.mixture.GaussianMixture": "gmm_bic",
}
"""Other ways to run a built-in's method. A twin that one of them fitted favours them all."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


@dataclass(frozen=True, kw_only=True)
class Search:
    """How an algorithm is to be tuned."""

    trials: int
    """The budget. The first trial is the algorithm as it was given."""
    seeds: int = 10
    """How many datasets are generated to tune on, for each setting of the dataset keys. With fewer, tuning often
    chooses worse than the defaults: see benchmarks/tuning.py."""
    metric: str = "ari"
    space: Mapping[str, Any] | None = None
    """The ``search_space`` that the user gave in place of the algorithm's own."""


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """What a search chose for one dataset, and on which other data."""

    parameters: Mapping[str, Any]
    """The chosen values. Empty if no trial beat the first."""
    seeds: tuple[int, ...] = ()
    """Of the datasets that were generated to tune on."""
    datasets: tuple[str, ...] = ()
    """The folder names of all that it was tuned on."""
    curve: tuple[float, ...] = ()
    """The best mean score on those after each trial. It ends before the budget if every setting has been tried."""
    space: Mapping[str, Any] = field(default_factory=dict)
    """What the trials were drawn from, at this dataset's size."""
    unfinished: int = 0
    """How many of the trials' fits failed, timed out or were skipped. Each counted as 0."""

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Tuning":
        values: dict[str, Any] = {key: tuple(it) if isinstance(it, list) else it for key, it in fields.items()}
        return cls(**values)


@dataclass(frozen=True, kw_only=True)
class AlgorithmRecord:
    """An algorithm with its effective settings, and the version of all that it ran on."""

    name: str
    kind: Literal["builtin", "python", "program", "labels"]
    """``labels`` were made elsewhere, and only scored."""
    target: str | None = None
    """A built-in's name, the import path of a user's class or function, or a program's command line."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    arguments: Mapping[str, Any] | None = None
    """What to give the target to make it again, where that is known. Defaults are left out."""
    preprocess: tuple[Mapping[str, Any], ...] = ()
    """Each step's ``name`` and fields."""
    given_k: bool = False
    depends_on: Mapping[str, str] = field(default_factory=dict)
    """The hash or version of ``code``, the user's ``version``, and each ``step X``, ``package X``, ``module X``,
    ``file X`` and environment ``variable X`` that the fit used."""
    unseen: str | None = None
    """Why dpgen cannot see all that the fit depends on. Unless it has a ``version``, it then runs every time."""
    search: Search | None = None
    """Set for a tuned algorithm. ``parameters`` are then those that it started from; see ``Run.tuning``."""

    @cached_property
    def identity(self) -> str:
        """The same for every version of one algorithm with one choice of settings, or with one way to tune them."""
        return digest([self.untuned_identity, vars(self.search)]) if self.search else self.untuned_identity

    @cached_property
    def untuned_identity(self) -> str:
        return digest([self.name, self.target, self.parameters, self.preprocess, self.given_k])

    @cached_property
    def code(self) -> str:
        """A short name for this version."""
        if self.depends_on.keys() <= {"code"}:
            return self.depends_on.get("code", "")
        return digest(self.depends_on)[:16]

    @property
    def default_steps(self) -> list[str]:
        """The steps that the dataset brought, which are not among ``preprocess``."""
        steps = [key.removeprefix("step ") for key in self.depends_on if key.startswith("step ")]
        return [] if self.preprocess else steps

    @property
    def version(self) -> str | None:
        """The user's word that what dpgen cannot see has not changed."""
        return self.depends_on.get("version")

    @property
    def packages(self) -> dict[str, str]:
        return {key.partition(" ")[2]: value for key, value in self.depends_on.items() if key.startswith("package ")}


@dataclass(frozen=True, kw_only=True)
class FitRecord:
    """How a fit went, and what it cost."""

    status: Status = "ok"
    reason: str | None = None
    """Why the status is not ``ok``."""
    note: str | None = None
    converged: bool | None = None
    seconds: float | None = None
    peak_memory_mb: float | None = None
    """The most that the fit and its child processes took, beyond the data and the loaded libraries."""
    machine: str | None = None
    """Times from different machines cannot be compared."""
    threads: int | None = None
    concurrent_fits: int | None = None
    """How many fits shared the machine, this one included."""
    timeout: float | None = None
    """The limit in seconds, for a run that met it."""
    fit_rows: int | None = None
    """Rows that were fitted, where that is fewer than n."""
    warnings: tuple[str, ...] = ()
    traceback: str | None = None


@dataclass(frozen=True, kw_only=True)
class Reference:
    """What the Bayes-optimal labels score. Everything is None where the law of the rows is unknown."""

    scores: Scores = field(default_factory=Scores)
    rows: int | None = None
    """The rows behind the scores. Fewer than n make them estimates."""
    bayes_error: float | None = None
    """The Bayes-optimal classifier's error rate on new rows from the dataset's clusters."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Run:
    """One algorithm on one dataset. The scores are None unless the fit's status is ``ok``."""

    dataset: DatasetRecord
    algorithm: AlgorithmRecord
    seed: int | None = None
    """The algorithm's."""
    fit: FitRecord = field(default_factory=FitRecord)
    scores: Scores = field(default_factory=Scores)
    reference: Reference = field(default_factory=Reference)
    tuning: Tuning | None = None
    created: str | None = None
    """When it was made, in ISO 8601 and UTC."""
    confirmed: str | None = None
    """When it was last found to be current again, after another version had run."""
    changed_at: str | None = None
    """When code that dpgen cannot see was found to answer otherwise. Its runs from before are another version."""

    # These describe the call that returned the run, and are not stored.
    predictions: Path | None = None
    """The Parquet file of the predicted labels, in the run's folder."""
    reused: bool = False
    scenario: str | None = None
    track: str | None = None

    @property
    def ok(self) -> bool:
        return self.fit.status == "ok"

    @property
    def given_k(self) -> bool:
        return self.algorithm.given_k

    @property
    def at_home(self) -> bool:
        """The dataset's truth is this algorithm's own answer, under any settings, which favours it."""
        origin = self.dataset.origin
        if not isinstance(origin, Twin) or origin.fitted_by is None:
            return False
        own = _methods(self.algorithm.name, self.algorithm.target)
        return not own.isdisjoint(_methods(origin.fitted_by, origin.fitted_by_target))


def _methods(*names: str | None) -> set[str]:
    return {SAME_METHOD.get(name, name) for name in names if name}
