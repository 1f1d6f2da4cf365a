"""Whatever the runs are, a report is written or refused with a message."""

import json

import numpy as np
import pytest

from dpgen.errors import SpecError
from dpgen.evaluation.records import Search, Tuning
from dpgen.reporting.leaderboard import Leaderboard
from dpgen.reporting.report import write_report
from tests.reporting.runs import run

METRICS = ["ari", "k_error", "seconds", "brier", "peak_memory_mb", "k_recovered"]
TWIN = {"mixture": "twin", "mixture.of": "real", "mixture.fit": "1", "mixture.truth": "a", "mixture.auc": 0.9}


def any_runs(rng):
    """With failures, gaps, ties, twins, tracks, tuning and several numbers of threads, each by chance."""
    failing, missing, twins, tracks = rng.choice([0, 0.3, 1], 4, p=[0.5, 0.4, 0.1])
    tuned = {"search": Search(trials=3), "tuning": Tuning(parameters={"p": 1}, curve=(0, 1), space={"p": [1]})}
    algorithms = [("a", {}), ("b", {"given_k": True}), ("c", {"parameters": {"p": 1}}), ("c", {"parameters": {"p": 2}})]
    algorithms = [each for each in [*algorithms, ("b", tuned)] if rng.random() < 0.7] or algorithms[:1]
    runs = []
    for alpha, size, seed in np.ndindex(*rng.integers(1, 4, 3)):
        data = {"n": 10 ** (size + 1), "k_true": int(rng.choice([1, 3, 3, 3]))} | (TWIN if alpha < twins else {})
        data |= {"track": f"t{alpha}", "scenario": f"s{alpha}{size}"} if tracks else {}
        for name, fields in algorithms:
            fit = {"machine": "m", "threads": 1 + (rng.random() < 0.1), "seconds": rng.random(), "peak_memory_mb": seed}
            if rng.random() < failing:
                fit = {"status": str(rng.choice(["failed", "timeout", "skipped"])), "timeout": 2.0}
            scores = {"brier": 0.2 if name == "c" else None, "k_recovered": seed, "k_found": int(rng.integers(5))}
            if rng.random() >= missing / 2 or not runs:
                runs.append(run(name, round(rng.uniform(-0.1, 1), 1), alpha, seed, **data | fields | fit | scores))
    return runs


def write_everything(seed, folder, suffixes):
    rng = np.random.default_rng(seed)
    runs, metrics = any_runs(rng), rng.choice(METRICS, rng.integers(1, 3), replace=False).tolist()
    try:
        board = Leaderboard(runs, metrics, focus=runs[0].algorithm.identity if seed % 3 == 0 else None)
        texts = [board.text(), board.markdown(scenarios=True)]
    except SpecError:
        return
    json.dumps(board.records, allow_nan=False)
    for name in ("leaderboard", "scenarios", "tracks", "pairs", "tuning", "settings"):
        try:
            table = board.table(name, spread="interval")
        except SpecError:
            continue
        texts += [table.latex(), table.csv()]
        json.dumps(table.records, allow_nan=False)
    for suffix in suffixes:
        write_report(folder / f"r.{suffix}", board, ["command"])
    texts += [(folder / "r.md").read_text()]
    assert not any(word in text for text in texts for word in ("nan", "None", " inf "))


@pytest.mark.parametrize("seed", range(30))
def test_no_mix_of_runs_breaks_a_report(seed, tmp_path):
    write_everything(seed, tmp_path, ["md", "html"] if seed < 2 else ["md"])
