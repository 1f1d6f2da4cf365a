"""Made-up runs, with scores that a test chooses."""

from dataclasses import fields
from pathlib import Path

import numpy as np

from dpgen.evaluation.records import AlgorithmRecord, FitRecord, Reference, Run
from dpgen.evaluation.scores import Scores, all_scores
from dpgen.generation.origin import DatasetRecord, origin_of
from dpgen.generation.spec import make_spec
from dpgen.reporting.leaderboard import Leaderboard

SPEC = make_spec().describe()
OPTIMAL = Reference(scores=Scores({"ari": 0.9}))


def run(algorithm, ari, alpha=1, seed=0, k_true=3, k_found=3, dataset=None, code="0", **more):
    """Any other keyword is a score, a field of a record, or else a key of the dataset."""

    def taken(names):
        return {name: more.pop(name) for name in names if name in more}

    def of(record):
        return taken(field.name for field in fields(record))

    fit = FitRecord(**{"status": "failed" if ari is None else "ok"} | of(FitRecord))
    scores = {"ari": ari, "k_found": k_found, "k_error": abs(k_found - (k_true or 0))} | taken(all_scores())
    method = AlgorithmRecord(
        **{"name": algorithm, "kind": "python", "depends_on": {"code": code}} | of(AlgorithmRecord)
    )
    rest = of(Run)
    spec = SPEC | {"alpha": alpha, "seed": seed} | more
    folder = Path(dataset or "-".join([f"a{alpha}", f"s{seed}", *map(str, more.values())]))
    data = DatasetRecord(origin_of(spec), spec["n"], spec["dim"], k_true, folder)
    scores = Scores(scores if fit.status == "ok" else {})
    return Run(dataset=data, algorithm=method, seed=seed, fit=fit, scores=scores, reference=OPTIMAL, **rest)


def runs_of(scores):
    """From (algorithms, scenarios, seeds), where NaN is a run that was never made."""
    cells = [(place, value) for place, value in np.ndenumerate(scores) if not np.isnan(value)]
    return [run("abcdefghijklm"[a], float(value), alpha, seed) for (a, alpha, seed), value in cells]


def board(runs, metric="ari"):
    return {record["name"]: record for record in Leaderboard(runs, metric).records}
