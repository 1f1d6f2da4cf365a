"""Runs as flat rows, for JSON lines and DataFrames, and back."""

import ast
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dpgen.errors import SpecError
from dpgen.evaluation.records import AlgorithmRecord, FitRecord, Reference, Run, Search, Tuning
from dpgen.evaluation.scores import Scores, all_scores
from dpgen.generation.origin import DatasetRecord, Origin, origin_of

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]
_NESTED = ("spec", "parameters", "arguments", "preprocess", "depends_on", "recovery", "warnings", "cluster_sizes")
_TUNING = ("tuned", "tuning_seeds", "tuning", "search")


def row_of(run: Run) -> Row:
    """What a reader looks for comes first, and what rebuilds the run last."""
    algorithm, reference = run.algorithm, run.reference
    tuning, settings = run.tuning, {**algorithm.parameters, **(run.tuning.parameters if run.tuning else {})}
    return {
        **run.dataset.row(),
        **{key: value for key, value in (("track", run.track), ("scenario", run.scenario)) if value},
        "algorithm": algorithm.name,
        **run.scores,
        **{f"oracle_{name}": reference.scores[name] for name, score in all_scores().items() if score.reference},
        "oracle_rows": reference.rows,
        "bayes_error": reference.bayes_error,
        **vars(run.fit),
        "warnings": list(run.fit.warnings),
        **{f"algorithm.{name}": value for name, value in settings.items()},
        "algorithm.code": algorithm.code or None,
        "algorithm.version": algorithm.version,
        "preprocess": list(algorithm.preprocess),
        "tuned": tuning and dict(tuning.parameters),
        "tuning_seeds": tuning and list(tuning.seeds),
        "algorithm_seed": run.seed,
        "given_k": run.given_k,
        "at_home": run.at_home,
        "reused": run.reused,
        "created": run.created,
        "confirmed": run.confirmed,
        "changed_at": run.changed_at,
        "predictions": str(run.predictions) if run.predictions else None,
        "algorithm_kind": algorithm.kind,
        "target": algorithm.target,
        "parameters": dict(algorithm.parameters),
        "arguments": algorithm.arguments,
        "search": algorithm.search and dict(vars(algorithm.search)),
        "tuning": tuning and _history(tuning),
        "packages": algorithm.packages,
        "depends_on": dict(algorithm.depends_on),
        "unseen": algorithm.unseen,
        "spec": dict(run.dataset.origin.spec),
    }


def _history(tuning: Tuning) -> Row:
    lists = {"datasets": list(tuning.datasets), "curve": list(tuning.curve)}
    return lists | {"space": tuning.space, "unfinished": tuning.unfinished}


def empty_row() -> Row:
    """The keys that every run has."""
    nothing = Run(dataset=DatasetRecord(Origin({}), 0, 0, None), algorithm=AlgorithmRecord(name="", kind="labels"))
    return dict.fromkeys(row_of(nothing))


def frame_of(runs: Iterable[Run]) -> "pd.DataFrame":
    import pandas as pd

    rows = [row_of(run) for run in runs]
    return pd.DataFrame(rows, columns=None if rows else list(empty_row()))


def runs_in(frame: "pd.DataFrame") -> list[Run]:
    """The runs of a DataFrame from ``load_results``, ``benchmark`` or ``suite``, which may have been through CSV."""
    if lacking := [key for key in ("spec", "n", "dim", "k_true", "algorithm", "status") if key not in frame]:
        raise SpecError(f"the DataFrame must have the columns of dpgen.load_results, and lacks {', '.join(lacking)}")
    return [run_of(row) for row in frame.to_dict("records")]


def run_of(given: Mapping[str, Any]) -> Run:
    """The inverse of ``row_of``."""
    row = empty_row() | {key: _cell(key, value) for key, value in given.items()}
    folder, predictions = (Path(row[key]) if row[key] else None for key in ("dataset", "predictions"))
    algorithm = AlgorithmRecord(
        name=str(row["algorithm"]),
        kind=row["algorithm_kind"] or "labels",
        target=row["target"],
        parameters=row["parameters"] or {},
        arguments=row["arguments"],
        preprocess=tuple(row["preprocess"] or ()),
        given_k=bool(row["given_k"]),
        depends_on=row["depends_on"] or {},
        unseen=row["unseen"],
        search=row["search"] and Search(**row["search"]),
    )
    chosen = {"parameters": row["tuned"], "seeds": row["tuning_seeds"]}
    fit: Row = {entry.name: row[entry.name] for entry in fields(FitRecord)} | {"warnings": tuple(row["warnings"] or ())}
    optimal = Scores({name: row.get(f"oracle_{name}") for name in all_scores()})
    return Run(
        dataset=DatasetRecord(origin_of(row["spec"]), row["n"], row["dim"], row["k_true"], folder),
        algorithm=algorithm,
        seed=row["algorithm_seed"],
        fit=FitRecord(**fit),
        scores=Scores({name: row[name] for name in all_scores()}),
        reference=Reference(scores=optimal, rows=row["oracle_rows"], bayes_error=row["bayes_error"]),
        tuning=row["tuning"] and Tuning.from_json(row["tuning"] | chosen),
        predictions=predictions,
        reused=bool(row["reused"]),
        **{key: row.get(key) for key in ("created", "confirmed", "changed_at", "scenario", "track")},
    )


def _cell(key: str, value: Any) -> Any:
    """Undo what a DataFrame does to a value: NaN for None, 3.0 for a count of 3, and text for a dict in CSV."""
    if isinstance(value, float):
        is_count = key.startswith("k_") or key.endswith(("_seed", "_rows")) or key in ("threads", "concurrent_fits")
        return None if math.isnan(value) else int(value) if is_count else value
    return ast.literal_eval(value) if key in _NESTED + _TUNING and isinstance(value, str) else value


@dataclass(frozen=True, repr=False)
class Result:
    """What ``evaluate`` returns: every key of the run's JSON line is an attribute, such as ``result.ari``."""

    run: Run = field(compare=False)
    labels: Any = field(default=None, compare=False)
    """The predicted label of each row, unless the run failed."""

    @cached_property
    def row(self) -> Row:
        return row_of(self.run)

    def __getattr__(self, key: str) -> Any:
        if key in ("run", "row") or key not in self.row:
            raise AttributeError(f"a result has no {key}")
        return self.row[key]

    def __dir__(self) -> list[str]:
        return ["run", "labels", "row", *filter(str.isidentifier, self.row)]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self.row | {"reused": None} == other.row | {"reused": None}

    def __repr__(self) -> str:
        keys = (
            "algorithm",
            "status",
            "reason",
            "ari",
            "oracle_ari",
            "nca",
            "silhouette",
            "k_found",
            "k_true",
            "seconds",
        )
        return f"Result({', '.join(f'{key}={self.row[key]!r}' for key in keys if self.row.get(key) is not None)})"
