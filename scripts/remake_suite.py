"""Remakes the scores that ship with a suite, and prints its leaderboard: python scripts/remake_suite.py v1 OUT

OUT holds the runs, so the work resumes. Fingerprints are written only for a suite that has none, which freezes it.
"""

import json
import sys

import numpy as np

import dpgen
from dpgen.evaluation.rows import runs_in
from dpgen.generation.generating import generate_spec
from dpgen.plugins import registered
from dpgen.studies.frozen import fingerprint
from dpgen.studies.suite import suite_named

version, out = sys.argv[1:]
suite = suite_named(version)

if not suite.file("fingerprints.json").exists():
    prints = {f"{name} {seed}": fingerprint(generate_spec(suite.spec(name, seed))) for name, seed in suite.datasets()}
    lines = ",\n".join(f'"{key}": {json.dumps(value)}' for key, value in prints.items())
    text = f'{{"made_with": "NumPy {np.__version__}", "datasets": {{\n{lines}\n}}}}\n'
    suite.file("fingerprints.json").write_text(text, encoding="utf-8")

frame = dpgen.suite(sorted(registered("algorithm").keys() - {"command"}), version=version, out=out)
runs = [run for run in runs_in(frame) if run.created]
suite.ship(runs)
print(dpgen.Leaderboard(runs).markdown(scenarios=True))
