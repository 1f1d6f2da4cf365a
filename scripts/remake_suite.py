"""Remakes the scores that ship with a suite.

    python scripts/remake_suite.py v2 OUT [ALGORITHM ...]

OUT holds the runs, so the work resumes. Algorithms that are not named keep their shipped scores; with none named, all
are run. Fingerprints are written only for a suite that has none, which freezes it.
"""

import json
import sys
from pathlib import Path

import numpy as np

from dpgen.evaluation.pipeline import as_pipeline
from dpgen.generation.generating import generate_spec
from dpgen.plugins import registered
from dpgen.studies.frozen import fingerprint
from dpgen.studies.suite import suite_named
from dpgen.studies.tasks import run_tasks
from dpgen.studies.tuning import Tuners

version, out, *names = sys.argv[1:]
suite = suite_named(version)
datasets, trials = suite.datasets(), suite.definition.get("tuning", {}).get("trials")

if not suite.file("fingerprints.json").exists():
    prints = {f"{name} {seed}": fingerprint(generate_spec(suite.spec(name, seed))) for name, seed in datasets}
    lines = ",\n".join(f'"{key}": {json.dumps(value)}' for key, value in prints.items())
    text = f'{{"made_with": "NumPy {np.__version__}", "datasets": {{\n{lines}\n}}}}\n'
    suite.file("fingerprints.json").write_text(text, encoding="utf-8")

runs = [run for run in suite.with_shipped([], datasets) if run.algorithm.name not in names] if names else []
for name in names or registered("algorithm").keys() - {"command"}:
    runs += run_tasks(suite.tasks(datasets, as_pipeline(name), Path(out), Tuners(), trials, workers=1))
suite.ship(sorted(runs, key=lambda run: (run.algorithm.name, run.tuning is not None)))
