"""Remakes the scores that ship with a suite, and prints its leaderboard: python scripts/remake_suite.py v1 OUT

OUT holds the runs, so the work resumes; begin with an empty one after changing an algorithm. Fingerprints are written
only for a suite that has none, which is what freezes it.
"""

import json
import subprocess
import sys

import numpy as np

from dpgen.cli.catalogue import CONF
from dpgen.cli.frozen import suite_named
from dpgen.evaluation.suite import fingerprint, write_scores
from dpgen.generation.generating import generate_spec
from dpgen.reporting.leaderboard import Leaderboard

version, out = sys.argv[1:]
suite = suite_named(version)
scenarios, seeds = suite.subset("all")
datasets = [(scenario, seed) for scenario in scenarios for seed in seeds]

if not suite.file("fingerprints.json").exists():
    lines = [
        f'"{name} {seed}": {json.dumps(fingerprint(generate_spec(suite.spec(name, seed))))}' for name, seed in datasets
    ]
    text = f'{{"made_with": "NumPy {np.__version__}", "datasets": {{\n' + ",\n".join(lines) + "\n}}\n"
    suite.file("fingerprints.json").write_text(text, encoding="utf-8")

algorithms = ",".join(sorted(path.stem for path in CONF.glob("algorithm/*.yaml") if path.stem != "command"))
words = [
    "suite",
    "-m",
    f"version={version}",
    f"algorithm={algorithms}",
    f"out={out}",
    "hydra/launcher=joblib",
    "json=true",
]
output = subprocess.run([sys.executable, "-m", "dpgen", *words], stdout=subprocess.PIPE, text=True, check=True).stdout
write_scores(suite.file("scores.csv"), map(json.loads, output.splitlines()))
print(Leaderboard(suite.shipped_rows(set(datasets))).markdown(scenarios=True))
