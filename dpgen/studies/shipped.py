"""The scores that ship with a suite: a CSV row for each run, and what the runs of one algorithm share as JSON."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from dpgen.evaluation.records import AlgorithmRecord, FitRecord, Reference, Run, Search, Tuning
from dpgen.evaluation.scores import Scores, all_scores
from dpgen.generation.origin import DatasetRecord, Generated
from dpgen.generation.spec import Spec
from dpgen.storage.writing import folder_name


def shipped_scores() -> list[str]:
    return [name for name, score in all_scores().items() if score.reference]


def write_shipped(scores: Path, algorithms: Path, runs: Iterable[Run]) -> None:
    """Without times, which belong to one machine."""
    rows, shared = [], dict[str, Any]()
    for run in runs:
        algorithm, tuning = run.algorithm, None
        entry = shared.setdefault(algorithm.name, {"parameters": algorithm.parameters, "given_k": algorithm.given_k})
        entry["depends_on"] = entry.get("depends_on", {}) | dict(algorithm.depends_on)
        if algorithm.search and run.tuning:
            entry["search"] = asdict(algorithm.search)
            # One trial can stand for other values on data of another size, so each run names its own tuning.
            tunings, own = entry.setdefault("tunings", []), asdict(run.tuning)
            if own not in tunings:
                tunings.append(own)
            tuning = tunings.index(own)
        rows.append(_row(run, tuning))
    with scores.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in shared.items())
    algorithms.write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")


def _row(run: Run, tuning: int | None) -> dict[str, Any]:
    scores = {name: run.scores[name] for name in shipped_scores()}
    scores |= {f"oracle_{name}": run.reference.scores[name] for name in shipped_scores()}
    return {
        "scenario": run.scenario,
        "seed": run.dataset.origin.seed,
        "algorithm": run.algorithm.name,
        "tuning": tuning,
        "status": run.fit.status,
        "k_true": run.dataset.k_true,
        "k_found": run.scores.k_found,
    } | {name: None if value is None else round(value, 6) for name, value in scores.items()}


def read_shipped(scores: Path, algorithms: Path, specs: Mapping[tuple[str, int], Spec]) -> Iterator[Run]:
    """The runs on these datasets, each a scenario and a seed."""
    shared, described = json.loads(algorithms.read_bytes()), {key: spec.describe() for key, spec in specs.items()}
    folders = {key: Path(folder_name(spec)) for key, spec in described.items()}
    with scores.open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if spec := specs.get(key := (row["scenario"], int(row["seed"]))):
                dataset = DatasetRecord(
                    Generated(described[key]), spec.n, spec.columns, int(row["k_true"]), folders[key]
                )
                yield _run(row, dataset, shared[row["algorithm"]])


def _run(row: dict[str, Any], dataset: DatasetRecord, entry: dict[str, Any]) -> Run:
    def scores(prefix: str) -> Scores:
        return Scores({name: json.loads(row[prefix + name]) for name in all_scores() if row.get(prefix + name)})

    fields = {key: entry[key] for key in ("parameters", "given_k", "depends_on")}
    algorithm = AlgorithmRecord(name=row["algorithm"], kind="builtin", target=row["algorithm"], arguments={}, **fields)
    is_tuned = row["tuning"] != ""
    return Run(
        dataset=dataset,
        algorithm=replace(algorithm, search=Search(**entry["search"])) if is_tuned else algorithm,
        seed=dataset.origin.seed,
        fit=FitRecord(status=row["status"]),
        scores=scores(""),
        reference=Reference(scores=scores("oracle_")),
        tuning=Tuning.from_json(entry["tunings"][int(row["tuning"])]) if is_tuned else None,
        scenario=row["scenario"],
    )
