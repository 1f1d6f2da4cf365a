"""Listing the stored runs, and removing those that newer code has superseded."""

import warnings
from collections import defaultdict
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from dpgen.checks import flag
from dpgen.evaluation.records import Run
from dpgen.evaluation.results import runs_with_folders
from dpgen.evaluation.versions import split_superseded
from dpgen.storage.atomic import discard
from dpgen.storage.runs import RUNS, TRIALS
from dpgen.studies.tuning import TUNING_FOLDER

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class StoredVersion:
    """What is stored of one version of an algorithm, at any settings."""

    algorithm: str
    algorithm_kind: str
    code: str
    """A hash of all that the runs depended on."""
    version: str | None
    """The user's."""
    created: str | None
    """Of the latest run."""
    runs: int
    trials: int
    bytes: int
    superseded: bool
    removed: bool


def inventory(out: Path, prune: bool = False) -> list[StoredVersion]:
    """With ``prune``, superseded runs are removed. Datasets, and labels that were only scored, never are."""
    reported, skipped = runs_with_folders(out, RUNS)
    trials: dict[Run, Path] = {}
    for root in (out, *filter(Path.is_dir, [out / TUNING_FOLDER])):
        found, unreadable = runs_with_folders(root, TRIALS)
        trials, skipped = trials | found, skipped + unreadable
    for reason in skipped:
        warnings.warn(f"left alone: {reason}", stacklevel=2)
    # A trial never supersedes a run, since a report, which sees no trials, would still show that run.
    older = {*split_superseded(reported)[1], *trials.keys() & split_superseded([*reported, *trials])[1]}
    folders = reported | trials
    groups: dict[tuple[str, str, str, bool], list[Run]] = defaultdict(list)
    for run in sorted(folders, key=lambda run: (run.algorithm.name, run.created or "")):
        algorithm = run.algorithm
        groups[algorithm.name, algorithm.kind, algorithm.code, run in older and algorithm.kind != "labels"].append(run)
    versions = []
    for (name, kind, code, superseded), its in groups.items():
        size = sum(file.stat().st_size for run in its for file in folders[run].iterdir())
        for run in its if prune and superseded else ():
            discard(folders[run])
        latest, tried = its[-1], sum(run in trials for run in its)
        versions.append(
            StoredVersion(
                algorithm=name,
                algorithm_kind=kind,
                code=code,
                version=latest.algorithm.version,
                created=latest.created,
                runs=len(its) - tried,
                trials=tried,
                bytes=size,
                superseded=superseded,
                removed=prune and superseded,
            )
        )
    return versions


def runs(out: str | PathLike[str] = "datasets", *, prune: bool = False) -> "pd.DataFrame":
    """What is stored under ``out``: a row for each version of each algorithm.

    ``prune`` removes the runs and trials that newer code has superseded; the column ``removed`` marks them.
    """
    import pandas as pd

    versions = inventory(Path(out).expanduser(), flag("prune", prune))
    return pd.DataFrame(map(vars, versions), columns=[field.name for field in fields(StoredVersion)])
