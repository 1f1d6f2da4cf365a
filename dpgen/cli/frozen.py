"""The files of a frozen suite, in conf/suites/."""

import itertools
import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import yaml

from dpgen.checks import one_of
from dpgen.cli.catalogue import CONF
from dpgen.cli.job import Row, build
from dpgen.evaluation.suite import read_scores
from dpgen.generation.origin import under_row_names
from dpgen.generation.spec import Spec, make_spec
from dpgen.storage.writing import folder_name

SUITES = CONF / "suites"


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

    def subset(self, name: str) -> tuple[list[str], range]:
        """Its scenarios and seeds."""
        subset = self._definition["subsets"][one_of("subset", name, self._definition["subsets"])]
        return subset.get("scenarios", list(self.scenarios)), range(subset["seeds"])

    def spec(self, scenario: str, seed: int) -> Spec:
        return make_spec(seed=seed, **{key: build(key, node) for key, node in self.scenarios[scenario]["spec"].items()})

    def shipped_rows(self, datasets: set[tuple[str, int]]) -> list[Row]:
        """The built-in algorithms' runs on these (scenario, seed) pairs, as rows like those of fresh runs."""
        described = {}
        for key in datasets:
            spec = self.spec(*key).describe()
            described[key] = {"dataset": folder_name(spec)} | under_row_names(spec)
        rows = read_scores(self.file("scores.csv"))
        return [described[key] | row for row in rows if (key := (row["scenario"], row["seed"])) in datasets]


def scenarios_by_folder() -> dict[str, str]:
    """The scenario of every suite's every dataset."""
    names = {}
    for suite in (suite_named(path.stem) for path in SUITES.glob("*.yaml")):
        for scenario, seed in itertools.product(*suite.subset("all")):
            names[folder_name(suite.spec(scenario, seed).describe())] = scenario
    return names


@cache
def suite_named(version: str) -> Suite:
    return Suite(one_of("version", version, [path.stem for path in SUITES.glob("*.yaml")]))
