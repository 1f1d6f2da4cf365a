"""The frozen suites, whose files are in conf/suites/, and the scores that ship with them."""

import csv
import itertools
import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from dpgen.checks import one_of
from dpgen.evaluation.pipeline import Pipeline
from dpgen.evaluation.records import AlgorithmRecord, FitRecord, Reference, Run, Search
from dpgen.evaluation.rows import frame_of
from dpgen.evaluation.runner import check_timeout
from dpgen.evaluation.scores import Scores, all_scores
from dpgen.generation.generating import generate_spec
from dpgen.generation.origin import DatasetRecord, Generated
from dpgen.generation.spec import Spec, make_spec
from dpgen.resources import CONF
from dpgen.storage.points import Progress
from dpgen.storage.reading import StoredDataset
from dpgen.storage.writing import folder_name, write_spec
from dpgen.studies.frozen import check_fingerprint
from dpgen.studies.sweep import pipelines_of
from dpgen.studies.tasks import RunTask, run_tasks
from dpgen.studies.tuning import Tuners, search_from

if TYPE_CHECKING:
    import pandas as pd

SUITES = CONF / "suites"
DEFAULT_VERSION = "v1"
TIMEOUT = 120


@dataclass(frozen=True)
class Suite:
    version: str

    def file(self, suffix: str) -> Path:
        return SUITES / f"{self.version}.{suffix}"

    @cached_property
    def _definition(self) -> dict[str, Any]:
        return yaml.safe_load(self.file("yaml").read_bytes())

    @property
    def scenarios(self) -> dict[str, Any]:
        return self._definition["scenarios"]

    @cached_property
    def fingerprints(self) -> dict[str, Any]:
        return json.loads(self.file("fingerprints.json").read_bytes())

    def datasets(self, subset: str = "all", scenario: str | None = None) -> list[tuple[str, int]]:
        """Pairs of a scenario and a seed."""
        chosen = self._definition["subsets"][one_of("subset", subset, self._definition["subsets"])]
        names = [one_of("scenario", scenario, self.scenarios)] if scenario else chosen.get("scenarios", self.scenarios)
        return list(itertools.product(names, range(chosen["seeds"])))

    def spec(self, scenario: str, seed: int) -> Spec:
        return make_spec(seed=seed, **self.scenarios[scenario]["spec"])

    def task(
        self, scenario: str, seed: int, pipeline: Pipeline, out: Path, timeout: Any, workers: int | None
    ) -> RunTask:
        plan = _ToCheck(self.version, scenario, self.spec(scenario, seed), out)
        return RunTask(plan, pipeline, seed, check_timeout(timeout), workers, scenario)

    def tuned(self, default: RunTask, search: Search, tuners: Tuners, out: Path) -> RunTask:
        assert default.scenario
        return tuners.on_seeds(default, search, [self.spec(default.scenario, 0)], out)

    def with_shipped(self, runs: list[Run], datasets: Iterable[tuple[str, int]]) -> list[Run]:
        """The runs, and the shipped ones of every other algorithm on these datasets."""
        fresh, wanted = {run.algorithm.identity for run in runs}, set(datasets)
        with self.file("scores.csv").open(newline="", encoding="utf-8") as file:
            rows = [row for row in csv.DictReader(file) if (row["scenario"], int(row["seed"])) in wanted]
        specs = {key: self.spec(*key) for key in wanted}
        shipped = [_shipped_run(row, specs[row["scenario"], int(row["seed"])]) for row in rows]
        return [*runs, *(run for run in shipped if run.algorithm.identity not in fresh)]

    def ship(self, runs: Iterable[Run]) -> None:
        """Write the scores that ship. They have no times, which belong to one machine."""
        rows = [_shipped_row(run) for run in runs]
        with self.file("scores.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)


def shipped_scores() -> list[str]:
    return [name for name, score in all_scores().items() if score.reference]


def _shipped_row(run: Run) -> dict[str, Any]:
    algorithm = run.algorithm
    scores = {name: run.scores[name] for name in shipped_scores()}
    scores |= {f"oracle_{name}": run.reference.scores[name] for name in shipped_scores()}
    return {
        "scenario": run.scenario,
        "seed": run.dataset.origin.seed,
        "algorithm": algorithm.name,
        "parameters": json.dumps(algorithm.parameters, separators=(",", ":")),
        "given_k": algorithm.given_k,
        "status": run.fit.status,
        "k_true": run.dataset.k_true,
        "k_found": run.scores.k_found,
    } | {name: None if value is None else round(value, 6) for name, value in scores.items()}


def _shipped_run(row: dict[str, str], spec: Spec) -> Run:
    def scores(prefix: str) -> Scores:
        return Scores({name: json.loads(row.get(prefix + name) or "null") for name in all_scores()})

    described, name = spec.describe(), row["algorithm"]
    parameters, given_k = json.loads(row["parameters"]), row["given_k"] == "True"
    return Run(
        dataset=DatasetRecord(
            Generated(described), spec.n, spec.columns, int(row["k_true"]), Path(folder_name(described))
        ),
        algorithm=AlgorithmRecord(name=name, kind="builtin", target=name, parameters=parameters, given_k=given_k),
        seed=spec.seed,
        fit=FitRecord(status=row["status"]),  # type: ignore[arg-type]
        scores=scores(""),
        reference=Reference(scores=scores("oracle_")),
        scenario=row["scenario"],
    )


@dataclass(frozen=True)
class _ToCheck:
    """A suite's dataset, which must be the one that was frozen."""

    version: str
    scenario: str
    spec: Spec
    out: Path

    @property
    def shape(self) -> tuple[int, int]:
        return self.spec.n, self.spec.columns

    def open(self, workers: int | None, progress: Progress | None = None) -> StoredDataset:
        fingerprints = suite_named(self.version).fingerprints
        frozen = fingerprints["datasets"][f"{self.scenario} {self.spec.seed}"], fingerprints["made_with"]
        if not (self.out.expanduser() / folder_name(self.spec.describe())).exists():
            check_fingerprint(generate_spec(self.spec, workers=1), *frozen)  # so that changed data are never stored
        data = write_spec(self.out, self.spec, workers, progress)
        check_fingerprint(data, *frozen)
        return data


@cache
def suite_named(version: str) -> Suite:
    return Suite(one_of("version", version, [path.stem for path in SUITES.glob("*.yaml")]))


def with_scenarios(runs: list[Run]) -> list[Run]:
    """The runs under their scenarios' names, if all are on a suite's datasets."""
    names: dict[str, str] = {}
    for each in (suite_named(path.stem) for path in SUITES.glob("*.yaml")):
        names |= {folder_name(each.spec(*key).describe()): key[0] for key in each.datasets()}
    found = [names.get(run.dataset.folder.name) if run.dataset.folder else None for run in runs]
    return [replace(run, scenario=name) for run, name in zip(runs, found, strict=True)] if all(found) else runs


def suite(
    algorithms: Any = None,
    *,
    version: str = DEFAULT_VERSION,
    subset: str = "all",
    scenario: str | None = None,
    preprocess: Any = None,
    tune: Any = None,
    out: str | PathLike[str] = "datasets",
    timeout: float | None = TIMEOUT,
    workers: int | None = None,
) -> "pd.DataFrame":
    """Run algorithms, as ``benchmark`` takes them, over a frozen suite. Returns their runs and the shipped ones."""
    chosen = suite_named(version)
    datasets = chosen.datasets(subset, scenario)
    pipelines = [] if algorithms is None else pipelines_of(algorithms, preprocess)
    tasks = [chosen.task(*key, pipeline, Path(out), timeout, workers) for key in datasets for pipeline in pipelines]
    if search := search_from(tune):
        tuners = Tuners()
        tasks += [chosen.tuned(task, search, tuners, Path(out)) for task in tasks]
    return frame_of(chosen.with_shipped(list(run_tasks(tasks)), datasets))
