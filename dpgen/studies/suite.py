"""The frozen suites, whose files are in conf/suites/."""

import itertools
import json
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from dpgen.checks import one_of, whole
from dpgen.errors import SpecError
from dpgen.evaluation.pipeline import Pipeline
from dpgen.evaluation.records import Run
from dpgen.evaluation.rows import frame_of
from dpgen.evaluation.runner import check_timeout
from dpgen.generation.spec import Spec, make_spec
from dpgen.resources import CONF
from dpgen.storage.writing import folder_name
from dpgen.studies.frozen import ToCheck
from dpgen.studies.shipped import read_shipped, write_shipped
from dpgen.studies.sweep import pipelines_of
from dpgen.studies.tasks import DatasetPlan, RunTask, ToGenerate, run_tasks
from dpgen.studies.tuning import TUNING_SEEDS, Tuners, search_from

if TYPE_CHECKING:
    import pandas as pd

SUITES = CONF / "suites"
DEFAULT_VERSION = "v2"
TIMEOUT = 120
FIRST_TUNING_SEED = TUNING_SEEDS[100]
"""The suites' own, apart from those that sweeps are tuned on."""

Key = tuple[str, int]
"""A scenario and a seed."""


@dataclass(frozen=True)
class Suite:
    version: str

    def file(self, suffix: str) -> Path:
        return SUITES / f"{self.version}.{suffix}"

    @cached_property
    def definition(self) -> dict[str, Any]:
        return yaml.safe_load(self.file("yaml").read_bytes())

    @property
    def scenarios(self) -> dict[str, Any]:
        return self.definition["scenarios"]

    @cached_property
    def fingerprints(self) -> dict[str, Any]:
        return json.loads(self.file("fingerprints.json").read_bytes())

    def track_of(self, scenario: str) -> str | None:
        return self.scenarios[scenario].get("track")

    def datasets(
        self, subset: str = "all", track: str | None = None, scenario: str | None = None, seed: int = 0
    ) -> list[Key]:
        """``seed`` is the first."""
        chosen = self.definition["subsets"][one_of("subset", subset, self.definition["subsets"])]
        names = [one_of("scenario", scenario, self.scenarios)] if scenario else chosen.get("scenarios", self.scenarios)
        if track is not None:
            one_of("track", track, set(filter(None, map(self.track_of, self.scenarios))))
            if not (names := [name for name in names if self.track_of(name) == track]):
                raise SpecError(f"scenario={scenario} is not in track={track}")
        return list(itertools.product(names, range(seed, seed + chosen["seeds"])))

    def spec(self, scenario: str, seed: int) -> Spec:
        return make_spec(seed=seed, **self.scenarios[scenario]["spec"])

    def tasks(
        self,
        datasets: Iterable[Key],
        pipeline: Pipeline,
        out: Path,
        tuners: Tuners,
        tune: Any = None,
        timeout: Any = TIMEOUT,
        workers: int | None = None,
    ) -> list[RunTask]:
        """With ``tune``, the tuned runs follow the others. An algorithm is tuned once for each track."""
        timeout, datasets = check_timeout(timeout), list(datasets)
        tasks = [
            RunTask(self._plan(name, seed, out), pipeline, seed, timeout, workers, name, self.track_of(name))
            for name, seed in datasets
        ]
        if search := search_from(tune):
            if not (isinstance(tune, Mapping) and "seeds" in tune):
                search = replace(search, seeds=self.definition.get("tuning", {}).get("seeds", search.seeds))
            specs = {name: self._tuned_together(name) for name in dict(datasets)}
            tasks += [
                tuners.on_seeds(task, search, specs[name], out, FIRST_TUNING_SEED)
                for task, (name, _) in zip(tasks, datasets, strict=True)
            ]
        return tasks

    def _tuned_together(self, scenario: str) -> list[Spec]:
        track = self.track_of(scenario)
        names = [name for name in self.scenarios if self.track_of(name) == track] if track else [scenario]
        return [self.spec(name, 0) for name in names]

    def _plan(self, scenario: str, seed: int, out: Path) -> DatasetPlan:
        spec, frozen = self.spec(scenario, seed), self.fingerprints["datasets"].get(f"{scenario} {seed}")
        return ToGenerate(spec, out) if frozen is None else ToCheck(spec, out, frozen, self.fingerprints["made_with"])

    def with_shipped(self, runs: list[Run], datasets: Iterable[Key]) -> list[Run]:
        """The runs, and the shipped ones of every other algorithm. Scores ship for the public seeds only."""
        datasets, fresh = list(datasets), {run.algorithm.identity for run in runs}
        if not set(datasets) <= set(
            itertools.product(self.scenarios, range(self.definition["subsets"]["all"]["seeds"]))
        ):
            return runs
        specs = {key: self.spec(*key) for key in datasets}
        shipped = read_shipped(self.file("scores.csv"), self.file("algorithms.json"), specs)
        others = [run for run in shipped if run.algorithm.identity not in fresh]
        return [*runs, *(replace(run, track=self.track_of(run.scenario or "")) for run in others)]

    def ship(self, runs: Iterable[Run]) -> None:
        write_shipped(self.file("scores.csv"), self.file("algorithms.json"), runs)


@cache
def suite_named(version: str) -> Suite:
    return Suite(one_of("version", version, [path.stem for path in SUITES.glob("*.yaml")]))


def first_seed(seed: Any) -> int:
    """``fresh`` draws one that nobody can have fitted a method to."""
    return 1000 + secrets.randbelow(10**8) if seed == "fresh" else whole("seed (a number, or fresh)", seed, low=0)


def with_scenarios(runs: list[Run]) -> list[Run]:
    """The runs under their scenarios' and tracks' names, if all are on the public datasets of one suite."""
    folders = [run.dataset.folder.name if run.dataset.folder else "" for run in runs]
    for each in (suite_named(path.stem) for path in sorted(SUITES.glob("*.yaml"))):
        names = {folder_name(each.spec(*key).describe()): key[0] for key in each.datasets()}
        if names.keys() >= set(folders):
            found = zip(runs, (names[folder] for folder in folders), strict=True)
            return [
                replace(run, scenario=run.scenario or name, track=run.track or each.track_of(name))
                for run, name in found
            ]
    return runs


def suite(
    algorithms: Any = None,
    *,
    version: str = DEFAULT_VERSION,
    subset: str = "all",
    track: str | None = None,
    scenario: str | None = None,
    seed: int | str = 0,
    preprocess: Any = None,
    tune: Any = None,
    out: str | PathLike[str] = "datasets",
    timeout: float | None = TIMEOUT,
    workers: int | None = None,
) -> "pd.DataFrame":
    """Run algorithms, as ``benchmark`` takes them, over a frozen suite. Returns their runs and the shipped ones.

    The rows of tuned algorithms have the chosen parameters under ``tuned``. ``seed`` is the first seed, or "fresh".
    """
    chosen, tuners = suite_named(version), Tuners()
    datasets = chosen.datasets(subset, track, scenario, first_seed(seed))
    pipelines = [] if algorithms is None else pipelines_of(algorithms, preprocess)
    tasks = [task for it in pipelines for task in chosen.tasks(datasets, it, Path(out), tuners, tune, timeout, workers)]
    return frame_of(chosen.with_shipped(list(run_tasks(tasks)), datasets))
