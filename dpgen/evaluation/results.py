"""Storing runs, and reading them back."""

import warnings
from dataclasses import fields, replace
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dpgen.arrays import Ints
from dpgen.errors import SpecError
from dpgen.evaluation.records import AlgorithmRecord, FitRecord, Reference, Run, Search, Tuning
from dpgen.evaluation.rows import frame_of
from dpgen.evaluation.scores import Scores, all_scores
from dpgen.evaluation.scoring import score_answer
from dpgen.evaluation.versions import split_superseded
from dpgen.storage.reading import StoredDataset
from dpgen.storage.runs import LABELS, RECORD, RUNS, dataset_folders, read_labels, read_run, run_folders, write_run

if TYPE_CHECKING:
    import pandas as pd


def save_run(folder: Path, run: Run, labels: Ints | None) -> Run:
    """Store a run in place of any before it."""
    algorithm = {entry.name: getattr(run.algorithm, entry.name) for entry in fields(AlgorithmRecord)}
    content = {
        "algorithm": algorithm | {"search": run.algorithm.search and vars(run.algorithm.search)},
        "tuning": run.tuning and vars(run.tuning),
        "seed": run.seed,
        "fit": vars(run.fit),
        "scores": dict(run.scores),
        "reference": vars(run.reference) | {"scores": {k: v for k, v in run.reference.scores.items() if v is not None}},
        "created": run.created,
        "confirmed": run.confirmed,
        "changed_at": run.changed_at,
    }
    write_run(folder, content, labels)
    return replace(run, predictions=None if labels is None else folder / LABELS)


def load_run(data: StoredDataset, folder: Path) -> Run:
    """Scores that were added to dpgen since are computed from the stored labels."""
    record = read_run(folder)
    content = _from_format_1(record, folder) if record["format_version"] == 1 else record
    scores, labelled = content["scores"], LABELS in record["files"]
    if labelled and all_scores().keys() - scores.keys():
        scores = score_answer(data, read_labels(folder)) | scores
    algorithm, fit, reference = content["algorithm"], content["fit"], content["reference"]
    search = Search(**algorithm["search"]) if algorithm.get("search") else None
    return Run(
        dataset=data.record,
        algorithm=AlgorithmRecord(
            **algorithm | {"preprocess": tuple(algorithm.get("preprocess", ())), "search": search}
        ),
        tuning=Tuning.from_json(content["tuning"]) if search else None,
        fit=FitRecord(**fit | {"warnings": tuple(fit.get("warnings", ()))}),
        scores=Scores(scores),
        reference=Reference(**reference | {"scores": Scores(reference["scores"])}),
        predictions=folder / LABELS if labelled else None,
        **{key: content[key] for key in ("seed", "created", "confirmed", "changed_at")},
    )


def _from_format_1(record: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Its run was one flat table, with a hash of the user's code among the parameters, and no target or date."""
    flat, parameters = record["result"], dict(record["result"]["parameters"])
    code, is_program = parameters.pop("code", None), {"run", "format", "version"} <= parameters.keys()
    depends_on = {"code": code or record["versions"]["dpgen"]}
    if is_program and (version := parameters.pop("version")) is not None:
        depends_on["version"] = version
    if not code:
        depends_on |= {f"package {name}": record["versions"][name] for name in ("numpy", "scipy", "scikit-learn")}
    kind = "labels" if flat["algorithm_seed"] is None else "program" if is_program else "python" if code else "builtin"
    algorithm = {"name": flat["algorithm"], "kind": kind, "parameters": parameters, "given_k": flat["given_k"]}
    algorithm |= {
        "target": parameters["run"] if is_program else None,
        "depends_on": {} if kind == "labels" else depends_on,
    }
    optimal = {name: flat.get(f"oracle_{name}") for name in all_scores()}
    return {
        "algorithm": algorithm,
        "seed": flat["algorithm_seed"],
        "confirmed": None,
        "changed_at": None,
        "fit": {entry.name: flat[entry.name] for entry in fields(FitRecord) if entry.name in flat},
        "scores": {name: flat[name] for name in all_scores() if name in flat},
        "reference": {"scores": optimal, "rows": flat["oracle_rows"], "bayes_error": flat["bayes_error"]},
        "created": datetime.fromtimestamp((folder / RECORD).stat().st_mtime, UTC).isoformat(timespec="microseconds"),
    }


def stored_runs(root: Path) -> tuple[list[Run], list[str]]:
    """Every run under a folder of datasets, or of one dataset; and why each unreadable one was skipped."""
    folders, skipped = runs_with_folders(root, RUNS)
    return list(folders), skipped


def runs_with_folders(root: Path, under: str) -> tuple[dict[Run, Path], list[str]]:
    runs, skipped = {}, []
    for dataset in dataset_folders(root):
        try:
            data = StoredDataset(dataset)
        except SpecError as error:
            skipped += [str(error)] if run_folders(dataset, under) else []
            continue
        for folder in run_folders(dataset, under):
            try:
                runs[load_run(data, folder)] = folder
            except SpecError as error:
                skipped.append(str(error))
    return runs, skipped


def load_results(out: str | PathLike[str] = "datasets") -> "pd.DataFrame":
    """Every run stored under ``out``, a row each, with the JSON keys and the dataset's spec as columns.

    The column ``superseded`` marks the runs of an algorithm's older versions. Leave those out of a mean.
    """
    runs, skipped = stored_runs(Path(out).expanduser())
    for reason in skipped:
        warnings.warn(f"skipped: {reason}", stacklevel=2)
    older = set(split_superseded(runs)[1])
    return frame_of(runs).assign(superseded=[run in older for run in runs])
